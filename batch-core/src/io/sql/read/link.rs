//! The connection that a reader uses.

use crate::database::{Connection, Database, Dialect, PooledConnection};
use crate::io::sql::statement::Statement;
use crate::io::sql::value::Value;
use crate::{Result, StepContext};

/// A connection of the reader's own, so that reading neither joins nor waits for the step's
/// transaction. SQLite without a write-ahead log, as in memory, has one lock for readers and
/// writers, so there the reader borrows the step's connection.
pub(in crate::io::sql) struct Link(Option<PooledConnection>);

impl Link {
    /// To the database at `url`, or else to the step's.
    pub(in crate::io::sql) fn open(url: Option<&str>, step: &StepContext) -> Result<Self> {
        let database = match url {
            Some(url) => Database::open_source(url)?,
            None if has_one_lock(step)? => return Ok(Self(None)),
            None => step.database().clone(),
        };
        Ok(Self(Some(database.connect()?)))
    }

    pub(in crate::io::sql) fn with<R>(
        &mut self,
        step: &StepContext,
        work: impl FnOnce(&mut Connection) -> Result<R>,
    ) -> Result<R> {
        match self.own() {
            Some(connection) => work(connection),
            None => work(&mut *step.connection()?),
        }
    }

    /// For a reader that has had its last page: the step's commit can then use the connection.
    pub(super) fn release(&mut self) -> Option<PooledConnection> {
        self.0.take()
    }

    pub(super) fn own(&mut self) -> Option<&mut Connection> {
        self.0.as_deref_mut()
    }
}

fn has_one_lock(step: &StepContext) -> Result<bool> {
    Ok(step.database().dialect() == Dialect::Sqlite
        && Statement::new("PRAGMA journal_mode").first(&mut *step.connection()?)?
            != Some(Value::Text("wal".into())))
}
