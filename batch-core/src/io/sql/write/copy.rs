//! The two formats of PostgreSQL's COPY.

use core::fmt::NumBuffer;
use std::str::FromStr;

use super::kind::Kind;
use crate::io::sql::value::Value;

/// Whether [`binary`] knows the column's format. The server parses any other from [`text`].
pub(super) fn has_binary_form(kind: Kind) -> bool {
    matches!(kind, Kind::Text | Kind::Bool | Kind::Int(_) | Kind::Real(_) | Kind::Bytes)
}

#[inline]
pub(super) fn binary(value: &Value, kind: Kind, out: &mut Vec<u8>) -> Result<(), &'static str> {
    const RANGE: &str = "the number is out of range";
    let mut put = |bytes: &[u8]| {
        let length = i32::try_from(bytes.len()).map_err(|_| "the value is too long")?;
        out.extend_from_slice(&length.to_be_bytes());
        out.extend_from_slice(bytes);
        Ok(())
    };
    match (kind, value) {
        (_, Value::Null) => {
            out.extend_from_slice(&(-1_i32).to_be_bytes());
            Ok(())
        }
        (Kind::Int(width), _) => {
            let number = if let Value::Int(number) = value { Some(*number) } else { parse(value) };
            let number = number.ok_or("it is not a whole number in range")?;
            match width {
                2 => put(&i16::try_from(number).map_err(|_| RANGE)?.to_be_bytes()),
                4 => put(&i32::try_from(number).map_err(|_| RANGE)?.to_be_bytes()),
                _ => put(&number.to_be_bytes()),
            }
        }
        (Kind::Real(width), _) => {
            let number = if let Value::Real(number) = value { Some(*number) } else { parse(value) };
            let number = number.ok_or("it is not a number")?;
            match (width, number as f32) {
                (8, _) => put(&number.to_be_bytes()),
                (_, narrow) if narrow.is_finite() != number.is_finite() => Err(RANGE),
                (_, narrow) => put(&narrow.to_be_bytes()),
            }
        }
        (Kind::Bool, _) => put(&[value.truth().ok_or("it is not true or false")?.into()]),
        (Kind::Bytes, Value::Bytes(bytes)) => put(bytes),
        (_, Value::Text(text)) => put(text.as_bytes()),
        _ => put(value.to_string().as_bytes()),
    }
}

fn parse<N: FromStr>(value: &Value) -> Option<N> {
    value.to_string().trim().parse().ok()
}

/// Appends a value and the tab after it.
pub(super) fn text(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"\\N"),
        Value::Int(number) => {
            out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes())
        }
        Value::Text(text) => escape(text, out),
        _ => escape(&value.to_string(), out),
    }
    out.push(b'\t');
}

fn escape(text: &str, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    while let Some(at) =
        rest.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r' | 0))
    {
        out.extend_from_slice(&rest[..at]);
        out.extend_from_slice(match rest[at] {
            b'\t' => b"\\t",
            b'\n' => b"\\n",
            b'\r' => b"\\r",
            0 => b"\\000",
            _ => b"\\\\",
        });
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
}
