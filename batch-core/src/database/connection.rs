//! One connection, and what differs between databases in opening it and beginning a transaction.

use diesel::connection::{AnsiTransactionManager, SimpleConnection, TransactionManager};
use diesel::{Connection as _, QueryResult, SqliteConnection};

pub use self::derived::{Connection, MultiBackend};
use super::{Dialect, Location};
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
        /// PostgreSQL.
        #[cfg(feature = "postgres")]
        Postgres(diesel::PgConnection),
        /// MySQL or MariaDB.
        #[cfg(feature = "mysql")]
        Mysql(diesel::MysqlConnection),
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
            #[cfg(feature = "postgres")]
            Location::Server(Dialect::Postgres, url) => {
                return Ok(Self::Postgres(diesel::PgConnection::establish(url)?));
            }
            #[cfg(feature = "mysql")]
            Location::Server(Dialect::Mysql, url) => {
                return Ok(Self::Mysql(diesel::MysqlConnection::establish(url)?));
            }
            Location::Server(dialect, _) => {
                anyhow::bail!("this program was built without batch-core's `{dialect}` feature")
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

    /// The kind of database that it reaches.
    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => Dialect::Postgres,
            #[cfg(feature = "mysql")]
            Self::Mysql(_) => Dialect::Mysql,
        }
    }

    /// Begins a transaction that will write.
    pub(crate) fn begin(&mut self) -> QueryResult<()> {
        match self {
            // Taking the lock later could fail at once, without waiting.
            Self::Sqlite(sqlite) => {
                AnsiTransactionManager::begin_transaction_sql(sqlite, "BEGIN IMMEDIATE")
            }
            #[cfg(any(feature = "postgres", feature = "mysql"))]
            _ => Transactions::begin_transaction(self),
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
