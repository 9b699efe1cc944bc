//! What the two ends do with a partition that runs in another process.
//!
//! They meet only in the repository. A partition has one row in an execution, and whoever takes
//! that row goes on from its last commit, with its counts.

use super::one::{Partition, Row};
use crate::logs::Journal;
use crate::repository::{Commit, Displaced, Ending, StepRecord, StepState};
use crate::{BatchStatus, Error, Result};

impl Partition<'_> {
    /// Fails for what would keep it from starting wherever it ran.
    pub(crate) fn check(&self) -> Result<()> {
        (self.plan.properties)(Some(self.value))?;
        self.run.database(self.plan.database.as_deref()).map(drop)
    }

    /// Runs it as this worker's, unless it has ended or its job is ending. An error means that it
    /// is still to be run: one in its artifacts is recorded in its row.
    pub(crate) fn work(&self, worker: &str) -> Result<()> {
        let (run, job) = (self.run, self.job);
        let span = tracing::error_span!("job", job = job.name(), execution = job.execution_id());
        let _entered = span.enter();
        let _journal = Journal::open(&span, job, &run.repository, &run.secrets);
        let worked = self.take(Some(worker)).and_then(|taken| {
            taken.map(|(record, state)| self.run_here(state, Some(record), None)).transpose()
        });
        match worked {
            Err(error) if !error.is::<Displaced>() => {
                Err(Error::msg(run.redact(&format!("{error:#}"))))
            }
            _ => Ok(()),
        }
    }

    /// Its row in this execution, once a worker has begun it.
    pub(crate) fn row(&self) -> Result<Option<Row>> {
        Ok(self.latest()?.filter(|(row, _)| row.job_execution_id == self.job.execution_id()))
    }

    pub(crate) fn is_collected(&self) -> bool {
        self.plan.partition.as_ref().is_some_and(|it| it.collector.is_some())
    }

    /// Tells the workers that the job is to stop, which a signal to this process alone does not.
    pub(crate) fn announce_stop(&self) -> Result<()> {
        let _turn = self.run.one_at_a_time.lock();
        self.run.repository.announce_stop(self.job.execution_id())
    }

    /// Ends it in the place of its worker, which can then commit nothing more.
    pub(crate) fn close(&self, status: BatchStatus, error: Option<&str>) -> Result<()> {
        let Some((record, state)) = self.take(None)? else { return Ok(()) };
        let error = error.map(|error| self.run.redact(error));
        let ending = Ending { status, exit_status: status.to_string(), error };
        let commit = Commit::of(&state, record.counts);
        let _turn = self.run.one_at_a_time.lock();
        record.end(&ending, &commit, || None).map(drop)
    }

    fn take(&self, worker: Option<&str>) -> Result<Option<(StepRecord, StepState)>> {
        let database = self.run.database(self.plan.database.as_deref())?;
        let (state, execution) = (self.resume(self.latest()?), self.job.execution_id());
        let _turn = self.run.one_at_a_time.lock();
        self.run.repository.take_partition(execution, &self.name(), &database, state, worker)
    }
}
