//! The connection that a reader uses.

use crate::database::{Connection, Database, Dialect, PooledConnection};
use crate::io::sql::statement::Statement;
use crate::io::sql::value::Value;
use crate::{Result, StepContext, bail};

/// A connection of the reader's own, so that reading neither joins nor waits for the step's
/// transaction. SQLite without a write-ahead log, as in memory, has one lock for readers and
/// writers, so there the reader borrows the step's connection.
pub(in crate::io::sql) enum Link {
    Own(Box<PooledConnection>),
    Borrowed,
    /// A reader that has had its last page gives its own back, for the step's commit to use.
    Closed,
}

impl Link {
    /// To the database at `url`, or else to the step's.
    pub(in crate::io::sql) fn open(url: Option<&str>, step: &StepContext) -> Result<Self> {
        let database = match url {
            Some(url) => Database::open_source(url)?,
            None if has_one_lock(step)? => return Ok(Self::Borrowed),
            None => step.database().clone(),
        };
        Ok(Self::Own(database.connect()?.into()))
    }

    pub(in crate::io::sql) fn with<R>(
        &mut self,
        step: &StepContext,
        work: impl FnOnce(&mut Connection) -> Result<R>,
    ) -> Result<R> {
        match self {
            Self::Own(connection) => work(connection),
            Self::Borrowed => work(&mut *step.connection()?),
            Self::Closed => bail!("the reader has had its last page"),
        }
    }

    /// Has `tidy` run on the connection, unless it is closed already.
    pub(super) fn close(
        &mut self,
        step: &StepContext,
        tidy: impl FnOnce(&mut Connection),
    ) -> Result<()> {
        match std::mem::replace(self, Self::Closed) {
            Self::Own(mut connection) => tidy(&mut connection),
            Self::Borrowed => tidy(&mut *step.connection()?),
            Self::Closed => {}
        }
        Ok(())
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self, Self::Closed)
    }

    pub(super) fn own(&mut self) -> Option<&mut Connection> {
        if let Self::Own(connection) = self { Some(connection) } else { None }
    }
}

fn has_one_lock(step: &StepContext) -> Result<bool> {
    Ok(step.database().dialect() == Dialect::Sqlite
        && Statement::new("PRAGMA journal_mode").first(&mut *step.connection()?)?
            != Some(Value::Text("wal".into())))
}
