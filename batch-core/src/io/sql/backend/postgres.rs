//! PostgreSQL's values.
//!
//! diesel speaks the binary protocol, which takes each type in its own format. So values are bound
//! as text and cast by the server, and the types that are not decoded here are selected as text.

use std::io::Write;

use diesel::QueryResult;
use diesel::pg::{Pg, PgValue};
use diesel::query_builder::AstPass;
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{Nullable, Text};
use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};

use super::Values;
use crate::io::sql::value::{Value, pack_text};
use crate::{Result, bail};

const BOOL: u32 = 16;
const BYTEA: u32 = 17;
const INT8: u32 = 20;
const INT2: u32 = 21;
const INT4: u32 = 23;
const TEXT: u32 = 25;
const FLOAT4: u32 = 700;
const FLOAT8: u32 = 701;
const DATE: u32 = 1082;
const TIMESTAMP: u32 = 1114;
const TIMESTAMPTZ: u32 = 1184;
const EPOCH: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);

impl Values for Pg {
    fn bind<'b>(value: &'b Value<'_>, out: &mut AstPass<'_, 'b, Self>) -> QueryResult<()> {
        out.push_bind_param::<Nullable<Text>, _>(value)
    }

    #[inline]
    fn pack(raw: PgValue<'_>, out: &mut Vec<u8>) -> Result<()> {
        pack(raw.get_oid().get(), raw.as_bytes(), out)
    }
}

/// The id of a type that is decoded here.
pub(in crate::io::sql) fn oid_of(type_name: &str) -> Option<u32> {
    Some(match type_name {
        "text" | "character varying" | "bpchar" => TEXT,
        "boolean" => BOOL,
        "bytea" => BYTEA,
        "smallint" => INT2,
        "integer" => INT4,
        "bigint" => INT8,
        "real" => FLOAT4,
        "double precision" => FLOAT8,
        "date" => DATE,
        "timestamp without time zone" => TIMESTAMP,
        "timestamp with time zone" => TIMESTAMPTZ,
        _ => return None,
    })
}

#[inline(always)]
pub(super) fn pack(oid: u32, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
    match oid {
        BOOL => Value::Bool(bytes == [1]).pack(out),
        BYTEA => Value::Bytes(bytes.into()).pack(out),
        INT2 => Value::Int(i16::from_be_bytes(bytes.try_into()?).into()).pack(out),
        INT4 => Value::Int(i32::from_be_bytes(bytes.try_into()?).into()).pack(out),
        INT8 => Value::Int(i64::from_be_bytes(bytes.try_into()?)).pack(out),
        FLOAT4 => Value::Real(f32::from_be_bytes(bytes.try_into()?).into()).pack(out),
        FLOAT8 => Value::Real(f64::from_be_bytes(bytes.try_into()?)).pack(out),
        DATE => {
            let days = i64::from(i32::from_be_bytes(bytes.try_into()?));
            let ends = [i32::MIN, i32::MAX].map(i64::from);
            let since = SignedDuration::from_hours(days * 24);
            time(days, ends, since, |time| time.date().to_string())?.pack(out);
        }
        TIMESTAMP | TIMESTAMPTZ => {
            let micros = i64::from_be_bytes(bytes.try_into()?);
            let zone = if oid == TIMESTAMPTZ { "Z" } else { "" };
            let since = SignedDuration::from_micros(micros);
            time(micros, [i64::MIN, i64::MAX], since, |time| format!("{time}{zone}"))?.pack(out);
        }
        _ => pack_text(bytes, out),
    }
    Ok(())
}

fn time(
    stored: i64,
    [least, most]: [i64; 2],
    since: SignedDuration,
    show: impl FnOnce(DateTime) -> String,
) -> Result<Value<'static>> {
    Ok(Value::Text(match EPOCH.checked_add(since) {
        Ok(time) => show(time).into(),
        Err(_) if stored == least => "-infinity".into(),
        Err(_) if stored == most => "infinity".into(),
        Err(_) => bail!("a date is after the year 9999; select it as text"),
    }))
}

impl ToSql<Nullable<Text>, Pg> for Value<'_> {
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, Pg>) -> serialize::Result {
        if matches!(self, Self::Null) {
            return Ok(IsNull::Yes);
        }
        write!(out, "{self}")?;
        Ok(IsNull::No)
    }
}
