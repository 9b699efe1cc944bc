//! A query as something to select from, and its columns.

use serde::de::DeserializeOwned;

use crate::Result;
use crate::database::{Connection, Dialect};
use crate::io::cells::Shape;
#[cfg(feature = "postgres")]
use crate::io::sql::backend::postgres;
use crate::io::sql::statement::{Statement, find_column, find_name, quote};
use crate::io::sql::value::Value;

pub(in crate::io::sql) struct Relation {
    pub dialect: Dialect,
    /// For messages.
    pub shown: String,
    query: Statement,
    pub names: Vec<String>,
    /// Known on PostgreSQL alone.
    types: Vec<String>,
}

/// The columns to fetch: the item's, and then any of the key's that it has no field for.
pub(super) struct Selection {
    pub columns: Vec<usize>,
    /// What the item calls its columns.
    pub fields: Vec<String>,
}

impl Relation {
    pub(in crate::io::sql) fn describe(
        shown: &str,
        query: Statement,
        connection: &mut Connection,
    ) -> Result<Self> {
        // diesel tells of columns only through a row, so this joins one row of NULLs.
        let of_nothing = |list: &str| {
            Statement::new(format!("SELECT {list} FROM (SELECT 1) one LEFT JOIN (SELECT * FROM ("))
                .append(&query)
                .sql(") every_row LIMIT 0) batch_rows ON 1 = 1")
        };
        let names = of_nothing("batch_rows.*").load(connection)?.names;
        let (dialect, shown) = (connection.dialect(), shown.to_owned());
        let mut types = Vec::new();
        if dialect == Dialect::Postgres {
            let type_of = |name: &String| {
                format!("format_type(pg_typeof(batch_rows.{}), -1)", quote(dialect, name))
            };
            let list = names.iter().map(type_of).collect::<Vec<_>>().join(", ");
            types = of_nothing(&list).all::<Vec<String>>(connection)?.concat();
        }
        Ok(Self { dialect, shown, query, names, types })
    }

    pub(in crate::io::sql) fn find(&self, name: &str) -> Result<usize> {
        find_column(self.names.iter().map(String::as_str), name, &self.shown)
    }

    /// The column in an expression.
    pub(in crate::io::sql) fn column(&self, column: usize) -> String {
        format!("batch_rows.{}", quote(self.dialect, &self.names[column]))
    }

    /// Adds a value to compare with `column`.
    pub(super) fn value(&self, statement: Statement, column: usize, value: &Value) -> Statement {
        statement.value(value.clone(), self.types.get(column).map(String::as_str))
    }

    /// A condition such as `column >= value`.
    pub(in crate::io::sql) fn compare(&self, column: usize, how: &str, value: &Value) -> Statement {
        self.value(Statement::new(format!("{} {how} ", self.column(column))), column, value)
    }

    /// Selects expressions from the rows that meet all the conditions.
    pub(in crate::io::sql) fn select(&self, list: &str, conditions: &[Statement]) -> Statement {
        let all = Statement::new(format!("SELECT {list} FROM (")).append(&self.query);
        let all =
            all.sql(if conditions.is_empty() { ") batch_rows" } else { ") batch_rows WHERE " });
        all.list(conditions, " AND ", |all, condition| all.sql("(").append(condition).sql(")"))
    }

    /// A list to select, in which each column has a type that can be decoded.
    pub(in crate::io::sql) fn list(&self, columns: &[usize]) -> String {
        let decodable = |&column: &usize| {
            let name = self.column(column);
            match self.types.get(column).map(String::as_str) {
                None => name,
                // COPY does not tell of types, so a column that is altered meanwhile must keep its own.
                #[cfg(feature = "postgres")]
                Some(known) if postgres::oid_of(known).is_some() => {
                    format!("CAST({name} AS {known})")
                }
                Some("numeric" | "uuid" | "json" | "jsonb") => format!("CAST({name} AS text)"),
                Some(_) => format!("to_json({name}) #>> '{{}}'"),
            }
        };
        columns.iter().map(decodable).collect::<Vec<_>>().join(", ")
    }

    /// The types of `columns`, if COPY is the faster way to `rows` of them. It takes more round
    /// trips, and would hide the query's own values from the planner.
    #[cfg(feature = "postgres")]
    pub(super) fn types_to_copy(&self, columns: &[usize], rows: usize) -> Option<Vec<&str>> {
        let is_faster =
            self.dialect == Dialect::Postgres && rows >= 256 && !self.query.has_values();
        is_faster.then(|| columns.iter().map(|&column| &*self.types[column]).collect())
    }

    /// Refuses a key that some row lacks, since no comparison would find that row.
    pub(in crate::io::sql) fn check_not_null(
        &self,
        column: usize,
        connection: &mut Connection,
    ) -> Result<()> {
        let lacking = Statement::new(format!("{} IS NULL", self.column(column)));
        match self.select("1", &[lacking]).sql(" LIMIT 1").first(connection)? {
            Some(_) => Err(self.unfit_key(column, "is NULL in some rows, which would be missed")),
            None => Ok(()),
        }
    }

    pub(in crate::io::sql) fn check_order(&self, column: usize, is_odd: bool) -> Result<()> {
        let fault = "is an ENUM or a SET, which MySQL sorts in one order and compares in another";
        if is_odd { Err(self.unfit_key(column, fault)) } else { Ok(()) }
    }

    pub(super) fn unfit_key(&self, column: usize, fault: &str) -> crate::Error {
        let (name, shown) = (&self.names[column], &self.shown);
        crate::Fatal::wrap(crate::anyhow!("the key `{name}` of {shown} {fault}"))
    }

    /// The columns that `T` has fields for, among those from `first` on.
    pub(super) fn selection<T: DeserializeOwned>(&self, first: usize) -> Selection {
        let shape = Shape::of::<T>();
        let field = |name: &String| match shape {
            Shape::Open => Some(name.clone()),
            Shape::Struct { fields, .. } => {
                let field = fields[find_name(fields.iter().copied(), name)?];
                let has_own_column = field != name && self.names.iter().any(|other| other == field);
                (!has_own_column).then(|| field.to_owned())
            }
        };
        let named = self.names.iter().enumerate().skip(first);
        let mut found: Vec<_> = named.filter_map(|(at, name)| Some((at, field(name)?))).collect();
        // A struct whose fields come in its own order need not match their names.
        found.sort_by_key(|(_, field)| shape.fields().iter().position(|name| name == field));
        let (columns, fields) = found.into_iter().unzip();
        Selection { columns, fields }
    }
}

impl Selection {
    /// A column's place in the rows fetched, to which it is added if need be.
    pub(super) fn place(&mut self, column: usize) -> usize {
        self.columns.iter().position(|&known| known == column).unwrap_or_else(|| {
            self.columns.push(column);
            self.columns.len() - 1
        })
    }
}
