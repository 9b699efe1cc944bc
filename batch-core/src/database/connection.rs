//! One connection, and what differs between databases in opening it and beginning a transaction.

use diesel::connection::{AnsiTransactionManager, SimpleConnection, TransactionManager};
use diesel::{Connection as _, QueryResult, SqliteConnection};

pub use self::derived::{Connection, MultiBackend};
use super::Location;
use crate::Result;

#[allow(missing_docs, unreachable_pub, reason = "diesel generates items that have no docs")]
mod derived {
    /// A diesel connection to any database of this build.
    ///
    /// Portable queries run on it as it is; match on it for one database's own features.
    #[derive(diesel::MultiConnection)]
    pub enum Connection {
        /// SQLite.
        Sqlite(diesel::SqliteConnection),
    }
}

type Transactions = <Connection as diesel::Connection>::TransactionManager;

/// SQLite has one writer, and another step's chunk may be slow.
const SQLITE_LOCK_WAIT_MS: u32 = 600_000;

impl Connection {
    pub(super) fn open(location: &Location) -> Result<Self> {
        let mut connection = match location {
            Location::File(path) => SqliteConnection::establish(&path.to_string_lossy())?,
            Location::Memory(name) => {
                SqliteConnection::establish(&format!("file:/{name}?vfs=memdb"))?
            }
        };
        connection.batch_execute(&format!(
            "PRAGMA busy_timeout = {SQLITE_LOCK_WAIT_MS};
             PRAGMA synchronous = FULL;
             PRAGMA foreign_keys = ON"
        ))?;
        use_write_ahead_log(&mut connection)?;
        Ok(Self::Sqlite(connection))
    }

    /// Begins a transaction that will write.
    pub(crate) fn begin(&mut self) -> QueryResult<()> {
        match self {
            // Taking the lock later could fail at once, without waiting.
            Self::Sqlite(sqlite) => {
                AnsiTransactionManager::begin_transaction_sql(sqlite, "BEGIN IMMEDIATE")
            }
        }
    }

    pub(crate) fn savepoint(&mut self) -> QueryResult<()> {
        Transactions::begin_transaction(self)
    }

    /// Commits the innermost savepoint or transaction.
    pub(crate) fn commit(&mut self) -> QueryResult<()> {
        Transactions::commit_transaction(self)
    }

    /// Rolls back the innermost savepoint or transaction.
    pub(crate) fn roll_back(&mut self) -> QueryResult<()> {
        Transactions::rollback_transaction(self)
    }

    pub(super) fn is_reusable(&mut self) -> bool {
        !Transactions::is_broken_transaction_manager(self)
    }
}

/// SQLite does not wait for the lock that this change needs, so first users can collide.
fn use_write_ahead_log(connection: &mut SqliteConnection) -> QueryResult<()> {
    let mut attempts = 0;
    loop {
        match connection.batch_execute("PRAGMA journal_mode = WAL") {
            Err(error) if attempts < 1000 && error.to_string().contains("locked") => attempts += 1,
            result => return result,
        }
        std::thread::sleep(std::time::Duration::from_millis(fastrand::u64(1..20)));
    }
}
