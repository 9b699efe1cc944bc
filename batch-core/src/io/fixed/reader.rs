//! Reads fixed-width records.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use serde::de::DeserializeOwned;

use super::layout::{self, Kind, Padding, WidthUnit};
use crate::io::cells::{Field, Row, Spans, Spelling};
use crate::io::file::{
    Charset, Codec, END_OF_FILE, Flaw, Frame, Framing, InputFormat, Lines, Margins, Plain, Source,
    file_reader, not_in, starts_char,
};
use crate::{Result, ensure};

file_reader! {
    /// Reads fixed-width records into a struct or, by each record's prefix, into an enum.
    ///
    /// A record of the wrong width or an unknown kind is a
    /// [`MalformedRecord`](crate::MalformedRecord), which can be skipped.
    pub struct FixedWidthReader<T>(
        /// The fields and their widths, as in `Header(1) date:8 _:11; Payment(2) name:10 sum:09`.
        layout: String,
    ) where [T: DeserializeOwned] {
        /// Whether widths count `bytes` or `chars`. Default: bytes.
        unit: WidthUnit,
        /// Whether each record is a line. Default: true.
        line_ends: bool,
        /// Whether a line may have fewer or more trailing spaces than its width. Default: false.
        ragged: bool,
        /// How many lines at the start to pass over. Default: 0.
        skip_lines: usize,
        /// How many records at the end to pass over. Default: 0.
        footer_lines: usize,
        /// Lines that start with this are passed over.
        comment: String,
        /// The decimal mark in numbers. Default: a point.
        decimal_separator: char,
        /// The mark between thousands in numbers. Default: none.
        thousands_separator: char,
        /// How dates are spelled, such as `%Y%m%d`. Default: ISO 8601.
        date_format: String,
        /// How dates with times are spelled, such as `%Y%m%d%H%M`. Default: ISO 8601.
        timestamp_format: String,
    }
}

impl<T> FixedWidthReader<T> {
    fn format(&self) -> Result<Fixed> {
        let line_ends = self.line_ends.unwrap_or(true);
        let has_margins = self.skip_lines.or(self.footer_lines).is_some() || self.comment.is_some();
        ensure!(
            line_ends || !has_margins,
            "`skip_lines`, `footer_lines` and `comment` need `line_ends`"
        );
        let times = [&self.date_format, &self.timestamp_format];
        let spelling = Spelling::new(self.decimal_separator, self.thousands_separator, times)?;
        let kinds = layout::parse(&self.layout, line_ends)?.into_iter().map(|kind| {
            let names = kind.slots.iter().filter_map(|slot| slot.name.clone());
            let fields = names.enumerate().map(|(cell, name)| Field { name, cell }).collect();
            let row = Row {
                fields,
                variant: kind.variant.clone(),
                strict: true,
                order: Vec::new(),
                spelling: spelling.clone(),
            };
            (kind, row)
        });
        Ok(Fixed {
            kinds: kinds.collect(),
            unit: self.unit.unwrap_or_default(),
            ragged: self.ragged.unwrap_or(false),
            margins: line_ends
                .then(|| Margins::new(self.skip_lines, self.footer_lines, &self.comment)),
        })
    }
}

#[derive(Clone)]
struct Fixed {
    kinds: Arc<[(Kind, Row)]>,
    unit: WidthUnit,
    ragged: bool,
    /// `None` without line ends.
    margins: Option<Margins>,
}

impl<T: DeserializeOwned + 'static> InputFormat<T> for Fixed {
    fn name(&self) -> &'static str {
        "fixed-width"
    }

    fn charset(&self) -> Charset {
        if self.unit == WidthUnit::Bytes { Charset::Raw } else { Charset::Decoded }
    }

    fn begin(&self, source: &mut Source) -> Result<Codec<T>> {
        let mut cutter = Cutter {
            encoding: source.encoding(),
            bytes_in: if source.is_raw() { source.encoding() } else { UTF_8 },
            text: String::new(),
            starts: Vec::new(),
            spans: Spans::default(),
        };
        let format = self.clone();
        let decode = move |record: &[u8]| {
            let (kind, row) = format.kind_of(record)?;
            cutter.cut(record, kind, &format)?;
            row.read(&cutter.text, &mut cutter.spans).map_err(|error| match error.cell() {
                Some(cell) => {
                    Flaw::from(error).at(cutter.starts[cell]).named(Some(&row.fields[cell].name))
                }
                None => error.into(),
            })
        };
        Ok(match self.margins.clone() {
            Some(margins) => Codec::new(Lines { rules: Plain, margins }, decode),
            None => {
                Codec::new(Unbroken { width: self.kinds[0].0.width(), unit: self.unit }, decode)
            }
        })
    }
}

impl Fixed {
    fn kind_of(&self, record: &[u8]) -> Result<&(Kind, Row), Flaw> {
        let found = self.kinds.iter().find(|(kind, _)| record.starts_with(kind.prefix.as_bytes()));
        found.ok_or_else(|| {
            Flaw::new("the record starts with none of the prefixes in `layout`").at(0)
        })
    }
}

/// Cuts a record into its fields, and decodes each.
#[derive(Clone)]
struct Cutter {
    /// The file's encoding, and that of the bytes as they come.
    encoding: &'static Encoding,
    bytes_in: &'static Encoding,
    text: String,
    /// Where each cell starts in the record.
    starts: Vec<usize>,
    spans: Spans,
}

impl Cutter {
    fn cut(&mut self, record: &[u8], kind: &Kind, format: &Fixed) -> Result<(), Flaw> {
        self.text.clear();
        self.starts.clear();
        self.spans.clear();
        let mut at = kind.prefix.len();
        for slot in &kind.slots {
            let rest = &record[at..];
            let length = match length_of(slot.width, format.unit, rest) {
                Some(length) => length,
                None if format.ragged => rest.len(),
                None => {
                    return Err(wrong_width(record, kind, format.unit).at(record.len()));
                }
            };
            if let Some(name) = &slot.name {
                let text = self
                    .bytes_in
                    .decode_without_bom_handling_and_without_replacement(&rest[..length]);
                let text = text.ok_or_else(|| {
                    let reason = format!(
                        "{}, and check that no character spans two fields",
                        not_in(self.encoding)
                    );
                    Flaw::new(reason).at(at).named(Some(name))
                })?;
                let start = self.text.len();
                self.text.push_str(match slot.padding {
                    Padding::Before => text.trim_start_matches(' '),
                    _ => text.trim_end_matches(' '),
                });
                self.spans.push(start, self.text.len());
                self.starts.push(at);
            }
            at += length;
        }
        // By default not even spaces may follow: a value that is too wide could have pushed them there.
        let fits = record[at..].iter().all(|byte| format.ragged && *byte == b' ');
        if fits { Ok(()) } else { Err(wrong_width(record, kind, format.unit).at(at)) }
    }
}

fn wrong_width(record: &[u8], kind: &Kind, unit: WidthUnit) -> Flaw {
    let (found, unit) = match unit {
        WidthUnit::Bytes => (record.len(), "bytes"),
        WidthUnit::Chars => {
            (record.iter().filter(|byte| starts_char(**byte)).count(), "characters")
        }
    };
    let hint = if record.is_ascii() {
        "; if only its trailing spaces differ, set `ragged`"
    } else {
        "; check `encoding` and `unit`"
    };
    Flaw::new(format!("the record has {found} {unit}, but `layout` has {}{hint}", kind.width()))
}

/// How many of `bytes` make up `width`, if there are enough.
fn length_of(width: usize, unit: WidthUnit, bytes: &[u8]) -> Option<usize> {
    match unit {
        WidthUnit::Bytes => (width <= bytes.len()).then_some(width),
        WidthUnit::Chars => {
            let starts = (0..bytes.len()).filter(|at| starts_char(bytes[*at]));
            starts.chain([bytes.len()]).nth(width)
        }
    }
}

/// Records of one width, with nothing between them.
struct Unbroken {
    width: usize,
    unit: WidthUnit,
}

impl Framing for Unbroken {
    fn next(&mut self, bytes: &[u8], end: bool) -> Result<Frame, Flaw> {
        match length_of(self.width, self.unit, bytes) {
            // An editor or a transfer may have ended the file's one line.
            _ if matches!(bytes, [b'\r' | b'\n', ..]) || end && bytes == END_OF_FILE => {
                Ok(Frame::Skip(1))
            }
            Some(length) if end || length < bytes.len() => {
                match memchr::memchr2(b'\r', b'\n', &bytes[..length]) {
                    Some(at) => Err(Flaw::new("a line ends inside the record").at(at)),
                    None => Ok(Frame::Record { length, gap: 0 }),
                }
            }
            None if end && !bytes.is_empty() => {
                Err(Flaw::new("the file ends inside a record").at(bytes.len()))
            }
            _ => Ok(Frame::More),
        }
    }
}
