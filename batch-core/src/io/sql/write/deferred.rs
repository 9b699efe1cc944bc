//! Checks SQLite's deferred foreign keys at once, which SQLite has no way to ask for.

use std::collections::BTreeMap;

use super::RejectedRow;
use crate::Result;
use crate::database::{Connection, Dialect};
use crate::io::sql::statement::{Statement, find_name, quote};
use crate::io::sql::table::{Column, Table};
use crate::io::sql::value::{Unpack, Value};

#[derive(Default)]
pub(super) struct DeferredKeys(Vec<ForeignKey>);

struct ForeignKey {
    parent: String,
    /// Its values' places in a row.
    places: Vec<usize>,
    lookup: Statement,
}

impl DeferredKeys {
    /// The foreign keys that `written` fills, if `table` defers any.
    pub(super) fn of(
        table: &Table,
        written: &[&Column],
        connection: &mut Connection,
    ) -> Result<Self> {
        if table.dialect != Dialect::Sqlite {
            return Ok(Self::default());
        }
        let rows: Vec<(i64, String, String, Option<String>)> = Statement::new(
            "SELECT id, `table`, `from`, `to` FROM sqlite_schema, pragma_foreign_key_list(name)
             WHERE type = 'table' AND sql LIKE '%INITIALLY%DEFERRED%' AND name COLLATE NOCASE = ",
        )
        .text_value(&table.name)
        .sql(" ORDER BY id, seq")
        .all(connection)?;
        let mut keys = BTreeMap::<_, Vec<_>>::new();
        for (id, parent, from, to) in rows {
            keys.entry((id, parent)).or_default().push((from, to));
        }

        let mut checked = Vec::new();
        for ((_, parent), pairs) in keys {
            let names = written.iter().map(|column| column.name.as_str());
            let places = pairs.iter().map(|(from, _)| find_name(names.clone(), from));
            let Some(places) = places.collect() else { continue };
            let parent = Table::find(&parent, connection)?;
            let stated: Option<Vec<_>> = pairs.into_iter().map(|(_, to)| to).collect();
            let lookup = Statement::new(format!("SELECT 1 FROM {} WHERE ", parent.quoted)).list(
                parent.key(stated.as_deref())?,
                " AND ",
                |all, column| all.sql(&quote(Dialect::Sqlite, &column)).sql(" = ").hole(None),
            );
            checked.push(ForeignKey { parent: parent.shown, places, lookup });
        }
        Ok(Self(checked))
    }

    /// Looks up the parents of packed rows that have just been written.
    pub(super) fn check(
        &self,
        rows: &[u8],
        width: usize,
        connection: &mut Connection,
    ) -> Result<()> {
        for ForeignKey { parent, places, lookup } in &self.0 {
            for row in Unpack(rows).collect::<Vec<_>>().chunks(width) {
                let key: Vec<_> = places.iter().map(|&place| row[place].clone()).collect();
                if !key.contains(&Value::Null) && !lookup.finds(connection, &key)? {
                    let reason = format!("its foreign key matches no row of {parent}");
                    return Err(RejectedRow::Constraint.because(reason));
                }
            }
        }
        Ok(())
    }
}
