//! MySQL's and MariaDB's values. The server converts what is bound.

use std::io::Write;

use diesel::QueryResult;
use diesel::deserialize::FromSql;
use diesel::mysql::data_types::MysqlTime;
use diesel::mysql::{Mysql, MysqlType, MysqlValue};
use diesel::query_builder::AstPass;
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{
    BigInt, Binary, Bool, Datetime, Double, Nullable, Numeric, Text, Unsigned,
};

use super::Values;
use crate::io::sql::value::{Value, pack_text};
use crate::{Error, Result};

impl Values for Mysql {
    #[inline]
    fn bind<'b>(value: &'b Value<'_>, out: &mut AstPass<'_, 'b, Self>) -> QueryResult<()> {
        match value {
            Value::Null => out.push_bind_param::<Nullable<Text>, Option<&str>>(&None),
            Value::Bool(value) => out.push_bind_param::<Bool, _>(value),
            Value::Int(value) => out.push_bind_param::<BigInt, _>(value),
            Value::Real(value) => out.push_bind_param::<Double, _>(value),
            Value::Bytes(bytes) => out.push_bind_param::<Binary, [u8]>(bytes),
            Value::Text(text) => out.push_bind_param::<Text, str>(text),
            // As text, it would be compared as a floating-point number.
            Value::Decimal(_) => out.push_bind_param::<Numeric, _>(value),
            Value::Instant(_) => out.push_bind_param::<Text, _>(value),
        }
    }

    fn pack(raw: MysqlValue<'_>, out: &mut Vec<u8>) -> Result<()> {
        use MysqlType as Type;
        let (kind, bytes) = (raw.value_type(), raw.as_bytes());
        let whole = |number: u64| {
            number.try_into().map_or_else(|_| Value::Decimal(number.to_string().into()), Value::Int)
        };
        let value = match kind {
            Type::Tiny | Type::Short | Type::Long | Type::LongLong => {
                Value::Int(read::<BigInt, _>(raw)?)
            }
            Type::UnsignedTiny
            | Type::UnsignedShort
            | Type::UnsignedLong
            | Type::UnsignedLongLong => whole(read::<Unsigned<BigInt>, _>(raw)?),
            Type::Bit => whole(bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte))),
            Type::Float | Type::Double => Value::Real(read::<Double, _>(raw)?),
            Type::Numeric => Value::Decimal(str::from_utf8(bytes)?.into()),
            Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
                Value::Text(iso(&read::<Datetime, _>(raw)?, kind).into())
            }
            Type::Blob => Value::Bytes(bytes.into()),
            _ => {
                pack_text(bytes, out);
                return Ok(());
            }
        };
        value.pack(out);
        Ok(())
    }

    fn sorts_oddly(raw: &MysqlValue<'_>) -> bool {
        matches!(raw.value_type(), MysqlType::Enum | MysqlType::Set)
    }
}

fn read<Sql, T: FromSql<Sql, Mysql>>(raw: MysqlValue<'_>) -> Result<T> {
    T::from_sql(raw).map_err(Error::from_boxed)
}

/// Not through a date library, since `0000-00-00` and `838:59:59` are values here.
fn iso(time: &MysqlTime, kind: MysqlType) -> String {
    let MysqlTime { year, month, day, hour, minute, second, second_part, neg, .. } = time;
    let fraction = format!(".{second_part:06}");
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    let clock = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    match kind {
        MysqlType::Date => format!("{year:04}-{month:02}-{day:02}"),
        MysqlType::Time => format!("{}{clock}", if *neg { "-" } else { "" }),
        _ => format!("{year:04}-{month:02}-{day:02}T{clock}"),
    }
}

impl ToSql<Numeric, Mysql> for Value<'_> {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Mysql>) -> serialize::Result {
        write!(out, "{self}")?;
        Ok(IsNull::No)
    }
}

/// An instant, in UTC as the connection is, but without the `Z` that the server refuses.
impl ToSql<Text, Mysql> for Value<'_> {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Mysql>) -> serialize::Result {
        out.write_all(self.to_string().trim_end_matches('Z').as_bytes())?;
        Ok(IsNull::No)
    }
}
