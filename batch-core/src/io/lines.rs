//! Plain lines.

use std::fmt::Display;
use std::io::Write;
use std::str::FromStr;

use encoding_rs::Encoding;

use super::file::{
    Codec, Flaw, InputFormat, LineLayout, LineRules, Lines, Margins, OutputFormat, Source, as_text,
    file_reader, file_writer, line_end,
};
use crate::Result;

file_reader! {
    /// Reads each line, empty ones too, without its end: as a `String`, or as any `FromStr` type.
    pub struct LineReader<T = String>() where [T: FromStr, T::Err: Display] {
        /// How many lines at the start to pass over. Default: 0.
        skip_lines: usize,
        /// How many lines at the end to pass over. Default: 0.
        footer_lines: usize,
        /// Lines that start with this are passed over.
        comment: String,
    }
}

impl<T> LineReader<T> {
    fn format(&self) -> Result<Text> {
        Ok(Text(Margins::new(self.skip_lines, self.footer_lines, &self.comment)))
    }
}

struct Text(Margins);

struct EveryLine;

impl LineRules for EveryLine {
    fn is_blank(&self, _: &[u8]) -> bool {
        false
    }
}

impl<T: FromStr<Err: Display> + 'static> InputFormat<T> for Text {
    fn name(&self) -> &'static str {
        "line"
    }

    fn begin(&self, source: &mut Source) -> Result<Codec<T>> {
        let encoding = source.encoding();
        Ok(Codec::new(Lines { rules: EveryLine, margins: self.0.clone() }, move |line| {
            as_text(line, encoding)?.parse().map_err(|error: T::Err| Flaw::new(error.to_string()))
        }))
    }
}

file_writer! {
    /// Writes each item's `Display` text as a line. An item that holds a line end is an error.
    pub struct LineWriter<T = String>(): LineLayout where [T: Display] {
        /// Whether lines end in CRLF, not LF. Default: false.
        crlf: bool,
        /// Lines to write at the start of each file.
        header_text: String,
        /// Lines to write at the end of each file. `{count}` stands for its number of records.
        footer_text: String,
    }
}

impl<T> LineWriter<T> {
    fn format(&self, _: &'static Encoding) -> Result<LineLayout> {
        Ok(LineLayout::new(line_end(self.crlf), &self.header_text, &self.footer_text))
    }
}

impl<T: Display> OutputFormat<T> for LineLayout {
    const NAME: &'static str = "lines";

    fn record(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let start = out.len();
        write!(out, "{item}").map_err(|error| Flaw::new(error.to_string()))?;
        if memchr::memchr2(b'\n', b'\r', &out[start..]).is_some() {
            return Err(Flaw::new("the item holds a line end"));
        }
        out.extend_from_slice(self.end.as_bytes());
        Ok(())
    }

    fn head(&self) -> Result<String, Flaw> {
        Ok(self.header())
    }

    fn tail(&self, records: u64) -> String {
        self.footer(records)
    }
}
