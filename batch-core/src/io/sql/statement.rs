//! SQL that is put together at run time. Names are quoted and values are bound.

use std::marker::PhantomData;

use diesel::Connection as _;
use diesel::QueryResult;
use serde::de::DeserializeOwned;

use super::backend::alias::{Alias, alias_of};
use super::backend::{Bound, Loaded, load};
use super::read::Decoder;
use super::value::{Unpack, Value};
use crate::Result;
use crate::database::{Connection, Dialect, on_backend};

#[derive(Clone, Default)]
pub(super) struct Statement {
    /// The text before each place for a value.
    pieces: Vec<Box<str>>,
    /// The text after the last.
    text: String,
    values: Vec<Value<'static>>,
    alias: Option<Alias>,
}

impl Statement {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(super) fn sql(mut self, text: &str) -> Self {
        self.text.push_str(text);
        self
    }

    /// Adds a place for a value that [`execute_with`](Self::execute_with) will give. PostgreSQL
    /// needs its type, unless that is text.
    pub(super) fn hole(mut self, cast: Option<&str>) -> Self {
        self.text.extend(cast.map(|_| "CAST("));
        self.pieces.push(std::mem::take(&mut self.text).into());
        self.text.extend(cast.map(|name| format!(" AS {name})")));
        self
    }

    pub(super) fn value(mut self, value: Value, cast: Option<&str>) -> Self {
        self.values.push(value.into_owned());
        self.hole(cast)
    }

    pub(super) fn text_value(self, text: &str) -> Self {
        self.value(Value::Text(text.into()), None)
    }

    pub(super) fn append(mut self, other: &Self) -> Self {
        self.values.extend_from_slice(&other.values);
        other.pieces.iter().fold(self, |all, piece| all.sql(piece).hole(None)).sql(&other.text)
    }

    /// Adds what `add` makes of each entry, with `between` them.
    pub(super) fn list<T>(
        self,
        entries: impl IntoIterator<Item = T>,
        between: &str,
        mut add: impl FnMut(Self, T) -> Self,
    ) -> Self {
        entries.into_iter().enumerate().fold(self, |statement, (index, entry)| {
            add(statement.sql(if index == 0 { "" } else { between }), entry)
        })
    }

    /// The number of rows matched.
    pub(super) fn execute(&self, connection: &mut Connection) -> QueryResult<usize> {
        let bound = self.bound(&self.values, false);
        on_backend!(connection, |own| own.execute_returning_count(&bound))
    }

    /// The same, for a statement that the connection should keep prepared.
    pub(super) fn execute_with(
        &self,
        connection: &mut Connection,
        values: &[Value],
    ) -> QueryResult<usize> {
        let bound = self.bound(values, true);
        match (connection, self.alias) {
            (Connection::Sqlite(sqlite), Some(alias)) => alias(sqlite, bound),
            (connection, _) => on_backend!(connection, |own| own.execute_returning_count(&bound)),
        }
    }

    /// Speeds up `execute_with` for a long statement, to which nothing more may be added.
    pub(super) fn with_alias(self) -> Self {
        Self { alias: alias_of(&self.pieces, &self.text), ..self }
    }

    /// Whether a query that the connection should keep prepared has any row.
    pub(super) fn finds(&self, connection: &mut Connection, values: &[Value]) -> Result<bool> {
        Ok(on_backend!(connection, |own| load(own, self.bound(values, true)))?.rows.len() > 0)
    }

    pub(super) fn load(&self, connection: &mut Connection) -> Result<Loaded> {
        on_backend!(connection, |own| load(own, self.bound(&self.values, false)))
    }

    pub(super) fn all<T: DeserializeOwned>(&self, connection: &mut Connection) -> Result<Vec<T>> {
        let Loaded { rows, names, .. } = self.load(connection)?;
        let mut decoder = Decoder::new::<T>(names);
        (0..rows.len()).map(|row| Ok(decoder.decode(&rows.row(row))?)).collect()
    }

    /// The first column of the first row.
    pub(super) fn first(&self, connection: &mut Connection) -> Result<Option<Value<'static>>> {
        Ok(Unpack(&self.load(connection)?.rows.bytes).next().map(Value::into_owned))
    }

    fn bound<'a>(&'a self, values: &'a [Value], reused: bool) -> Bound<'a> {
        Bound { pieces: &self.pieces, rest: &self.text, values, reused, columns: PhantomData }
    }
}

#[cfg(feature = "postgres")]
impl Statement {
    pub(super) fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    /// Loads by COPY, which binds nothing: the values are bound to settings of its transaction.
    pub(super) fn copy_out(
        &self,
        types: &[&str],
        pages: super::backend::copy::Paging,
        connection: &mut Connection,
    ) -> Result<super::value::Rows> {
        let (mut set, mut query) = (Self::new("SELECT 1"), String::new());
        for (index, (piece, value)) in self.pieces.iter().zip(&self.values).enumerate() {
            let name = format!("'batch.value{index}'");
            set = set
                .sql(&format!(", set_config({name}, "))
                .value(value.clone(), None)
                .sql(", true)");
            query += &format!("{piece}current_setting({name})");
        }
        query += &self.text;
        connection.transaction(|connection| {
            set.execute(connection)?;
            let Connection::Postgres(server) = connection else { crate::bail!("it has no COPY") };
            super::backend::copy::copy_out(server, &query, types, pages)
        })
    }
}

/// SQLite would take a mistaken name in double quotes for a string.
pub(super) fn quote(dialect: Dialect, name: &str) -> String {
    let mark = if dialect == Dialect::Postgres { "\"" } else { "`" };
    format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
}

/// Finds a name as it is, or else in another letter case.
pub(super) fn find_name<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    let exact = names.clone().position(|name| name == wanted);
    exact.or_else(|| names.into_iter().position(|name| name.eq_ignore_ascii_case(wanted)))
}

/// The same, for a column that must be there.
pub(super) fn find_column<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
    source: &str,
) -> Result<usize> {
    find_name(names.clone(), wanted).ok_or_else(|| {
        let names = names.collect::<Vec<_>>().join(", ");
        crate::anyhow!("{source} has no column `{wanted}`; it has: {names}")
    })
}
