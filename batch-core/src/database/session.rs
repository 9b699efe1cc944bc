//! A step's connection, and the one transaction that each chunk has on it.
//!
//! Nothing is opened or begun until it is needed. A call that is guarded can be undone alone:
//! its first use of the transaction takes a savepoint.

use std::time::Instant;

use diesel::connection::SimpleConnection;

use super::checkpointer::Checkpointer;
use super::failure::{Loss, classify};
use super::{
    Connection, ConnectionLost, Database, Dialect, Label, PooledConnection, aborts_transaction,
    patiently,
};
use crate::{Error, Fatal, Result};

pub(crate) struct Session {
    database: Database,
    /// Lets a successor end this session's transaction.
    pub(crate) label: Option<Label>,
    connection: Option<PooledConnection>,
    in_transaction: bool,
    began: Instant,
    checkpointer: Checkpointer,
    savepoint: Savepoint,
    /// Deferred constraints are checked at once, until the next commit.
    immediate: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Savepoint {
    Unwanted,
    Wanted,
    Taken,
}

/// A guarded call's error, and what became of the transaction.
pub(crate) struct Undone {
    pub(crate) error: Error,
    /// The whole transaction is lost, not only that call's part of it.
    pub(crate) aborted: bool,
}

impl Session {
    pub(crate) fn new(database: Database) -> Self {
        Self {
            database,
            label: None,
            connection: None,
            in_transaction: false,
            began: Instant::now(),
            checkpointer: Checkpointer::default(),
            savepoint: Savepoint::Unwanted,
            immediate: false,
        }
    }

    pub(crate) fn connected(&mut self) -> Option<&mut Connection> {
        self.connection.as_deref_mut()
    }

    pub(crate) fn connection(&mut self) -> Result<&mut Connection> {
        let connection = self.connection.take().map_or_else(|| self.database.connect(), Ok)?;
        Ok(self.connection.insert(connection))
    }

    pub(crate) fn transaction(&mut self) -> Result<&mut Connection> {
        if !self.in_transaction {
            // Nothing is lost with a connection that broke between two transactions.
            patiently(|| self.begin().inspect_err(|_| self.connection = None))?;
            (self.in_transaction, self.began) = (true, Instant::now());
        }
        if self.savepoint == Savepoint::Wanted {
            self.connection()?.batch_execute("SAVEPOINT batch_call")?;
            self.savepoint = Savepoint::Taken;
        }
        self.connection()
    }

    fn begin(&mut self) -> Result<()> {
        let connection = self.connection.take().map_or_else(|| self.database.connect(), Ok)?;
        let connection = self.connection.insert(connection);
        match &self.label {
            Some(label) => label.begin(connection)?,
            None => connection.begin()?,
        }
        if self.immediate {
            connection.batch_execute("SET CONSTRAINTS ALL IMMEDIATE")?;
        }
        Ok(())
    }

    /// Makes the next transaction check deferred constraints at once, so that a bad item fails
    /// its own write and not the commit. Returns whether that could find what `error` is about.
    pub(crate) fn stop_deferring(&mut self, error: &Error) -> bool {
        let violated = match error.downcast_ref() {
            Some(diesel::result::Error::DatabaseError(_, info)) => {
                info.sqlstate().is_some_and(|state| state.as_str().starts_with("23"))
            }
            _ => false,
        };
        violated
            && self.database.dialect() == Dialect::Postgres
            && !std::mem::replace(&mut self.immediate, true)
    }

    /// Whether no other connection can write until this one commits.
    pub(crate) fn locks_whole_database(&self) -> bool {
        self.in_transaction() && self.database.dialect() == super::Dialect::Sqlite
    }

    pub(crate) fn in_transaction(&self) -> bool {
        self.in_transaction
    }

    /// Begins a call that `keep` or `undo` will end.
    #[inline]
    pub(crate) fn guard(&mut self) {
        self.savepoint = Savepoint::Wanted;
    }

    #[inline]
    pub(crate) fn keep(&mut self) -> Result<()> {
        if self.savepoint == Savepoint::Taken {
            self.connection()?.batch_execute("RELEASE SAVEPOINT batch_call")?;
        }
        self.savepoint = Savepoint::Unwanted;
        Ok(())
    }

    /// Takes back what the call that failed with `error` did in the transaction.
    pub(crate) fn undo(&mut self, error: Error) -> Undone {
        let error = classify(error);
        let savepoint = std::mem::replace(&mut self.savepoint, Savepoint::Unwanted);
        if aborts_transaction(&error) {
            return Undone { error, aborted: true };
        }
        let Some(connection) = self.connected().filter(|_| savepoint == Savepoint::Taken) else {
            return Undone { error, aborted: false };
        };
        let undo = "ROLLBACK TO SAVEPOINT batch_call; RELEASE SAVEPOINT batch_call";
        match connection.batch_execute(undo).map_err(|failed| Loss::of(&failed)) {
            Ok(()) => Undone { error, aborted: false },
            Err(Some(loss)) => Undone { error: loss.mark(error), aborted: true },
            Err(None) => Undone { error, aborted: true },
        }
    }

    pub(crate) fn commit(&mut self) -> Result<()> {
        if let Some(connection) = self.connection.as_mut().filter(|_| self.in_transaction) {
            let commit = self.checkpointer.commit(connection, &self.database, self.began.elapsed());
            commit.map_err(|error| classify(error.into()))?;
        }
        (self.in_transaction, self.immediate) = (false, false);
        Ok(())
    }

    /// Commits. If the connection is lost before the answer comes, `landed` finds out on a new one
    /// whether the commit was made; it must first lock a row that the transaction changed.
    pub(crate) fn commit_or_find_out(
        &mut self,
        landed: impl FnMut(&mut Connection) -> Result<bool>,
    ) -> Result<()> {
        if let Err(error) = self.commit() {
            if !error.is::<ConnectionLost>() {
                return Err(error);
            }
            self.roll_back();
            let unknown = "the connection was lost in a commit, whose outcome a restart will learn";
            if !self.database.write(landed).map_err(|e| Fatal::wrap(e.context(unknown)))? {
                return Err(error);
            }
            self.immediate = false;
        }
        Ok(())
    }

    /// Gives up the transaction. The pool closes a connection that is still inside one.
    pub(crate) fn roll_back(&mut self) {
        if let Some(mut connection) = self.connection.take()
            && self.in_transaction
            && connection.roll_back().is_err()
            && !connection.answers()
        {
            // The server may not have noticed, and would keep the transaction's locks.
            self.label.iter().for_each(|label| label.evict(&self.database));
        }
        self.in_transaction = false;
        self.savepoint = Savepoint::Unwanted;
    }
}
