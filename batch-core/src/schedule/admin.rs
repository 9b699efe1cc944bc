//! Adds, pauses, resumes and removes schedules. Nothing invalid gets in this way.

use anyhow::{Context, anyhow, ensure};
use batch_model::schedule::{length, zone};
use jiff::Timestamp;

use super::entry::{flag, is_paused};
use super::record::Step;
use super::task::Task;
use super::{Result, Schedule, ScheduleStatus, Scheduler, When, second};
use crate::OperatorError;
use crate::database::Connection;
use crate::operator::scheduling::ScheduleRow;

const MOST_NAME_CHARS: usize = 100;

impl Scheduler {
    /// Stores a schedule, which fires after `now`. Secrets among its parameters are not stored.
    ///
    /// It is refused if it would never fire, or if its job could not be launched as it says.
    pub fn add(&self, mut schedule: Schedule, now: Timestamp) -> Result<ScheduleStatus> {
        settle(&mut schedule, now).map_err(OperatorError::Invalid)?;
        let task = Task::new(&self.operator, schedule.clone())?;
        task.check_times(now)?;
        task.check(&self.operator, &schedule.parameters, now)?;
        let name = self.operator.change_schedules(|connection| {
            let Some(name) = free_name(connection, &schedule)? else { return Ok(None) };
            let text = task.schedule.clone().name(&name).to_text();
            text.insert(connection)?;
            text.mark(connection, task.calendar.after(now).next().filter(|_| !schedule.paused))?;
            Ok(Some(name))
        })?;
        let taken = || anyhow!("there is already a schedule `{}`", schedule.name);
        self.status(&name.ok_or_else(|| OperatorError::Invalid(taken()))?, now)
    }

    /// Keeps a schedule from firing. A job that it has started runs on.
    pub fn pause(&self, name: &str, now: Timestamp) -> Result<ScheduleStatus> {
        self.set_paused(name, true, now)
    }

    /// Lets a schedule fire after `now`. The times that it was paused for are not made up.
    pub fn resume(&self, name: &str, now: Timestamp) -> Result<ScheduleStatus> {
        self.set_paused(name, false, now)
    }

    /// Deletes a schedule. The record of its fires stays.
    pub fn remove(&self, name: &str) -> Result<()> {
        if self.is_declared(name) {
            return Err(OperatorError::Invalid(anyhow!(
                "`{name}` is declared in its job; pause it, or take it out of the code"
            )));
        }
        match self.operator.change_schedules(|connection| ScheduleRow::delete(connection, name))? {
            true => Ok(()),
            false => Err(self.no_such_schedule(name)),
        }
    }

    fn set_paused(&self, name: &str, paused: bool, now: Timestamp) -> Result<ScheduleStatus> {
        if self.is_declared(name) {
            self.declare()?;
        }
        self.operator.change_schedules(|connection| {
            let row = ScheduleRow::named(connection, name)?;
            let Some(mut row) = row.filter(|row| is_paused(&row.text) != paused) else {
                return Ok(());
            };
            row.text.enabled = flag(!paused);
            row.text.update(connection)?;
            let (task, from) = (self.task(&row).ok(), second(now, 1));
            // An invalid row that is resumed stays unseen, so that the clock reports it.
            let step = match paused {
                true => Some(Step::of_paused(&row, task.as_ref(), from, now)),
                false => task.and_then(|task| Step::new(&row, &task, from, now).ok()),
            };
            step.map_or(Ok(()), |step| {
                step.write(connection, &Default::default(), &mut Default::default()).map(drop)
            })
        })?;
        self.status(name, now)
    }

    fn is_declared(&self, name: &str) -> bool {
        self.declared().iter().any(|schedule| schedule.name == name)
    }

    pub(super) fn no_such_schedule(&self, name: &str) -> OperatorError {
        let rows = self.rows().unwrap_or_default();
        let suggestion = batch_model::suggest(name, rows.iter().map(|row| row.text.name.as_str()));
        OperatorError::NoSuchSchedule { name: name.into(), suggestion: suggestion.map(Into::into) }
    }
}

/// Checks the name, and turns a delay into an instant.
fn settle(schedule: &mut Schedule, now: Timestamp) -> crate::Result<()> {
    let name = &schedule.name;
    ensure!(
        name.chars().count() <= MOST_NAME_CHARS
            && !name.starts_with(['-', '.'])
            && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)),
        "a schedule's name is up to {MOST_NAME_CHARS} letters, digits, `_`, and, after the first, \
         `-` and `.`"
    );
    if let When::In(delay) = &schedule.when {
        let now = now.to_zoned_datetime(zone(schedule.zone.as_deref().unwrap_or("UTC"))?);
        let at = now.checked_add(length(delay)?).with_context(|| format!("in `{delay}`"))?;
        let at = at.timestamp();
        schedule.when = When::At(second(at, (at.subsec_nanosecond() > 0).into()).to_string());
    }
    Ok(())
}

/// The name that was given, unless it is taken; else the task's, with a number if need be.
fn free_name(connection: &mut Connection, schedule: &Schedule) -> crate::Result<Option<String>> {
    if !schedule.name.is_empty() {
        let taken = ScheduleRow::named(connection, &schedule.name)?.is_some();
        return Ok((!taken).then(|| schedule.name.clone()));
    }
    let (mut name, mut number) = (schedule.task.clone(), 1);
    while ScheduleRow::named(connection, &name)?.is_some() {
        number += 1;
        name = format!("{}-{number}", schedule.task);
    }
    Ok(Some(name))
}
