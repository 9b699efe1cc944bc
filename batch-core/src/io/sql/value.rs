//! What a column holds, and rows of such values packed into bytes that threads can hand over.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Dates, times and most decimals are text, as serde has them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub(super) enum Value<'a> {
    Bytes(Cow<'a, [u8]>),
    /// A number that neither `i64` nor `f64` holds exactly.
    Decimal(Cow<'a, str>),
    /// A date and time with an offset.
    Instant(Cow<'a, str>),
    #[serde(untagged)]
    Null,
    #[serde(untagged)]
    Bool(bool),
    #[serde(untagged)]
    Int(i64),
    #[serde(untagged)]
    Real(f64),
    #[serde(untagged)]
    Text(Cow<'a, str>),
}

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const REAL: u8 = 4;
const BYTES: u8 = 5;
const TEXT: u8 = 6;
const DECIMAL: u8 = 7;
const INSTANT: u8 = 8;

impl Value<'_> {
    /// Appends a tag, then eight bytes of number or of length, then any contents.
    #[inline(always)]
    pub(super) fn pack(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => pack_word(NULL, 0, out),
            Self::Bool(value) => pack_word(if *value { TRUE } else { FALSE }, 0, out),
            Self::Int(value) => pack_word(INT, value.cast_unsigned(), out),
            Self::Real(value) => pack_word(REAL, value.to_bits(), out),
            Self::Bytes(bytes) => pack_bytes(BYTES, bytes, out),
            Self::Text(text) => pack_text(text.as_bytes(), out),
            Self::Decimal(text) => pack_bytes(DECIMAL, text.as_bytes(), out),
            Self::Instant(text) => pack_bytes(INSTANT, text.as_bytes(), out),
        }
    }

    #[inline]
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Decimal(text) | Self::Instant(text) => Some(text),
            _ => None,
        }
    }

    /// The value as a boolean, in any of the ways that databases and people store one.
    pub(super) fn truth(&self) -> Option<bool> {
        let among = |words: [&str; 5]| {
            let text = self.text().unwrap_or_default().trim();
            words.iter().any(|word| word.eq_ignore_ascii_case(text))
        };
        match self {
            Self::Bool(truth) => Some(*truth),
            Self::Int(number @ (0 | 1)) => Some(*number == 1),
            _ if among(["true", "t", "yes", "y", "1"]) => Some(true),
            _ => among(["false", "f", "no", "n", "0"]).then_some(false),
        }
    }

    pub(super) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(value),
            Self::Int(value) => Value::Int(value),
            Self::Real(value) => Value::Real(value),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Decimal(text) => Value::Decimal(text.into_owned().into()),
            Self::Instant(text) => Value::Instant(text.into_owned().into()),
        }
    }
}

/// As PostgreSQL reads values from text.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
            Self::Bytes(bytes) => {
                f.write_str("\\x")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
            Self::Text(text) | Self::Decimal(text) => f.write_str(text),
            // In UTC, since a column without a time zone drops the offset.
            Self::Instant(text) => match text.parse::<jiff::Timestamp>() {
                Ok(instant) => instant.fmt(f),
                Err(_) => f.write_str(text),
            },
        }
    }
}

/// Whether `text` is a date and time with an offset.
pub(super) fn is_instant(text: &str) -> bool {
    text.get(13..14) == Some(":") && text.parse::<jiff::Timestamp>().is_ok()
}

/// Packs text that is not checked until it is unpacked; if it is not UTF-8, it is then bytes.
#[inline]
pub(super) fn pack_text(text: &[u8], out: &mut Vec<u8>) {
    pack_bytes(TEXT, text, out);
}

#[inline]
fn pack_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    pack_word(tag, bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

#[inline]
fn pack_word(tag: u8, word: u64, out: &mut Vec<u8>) {
    out.push(tag);
    out.extend_from_slice(&word.to_le_bytes());
}

/// The values in some packed bytes.
#[derive(Clone)]
pub(super) struct Unpack<'a>(pub &'a [u8]);

impl<'a> Iterator for Unpack<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let ([tag, word @ ..], rest) = self.0.split_first_chunk::<9>()?;
        let word = u64::from_le_bytes(*word);
        let (bytes, rest) = rest.split_at_checked(if *tag < BYTES { 0 } else { word as usize })?;
        self.0 = rest;
        Some(match *tag {
            NULL => Value::Null,
            FALSE | TRUE => Value::Bool(*tag == TRUE),
            INT => Value::Int(word.cast_signed()),
            REAL => Value::Real(f64::from_bits(word)),
            BYTES => Value::Bytes(bytes.into()),
            tag => match (tag, str::from_utf8(bytes)) {
                (_, Err(_)) => Value::Bytes(bytes.into()),
                (DECIMAL, Ok(text)) => Value::Decimal(text.into()),
                (INSTANT, Ok(text)) => Value::Instant(text.into()),
                (_, Ok(text)) => Value::Text(text.into()),
            },
        })
    }
}

/// Packed rows.
#[derive(Default)]
pub(super) struct Rows {
    pub bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Rows {
    /// None, with room for a little more than `other` has.
    #[cfg(feature = "postgres")]
    pub(super) fn with_room_of(other: &Self) -> Self {
        let bytes = Vec::with_capacity(other.bytes.len() / 8 * 9);
        Self { bytes, ends: Vec::with_capacity(other.len()) }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Makes a row of the bytes that were added since the last one.
    pub(super) fn end_row(&mut self) {
        self.ends.push(self.bytes.len());
    }

    /// How many bytes come before a row.
    pub(super) fn offset(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    pub(super) fn row(&self, row: usize) -> Unpack<'_> {
        Unpack(&self.bytes[self.offset(row)..self.ends[row]])
    }

    /// The values of some columns of a row.
    pub(super) fn pick(&self, row: usize, columns: &[usize]) -> impl Iterator<Item = Value<'_>> {
        columns.iter().filter_map(move |&column| self.row(row).nth(column))
    }

    pub(super) fn extend(&mut self, other: &Self, rows: Range<usize>) {
        let (from, to, base) = (other.offset(rows.start), other.offset(rows.end), self.bytes.len());
        self.bytes.extend_from_slice(&other.bytes[from..to]);
        self.ends.extend(other.ends[rows].iter().map(|end| end - from + base));
    }
}
