//! PostgreSQL's values, and COPY.
//!
//! diesel speaks the binary protocol, which takes each type in its own format. So values are bound
//! as text and cast by the server, and the types that are not decoded here are selected as text.

use std::cell::RefCell;
use std::io::Write;

use diesel::pg::{CopyFormat, CopyTarget, Pg, PgValue};
use diesel::prelude::ExecuteCopyFromDsl;
use diesel::query_builder::AstPass;
use diesel::result::Error::SerializationError;
use diesel::serialize::{self, IsNull, Output, ToSql};
use diesel::sql_types::{Nullable, Text};
use diesel::{PgConnection, QueryResult};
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
        let bytes = raw.as_bytes();
        let value = match raw.get_oid().get() {
            BOOL => Value::Bool(bytes == [1]),
            BYTEA => Value::Bytes(bytes.into()),
            INT2 => Value::Int(i16::from_be_bytes(bytes.try_into()?).into()),
            INT4 => Value::Int(i32::from_be_bytes(bytes.try_into()?).into()),
            INT8 => Value::Int(i64::from_be_bytes(bytes.try_into()?)),
            FLOAT4 => Value::Real(f32::from_be_bytes(bytes.try_into()?).into()),
            FLOAT8 => Value::Real(f64::from_be_bytes(bytes.try_into()?)),
            DATE => {
                let days = i64::from(i32::from_be_bytes(bytes.try_into()?));
                let ends = [i32::MIN, i32::MAX].map(i64::from);
                let since = SignedDuration::from_hours(days * 24);
                time(days, ends, since, |time| time.date().to_string())?
            }
            oid @ (TIMESTAMP | TIMESTAMPTZ) => {
                let micros = i64::from_be_bytes(bytes.try_into()?);
                let zone = if oid == TIMESTAMPTZ { "Z" } else { "" };
                let since = SignedDuration::from_micros(micros);
                time(micros, [i64::MIN, i64::MAX], since, |time| format!("{time}{zone}"))?
            }
            _ => {
                pack_text(bytes, out);
                return Ok(());
            }
        };
        value.pack(out);
        Ok(())
    }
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

diesel::table!(any (id) { id -> Text });

thread_local! {
    /// diesel asks a type, not a value, for the table and columns of a COPY.
    static TARGET: RefCell<String> = const { RefCell::new(String::new()) };
}

struct Target;

impl CopyTarget for Target {
    type Table = any::table;
    type SqlType = Text;

    fn walk_target(mut out: AstPass<'_, '_, Pg>) -> QueryResult<()> {
        TARGET.with_borrow(|target| out.push_sql(target));
        Ok(())
    }
}

/// Copies encoded `rows` into `target`, which is a table and a list of columns.
pub(in crate::io::sql) fn copy(
    connection: &mut PgConnection,
    target: &str,
    binary: bool,
    rows: &[u8],
) -> QueryResult<usize> {
    /// The server starts on one piece while the next is sent.
    const PIECE: usize = 32 << 10;
    let (format, header, trailer): (_, &[u8], &[u8]) = match binary {
        true => (CopyFormat::Binary, b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", b"\xff\xff"),
        false => (CopyFormat::Text, b"", b""),
    };
    TARGET.set(target.to_owned());
    let send = |out: &mut dyn Write| {
        let mut pieces = [header].into_iter().chain(rows.chunks(PIECE)).chain([trailer]);
        pieces.try_for_each(|piece| out.write_all(piece)).map_err(|error| {
            error.downcast().unwrap_or_else(|other| SerializationError(other.into()))
        })
    };
    diesel::copy_from(any::table)
        .from_raw_data(Target, send)
        .with_format(format)
        .execute(connection)
}
