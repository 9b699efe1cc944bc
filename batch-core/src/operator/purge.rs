//! Deletes old history.

use std::time::Duration;

use jiff::Timestamp;

use super::{Operator, Result};
use crate::repository::{FireRow, Purged};

/// Which instances to delete. Given both an age and a count, it deletes only what both allow.
#[derive(Clone, Debug)]
#[must_use]
pub struct Purge {
    job: Option<String>,
    age: Duration,
    keep: u64,
    dry_run: bool,
}

impl Purge {
    /// Those that ended more than this long ago.
    pub fn older_than(age: Duration) -> Self {
        Self { job: None, age, keep: 0, dry_run: false }
    }

    /// All but each job's newest `count`.
    pub fn all_but(count: u64) -> Self {
        Self::older_than(Duration::ZERO).keep(count)
    }

    /// Spares each job's newest `count`, whatever their age.
    pub fn keep(self, count: u64) -> Self {
        Self { keep: count, ..self }
    }

    /// Only those of this job.
    pub fn job(self, name: impl Into<String>) -> Self {
        Self { job: Some(name.into()), ..self }
    }

    /// Counts them, and deletes nothing.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

impl Operator {
    /// Deletes instances that completed or were abandoned, with their executions, steps, skips
    /// and logs. It works in small transactions, so jobs can run meanwhile. Given an age, it also
    /// deletes the older fires that schedules skipped or missed.
    ///
    /// An instance that is running, or could be restarted, stays. One that is deleted is
    /// remembered by a hash of its identifying parameters, and [`launch`](Self::launch) still
    /// refuses to run it again.
    pub fn purge(&self, purge: Purge) -> Result<Purged> {
        let jobs = match &purge.job {
            Some(name) => vec![self.job_name(name)?],
            None => self.repository().job_names()?,
        };
        let ended_before = Timestamp::now().checked_sub(purge.age).unwrap_or(Timestamp::MIN);
        let mut total = Purged::default();
        for job in jobs {
            self.repository().purge(&job, purge.keep, ended_before, purge.dry_run, &mut total)?;
        }
        if !purge.dry_run && !purge.age.is_zero() {
            let task = purge.job.as_deref();
            while self.change_schedules(|it| FireRow::purge(it, task, ended_before))? {}
        }
        Ok(total)
    }
}
