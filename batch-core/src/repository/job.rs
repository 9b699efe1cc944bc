//! The changes to a job execution's row: by its owner, by an operator, and after a crash.

use anyhow::ensure;

use super::owner::Owner;
use super::{Displaced, JobState, RUNNING, Repository, now};
use crate::artifact::StopSignal;
use crate::database::{Connection, sql};
use crate::{BatchStatus, Result};

pub(super) const OWNER_DIED: &str =
    "the process that ran this execution ended without finishing it";

/// How a job or step ended.
pub(crate) struct Ending {
    pub(crate) status: BatchStatus,
    pub(crate) exit_status: String,
    pub(crate) error: Option<String>,
}

/// An execution that this process owns.
pub(crate) struct JobRecord {
    repository: Repository,
    pub(crate) instance_id: i64,
    pub(crate) id: i64,
    owner: Owner,
}

impl JobRecord {
    pub(super) fn new(repository: Repository, instance_id: i64, id: i64, owner: Owner) -> Self {
        Self { repository, instance_id, id, owner }
    }

    pub(crate) fn stop(&self) -> &StopSignal {
        &self.owner.stop
    }

    pub(crate) fn start(&mut self) -> Result<()> {
        self.repository.write(|connection| {
            hold(connection, self.id)?;
            sql("UPDATE BATCH_JOB_EXECUTION SET START_TIME = ?,
                     STATUS = CASE STATUS WHEN 'STARTING' THEN 'STARTED' ELSE STATUS END
                 WHERE JOB_EXECUTION_ID = ?")
            .bind(now())
            .bind(self.id)
            .execute(connection)?;
            Ok(())
        })?;
        self.owner.watch(&self.repository)
    }

    pub(crate) fn end(&self, ending: &Ending, state: &JobState) -> Result<()> {
        self.repository.write(|connection| {
            hold(connection, self.id)?;
            save_state(connection, self.id, state)?;
            end_with_steps(connection, self.id, ending)
        })
    }
}

/// Locks a running execution's row, or fails if it has been taken over.
pub(super) fn hold(connection: &mut Connection, execution: i64) -> Result<()> {
    ensure!(try_hold(connection, execution)?, Displaced);
    Ok(())
}

fn try_hold(connection: &mut Connection, execution: i64) -> Result<bool> {
    let held = sql(format!(
        "UPDATE BATCH_JOB_EXECUTION SET VERSION = VERSION + 1, LAST_UPDATED = ?
         WHERE JOB_EXECUTION_ID = ? AND STATUS IN {RUNNING}"
    ));
    Ok(held.bind(now()).bind(execution).execute(connection)? == 1)
}

pub(super) fn save_state(
    connection: &mut Connection,
    execution: i64,
    state: &JobState,
) -> Result<()> {
    sql("UPDATE BATCH_JOB_EXECUTION_CONTEXT SET SHORT_CONTEXT = ? WHERE JOB_EXECUTION_ID = ?")
        .bind(serde_json::to_string(state)?)
        .bind(execution)
        .execute(connection)?;
    Ok(())
}

/// Ends an execution. A step that is still running has lost its owner: it fails, and its new
/// version keeps that owner from ever committing again.
fn end_with_steps(connection: &mut Connection, execution: i64, ending: &Ending) -> Result<()> {
    let (now, error) = (now(), ending.error.as_deref().unwrap_or_default());
    sql(format!(
        "UPDATE BATCH_STEP_EXECUTION SET VERSION = VERSION + 1, STATUS = 'FAILED',
             EXIT_CODE = 'FAILED', EXIT_MESSAGE = ?, END_TIME = ?, LAST_UPDATED = ?
         WHERE JOB_EXECUTION_ID = ? AND STATUS IN {RUNNING}"
    ))
    .bind(error)
    .bind(now)
    .bind(now)
    .bind(execution)
    .execute(connection)?;
    sql("UPDATE BATCH_JOB_EXECUTION
         SET STATUS = ?, EXIT_CODE = ?, EXIT_MESSAGE = ?, END_TIME = ?, LAST_UPDATED = ?
         WHERE JOB_EXECUTION_ID = ?")
    .bind(ending.status.as_str())
    .bind(&ending.exit_status)
    .bind(error)
    .bind(now)
    .bind(now)
    .bind(execution)
    .execute(connection)?;
    Ok(())
}

impl Repository {
    /// Finds out whether a running execution's owner is alive, and marks it FAILED if not.
    pub(crate) fn recover(&self, execution: i64) -> Result<()> {
        if self.owners.is_alive(execution)? {
            return Ok(());
        }
        let status = BatchStatus::Failed;
        let died =
            Ending { status, exit_status: status.to_string(), error: Some(OWNER_DIED.into()) };
        self.write(|connection| {
            if try_hold(connection, execution)? {
                tracing::warn!("execution {execution} has lost its process, and is marked FAILED");
                end_with_steps(connection, execution, &died)?;
            }
            Ok(())
        })?;
        self.owners.forget(execution);
        Ok(())
    }

    /// Asks the owner to stop, and returns whether the execution was running. Only the owner
    /// writes STOPPED, and step versions stay as they are, so no commit is disturbed.
    pub(crate) fn request_stop(&self, execution: i64) -> Result<bool> {
        let told = self.owners.signal_stop(execution)?;
        let marked = self.write(|connection| {
            if !try_hold(connection, execution)? {
                return Ok(false);
            }
            for table in ["BATCH_JOB_EXECUTION", "BATCH_STEP_EXECUTION"] {
                sql(format!(
                    "UPDATE {table} SET STATUS = 'STOPPING'
                     WHERE JOB_EXECUTION_ID = ? AND STATUS IN {RUNNING}"
                ))
                .bind(execution)
                .execute(connection)?;
            }
            Ok(true)
        })?;
        Ok(told || marked)
    }

    /// Returns false if the execution is running.
    pub(crate) fn abandon(&self, execution: i64) -> Result<bool> {
        self.launch(|launching| {
            let abandon = sql(format!(
                "UPDATE BATCH_JOB_EXECUTION
                 SET VERSION = VERSION + 1, STATUS = 'ABANDONED', LAST_UPDATED = ?
                 WHERE JOB_EXECUTION_ID = ? AND STATUS NOT IN {RUNNING}"
            ));
            Ok(abandon.bind(now()).bind(execution).execute(launching.connection)? == 1)
        })
    }
}
