//! Turns the times that have come into fires, in the transaction that moves their row on.
//!
//! A row that this program cannot run is left as it is: another program may know its job, and
//! once it is mended its policy for missed times applies.

use std::collections::HashSet;

use jiff::Timestamp;

use super::due::{Due, due};
use super::entry::is_paused;
use super::task::Task;
use super::{Overlap, Problem, Result, Schedule, Scheduler, Tick};
use crate::OperatorError;
use crate::database::Connection;
use crate::operator::scheduling::{FireRow, FireState, ScheduleRow};

/// How many rows one transaction takes, so that launches are never held up for long.
const BATCH: usize = 200;

/// What is to be written for one row.
pub(super) struct Step {
    row: ScheduleRow,
    due: Due,
    overlap: Overlap,
}

impl Scheduler {
    pub(super) fn record_due(&self, now: Timestamp, tick: &mut Tick) -> Result<()> {
        let mut rows = self
            .operator
            .read_schedules(|connection| ScheduleRow::due_or_edited(connection, now))?;
        // Those that are due go before those that were only edited.
        rows.sort_by(|a, b| {
            (a.next_fire.is_none(), a.next_fire, &a.text.name).cmp(&(
                b.next_fire.is_none(),
                b.next_fire,
                &b.text.name,
            ))
        });
        let mut queued = HashSet::new();
        for rows in rows.chunks(BATCH) {
            let mut steps = Vec::new();
            for row in rows {
                match self.step(row, now) {
                    Ok(step) => steps.push(step),
                    Err(error) => tick.problems.push(Problem::new(&row.text.name, error)),
                }
            }
            if steps.is_empty() {
                continue;
            }
            // A transaction may be run again, so it changes nothing outside itself.
            let (recorded, more) = self.operator.change_schedules(|connection| {
                let (mut recorded, mut more) = (Vec::new(), HashSet::new());
                for step in &steps {
                    if step.row.hold(connection)? {
                        recorded.extend(step.write(connection, &queued, &mut more)?);
                    }
                }
                Ok((recorded, more))
            })?;
            queued.extend(more);
            recorded.into_iter().for_each(|fire| tick.note(fire));
        }
        Ok(())
    }

    fn step(&self, row: &ScheduleRow, now: Timestamp) -> Result<Step> {
        let task = self.task(row);
        if is_paused(&row.text) {
            return Ok(Step::of_paused(row, task.ok().as_ref(), now, now));
        }
        let task = task?;
        task.check_row(&self.operator, row, now)?;
        Step::new(row, &task, now, now)
    }

    pub(super) fn task(&self, row: &ScheduleRow) -> Result<Task> {
        Task::new(&self.operator, Schedule::from_text(&row.text).map_err(OperatorError::Invalid)?)
    }
}

impl Step {
    pub(super) fn new(
        row: &ScheduleRow,
        task: &Task,
        from: Timestamp,
        now: Timestamp,
    ) -> Result<Self> {
        let due = due(task, row, from, now).map_err(OperatorError::Invalid)?;
        Ok(Self { row: row.clone(), due, overlap: task.schedule.overlap })
    }

    /// Pausing works whatever is wrong with the row.
    pub(super) fn of_paused(
        row: &ScheduleRow,
        task: Option<&Task>,
        from: Timestamp,
        now: Timestamp,
    ) -> Self {
        task.and_then(|task| Self::new(row, task, from, now).ok()).unwrap_or_else(|| Self {
            row: row.clone(),
            due: Due { fires: Vec::new(), next: None },
            overlap: Overlap::default(),
        })
    }

    /// Gives the fires that are new. `queued` has the keys of those that this tick has let wait, and
    /// `more` gets this transaction's: fires of one tick are catching up, and take turns.
    pub(super) fn write(
        &self,
        connection: &mut Connection,
        queued: &HashSet<String>,
        more: &mut HashSet<String>,
    ) -> crate::Result<Vec<FireRow>> {
        self.row.text.mark(connection, self.due.next)?;
        let is_waiting = |fire: &FireRow| fire.state == FireState::Waiting;
        let is_backlog = self.due.fires.iter().filter(|fire| is_waiting(fire)).count() > 1;
        let mut new = Vec::new();
        for mut fire in self.due.fires.iter().cloned() {
            if is_waiting(&fire)
                && !is_backlog
                && !(queued.contains(&fire.key) || more.contains(&fire.key))
                && let Some(reason) = self.obstacle(connection, &fire.key)?
            {
                (fire.state, fire.reason) = (FireState::Skipped, Some(reason));
            }
            if fire.insert(connection)? {
                more.extend(is_waiting(&fire).then(|| fire.key.clone()));
                new.push(fire);
            }
        }
        Ok(new)
    }

    fn obstacle(&self, connection: &mut Connection, key: &str) -> crate::Result<Option<String>> {
        if self.overlap == Overlap::Skip
            && let Some(earlier) = FireRow::running_for(connection, key)?
        {
            return Ok(Some(format!("the fire of {earlier} was still running")));
        }
        if self.overlap == Overlap::Allow {
            return Ok(None);
        }
        let earlier = FireRow::waiting_for(connection, key)?;
        Ok(earlier.map(|earlier| format!("the fire of {earlier} was still waiting")))
    }
}
