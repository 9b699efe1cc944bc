//! SQLite's five kinds of value.

use diesel::QueryResult;
use diesel::query_builder::AstPass;
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{BigInt, Binary, Bool, Double, HasSqlType, Nullable, Text};
use diesel::sqlite::{Sqlite, SqliteType, SqliteValue};

use super::Values;
use crate::Result;
use crate::io::sql::value::{Value, pack_text};

impl Values for Sqlite {
    #[inline]
    fn bind<'b>(value: &'b Value<'_>, out: &mut AstPass<'_, 'b, Self>) -> QueryResult<()> {
        match value {
            Value::Null => out.push_bind_param::<Nullable<BigInt>, Option<i64>>(&None),
            Value::Bool(value) => out.push_bind_param::<Bool, _>(value),
            Value::Int(value) => out.push_bind_param::<Inlined<BigInt>, i64>(value),
            Value::Real(value) => out.push_bind_param::<Double, _>(value),
            Value::Bytes(bytes) => out.push_bind_param::<Binary, [u8]>(bytes),
            Value::Text(text) | Value::Decimal(text) | Value::Instant(text) => {
                out.push_bind_param::<Inlined<Text>, str>(text)
            }
        }
    }

    #[inline]
    fn pack(mut raw: SqliteValue<'_, '_, '_>, out: &mut Vec<u8>) -> Result<()> {
        match raw.value_type() {
            None => Value::Null.pack(out),
            // `read_text` would replace what is not UTF-8.
            Some(SqliteType::Text) => pack_text(raw.read_blob(), out),
            Some(SqliteType::Binary) => Value::Bytes(raw.read_blob().into()).pack(out),
            Some(SqliteType::Float | SqliteType::Double) => {
                Value::Real(raw.read_double()).pack(out)
            }
            Some(_) => Value::Int(raw.read_long()).pack(out),
        }
        Ok(())
    }
}

/// The same SQL type. diesel's own conversions are not inlined, which doubles the cost of collecting
/// a value.
struct Inlined<T>(T);

impl HasSqlType<Inlined<Text>> for Sqlite {
    fn metadata((): &mut ()) -> SqliteType {
        SqliteType::Text
    }
}

impl HasSqlType<Inlined<BigInt>> for Sqlite {
    fn metadata((): &mut ()) -> SqliteType {
        SqliteType::Long
    }
}

impl ToSql<Inlined<Text>, Sqlite> for str {
    #[inline(always)]
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Sqlite>) -> serialize::Result {
        out.set_value(self);
        Ok(IsNull::No)
    }
}

impl ToSql<Inlined<BigInt>, Sqlite> for i64 {
    #[inline(always)]
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Sqlite>) -> serialize::Result {
        out.set_value(*self);
        Ok(IsNull::No)
    }
}
