//! How values cross to and from each database, on diesel's connections.

pub(super) mod alias;
#[cfg(feature = "postgres")]
pub(super) mod copy;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "postgres")]
pub(super) mod postgres;
mod sqlite;

use std::marker::PhantomData;

use diesel::QueryResult;
use diesel::backend::Backend;
use diesel::connection::LoadConnection;
use diesel::expression::QueryMetadata;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::row::{Field, Row};
use diesel::sql_types::Untyped;

use super::value::{Rows, Value};
use crate::Result;

pub(super) trait Values: Backend {
    fn bind<'b>(value: &'b Value<'_>, out: &mut AstPass<'_, 'b, Self>) -> QueryResult<()>;

    fn pack(raw: Self::RawValue<'_>, out: &mut Vec<u8>) -> Result<()>;

    /// Whether its column sorts in one order and compares in another.
    fn sorts_oddly(_raw: &Self::RawValue<'_>) -> bool {
        false
    }
}

/// SQL text, and values for the places in it.
pub(super) struct Bound<'a, Columns = Untyped> {
    /// The text before each place.
    pub pieces: &'a [Box<str>],
    pub rest: &'a str,
    pub values: &'a [Value<'a>],
    /// Whether the connection should keep it prepared.
    pub reused: bool,
    pub columns: PhantomData<Columns>,
}

impl<Columns> QueryId for Bound<'_, Columns> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<Columns> Query for Bound<'_, Columns> {
    type SqlType = Columns;
}

impl<DB: Values, Columns> QueryFragment<DB> for Bound<'_, Columns> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        if !self.reused {
            out.unsafe_to_cache_prepared();
        }
        for (piece, value) in self.pieces.iter().zip(self.values) {
            out.push_sql(piece);
            DB::bind(value, &mut out)?;
        }
        out.push_sql(self.rest);
        Ok(())
    }
}

/// A query's result. Its first row tells of the columns.
#[derive(Default)]
pub(super) struct Loaded {
    pub rows: Rows,
    pub names: Vec<String>,
    pub oddly_sorted: Vec<usize>,
}

pub(super) fn load<C>(connection: &mut C, query: Bound) -> Result<Loaded>
where
    C: LoadConnection<Backend: Values + QueryMetadata<Untyped>>,
{
    let mut loaded = Loaded::default();
    for row in connection.load(query)? {
        let row = row?;
        let is_first = loaded.rows.len() == 0;
        for (column, field) in (0..row.field_count()).filter_map(|at| row.get(at)).enumerate() {
            let raw = field.value();
            if is_first {
                loaded.names.push(field.field_name().unwrap_or_default().to_owned());
                let is_odd = raw.as_ref().is_some_and(C::Backend::sorts_oddly);
                loaded.oddly_sorted.extend(is_odd.then_some(column));
            }
            match raw {
                Some(raw) => C::Backend::pack(raw, &mut loaded.rows.bytes)?,
                None => Value::Null.pack(&mut loaded.rows.bytes),
            }
        }
        loaded.rows.end_row();
    }
    Ok(loaded)
}
