//! A database, and the connections that are kept open to it.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use anyhow::anyhow;
use diesel::QueryResult;
use diesel::connection::SimpleConnection;
use parking_lot::Mutex;

use super::patient::Outage;
use super::queue::Queue;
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
    queue: Queue,
    /// Only for a server that has answered once, and so is worth waiting for.
    outage: Mutex<Option<Outage>>,
    /// A database in memory lasts as long as a connection to it.
    _keeper: Option<Mutex<Connection>>,
}

impl Database {
    /// The database at a path or URL. `:memory:` makes a new, empty one.
    ///
    /// Nothing is reached until a connection is needed.
    pub fn open(url: &str) -> Result<Self> {
        Self::at(Location::parse(url)?, url)
    }

    /// The same for a database that is only read: a SQLite file is neither made nor changed.
    pub(crate) fn open_source(url: &str) -> Result<Self> {
        match Location::parse(url)? {
            Location::File(path) => {
                anyhow::ensure!(path.try_exists()?, "there is no database {}", path.display());
                Self::at(Location::Source(path), url)
            }
            location => Self::at(location, url),
        }
    }

    fn at(location: Location, url: &str) -> Result<Self> {
        let in_memory = matches!(location, Location::Memory(_));
        let keeper = in_memory.then(|| Connection::open(&location)).transpose()?;
        Ok(Self(Arc::new(Pool {
            shown: mask_passwords(url),
            location,
            idle: Mutex::default(),
            queue: Queue::default(),
            outage: Mutex::default(),
            _keeper: keeper.map(Mutex::new),
        })))
    }

    /// A connection of the caller's own, outside any step's transaction.
    pub fn connect(&self) -> Result<PooledConnection> {
        let idle = self.idle_that(Connection::answers);
        Ok(self.lend(idle.map_or_else(|| self.open_connection(), Ok)?))
    }

    /// The same after `first`, which shows as well as any question that an idle one still answers.
    pub(super) fn connect_and(
        &self,
        first: impl Fn(&mut Connection) -> QueryResult<()>,
    ) -> Result<PooledConnection> {
        if let Some(idle) = self.idle_that(|idle| first(idle).is_ok()) {
            return Ok(self.lend(idle));
        }
        let mut connection = self.open_connection()?;
        first(&mut connection)?;
        Ok(self.lend(connection))
    }

    /// Those that fail the test are closed.
    fn idle_that(&self, passes: impl Fn(&mut Connection) -> bool) -> Option<Connection> {
        let mut idle = std::iter::from_fn(|| self.0.idle.lock().pop());
        idle.find_map(|mut idle| passes(&mut idle).then_some(idle))
    }

    fn lend(&self, connection: Connection) -> PooledConnection {
        PooledConnection { connection: Some(connection), database: self.clone(), reset: None }
    }

    fn open_connection(&self) -> Result<Connection> {
        let opened = Connection::open(&self.0.location).map_err(|error| {
            // A driver quotes a URL that it cannot parse.
            let mut error = mask_passwords(error.to_string().trim_end());
            if let Location::Server(_, url) = &self.0.location {
                error += super::tls::advice(url, &error);
            }
            let error = anyhow!(error);
            let error = match &mut *self.0.outage.lock() {
                Some(outage) => outage.lasts(error),
                None => error,
            };
            error.context(format!("cannot open the database {self}"))
        })?;
        *self.0.outage.lock() = (self.dialect() != Dialect::Sqlite).then(Outage::default);
        Ok(opened)
    }

    /// The kind of database that it is.
    pub fn dialect(&self) -> Dialect {
        match self.0.location {
            Location::File(_) | Location::Source(_) | Location::Memory(_) => Dialect::Sqlite,
            Location::Server(dialect, _) => dialect,
        }
    }

    /// Only SQLite has one.
    pub(super) fn queue(&self) -> Option<&Queue> {
        (self.dialect() == Dialect::Sqlite).then_some(&self.0.queue)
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
    /// The SQL that takes back its user's settings.
    pub(super) reset: Option<String>,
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
        let clean = (connection.is_reusable() || connection.roll_back().is_ok())
            && connection.is_reusable()
            && self.reset.as_ref().is_none_or(|reset| connection.batch_execute(reset).is_ok());
        let mut idle = self.database.0.idle.lock();
        if clean && idle.len() < MOST_IDLE {
            idle.push(connection);
        }
    }
}
