//! The rows of partitions that run on workers.
//!
//! Whoever takes a row moves its version on first, so its former owner commits nothing more.

use super::sequence::Sequence;
use super::{JobState, Repository, StepRecord, StepState, history, job, step};
use crate::database::{Connection, Database, patiently, sql};
use crate::{BatchStatus, Result};

impl Repository {
    /// Makes the partition's row in this execution, from `state`, or takes over the one that is
    /// there. It gives nothing if the partition has completed or failed, and gives a worker
    /// nothing once the job is stopping.
    pub(crate) fn take_partition(
        &self,
        execution: i64,
        name: &str,
        database: &Database,
        mut state: StepState,
        worker: Option<&str>,
    ) -> Result<Option<(StepRecord, StepState)>> {
        self.choose_database(database, &mut state);
        self.write(|connection| {
            job::hold(connection, execution)?;
            if worker.is_some() && !is_wanted(connection, execution)? {
                return Ok(None);
            }
            let row = sql("SELECT STEP_EXECUTION_ID FROM BATCH_STEP_EXECUTION
                 WHERE JOB_EXECUTION_ID = ? AND STEP_NAME = ?");
            let taken = match row.bind(execution).bind(name).first(connection)? {
                Some(id) => self.take_row(connection, id, database)?,
                None => {
                    let id = step::insert(connection, execution, name, &state)?;
                    Some((self.record(execution, (id, id), database, &state), state.clone()))
                }
            };
            if let Some(((record, _), worker)) = taken.as_ref().zip(worker) {
                sql("DELETE FROM BATCH_WORKER WHERE STEP_EXECUTION_ID = ?")
                    .bind(record.id)
                    .execute(connection)?;
                sql("INSERT INTO BATCH_WORKER (STEP_EXECUTION_ID, WORKER_NAME) VALUES (?, ?)")
                    .bind(record.id)
                    .bind(worker)
                    .execute(connection)?;
            }
            Ok(taken)
        })
    }

    fn take_row(
        &self,
        connection: &mut Connection,
        id: i64,
        database: &Database,
    ) -> Result<Option<(StepRecord, StepState)>> {
        step::label(&history::step(connection, id)?.1?, id).evict(&self.database);
        // A worker that shuts down leaves its partitions STOPPED, for another to go on with.
        let take = sql("UPDATE BATCH_STEP_EXECUTION SET VERSION = VERSION + 1, STATUS = 'STARTED',
                 EXIT_CODE = 'EXECUTING', END_TIME = NULL
             WHERE STEP_EXECUTION_ID = ? AND STATUS IN ('STARTED', 'STOPPED')");
        if take.bind(id).execute(connection)? == 0 {
            return Ok(None);
        }
        // Only now is the last commit of the former owner certain.
        let (row, state) = history::step(connection, id)?;
        let (state, turn) = (state?, Sequence::Step.next(connection)?);
        let mut record = self.record(row.job_execution_id, (id, turn), database, &state);
        let version = sql("SELECT VERSION FROM BATCH_STEP_EXECUTION WHERE STEP_EXECUTION_ID = ?");
        record.version = version.bind(id).first(connection)?.unwrap_or_default();
        record.counts = row.counts;
        Ok(Some((record, state)))
    }

    /// The job execution, name and state of the step whose plan has this token, if it is here.
    pub(crate) fn partitioned_step(
        &self,
        id: i64,
        token: &str,
    ) -> Result<Option<(i64, String, StepState)>> {
        let find = |connection: &mut Connection| {
            let row = sql("SELECT VERSION FROM BATCH_STEP_EXECUTION WHERE STEP_EXECUTION_ID = ?");
            if row.bind(id).first::<i64>(connection)?.is_none() {
                return Ok(None);
            }
            let (step, state) = history::step(connection, id)?;
            let state = state.ok().filter(|state| state.plan_token.as_deref() == Some(token));
            Ok(state.map(|state| (step.job_execution_id, step.name, state)))
        };
        patiently(|| self.read(find))
    }

    /// Whether an execution is running, and has not been asked to stop.
    pub(crate) fn is_wanted(&self, execution: i64) -> Result<bool> {
        self.read(|connection| is_wanted(connection, execution))
    }

    pub(crate) fn announce_stop(&self, execution: i64) -> Result<()> {
        if patiently(|| self.is_wanted(execution))? {
            self.request_stop(execution)?;
        }
        Ok(())
    }

    /// Stores the job's values, for workers to read. `state` is asked once the job's row is held.
    pub(crate) fn share_values(&self, execution: i64, state: impl Fn() -> JobState) -> Result<()> {
        self.write(|connection| {
            job::hold(connection, execution)?;
            job::save_state(connection, execution, &state())
        })
    }
}

fn is_wanted(connection: &mut Connection, execution: i64) -> Result<bool> {
    let status = sql("SELECT STATUS FROM BATCH_JOB_EXECUTION WHERE JOB_EXECUTION_ID = ?");
    let status: Option<String> = status.bind(execution).first(connection)?;
    Ok(status.as_deref() == Some(BatchStatus::Started.as_str()))
}
