//! A query's result, which the database holds while it is read in pieces.
//!
//! PostgreSQL has cursors. The MySQL client would load the whole result, and an open SQLite
//! statement would keep its lock, so on those the result goes into a temporary table.

use diesel::QueryResult;
use diesel::connection::SimpleConnection;

use crate::database::{Connection, Dialect};
use crate::text::AFRESH;
use crate::{Error, anyhow};

/// The first column of [`Held::numbered_rows`].
pub(super) const ROW_NUMBER: &str = "batch_row_number";

pub(super) struct Held {
    dialect: Dialect,
    name: String,
}

impl Held {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self { dialect, name: format!("batch_result_{:016x}", fastrand::u64(..)) }
    }

    /// `run` must execute the query with the given text before it.
    pub(super) fn hold(
        &self,
        connection: &mut Connection,
        run: impl FnOnce(String, &mut Connection) -> QueryResult<usize>,
    ) -> QueryResult<()> {
        let name = &self.name;
        let start = match self.dialect {
            Dialect::Sqlite => format!("CREATE TEMPORARY TABLE {name} AS "),
            Dialect::Mysql => format!(
                "CREATE TEMPORARY TABLE {name} ({ROW_NUMBER} BIGINT AUTO_INCREMENT PRIMARY KEY) AS "
            ),
            Dialect::Postgres => {
                connection.begin()?;
                format!("DECLARE {name} NO SCROLL CURSOR FOR ")
            }
        };
        run(start, connection).map(drop)
    }

    /// The query for the temporary table's rows. A cursor has none, and is read by `fetch`.
    pub(super) fn numbered_rows(&self) -> Option<String> {
        match self.dialect {
            Dialect::Sqlite => {
                Some(format!("SELECT _rowid_ AS {ROW_NUMBER}, * FROM {}", self.name))
            }
            Dialect::Mysql => Some(format!("SELECT * FROM {}", self.name)),
            Dialect::Postgres => None,
        }
    }

    pub(super) fn fetch(&self, limit: usize) -> String {
        format!("FETCH {limit} FROM {}", self.name)
    }

    /// It fails only on a broken connection, with which the result is gone anyway.
    pub(super) fn release(&self, connection: &mut Connection) {
        drop(match self.dialect {
            Dialect::Sqlite => connection.batch_execute(&format!("DROP TABLE {}", self.name)),
            Dialect::Mysql => {
                connection.batch_execute(&format!("DROP TEMPORARY TABLE {}", self.name))
            }
            Dialect::Postgres => connection.roll_back(),
        });
    }
}

pub(super) fn changed(rows: u64) -> Error {
    anyhow!(
        "the query's first {rows} rows are not those that were read before, so it cannot resume \
         after them; page by key, or {AFRESH}"
    )
}
