//! SQL text with `?` for its bound values, which runs on every database.
//!
//! diesel's typed tables quote their names, and Spring Batch's tables differ in letter case
//! between databases. Unquoted names suit them all, so each query is written once.

use std::borrow::Cow;
use std::marker::PhantomData;

use diesel::backend::Backend;
use diesel::deserialize::FromSqlRow;
use diesel::expression::QueryMetadata;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::serialize::ToSql;
use diesel::sql_types::{BigInt, Double, HasSqlType, Nullable, SqlType, Text, Timestamp};
use diesel::{Connection as _, QueryResult};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Connection, Dialect, MultiBackend, on_backend};

pub(crate) fn sql<'a>(text: impl Into<Cow<'a, str>>) -> Sql<'a> {
    Sql { text: text.into(), values: Vec::new() }
}

#[derive(Clone)]
pub(crate) struct Sql<'a> {
    text: Cow<'a, str>,
    values: Vec<Value<'a>>,
}

impl<'a> Sql<'a> {
    /// Gives the next `?` its value.
    pub(crate) fn bind(mut self, value: impl Into<Value<'a>>) -> Self {
        self.values.push(match value.into() {
            // PostgreSQL's text cannot hold it.
            Value::Text(Some(text)) if text.contains('\0') => text.replace('\0', "\u{FFFD}").into(),
            value => value,
        });
        self
    }

    /// Adds text, for queries whose conditions vary.
    pub(crate) fn push(mut self, text: &str) -> Self {
        self.text.to_mut().push_str(text);
        self
    }

    /// The number of rows matched.
    pub(crate) fn execute(self, connection: &mut Connection) -> QueryResult<usize> {
        self.check_size(connection)?;
        // Each commit comes here, and diesel's own dispatch would write the text out twice.
        on_backend!(connection, |own| own.execute_returning_count(&Typed::<()>(self, PhantomData)))
    }

    /// MySQL hangs up on a statement that is too long, which would pass for a lost connection.
    fn check_size(&self, connection: &mut Connection) -> QueryResult<()> {
        let lengths = self.values.iter().map(|value| match value {
            Value::Text(Some(text)) => text.len() as u64,
            _ => 0,
        });
        let size = lengths.sum::<u64>() + 1024;
        if size < 1 << 20 || connection.dialect() != Dialect::Mysql {
            return Ok(());
        }
        match sql("SELECT CAST(@@max_allowed_packet AS SIGNED)").first::<i64>(connection)? {
            Some(limit) if size > limit.unsigned_abs() => {
                let text = format!(
                    "{size} bytes cannot be stored: the server's `max_allowed_packet` is {limit}"
                );
                Err(diesel::result::Error::SerializationError(text.into()))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn load<R: Row>(self, connection: &mut Connection) -> QueryResult<Vec<R>>
    where
        MultiBackend: QueryMetadata<R::Sql>,
    {
        use diesel::connection::LoadConnection;
        let rows = LoadConnection::load(connection, Typed::<R::Sql>(self, PhantomData))?;
        let decode = diesel::result::Error::DeserializationError;
        rows.map(|row| R::build_from_row(&row?).map_err(decode)).collect()
    }

    pub(crate) fn first<R: Row>(self, connection: &mut Connection) -> QueryResult<Option<R>>
    where
        MultiBackend: QueryMetadata<R::Sql>,
    {
        Ok(self.load(connection)?.into_iter().next())
    }
}

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Integer(Option<i64>),
    Real(f64),
    Text(Option<Cow<'a, str>>),
    Time(Option<DateTime>),
}

macro_rules! values {
    ($($type:ty: |$value:ident| $made:expr;)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Self {
                $made
            }
        }
    )*};
}

values! {
    i64: |value| Self::Integer(Some(value));
    Option<i64>: |value| Self::Integer(value);
    u64: |value| Self::from(i64::try_from(value).unwrap_or(i64::MAX));
    f64: |value| Self::Real(value);
    &'a str: |value| Self::from(Some(value));
    &'a String: |value| Self::from(value.as_str());
    Cow<'a, str>: |value| Self::Text(Some(value));
    String: |value| Self::Text(Some(value.into()));
    Option<&'a str>: |value| Self::Text(value.map(Cow::Borrowed));
    jiff::Timestamp: |value| Self::from(Some(value));
    Option<jiff::Timestamp>: |value| Self::Time(value.map(|time| TimeZone::UTC.to_datetime(time)));
}

/// A Rust type that a column, or a tuple of columns, loads into.
pub(crate) trait Row: FromSqlRow<Self::Sql, MultiBackend> {
    type Sql: SqlType + 'static;
}

macro_rules! columns {
    ($($type:ty: $sql:ty),*) => {$(
        impl Row for $type {
            type Sql = $sql;
        }
        impl Row for Option<$type> {
            type Sql = Nullable<$sql>;
        }
    )*};
}

columns!(i64: BigInt, f64: Double, String: Text, DateTime: Timestamp);

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Row, $($rest: Row),*> Row for ($first, $($rest),*)
        where
            ($first::Sql, $($rest::Sql),*): SqlType,
            Self: FromSqlRow<($first::Sql, $($rest::Sql),*), MultiBackend>,
        {
            type Sql = ($first::Sql, $($rest::Sql),*);
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

struct Typed<'a, Columns>(Sql<'a>, PhantomData<Columns>);

impl<Columns> QueryId for Typed<'_, Columns> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<Columns> Query for Typed<'_, Columns> {
    type SqlType = Columns;
}

impl<'a, DB, Columns> QueryFragment<DB> for Typed<'a, Columns>
where
    DB: Backend
        + HasSqlType<Nullable<BigInt>>
        + HasSqlType<Double>
        + HasSqlType<Nullable<Text>>
        + HasSqlType<Nullable<Timestamp>>,
    Option<i64>: ToSql<Nullable<BigInt>, DB>,
    f64: ToSql<Double, DB>,
    Option<Cow<'a, str>>: ToSql<Nullable<Text>, DB>,
    Option<DateTime>: ToSql<Nullable<Timestamp>, DB>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        let mut values = self.0.values.iter();
        for text in self.0.text.split('?') {
            out.push_sql(text);
            match values.next() {
                Some(Value::Integer(value)) => out.push_bind_param::<Nullable<BigInt>, _>(value)?,
                Some(Value::Real(value)) => out.push_bind_param::<Double, _>(value)?,
                Some(Value::Text(value)) => out.push_bind_param::<Nullable<Text>, _>(value)?,
                Some(Value::Time(value)) => out.push_bind_param::<Nullable<Timestamp>, _>(value)?,
                None => {}
            }
        }
        Ok(())
    }
}
