//! The changes to a job execution's row: by its owner, by an operator, and after a crash.

use anyhow::ensure;
use jiff::Timestamp;

use super::owner::Owner;
use super::{Displaced, JobState, RUNNING, Repository, clipped, history, now, step, totals};
use crate::artifact::StopSignal;
use crate::database::{Connection, Dialect, aborts_transaction, sql};
use crate::{BatchStatus, Result};

pub(super) const OWNER_DIED: &str =
    "the process that ran this execution ended without finishing it";

/// How a job or step ended.
pub(crate) struct Ending {
    pub(crate) status: BatchStatus,
    pub(crate) exit_status: String,
    pub(crate) error: Option<String>,
}

impl Ending {
    fn failed(error: String) -> Self {
        let status = BatchStatus::Failed;
        Self { status, exit_status: status.to_string(), error: Some(error) }
    }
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
        self.owner.watch(&self.repository)?;
        self.repository.write(|connection| {
            let start = sql(format!(
                "UPDATE BATCH_JOB_EXECUTION SET VERSION = VERSION + 1, LAST_UPDATED = ?, START_TIME = ?,
                     STATUS = CASE STATUS WHEN 'STARTING' THEN 'STARTED' ELSE STATUS END
                 WHERE JOB_EXECUTION_ID = ? AND STATUS IN {RUNNING}"
            ));
            let now = now();
            ensure!(start.bind(now).bind(now).bind(self.id).execute(connection)? == 1, Displaced);
            Ok(())
        })
    }

    pub(crate) fn end(&self, ending: &Ending, state: &JobState) -> Result<()> {
        let ended = self.repository.database.write_once(
            |connection| {
                hold(connection, self.id)?;
                save_state(connection, self.id, state)?;
                end_with_steps(connection, self.id, ending)
            },
            |connection, &end| {
                let same = sql("UPDATE BATCH_JOB_EXECUTION SET VERSION = VERSION
                     WHERE JOB_EXECUTION_ID = ? AND END_TIME = ?");
                // The first statement waits for the commit that the second looks for.
                try_hold(connection, self.id)?;
                Ok(same.bind(self.id).bind(end).execute(connection)? == 1)
            },
        );
        match ended {
            Ok(_) => self.owner.ended(),
            Err(error) if error.is::<Displaced>() || aborts_transaction(&error) => {
                return Err(error);
            }
            // The database has refused a value, and will take this.
            Err(error) => {
                let why = format!("the end of this execution could not be stored: {error:#}");
                self.repository.fail(self.id, &why)?;
            }
        }
        Ok(())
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
fn end_with_steps(
    connection: &mut Connection,
    execution: i64,
    ending: &Ending,
) -> Result<Timestamp> {
    let (now, error) = (now(), &*clipped(ending.error.as_deref().unwrap_or_default()));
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
    .bind(clipped(&ending.exit_status))
    .bind(error)
    .bind(now)
    .bind(now)
    .bind(execution)
    .execute(connection)?;
    sql("DELETE FROM BATCH_LEASE WHERE JOB_EXECUTION_ID = ?")
        .bind(execution)
        .execute(connection)?;
    totals::add(connection, execution, ending.status, now)?;
    Ok(now)
}

impl Repository {
    /// Finds out whether a running execution's owner is alive, and marks it FAILED if not.
    /// On a server that takes until its lease is renewed, or lapses.
    pub(crate) fn recover(&self, execution: i64) -> Result<()> {
        self.owners.await_verdict(&self.database, execution)?;
        self.recover_if_dead(execution)
    }

    /// Marks a running execution FAILED if its owner is already known to be dead.
    pub(crate) fn recover_if_dead(&self, execution: i64) -> Result<()> {
        if self.owners.is_gone(&self.database, execution)? {
            if self.fail(execution, OWNER_DIED)? {
                tracing::warn!("execution {execution} has lost its process, and is marked FAILED");
            }
            self.owners.forget(execution);
        }
        Ok(())
    }

    /// Ends an execution without its owner, and returns whether it was running.
    pub(super) fn fail(&self, execution: i64, why: &str) -> Result<bool> {
        self.write(|connection| {
            if !try_hold(connection, execution)? {
                return Ok(false);
            }
            if connection.dialect() != Dialect::Sqlite {
                let running = sql(format!(
                    "SELECT STEP_EXECUTION_ID FROM BATCH_STEP_EXECUTION
                     WHERE JOB_EXECUTION_ID = ? AND STATUS IN {RUNNING}"
                ));
                for id in running.bind(execution).load::<i64>(connection)? {
                    if let Ok(state) = history::step(connection, id)?.1 {
                        step::label(&state, id).evict(&self.database);
                    }
                }
            }
            end_with_steps(connection, execution, &Ending::failed(why.to_owned()))?;
            Ok(true)
        })
    }

    /// Asks the owner to stop, and returns whether the execution was running. Only the owner
    /// writes STOPPED, and no step's row is touched, so this neither waits for a chunk nor
    /// disturbs one.
    pub(crate) fn request_stop(&self, execution: i64) -> Result<bool> {
        let told = self.owners.signal_stop(execution)?;
        let marked = self.write(|connection| {
            let mark = sql(format!(
                "UPDATE BATCH_JOB_EXECUTION
                 SET VERSION = VERSION + 1, STATUS = 'STOPPING', LAST_UPDATED = ?
                 WHERE JOB_EXECUTION_ID = ? AND STATUS IN {RUNNING}"
            ));
            Ok(mark.bind(now()).bind(execution).execute(connection)? == 1)
        })?;
        Ok(told || marked)
    }

    /// Returns false if the execution is running.
    pub(crate) fn abandon(&self, execution: i64) -> Result<bool> {
        self.launch(|launching| launching.abandon(execution))
    }
}

impl super::Launching<'_> {
    /// Returns false if the execution is running.
    pub(crate) fn abandon(&mut self, execution: i64) -> Result<bool> {
        let abandon = sql(format!(
            "UPDATE BATCH_JOB_EXECUTION
             SET VERSION = VERSION + 1, STATUS = 'ABANDONED', LAST_UPDATED = ?
             WHERE JOB_EXECUTION_ID = ? AND STATUS NOT IN {RUNNING}"
        ));
        Ok(abandon.bind(now()).bind(execution).execute(self.connection)? == 1)
    }
}
