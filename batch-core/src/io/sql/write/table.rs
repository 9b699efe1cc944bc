//! Writes items as the rows of one table.

use std::collections::HashMap;

use serde::Deserialize;

use super::deferred::DeferredKeys;
use super::encode::{Format, Leeway, RowEncoder, Slot};
use super::kind::Kind;
use super::send::{Inserts, Sender, WRONG_ROW, Way};
use super::{State, serde_writer};
use crate::database::{Connection, Dialect};
use crate::io::component::component;
use crate::io::sql::fields::{Fields, Naming};
use crate::io::sql::statement::{Statement, find_name};
use crate::io::sql::table::{Column, Table};
use crate::{Context, Result, StepContext, ensure};

component! {
    /// Writes each item as a row, with each field in the column of its name.
    ///
    /// It inserts by COPY on PostgreSQL, and elsewhere by prepared statements of many rows. A row
    /// that the database refuses is a [`RejectedRow`](super::RejectedRow).
    pub struct TableWriter<T>(
        /// The table, or `schema.table`.
        table: String,
    ) -> State<Table, T> {
        /// Default: `insert`.
        mode: WriteMode,
        /// The columns that find the row to update. Default: the primary key.
        key: Vec<String>,
        /// The fields to write, or the columns for a tuple's values. Default: every field.
        columns: Vec<String>,
        /// Whether to leave deferrable constraints until the commit, where a violation cannot be
        /// skipped or traced to its item. Default: false.
        defer_constraints: bool,
    }
}

/// What a [`TableWriter`] does with an item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteMode {
    /// Adds a row.
    #[default]
    Insert,
    /// Updates the row with the item's key, or else adds one.
    Upsert,
    /// Updates the row with the item's key, which must be there.
    Update,
}

serde_writer!(TableWriter);

impl<T> TableWriter<T> {
    fn look_up(&self, connection: &mut Connection) -> Result<Table> {
        let table = Table::find(&self.table, connection)?;
        ensure!(
            table.is_ordinary || table.dialect != Dialect::Mysql,
            "{} cannot roll back, so a restart could repeat rows; give it ENGINE=InnoDB",
            table.shown
        );
        Ok(table)
    }

    fn plan(&self, table: &Table, first: &Fields, step: &StepContext) -> Result<Sender> {
        let mode = self.mode.unwrap_or_default();
        let mut written = self.written(table, first)?;
        let key =
            if mode == WriteMode::Insert { Vec::new() } else { table.key(self.key.as_deref())? };
        // The key comes last, as it does in an UPDATE.
        for name in &key {
            let names = written.iter().map(|(_, column)| column.name.as_str());
            let place = find_name(names, name);
            let place =
                place.with_context(|| format!("the key `{name}` is not among the fields"))?;
            written[place..].rotate_left(1);
        }
        let columns: Vec<_> = written.iter().map(|(_, column)| *column).collect();
        let (others, key) = columns.split_at(columns.len().saturating_sub(key.len()));
        let slot = |(field, column): &(String, &Column)| Slot {
            field: field.clone(),
            constant: None,
            kind: Kind::of(table.dialect, Some(&column.type_name)),
        };
        let slots: Vec<_> = written.iter().map(slot).collect();

        let (way, format) = match mode {
            #[cfg(feature = "postgres")]
            WriteMode::Insert if table.dialect == Dialect::Postgres && table.is_ordinary => {
                let binary = slots.iter().all(|slot| super::copy::has_binary_form(slot.kind));
                let format = if binary { Format::CopyBinary } else { Format::CopyText };
                (Way::Copy { target: target(table, &columns), binary }, format)
            }
            WriteMode::Update => (update(table, others, key)?, Format::Packed),
            _ => (insert(table, others, key), Format::Packed),
        };
        let ignores_extra = self.columns.is_some() && first.naming != Naming::Position;
        let defers_constraints = self.defer_constraints.unwrap_or(false);
        Ok(Sender {
            encoder: RowEncoder::new(slots, format, Leeway { ignores_extra, fills_missing: true }),
            way,
            defers_constraints,
            deferred_keys: match defers_constraints {
                true => DeferredKeys::default(),
                false => DeferredKeys::of(table, &columns, &mut *step.connection()?)?,
            },
        })
    }

    /// Each field that is written, and its column.
    fn written<'a>(&self, table: &'a Table, first: &Fields) -> Result<Vec<(String, &'a Column)>> {
        let fields = first.names.iter().map(|name| name.to_string());
        let pairs: Vec<(String, String)> = match (&self.columns, first.naming) {
            (columns, Naming::Position) => {
                let all = || table.columns.iter().map(|column| column.name.clone()).collect();
                let columns: Vec<String> = columns.clone().unwrap_or_else(all);
                ensure!(
                    columns.len() == fields.len(),
                    "the item has {} values for {} columns; state `columns` to match",
                    fields.len(),
                    columns.len()
                );
                fields.zip(columns).collect()
            }
            (Some(columns), _) => {
                let fields: Vec<_> = fields.collect();
                let pair = |name: &String| {
                    let found = find_name(fields.iter().map(String::as_str), name);
                    (found.map_or(name, |index| &fields[index]).clone(), name.clone())
                };
                columns.iter().map(pair).collect()
            }
            (None, _) => fields.map(|name| (name.clone(), name)).collect(),
        };
        ensure!(!pairs.is_empty(), "the item has no fields");
        pairs.into_iter().map(|(field, name)| Ok((field, table.column(&name)?))).collect()
    }
}

fn names(columns: &[&Column]) -> String {
    columns.iter().map(|column| column.quoted.as_str()).collect::<Vec<_>>().join(", ")
}

fn target(table: &Table, columns: &[&Column]) -> String {
    format!("{} ({})", table.quoted, names(columns))
}

fn hole(table: &Table, statement: Statement, column: &Column) -> Statement {
    statement.hole((table.dialect == Dialect::Postgres).then_some(&column.type_name))
}

/// With a `key`, it is an upsert.
fn insert(table: &Table, others: &[&Column], key: &[&Column]) -> Way {
    let columns = [others, key].concat();
    let each = |columns: &[&Column], make: fn(&str) -> String| -> Vec<String> {
        columns.iter().map(|column| make(&column.quoted)).collect()
    };
    let tail = match (key, table.dialect) {
        ([], _) => String::new(),
        ([Column { quoted: first, .. }, ..], Dialect::Mysql) => {
            let same = each(key, |name| format!("{name} <=> VALUES({name})")).join(" AND ");
            let mut sets = each(others, |name| format!("{name} = VALUES({name})"));
            sets.insert(0, format!("{first} = IF({same}, {first}, {WRONG_ROW})"));
            format!(" ON DUPLICATE KEY UPDATE {}", sets.join(", "))
        }
        _ if others.is_empty() => format!(" ON CONFLICT ({}) DO NOTHING", names(key)),
        _ => {
            let sets = each(others, |name| format!("{name} = excluded.{name}")).join(", ");
            format!(" ON CONFLICT ({}) DO UPDATE SET {sets}", names(key))
        }
    };
    let row = Statement::new("(").list(&columns, ",", |row, column| hole(table, row, column));
    let distinct = (others.len()..columns.len()).filter(|_| table.dialect == Dialect::Postgres);
    Way::Many(Inserts {
        head: format!("INSERT INTO {} VALUES ", target(table, &columns)),
        row: row.sql(")"),
        tail,
        distinct: distinct.collect(),
        made: HashMap::new(),
    })
}

fn update(table: &Table, others: &[&Column], key: &[&Column]) -> Result<Way> {
    ensure!(!others.is_empty(), "the item has nothing to update but its key");
    let equal =
        |all: Statement, column: &&Column| hole(table, all.sql(&column.quoted).sql(" = "), column);
    let sets = Statement::new(format!("UPDATE {} SET ", table.quoted)).list(others, ", ", equal);
    Ok(Way::Each { statement: sets.sql(" WHERE ").list(key, " AND ", equal), must_match: true })
}
