//! Reads delimited text.

use std::sync::Arc;

use encoding_rs::Encoding;
use serde::de::DeserializeOwned;

use super::dialect::Dialect;
use super::header::{SEARCHED_BYTES, Wanted};
use crate::Result;
use crate::io::cells::{Row, Shape, Spans, Spelling, missing_field};
use crate::io::file::{
    Codec, Flaw, InputFormat, LineRules, Lines, Margins, Source, as_text, file_reader,
};

/// The most fields in a row of a file that has no header.
const MOST_FIELDS: usize = 100_000;

file_reader! {
    /// Reads CSV and other delimited text into a serde type, by the names in its header.
    ///
    /// The header is the first row that has the type's fields, under `,`, `;`, tab or `|`, in any
    /// order, letter case and spacing. Rows above it, empty rows and other columns are passed over.
    /// A bad row is a [`MalformedRecord`](crate::MalformedRecord), which can be skipped; a missing
    /// column or an unclosed quote fails the step. Only a field with `#[serde(default)]` may lack
    /// its column: an `Option` is `None` where its cell is empty.
    pub struct CsvReader<T>() where [T: DeserializeOwned] {
        /// What separates fields; `\t` is a tab. Default: the header's, or else a comma.
        delimiter: String,
        /// Whether a field that starts with `"` is quoted. Default: true.
        quoting: bool,
        /// Whether the file has a header. Default: true.
        header: bool,
        /// The names of the file's columns, in place of its header. Without either, fields are
        /// filled in order.
        columns: Vec<String>,
        /// How many lines at the start to pass over. Default: 0.
        skip_lines: usize,
        /// How many rows at the end to pass over, not counting empty ones. Default: 0.
        footer_lines: usize,
        /// Lines that start with this are passed over.
        comment: String,
        /// The decimal mark in numbers. Default: a point.
        decimal_separator: char,
        /// The mark between thousands in numbers. Default: none.
        thousands_separator: char,
        /// How dates are spelled, such as `%d.%m.%Y`. Default: ISO 8601.
        date_format: String,
        /// How dates with times are spelled, such as `%d.%m.%Y %H:%M`. Default: ISO 8601.
        timestamp_format: String,
    }
}

impl<T> CsvReader<T> {
    fn format(&self) -> Result<Csv> {
        let delimiters = match &self.delimiter {
            Some(delimiter) => &[delimiter.as_str()][..],
            None => &[",", ";", "\t", "|"],
        };
        let quoting = self.quoting.unwrap_or(true);
        let times = [&self.date_format, &self.timestamp_format];
        Ok(Csv {
            dialects: delimiters
                .iter()
                .map(|delimiter| Dialect::new(delimiter, quoting))
                .collect::<Result<_>>()?,
            header: self.header.unwrap_or(true),
            columns: self.columns.clone(),
            allow_empty: self.allow_empty.unwrap_or(false),
            margins: Margins::new(self.skip_lines, self.footer_lines, &self.comment),
            spelling: Spelling::new(self.decimal_separator, self.thousands_separator, times)?,
        })
    }
}

struct Csv {
    /// The first is the default.
    dialects: Vec<Dialect>,
    header: bool,
    columns: Option<Vec<String>>,
    allow_empty: bool,
    margins: Margins,
    spelling: Spelling,
}

impl<T: DeserializeOwned + 'static> InputFormat<T> for Csv {
    fn name(&self) -> &'static str {
        "CSV"
    }

    fn begin(&self, source: &mut Source) -> Result<Codec<T>> {
        let mut margins = self.margins.clone();
        let mut layout = Layout {
            dialect: self.dialects[0].clone(),
            encoding: source.encoding(),
            names: self.columns.clone().unwrap_or_default(),
            header: None,
            row: Row { spelling: self.spelling.clone(), ..Row::default() },
        };
        let shape = Shape::of::<T>();
        let wanted = Wanted::new(shape);
        let (mut header_length, mut above) = (0, Vec::new());
        if self.header {
            let any = Wanted::new(Shape::Open);
            let sought = if self.columns.is_some() { &any } else { &wanted };
            let start = source.peek(SEARCHED_BYTES)?;
            match sought.find_header(start, &self.dialects, &margins, layout.encoding) {
                Ok(Some(header)) => {
                    layout.header =
                        (header.names.len() > 1).then(|| start.0[header.span.clone()].to_vec());
                    layout.names = self.columns.clone().unwrap_or(header.names);
                    let rows = header.above.iter().map(|&at| &start.0[at..header.span.start]);
                    let cut = |rest: &[u8]| {
                        Some(rest[..header.dialect.cut(rest, true).ok()??.0].to_vec())
                    };
                    above.extend(rows.filter_map(cut));
                    layout.dialect = header.dialect;
                    source.skip(header.span.start);
                    (header_length, margins.skip_lines) = (header.next - header.span.start, 0);
                }
                Ok(None) if self.allow_empty => {}
                Ok(None) => return Err(source.fatal(Flaw::new(
                    "the file is empty, without even a header; set `allow_empty` if that is normal",
                ))),
                Err(flaw) => return Err(source.fatal(flaw)),
            }
        }
        if self.dialects.len() > 1 && layout.dialect.delimiter == ";" {
            // Spreadsheets choose semicolons where the comma is the decimal mark.
            layout.row.spelling.doubt_points();
        }
        layout.row.fields = wanted.fields(&layout.names).map_err(|flaw| source.fatal(flaw))?;
        if !layout.names.is_empty() {
            let names = layout.row.fields.iter().map(|field| field.name.as_str());
            if let Some(field) = missing_field::<T>(names) {
                return Err(source.fatal(Flaw::new(format!("there is no column `{field}`"))));
            }
            layout.row.order_for::<T>(shape).map_err(|error| source.fatal(error.into()))?;
        }
        if above.iter().any(|row| layout.looks_like::<T>(row)) {
            return Err(source.fatal(Flaw::new(
                "a row above this header reads as a record; move the header up, or set \
                 `skip_lines` if that row is a title",
            )));
        }
        source.skip(header_length);

        let framing = Lines { rules: layout.dialect.clone(), margins };
        let (layout, mut spans) = (Arc::new(layout), Spans::default());
        Ok(Codec::new(framing, move |record| {
            let text = layout.split(record, &mut spans)?;
            layout.row.read(text, &mut spans).map_err(|error| match error.cell() {
                Some(cell) => Flaw::from(error)
                    .in_field(cell)
                    .named(layout.names.get(cell).map(|name| name.trim())),
                None => error.into(),
            })
        }))
    }
}

/// What is known of one file's rows.
struct Layout {
    dialect: Dialect,
    encoding: &'static Encoding,
    /// Empty if the columns have no names.
    names: Vec<String>,
    header: Option<Vec<u8>>,
    row: Row,
}

impl Layout {
    /// A title that a spreadsheet has padded to the header's width is mostly empty.
    fn looks_like<T: DeserializeOwned>(&self, row: &[u8]) -> bool {
        let mut spans = Spans::default();
        let Ok(text) = self.split(row, &mut spans) else { return false };
        let filled =
            (0..spans.len()).filter(|&cell| !spans.get(text, cell).trim().is_empty()).count();
        filled > 1 && filled * 2 > spans.len() && self.row.read::<T>(text, &mut spans).is_ok()
    }

    #[inline]
    fn split<'a>(&self, record: &'a [u8], spans: &mut Spans) -> Result<&'a str, Flaw> {
        let text = as_text(record, self.encoding)?;
        let most = if self.names.is_empty() { MOST_FIELDS } else { self.names.len() };
        self.dialect.split(text, most, spans)?;
        if spans.len() > most {
            return Err(
                Flaw::new(format!("the row has too many fields: more than {most}")).in_field(most)
            );
        }
        if spans.len() < self.names.len() {
            let reason = format!("the row has too few fields: {} of {most}", spans.len());
            return Err(Flaw::new(reason).in_field(spans.len()));
        }
        if self.header.as_deref() == Some(record) {
            return Err(Flaw::new("the row repeats the header"));
        }
        Ok(text)
    }
}
