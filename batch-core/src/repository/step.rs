//! A step execution's rows, and the commit of a chunk.
//!
//! Each change is guarded by the version that this owner last wrote.

use anyhow::ensure;

use super::schema::Sequence;
use super::{Displaced, Ending, JobState, Repository, StepState, history, job, now};
use crate::database::{Connection, Session, sql};
use crate::{Counts, Result, Skip, StepExecution};

/// A step execution that this process is running.
pub(crate) struct StepRecord {
    repository: Repository,
    job_execution: i64,
    pub(crate) id: i64,
    version: i64,
}

/// What a chunk stores.
pub(crate) struct Commit<'a> {
    pub(crate) state: &'a StepState,
    /// The totals of this execution.
    pub(crate) counts: Counts,
    /// The skips since the last commit.
    pub(crate) skips: &'a [Skip],
}

/// A step's latest execution in an instance.
pub(crate) struct EarlierStep {
    pub(crate) execution: StepExecution,
    pub(crate) state: StepState,
    /// How often the step has started in the instance.
    pub(crate) starts: u64,
}

impl Repository {
    pub(crate) fn earlier_step(&self, instance: i64, name: &str) -> Result<Option<EarlierStep>> {
        self.read(|connection| {
            let ids: Vec<i64> = sql("SELECT S.STEP_EXECUTION_ID FROM BATCH_JOB_EXECUTION E
                 JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
                 WHERE E.JOB_INSTANCE_ID = ? AND S.STEP_NAME = ?")
            .bind(instance)
            .bind(name)
            .load(connection)?;
            let Some(&latest) = ids.iter().max() else { return Ok(None) };
            let (execution, state) = history::step(connection, latest)?;
            Ok(Some(EarlierStep { execution, state: state?, starts: ids.len() as u64 }))
        })
    }

    pub(crate) fn start_step(
        &self,
        job_execution: i64,
        name: &str,
        state: &StepState,
    ) -> Result<StepRecord> {
        let id = self.write(|connection| {
            job::hold(connection, job_execution)?;
            let (id, now) = (Sequence::Step.next(connection)?, now());
            sql("INSERT INTO BATCH_STEP_EXECUTION (STEP_EXECUTION_ID, VERSION, STEP_NAME,
                     JOB_EXECUTION_ID, START_TIME, STATUS, COMMIT_COUNT, READ_COUNT, FILTER_COUNT,
                     WRITE_COUNT, READ_SKIP_COUNT, WRITE_SKIP_COUNT, PROCESS_SKIP_COUNT,
                     ROLLBACK_COUNT, EXIT_CODE, EXIT_MESSAGE, LAST_UPDATED)
                 VALUES (?, 0, ?, ?, ?, 'STARTED', 0, 0, 0, 0, 0, 0, 0, 0, 'EXECUTING', '', ?)")
            .bind(id)
            .bind(name)
            .bind(job_execution)
            .bind(now)
            .bind(now)
            .execute(connection)?;
            sql("INSERT INTO BATCH_STEP_EXECUTION_CONTEXT (STEP_EXECUTION_ID, SHORT_CONTEXT)
                 VALUES (?, ?)")
            .bind(id)
            .bind(serde_json::to_string(state)?)
            .execute(connection)?;
            Ok(id)
        })?;
        Ok(StepRecord { repository: self.clone(), job_execution, id, version: 0 })
    }
}

impl StepRecord {
    /// Stores the commit as the last statements of the step's transaction, and commits that.
    pub(crate) fn commit(&mut self, session: &mut Session, commit: &Commit) -> Result<()> {
        self.store(session.transaction()?, commit)?;
        session.commit()?;
        self.version += 1;
        Ok(())
    }

    /// Records the end. `job` is asked once the job's row is held, so that the steps of a split
    /// cannot overwrite one another's values.
    pub(crate) fn end(
        self,
        ending: &Ending,
        commit: &Commit,
        job: impl Fn() -> Option<JobState>,
    ) -> Result<StepExecution> {
        self.repository.write(|connection| {
            job::hold(connection, self.job_execution)?;
            self.store(connection, commit)?;
            sql("UPDATE BATCH_STEP_EXECUTION
                 SET STATUS = ?, EXIT_CODE = ?, EXIT_MESSAGE = ?, END_TIME = ?
                 WHERE STEP_EXECUTION_ID = ?")
            .bind(ending.status.as_str())
            .bind(&ending.exit_status)
            .bind(ending.error.as_deref().unwrap_or_default())
            .bind(now())
            .bind(self.id)
            .execute(connection)?;
            if let Some(state) = job() {
                job::save_state(connection, self.job_execution, &state)?;
            }
            Ok(history::step(connection, self.id)?.0)
        })
    }

    fn store(&self, connection: &mut Connection, commit: &Commit) -> Result<()> {
        for skip in commit.skips {
            sql("INSERT INTO BATCH_SKIP (STEP_EXECUTION_ID, ITEM, PHASE, PLACE, CAUSE)
                 VALUES (?, ?, ?, ?, ?)")
            .bind(self.id)
            .bind(skip.item)
            .bind(skip.phase.as_str())
            .bind(skip.place.as_deref())
            .bind(&skip.cause)
            .execute(connection)?;
        }
        let counts = commit.counts;
        let guarded = sql("UPDATE BATCH_STEP_EXECUTION SET VERSION = VERSION + 1, LAST_UPDATED = ?,
                 COMMIT_COUNT = ?, READ_COUNT = ?, FILTER_COUNT = ?, WRITE_COUNT = ?,
                 READ_SKIP_COUNT = ?, WRITE_SKIP_COUNT = ?, PROCESS_SKIP_COUNT = ?, ROLLBACK_COUNT = ?
             WHERE STEP_EXECUTION_ID = ? AND VERSION = ?")
        .bind(now())
        .bind(counts.commit)
        .bind(counts.read)
        .bind(counts.filter)
        .bind(counts.write)
        .bind(counts.read_skip)
        .bind(counts.write_skip)
        .bind(counts.process_skip)
        .bind(counts.rollback)
        .bind(self.id)
        .bind(self.version);
        ensure!(guarded.execute(connection)? == 1, Displaced);
        sql(
            "UPDATE BATCH_STEP_EXECUTION_CONTEXT SET SHORT_CONTEXT = ? WHERE STEP_EXECUTION_ID = ?",
        )
        .bind(serde_json::to_string(commit.state)?)
        .bind(self.id)
        .execute(connection)?;
        Ok(())
    }
}
