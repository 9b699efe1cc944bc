//! Makes a value fit its column, where the database would refuse it or change it unasked.

use std::mem::take;

use serde_json::Value as Json;

use crate::database::Dialect;
use crate::io::sql::value::{Value, is_instant};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Timestamp,
    Bool,
    /// Of so many bytes.
    Int(u8),
    Real(u8),
    Bytes,
    Array,
    /// On SQLite, where whatever looks like a number becomes one.
    SqliteNumber,
    SqliteOther,
    Other,
}

impl Kind {
    /// The kind of a declared type, which may be unknown.
    pub(super) fn of(dialect: Dialect, type_name: Option<&str>) -> Self {
        let name = type_name.unwrap_or_default().to_ascii_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        match (dialect, name.as_str()) {
            (Dialect::Sqlite, "" | "any") => Self::SqliteOther,
            (Dialect::Sqlite, _) if has(&["char", "clob", "text", "blob"]) => Self::SqliteOther,
            (Dialect::Sqlite, _) => Self::SqliteNumber,
            (Dialect::Mysql, "datetime" | "timestamp") => Self::Timestamp,
            (Dialect::Mysql, _) if has(&["char", "text"]) => Self::Text,
            (Dialect::Mysql, _) => Self::Other,
            (_, "text" | "character varying" | "bpchar") => Self::Text,
            (_, "timestamp without time zone") => Self::Timestamp,
            (_, "boolean") => Self::Bool,
            (_, "smallint") => Self::Int(2),
            (_, "integer") => Self::Int(4),
            (_, "bigint") => Self::Int(8),
            (_, "real") => Self::Real(4),
            (_, "double precision") => Self::Real(8),
            (_, "bytea") => Self::Bytes,
            _ if name.ends_with("[]") => Self::Array,
            _ => Self::Other,
        }
    }

    /// Changes a value, in place, that the column would not take as it is.
    #[inline(always)]
    pub(super) fn fit(self, value: &mut Value<'_>) -> Result<(), &'static str> {
        *value = match (self, &mut *value) {
            (Self::Text, Value::Instant(text)) => Value::Text(take(text)),
            (Self::Timestamp, Value::Text(text)) if is_instant(text) => Value::Instant(take(text)),
            (Self::Array, Value::Text(text)) => match text.parse() {
                Ok(list @ Json::Array(_)) => Value::Text(array(&list).into()),
                _ => return Ok(()),
            },
            (Self::Int(_), Value::Bool(truth)) => Value::Int((*truth).into()),
            (Self::Bytes, Value::Text(text)) => Value::Bytes(text.as_bytes().to_vec().into()),
            (Self::SqliteNumber | Self::SqliteOther, Value::Real(real)) if real.is_nan() => {
                return Err("SQLite would store NaN as NULL");
            }
            (Self::SqliteNumber, Value::Text(text) | Value::Decimal(text)) if is_rounded(text) => {
                return Err("SQLite would round this number to 15 digits; declare the column TEXT");
            }
            _ => return Ok(()),
        };
        Ok(())
    }
}

/// A list as PostgreSQL spells arrays.
fn array(value: &Json) -> String {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    match value {
        Json::Array(list) => {
            format!("{{{}}}", list.iter().map(array).collect::<Vec<_>>().join(","))
        }
        Json::Null => "NULL".into(),
        Json::String(text) => quoted(text),
        other => quoted(&other.to_string()),
    }
}

fn is_rounded(text: &str) -> bool {
    let digits = || {
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
        let significant = mantissa.trim_matches(|letter| !matches!(letter, '1'..='9'));
        significant.bytes().filter(u8::is_ascii_digit).count()
    };
    text.len() > 15 && text.parse::<f64>().is_ok() && text.parse::<i64>().is_err() && digits() > 15
}
