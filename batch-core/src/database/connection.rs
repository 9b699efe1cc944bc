//! One connection, and what differs between databases in opening it and beginning a transaction.

use std::fs::File;
use std::path::Path;

use anyhow::bail;
use diesel::connection::{AnsiTransactionManager, SimpleConnection, TransactionManager};
use diesel::{Connection as _, QueryResult, SqliteConnection};
use parking_lot::Mutex;

pub use self::derived::Connection;
pub(crate) use self::derived::MultiBackend;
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

/// Evaluates an expression with the connection of whichever database it is.
macro_rules! on_backend {
    ($connection:expr, |$own:ident| $body:expr) => {
        match $connection {
            $crate::database::Connection::Sqlite($own) => $body,
            #[cfg(feature = "postgres")]
            $crate::database::Connection::Postgres($own) => $body,
            #[cfg(feature = "mysql")]
            $crate::database::Connection::Mysql($own) => $body,
        }
    };
}
pub(crate) use on_backend;

type Transactions = <Connection as diesel::Connection>::TransactionManager;

/// SQLite has one writer, and another step's chunk may be slow.
const SQLITE_LOCK_WAIT_MS: u32 = 600_000;

/// A page that is written before the commit is also copied for the savepoint.
const SQLITE_UNWRITTEN_KB: u32 = 12 << 10;

/// PostgreSQL would wait for ever. This is MySQL's default, and yields to a stated limit.
pub(super) const BOUND_POSTGRES_LOCK_WAIT: &str =
    "SELECT set_config('lock_timeout', '50s', true) WHERE current_setting('lock_timeout') = '0'";

impl Connection {
    pub(super) fn open(location: &Location) -> Result<Self> {
        match location {
            Location::File(path) => {
                create_privately(path);
                let mut sqlite = open_sqlite(&path.to_string_lossy())?;
                use_write_ahead_log(&mut sqlite)?;
                Ok(Self::Sqlite(sqlite))
            }
            Location::Source(path) => open_sqlite(&path.to_string_lossy()).map(Self::Sqlite),
            Location::Memory(name) => {
                open_sqlite(&format!("file:/{name}?vfs=memdb")).map(Self::Sqlite)
            }
            #[cfg(feature = "postgres")]
            Location::Server(Dialect::Postgres, url) => {
                Ok(Self::Postgres(diesel::PgConnection::establish(url)?))
            }
            #[cfg(feature = "mysql")]
            Location::Server(Dialect::Mysql, url) => {
                let mut server = diesel::MysqlConnection::establish(url)?;
                // A value that does not fit is an error, never cut; and as on PostgreSQL, partitions
                // take no locks on the gaps between one another's rows.
                server.batch_execute(
                    "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES');
                     SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
                )?;
                Ok(Self::Mysql(server))
            }
            Location::Server(dialect, _) => {
                bail!("this program was built without batch-core's `{dialect}` feature")
            }
        }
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
        // On SQLite, taking the lock later could fail at once, without waiting.
        self.begin_with(if self.dialect() == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" })
    }

    pub(super) fn begin_with(&mut self, sql: &str) -> QueryResult<()> {
        match self {
            Self::Sqlite(sqlite) => AnsiTransactionManager::begin_transaction_sql(sqlite, sql),
            #[cfg(feature = "postgres")]
            Self::Postgres(server) => AnsiTransactionManager::begin_transaction_sql(server, sql),
            #[cfg(feature = "mysql")]
            Self::Mysql(server) => AnsiTransactionManager::begin_transaction_sql(server, sql),
        }
    }

    pub(crate) fn commit(&mut self) -> QueryResult<()> {
        Transactions::commit_transaction(self)
    }

    pub(crate) fn roll_back(&mut self) -> QueryResult<()> {
        Transactions::rollback_transaction(self)
    }

    /// Whether it is outside any transaction, and has not been found broken.
    pub(super) fn is_reusable(&mut self) -> bool {
        !Transactions::is_broken_transaction_manager(self)
    }

    /// A server closes connections when it restarts, and when they have been idle for long.
    pub(super) fn answers(&mut self) -> bool {
        self.dialect() == Dialect::Sqlite || super::sql("SELECT 1").execute(self).is_ok()
    }

    /// Whether an unquoted `table` names a table or view.
    pub(crate) fn has_table(&mut self, table: &str) -> QueryResult<bool> {
        let count = super::sql(match self.dialect() {
            Dialect::Sqlite => "SELECT COUNT(*) FROM sqlite_master WHERE name = ? COLLATE NOCASE",
            Dialect::Postgres => {
                "SELECT COUNT(*) FROM pg_class
                 WHERE CAST(relname AS TEXT) = lower(?) AND pg_table_is_visible(oid)"
            }
            Dialect::Mysql => {
                "SELECT COUNT(*) FROM information_schema.TABLES
                 WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?"
            }
        });
        Ok(count.bind(table).first::<i64>(self)? > Some(0))
    }
}

/// Makes a missing database for its owner alone. SQLite gives its other files the same mode, and
/// reports a file that cannot be made.
fn create_privately(path: &Path) {
    // Closing a file drops the locks of the whole process on it, so no connection may come between.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    if !path.exists() {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        drop(options.append(true).create(true).open(path));
    }
}

fn open_sqlite(path: &str) -> Result<SqliteConnection> {
    let mut connection = SqliteConnection::establish(path)?;
    connection.batch_execute(&format!(
        "PRAGMA busy_timeout = {SQLITE_LOCK_WAIT_MS};
         PRAGMA synchronous = FULL;
         PRAGMA cache_spill = -{SQLITE_UNWRITTEN_KB};
         PRAGMA foreign_keys = ON"
    ))?;
    Ok(connection)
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
