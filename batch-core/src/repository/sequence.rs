//! Where ids come from: Spring Batch's three sequences, in the form that each database has there.

use anyhow::Context;

use crate::Result;
use crate::database::{Connection, Dialect, sql};

#[derive(Clone, Copy)]
pub(super) enum Sequence {
    Instance,
    Execution,
    Step,
}

impl Sequence {
    pub(super) const ALL: [Self; 3] = [Self::Instance, Self::Execution, Self::Step];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Instance => "BATCH_JOB_SEQ",
            Self::Execution => "BATCH_JOB_EXECUTION_SEQ",
            Self::Step => "BATCH_STEP_EXECUTION_SEQ",
        }
    }

    pub(super) fn definition(self, dialect: Dialect) -> String {
        let name = self.name();
        match dialect {
            Dialect::Sqlite => {
                format!("CREATE TABLE {name} (ID INTEGER PRIMARY KEY AUTOINCREMENT);")
            }
            Dialect::Postgres => format!("CREATE SEQUENCE {name} NO CYCLE;"),
            Dialect::Mysql => {
                format!(
                    "CREATE TABLE {name} (ID BIGINT NOT NULL, UNIQUE_KEY CHAR(1) NOT NULL UNIQUE);"
                )
            }
        }
    }

    /// The statement that gives it its row, if it needs one and has none.
    pub(super) fn seed(self, dialect: Dialect) -> Option<String> {
        let name = self.name();
        (dialect == Dialect::Mysql).then(|| format!("INSERT IGNORE INTO {name} VALUES (0, '0')"))
    }

    /// Takes the next id. Call it in a transaction.
    pub(super) fn next(self, connection: &mut Connection) -> Result<i64> {
        let (name, dialect) = (self.name(), connection.dialect());
        let query = match dialect {
            Dialect::Sqlite => {
                sql(format!("DELETE FROM {name}")).execute(connection)?;
                format!("INSERT INTO {name} VALUES (NULL) RETURNING ID")
            }
            Dialect::Postgres => format!("SELECT nextval('{name}')"),
            Dialect::Mysql => {
                sql(format!("UPDATE {name} SET ID = ID + 1")).execute(connection)?;
                format!("SELECT ID FROM {name}")
            }
        };
        sql(query).first(connection)?.with_context(|| format!("{name} gave no id"))
    }
}
