//! A step's connection, and the one transaction that each chunk has on it.
//!
//! Nothing is opened or begun until it is needed. A call that is guarded can be undone alone:
//! its first use of the transaction takes a savepoint.

use super::failure::classify;
use super::{Connection, Database, PooledConnection, aborts_transaction};
use crate::{Error, Result};

pub(crate) struct Session {
    database: Database,
    connection: Option<PooledConnection>,
    in_transaction: bool,
    savepoint: Savepoint,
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
        Self { database, connection: None, in_transaction: false, savepoint: Savepoint::Unwanted }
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
            self.connection()?.begin()?;
            self.in_transaction = true;
        }
        if self.savepoint == Savepoint::Wanted {
            self.connection()?.savepoint()?;
            self.savepoint = Savepoint::Taken;
        }
        self.connection()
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
            self.connection()?.commit()?;
        }
        self.savepoint = Savepoint::Unwanted;
        Ok(())
    }

    /// Takes back what the call that failed with `error` did in the transaction.
    pub(crate) fn undo(&mut self, error: Error) -> Undone {
        let error = classify(error);
        let taken = std::mem::replace(&mut self.savepoint, Savepoint::Unwanted) == Savepoint::Taken;
        let aborted = aborts_transaction(&error)
            || taken && self.connected().is_none_or(|connection| connection.roll_back().is_err());
        Undone { error, aborted }
    }

    pub(crate) fn commit(&mut self) -> Result<()> {
        if self.in_transaction {
            self.connection()?.commit()?;
            self.in_transaction = false;
        }
        Ok(())
    }

    /// Gives up the transaction. The pool closes a connection that is still inside one.
    pub(crate) fn roll_back(&mut self) {
        if let Some(mut connection) = self.connection.take()
            && self.in_transaction
        {
            drop(connection.roll_back());
        }
        self.in_transaction = false;
        self.savepoint = Savepoint::Unwanted;
    }
}
