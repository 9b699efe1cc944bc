//! JSON arrays and JSON Lines.

mod array;
mod plain;

use std::io;

use encoding_rs::{EUC_JP, Encoding, SHIFT_JIS};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::ser::{CompactFormatter, Formatter, Serializer};

use self::array::Array;
use super::error::without_value;
use super::file::{
    Codec, Flaw, InputFormat, LineRules, Lines, Margins, OutputFormat, Plain, Source, as_text,
    file_reader, file_writer,
};
use crate::Result;
use crate::artifact::check_finite;

file_reader! {
    /// Reads the elements of a file that is one JSON array.
    ///
    /// An element that does not fit the type is a [`MalformedRecord`](crate::MalformedRecord),
    /// which can be skipped; bad syntax or a truncated array fails the step.
    pub struct JsonReader<T>() where [T: DeserializeOwned] {}
}

file_reader! {
    /// Reads a JSON value from each line that is not blank.
    ///
    /// A bad line is a [`MalformedRecord`](crate::MalformedRecord), which can be skipped, unless
    /// it is the last and is cut off.
    pub struct JsonLinesReader<T>() where [T: DeserializeOwned] {
        /// Lines that start with this are passed over.
        comment: String,
    }
}

file_writer! {
    /// Writes items as one JSON array, an element to a line.
    pub struct JsonWriter<T>(): Json<true> where [T: Serialize] {}
}

file_writer! {
    /// Writes each item as a line of JSON.
    pub struct JsonLinesWriter<T>(): Json<false> where [T: Serialize] {}
}

impl<T> JsonReader<T> {
    fn format(&self) -> Result<Array> {
        Ok(Array::new(self.allow_empty.unwrap_or(false)))
    }
}

impl<T> JsonLinesReader<T> {
    fn format(&self) -> Result<JsonLines> {
        Ok(JsonLines(Margins::new(None, None, &self.comment)))
    }
}

impl<T> JsonWriter<T> {
    fn format(&self, encoding: &'static Encoding) -> Result<Json<true>> {
        Ok(Json { encoding, is_plain: true })
    }
}

impl<T> JsonLinesWriter<T> {
    fn format(&self, encoding: &'static Encoding) -> Result<Json<false>> {
        Ok(Json { encoding, is_plain: true })
    }
}

impl<T: DeserializeOwned + 'static> InputFormat<T> for Array {
    fn name(&self) -> &'static str {
        "JSON"
    }

    fn begin(&self, source: &mut Source) -> Result<Codec<T>> {
        Ok(Codec::new(self.clone(), decoder(source.encoding())))
    }
}

struct JsonLines(Margins);

impl<T: DeserializeOwned + 'static> InputFormat<T> for JsonLines {
    fn name(&self) -> &'static str {
        "JSON Lines"
    }

    fn begin(&self, source: &mut Source) -> Result<Codec<T>> {
        Ok(Codec::new(
            Lines { rules: WholeValues, margins: self.0.clone() },
            decoder(source.encoding()),
        ))
    }
}

/// Lines, of which the last may lack its end only if its value is whole.
struct WholeValues;

impl LineRules for WholeValues {
    #[inline]
    fn line_end(&self, bytes: &[u8], end: bool) -> Result<Option<usize>, Flaw> {
        let found = Plain.line_end(bytes, end)?;
        let is_cut_off =
            || serde_json::from_slice::<IgnoredAny>(bytes).is_err_and(|error| error.is_eof());
        if found.is_none() && end && !self.is_blank(bytes) && is_cut_off() {
            return Err(Flaw::new("the file ends inside a value").at(bytes.len()));
        }
        Ok(found)
    }
}

fn decoder<T: DeserializeOwned>(
    encoding: &'static Encoding,
) -> impl Fn(&[u8]) -> Result<T, Flaw> + Clone {
    move |record| {
        serde_json::from_str(as_text(record, encoding)?).map_err(|error| flaw(&error, record))
    }
}

/// The flaw that the parser found in `bytes`.
fn flaw(error: &serde_json::Error, bytes: &[u8]) -> Flaw {
    let message = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    let lines_before =
        bytes.split_inclusive(|byte| *byte == b'\n').take(error.line().saturating_sub(1));
    let at = lines_before.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    Flaw::new(without_value(message.trim_suffix(&place))).at(at)
}

#[derive(Clone)]
struct Json<const ARRAY: bool> {
    encoding: &'static Encoding,
    /// Whether every item so far was. Items of a type are alike, so one that is not ends the trying.
    is_plain: bool,
}

impl<T: Serialize, const ARRAY: bool> OutputFormat<T> for Json<ARRAY> {
    const NAME: &'static str = if ARRAY { "JSON" } else { "JSON Lines" };
    const SEPARATOR: usize = if ARRAY { ",".len() } else { 0 };

    #[inline]
    fn record(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        out.extend_from_slice(if ARRAY { b",\n" } else { b"" });
        let start = out.len();
        self.is_plain = self.is_plain && item.serialize(plain::Plain(out)).is_ok();
        if !self.is_plain {
            out.truncate(start);
            write(item, out).map_err(|error| Flaw::new(error.to_string()))?;
        }
        if self.encoding == SHIFT_JIS || self.encoding == EUC_JP {
            // These two would be encoded as a backslash and a tilde.
            let text = String::from_utf8_lossy(&out[start..]);
            let escaped = text.replace('¥', "\\u00a5").replace('‾', "\\u203e");
            out.splice(start.., escaped.into_bytes());
        }
        out.extend_from_slice(if ARRAY { b"" } else { b"\n" });
        Ok(())
    }

    fn head(&self) -> Result<String, Flaw> {
        Ok(if ARRAY { "[" } else { "" }.into())
    }

    fn tail(&self, _: u64) -> String {
        if ARRAY { "\n]\n" } else { "" }.into()
    }
}

/// Only an item that was written with a `null` can have lost a number, so no other is searched.
#[inline]
fn write<T: Serialize>(item: &T, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let mut has_null = false;
    item.serialize(&mut Serializer::with_formatter(out, NotesNull(&mut has_null)))?;
    if has_null { check_finite(item) } else { Ok(()) }
}

struct NotesNull<'a>(&'a mut bool);

impl Formatter for NotesNull<'_> {
    #[inline]
    fn write_null<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        *self.0 = true;
        CompactFormatter.write_null(writer)
    }
}
