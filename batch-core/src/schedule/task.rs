//! A schedule joined to its job: the fires that it makes, and whether they could start.
//!
//! Secrets are masked as a schedule is read, and come from the environment when a fire starts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, anyhow};
use batch_model::schedule::{Calendar, fill, length};
use jiff::{Span, Timestamp};

use super::{Missed, OnCrash, Overlap, Result, Schedule, second};
use crate::definition::JobDefinition;
use crate::operator::scheduling::{FireRow, FireState, ScheduleRow};
use crate::operator::secrets;
use crate::{Operator, OperatorError};

/// How late a fire may be before [`Missed::Skip`] drops it, in seconds.
const ON_TIME: i64 = 60;

/// A job that kills its process must not kill every clock for ever.
const MOST_RESTARTS: i64 = 3;

type Parameters = BTreeMap<String, String>;

/// A schedule whose times and policies are sound, and whose job exists.
pub(super) struct Task {
    pub(super) schedule: Schedule,
    pub(super) calendar: Calendar,
    job: JobDefinition,
    deadline: Option<Span>,
}

impl Task {
    pub(super) fn new(operator: &Operator, mut schedule: Schedule) -> Result<Self> {
        let job = operator.job(&schedule.task)?;
        for (name, value) in &mut schedule.parameters {
            *value = secrets::masked(&job, name, value);
        }
        let calendar = schedule.calendar().map_err(OperatorError::Invalid)?;
        let deadline = schedule.deadline.as_deref().map(length).transpose();
        let deadline = deadline.context("the deadline").map_err(OperatorError::Invalid)?;
        Ok(Self { schedule, calendar, job, deadline })
    }

    /// Checks the parameters as a fire near `now` would have them. `given` may hold secrets.
    pub(super) fn check(
        &self,
        operator: &Operator,
        given: &Parameters,
        now: Timestamp,
    ) -> Result<()> {
        let at = self.calendar.after(now).next().unwrap_or(now);
        let mut parameters = self.parameters(at).map_err(OperatorError::Invalid)?;
        for (name, value) in &mut parameters {
            match given.get(name).filter(|given| **given != self.schedule.parameters[name]) {
                Some(secret) => value.clone_from(secret),
                None => {
                    *value =
                        secrets::reveal(&self.job, name, value).map_err(OperatorError::Invalid)?
                }
            }
        }
        operator.check(&self.job, parameters)
    }

    /// Fails if it has no time after `now`.
    pub(super) fn check_times(&self, now: Timestamp) -> Result<()> {
        let passed = || anyhow!("its times have all passed: {}", self.calendar);
        self.calendar.after(now).next().map(drop).ok_or_else(|| OperatorError::Invalid(passed()))
    }

    /// Checks a row as it stands, with its secrets from the environment.
    pub(super) fn check_row(
        &self,
        operator: &Operator,
        row: &ScheduleRow,
        now: Timestamp,
    ) -> Result<()> {
        // A single instant that has passed is recorded as missed instead.
        if row.is_retimed() && self.calendar.only_instant().is_none() {
            self.check_times(second(now, -1))?;
        }
        self.check(operator, &self.schedule.parameters, now)
    }

    /// The environment variables that a clock needs.
    pub(super) fn secrets(&self) -> Vec<String> {
        let required = self.job.parameters.iter().filter(|p| p.secret && p.required);
        let masked = self.schedule.parameters.iter();
        let masked = masked.filter(|(name, value)| secrets::is_masked(&self.job, name, value));
        let names = required.map(|p| p.name).chain(masked.map(|(name, _)| name.as_str()));
        let variables: BTreeSet<_> = names.map(secrets::variable).collect();
        variables.into_iter().collect()
    }

    /// The waiting fire for the time `at`.
    pub(super) fn fire(&self, at: Timestamp) -> crate::Result<FireRow> {
        let Schedule { name, task, parameters, missed, overlap, on_crash, .. } = &self.schedule;
        let deadline =
            self.deadline.and_then(|span| self.calendar.local(at).checked_add(span).ok());
        let on_time = (*missed == Missed::Skip).then(|| second(at, ON_TIME));
        Ok(FireRow {
            key: format!("{:x}", md5::compute(serde_json::to_string(&(task, parameters))?)),
            scheduled_at: at,
            schedule: name.clone(),
            task: task.clone(),
            parameters: self.parameters(at)?,
            state: FireState::Waiting,
            reason: None,
            expires_at: deadline.map(|deadline| deadline.timestamp()).or(on_time),
            runs_alone: *overlap != Overlap::Allow,
            restarts_left: if *on_crash == OnCrash::Restart { MOST_RESTARTS } else { 0 },
            instance: None,
            attempt: None,
        })
    }

    fn parameters(&self, at: Timestamp) -> crate::Result<Parameters> {
        let local = self.calendar.local(at);
        let filled = self.schedule.parameters.iter().map(|(name, value)| {
            Ok((name.clone(), fill(value, &local).with_context(|| format!("parameter `{name}`"))?))
        });
        filled.collect()
    }
}

/// A fire's parameters, with its secrets from the environment.
pub(super) fn reveal(job: &JobDefinition, stored: &Parameters) -> Result<Parameters> {
    let revealed =
        stored.iter().map(|(name, value)| Ok((name.clone(), secrets::reveal(job, name, value)?)));
    revealed.collect::<crate::Result<_>>().map_err(OperatorError::Invalid)
}
