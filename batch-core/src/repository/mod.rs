//! Job metadata, in Spring Batch 4's tables and a few of our own beside them.
//!
//! Every change that a running job makes is guarded, so an owner that has been displaced can
//! store nothing.

mod collected;
mod discarded;
mod filter;
mod fires;
mod history;
mod job;
mod launch;
mod lease;
mod log_line;
mod logs;
mod outpost;
#[cfg(feature = "web")]
mod overview;
mod owner;
#[cfg(feature = "temporal")]
mod partition;
mod purge;
mod schedules;
mod schema;
mod sequence;
mod state;
mod step;
mod totals;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;

pub use self::filter::ExecutionFilter;
pub(crate) use self::fires::{Attempt, FireRow, FireState};
pub(crate) use self::job::{Ending, JobRecord};
pub(crate) use self::launch::{Identity, Launching, NewExecution};
pub use self::log_line::LogLine;
pub(crate) use self::log_line::plain;
#[cfg(feature = "web")]
pub(crate) use self::overview::Total;
use self::owner::Owners;
pub use self::purge::Purged;
pub(crate) use self::schedules::{ScheduleRow, ScheduleText};
pub use self::schema::{adopt_schema, schema_sql};
pub(crate) use self::state::{Checkpoint, Checkpoints, Finished, Heard, JobState, StepState};
pub(crate) use self::step::{Commit, EarlierStep, StepRecord};
use crate::Result;
use crate::database::{Connection, Database, patiently};

/// The statuses of an execution that has not ended, as SQL.
const RUNNING: &str = "('STARTING', 'STARTED', 'STOPPING')";

#[derive(Clone)]
pub(crate) struct Repository {
    database: Database,
    owners: Arc<Owners>,
}

impl Repository {
    /// Opens the repository, and makes or upgrades its tables.
    pub(crate) fn open(database: Database, lease: Duration) -> Result<Self> {
        drop(database.connect()?);
        patiently(|| schema::prepare(&mut *database.connect()?))
            .with_context(|| format!("cannot use {database} as a job repository"))?;
        Ok(Self { owners: Arc::new(Owners::new(&database, lease)?), database })
    }

    pub(crate) fn database(&self) -> &Database {
        &self.database
    }

    pub(crate) fn read<T>(&self, query: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        query(&mut *self.database.connect()?)
    }

    /// Makes changes in one transaction, which is run again after a conflict or a lost connection.
    pub(crate) fn write<T>(&self, change: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
        self.database.write(change)
    }
}

/// A message short enough for any database. Its end, which has the root cause, is kept too.
fn clipped(text: &str) -> Cow<'_, str> {
    const KEPT: usize = 32 * 1024;
    if text.len() <= 2 * KEPT {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(KEPT), text.ceil_char_boundary(text.len() - KEPT));
    format!("{} [{} bytes left out] {}", &text[..head], tail - head, &text[tail..]).into()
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
