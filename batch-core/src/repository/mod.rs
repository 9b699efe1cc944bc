//! Job metadata, in Spring Batch 4's tables and a few of our own beside them.
//!
//! Every change that a running job makes is guarded, so an owner that has been displaced can
//! store nothing.

mod fires;
mod history;
mod job;
mod launch;
mod owner;
mod schedules;
mod schema;
mod state;
mod step;

use std::sync::Arc;

use anyhow::Context;
use jiff::Timestamp;

pub(crate) use self::fires::{Attempt, FireRow, FireState};
pub use self::history::ExecutionFilter;
pub(crate) use self::job::{Ending, JobRecord};
pub(crate) use self::launch::{Identity, Launching, NewExecution};
use self::owner::Owners;
pub(crate) use self::schedules::{ScheduleRow, ScheduleText};
pub(crate) use self::state::{Checkpoint, Checkpoints, Finished, JobState, StepState};
pub(crate) use self::step::{Commit, EarlierStep, StepRecord};
use crate::Result;
use crate::database::{Connection, Database};

/// The statuses of an execution that has not ended, as SQL.
const RUNNING: &str = "('STARTING', 'STARTED', 'STOPPING')";

#[derive(Clone)]
pub(crate) struct Repository {
    database: Database,
    owners: Arc<Owners>,
}

impl Repository {
    /// Opens the repository, and makes or upgrades its tables.
    pub(crate) fn open(database: Database) -> Result<Self> {
        schema::prepare(&mut *database.connect()?)
            .with_context(|| format!("cannot use {database} as a job repository"))?;
        Ok(Self { owners: Arc::new(Owners::new(&database)?), database })
    }

    pub(crate) fn database(&self) -> &Database {
        &self.database
    }

    pub(crate) fn read<T>(&self, query: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        query(&mut *self.database.connect()?)
    }

    /// Makes changes in one transaction.
    pub(crate) fn write<T>(&self, change: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
        in_transaction(&mut *self.database.connect()?, change)
    }
}

fn in_transaction<T>(
    connection: &mut Connection,
    change: impl FnOnce(&mut Connection) -> Result<T>,
) -> Result<T> {
    connection.begin()?;
    let value = change(connection).inspect_err(|_| drop(connection.roll_back()))?;
    connection.commit()?;
    Ok(value)
}

/// The present, to the microsecond, which is all that the servers keep.
pub(crate) fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
}

/// Another process found this execution's owner dead, and has taken its place.
#[derive(Debug, thiserror::Error)]
#[error("another process has taken over this execution, so this one stores nothing more")]
pub(crate) struct Displaced;
