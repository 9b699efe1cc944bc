//! Keeps the table in step with the schedules that jobs declare in `job!`.
//!
//! A job's first is the row `job@1`. The code decides all of that row but whether it is paused.
//! The rows of jobs that this program does not have are left to the program that does.

use std::sync::atomic::Ordering;

use super::{Result, Schedule, Scheduler};
use crate::operator::scheduling::{ScheduleRow, ScheduleText};

impl Scheduler {
    pub(super) fn declared(&self) -> Vec<Schedule> {
        let each = self.operator.jobs().into_iter().flat_map(|job| {
            let named = move |(schedule, number): (Schedule, usize)| {
                schedule.name(format!("{}@{number}", job.launch_name))
            };
            (job.schedules)().into_iter().zip(1..).map(named)
        });
        each.collect()
    }

    /// Writes once in the life of a scheduler, so that two releases do not undo each other.
    pub(super) fn declare(&self) -> Result<()> {
        if self.here.declared.load(Ordering::Relaxed) {
            return Ok(());
        }
        let declared: Vec<_> = self.declared().iter().map(Schedule::to_text).collect();
        self.operator.change_schedules(|connection| {
            let mut missing = declared.clone();
            for ScheduleRow { text: stored, .. } in ScheduleRow::declared(connection)? {
                match missing.extract_if(.., |text| text.name == stored.name).next() {
                    Some(text) => {
                        ScheduleText { enabled: stored.enabled, ..text }.update(connection)?
                    }
                    None if self.would_declare(&stored) => {
                        ScheduleRow::delete(connection, &stored.name)?;
                    }
                    None => {}
                }
            }
            missing.iter().try_for_each(|text| text.insert(connection))
        })?;
        self.here.declared.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn would_declare(&self, row: &ScheduleText) -> bool {
        row.name.rsplit_once('@').is_some_and(|(job, number)| {
            job == row.task && number.parse::<usize>().is_ok() && self.operator.job(job).is_ok()
        })
    }
}
