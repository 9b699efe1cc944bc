//! Sends encoded rows, in the step's transaction.

use std::collections::{HashMap, HashSet};

use diesel::connection::SimpleConnection;
use serde::Serialize;

use super::RejectedRow;
use super::deferred::DeferredKeys;
use super::encode::RowEncoder;
use crate::artifact::{Encoder, RawWriter};
use crate::database::{Connection, Dialect};
use crate::io::sql::statement::Statement;
use crate::io::sql::value::{Unpack, Value};
use crate::{Result, StepContext};

/// SQLite's limit, which is the lowest.
pub(super) const MOST_BINDS: usize = 32_766;
const MOST_ROWS: usize = 1024;
/// Well under MySQL's `max_allowed_packet`.
const MOST_BYTES: usize = 1 << 20;

/// A writer that knows its columns.
pub(super) struct Sender {
    pub encoder: RowEncoder,
    pub way: Way,
    pub defers_constraints: bool,
    pub deferred_keys: DeferredKeys,
}

pub(super) enum Way {
    #[cfg(feature = "postgres")]
    Copy {
        target: String,
        binary: bool,
    },
    Many(Inserts),
    Each {
        statement: Statement,
        must_match: bool,
    },
}

/// Statements of several rows each.
pub(super) struct Inserts {
    pub head: String,
    pub row: Statement,
    pub tail: String,
    /// Values that may not come twice in one statement.
    pub distinct: Vec<usize>,
    /// By number of rows. Only powers of two are used, so that few are prepared.
    pub made: HashMap<usize, Statement>,
}

impl Sender {
    pub(super) fn write<T: Serialize>(&mut self, items: &[T], step: &StepContext) -> Result<()> {
        let mut bytes = Vec::new();
        items.iter().try_for_each(|item| self.encoder.encode(item, &mut bytes))?;
        RawWriter::<T>::append(self, &bytes, items.len(), step, &mut || ())
    }
}

impl<T: Serialize> RawWriter<T> for Sender {
    fn encoder(&self) -> Box<dyn Encoder<T>> {
        Box::new(self.encoder.another())
    }

    /// The database is idle between two statements, and for the savepoint around each.
    fn block_bytes(&self) -> usize {
        match self.way {
            // PostgreSQL takes some milliseconds to begin and end a COPY.
            #[cfg(feature = "postgres")]
            Way::Copy { .. } => 2 << 20,
            _ => 1 << 20,
        }
    }

    #[cfg_attr(not(feature = "postgres"), expect(unused_variables, reason = "only COPY waits"))]
    fn append(
        &mut self,
        bytes: &[u8],
        rows: usize,
        step: &StepContext,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<()> {
        let width = self.encoder.width();
        checked(step, self.defers_constraints, |connection| {
            match &mut self.way {
                #[cfg(feature = "postgres")]
                Way::Copy { target, binary } => {
                    let Connection::Postgres(connection) = connection else {
                        crate::bail!("the step's database is no longer PostgreSQL");
                    };
                    crate::io::sql::backend::copy::copy_in(
                        connection, target, *binary, bytes, meanwhile,
                    )?;
                }
                Way::Many(inserts) => inserts.send(bytes, width, connection)?,
                Way::Each { statement, must_match } => {
                    let (mut values, mut row) = (Unpack(bytes), Vec::new());
                    for _ in 0..rows {
                        row.splice(.., values.by_ref().take(width));
                        if statement.execute_with(connection, &row)? == 0 && *must_match {
                            return Err(RejectedRow::NoMatch.into());
                        }
                    }
                }
            }
            self.deferred_keys.check(bytes, width, connection)
        })
    }
}

/// Writes in the step's transaction. A constraint that waited for the commit could not be
/// blamed on an item, so PostgreSQL is made to check now, unless the writer `defers`.
pub(super) fn checked(
    step: &StepContext,
    defers: bool,
    write: impl FnOnce(&mut Connection) -> Result<()>,
) -> Result<()> {
    let connection = &mut *step.transaction()?;
    let written = match (connection.dialect(), defers) {
        (Dialect::Postgres, true) => {
            connection.batch_execute("SET CONSTRAINTS ALL DEFERRED")?;
            write(connection)
        }
        (Dialect::Postgres, false) => write(connection)
            .and_then(|()| Ok(connection.batch_execute("SET CONSTRAINTS ALL IMMEDIATE")?)),
        _ => write(connection),
    };
    written.map_err(RejectedRow::classify)
}

/// The rows of the longest statement.
fn most_rows(width: usize) -> usize {
    1 << (MOST_BINDS / width).clamp(1, MOST_ROWS).ilog2()
}

impl Inserts {
    fn send(&mut self, bytes: &[u8], width: usize, connection: &mut Connection) -> Result<()> {
        let most = most_rows(width);
        let (mut rest, mut values, mut keys) = (Unpack(bytes), Vec::new(), HashSet::new());
        let mut left_at_flush = bytes.len();
        while !rest.0.is_empty() {
            let (start, left) = (values.len(), rest.0.len());
            values.extend((0..width).map(|_| rest.next().unwrap_or(Value::Null)));
            let mut key = Vec::new();
            self.distinct.iter().for_each(|at| values[start + at].pack(&mut key));
            let repeats = !key.is_empty() && keys.contains(&key);
            if repeats || start == most * width || left_at_flush - rest.0.len() > MOST_BYTES {
                self.flush(&values[..start], width, connection)?;
                values.drain(..start);
                keys.clear();
                left_at_flush = left;
            }
            if !key.is_empty() {
                keys.insert(key);
            }
        }
        self.flush(&values, width, connection)
    }

    fn flush(
        &mut self,
        mut values: &[Value],
        width: usize,
        connection: &mut Connection,
    ) -> Result<()> {
        while let Some(rows) = (values.len() / width).checked_ilog2().map(|power| 1 << power) {
            let statement = self.made.entry(rows).or_insert_with(|| {
                let all =
                    Statement::new(&self.head).list(0..rows, ",", |all, _| all.append(&self.row));
                let all = all.sql(&self.tail);
                if rows == most_rows(width) { all.with_alias() } else { all }
            });
            let (now, later) = values.split_at(rows * width);
            statement.execute_with(connection, now).map_err(explain)?;
            values = later;
        }
        Ok(())
    }
}

/// MySQL's upsert updates a row that shares any unique value. This expression fails instead.
pub(super) const WRONG_ROW: &str = "(SELECT 1 UNION ALL SELECT 2)";

fn explain(error: diesel::result::Error) -> crate::Error {
    if error.to_string() == "Subquery returns more than 1 row" {
        return RejectedRow::Duplicate
            .because("a row with another key has one of its unique values".into());
    }
    error.into()
}
