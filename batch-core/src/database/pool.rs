//! A database, and the connections that are kept open to it.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use anyhow::Context;
use parking_lot::Mutex;

use super::{Connection, Dialect, Location, mask_passwords};
use crate::Result;

const MOST_IDLE: usize = 8;

/// A database. It is cheap to clone, and shows as its URL without the password.
#[derive(Clone)]
pub struct Database(Arc<Pool>);

struct Pool {
    shown: String,
    location: Location,
    idle: Mutex<Vec<Connection>>,
    /// A database in memory lasts as long as a connection to it.
    _keeper: Option<Mutex<Connection>>,
}

impl Database {
    /// The database at a path or URL. `:memory:` makes a new, empty one.
    ///
    /// Nothing is reached until a connection is needed.
    pub fn open(url: &str) -> Result<Self> {
        let location = Location::parse(url)?;
        let in_memory = matches!(location, Location::Memory(_));
        let keeper = in_memory.then(|| Connection::open(&location)).transpose()?;
        Ok(Self(Arc::new(Pool {
            shown: mask_passwords(url),
            location,
            idle: Mutex::default(),
            _keeper: keeper.map(Mutex::new),
        })))
    }

    /// A connection of the caller's own, outside any step's transaction.
    pub fn connect(&self) -> Result<PooledConnection> {
        let idle = self.0.idle.lock().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => Connection::open(&self.0.location)
                .with_context(|| format!("cannot open the database {self}"))?,
        };
        Ok(PooledConnection { connection: Some(connection), database: self.clone() })
    }

    /// The kind of database that it is.
    pub fn dialect(&self) -> Dialect {
        match self.0.location {
            Location::File(_) | Location::Memory(_) => Dialect::Sqlite,
            Location::Server(dialect, _) => dialect,
        }
    }

    pub(crate) fn location(&self) -> &Location {
        &self.0.location
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.shown)
    }
}

/// A [`Connection`] that goes back to its database when dropped.
pub struct PooledConnection {
    connection: Option<Connection>,
    database: Database,
}

impl Deref for PooledConnection {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("only `drop` takes the connection")
    }
}

impl DerefMut for PooledConnection {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("only `drop` takes the connection")
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        let mut idle = self.database.0.idle.lock();
        if idle.len() < MOST_IDLE && connection.is_reusable() {
            idle.push(connection);
        }
    }
}
