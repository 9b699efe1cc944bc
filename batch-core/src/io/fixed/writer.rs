//! Writes fixed-width records.

use std::ops::Range;

use encoding_rs::Encoding;
use serde::Serialize;

use super::layout::{self, Kind, Padding, WidthUnit};
use crate::Result;
use crate::io::cells::{Cell, Cells, write_cells};
use crate::io::file::{Flaw, LineLayout, OutputFormat, encode_tail, file_writer, line_end};

file_writer! {
    /// Writes a struct, or an enum of record kinds, as fixed-width records.
    ///
    /// A value that is too wide is an error: nothing is ever cut short.
    pub struct FixedWidthWriter<T>(
        /// The fields and their widths, as in `Header(1) date:8 _:11; Payment(2) name:10 sum:09`.
        layout: String,
    ): Fixed where [T: Serialize] {
        /// Whether widths count `bytes` or `chars`. Default: bytes.
        unit: WidthUnit,
        /// Whether each record is a line. Default: true.
        line_ends: bool,
        /// Whether lines end in CRLF, not LF. Default: false.
        crlf: bool,
        /// Lines to write at the start of each file.
        header_text: String,
        /// Lines to write at the end of each file. `{count}` stands for its number of records.
        footer_text: String,
    }
}

impl<T> FixedWidthWriter<T> {
    fn format(&self, encoding: &'static Encoding) -> Result<Fixed> {
        let line_ends = self.line_ends.unwrap_or(true);
        let end = if line_ends { line_end(self.crlf) } else { "" };
        Ok(Fixed {
            kinds: layout::parse(&self.layout, line_ends)?,
            unit: self.unit.unwrap_or_default(),
            lines: LineLayout::new(end, &self.header_text, &self.footer_text),
            encoding,
            kind: 0,
            bytes: Vec::new(),
            values: Vec::new(),
            next: 0,
        })
    }
}

#[derive(Clone)]
struct Fixed {
    kinds: Vec<Kind>,
    unit: WidthUnit,
    lines: LineLayout,
    encoding: &'static Encoding,
    /// The item being written: its kind, its encoded values, and which slot holds each.
    kind: usize,
    bytes: Vec<u8>,
    values: Vec<Option<Value>>,
    /// The slot after the last one filled.
    next: usize,
}

#[derive(Clone)]
struct Value {
    bytes: Range<usize>,
    width: usize,
    is_number: bool,
}

impl Fixed {
    fn begin(&mut self, kind: usize) {
        (self.kind, self.next) = (kind, 0);
        self.bytes.clear();
        self.values.clear();
        self.values.resize(self.kinds[kind].slots.len(), None);
    }
}

/// Takes an item's cells, and notes whether it was an enum.
struct Filling<'a>(&'a mut Fixed, bool);

impl Cells for Filling<'_> {
    fn variant(&mut self, name: &str) -> Result<(), Flaw> {
        let kind = self.0.kinds.iter().position(|kind| kind.variant.as_deref() == Some(name));
        self.0.begin(kind.ok_or_else(|| Flaw::new(format!("`layout` has no record `{name}`")))?);
        self.1 = true;
        Ok(())
    }

    fn cell(&mut self, cell: Cell<'_>) -> Result<(), Flaw> {
        let format = &mut *self.0;
        let slots = &format.kinds[format.kind].slots;
        let fits = |slot: &usize| {
            slots[*slot].name.as_deref().is_some_and(|name| cell.name.is_none_or(|own| own == name))
        };
        // Fields mostly come in the layout's order, and a tuple's always do.
        let earlier = 0..if cell.name.is_some() { format.next } else { 0 };
        let slot = (format.next..slots.len()).chain(earlier).find(fits);
        let flaw = |reason: &str| Flaw::new(reason).named(cell.name);
        let slot = slot.ok_or_else(|| flaw("`layout` has no place for the field"))?;
        if !cell.is_number && memchr::memchr2(b'\r', b'\n', cell.text.as_bytes()).is_some() {
            return Err(flaw("the value holds a line end"));
        }
        let start = format.bytes.len();
        format.bytes.extend_from_slice(cell.text.as_bytes());
        encode_tail(&mut format.bytes, start, format.encoding)
            .map_err(|flaw| flaw.named(cell.name))?;
        let bytes = start..format.bytes.len();
        let width =
            if format.unit == WidthUnit::Bytes { bytes.len() } else { cell.text.chars().count() };
        if width > slots[slot].width {
            return Err(flaw(&format!(
                "the value is {width} wide, but its field is {}",
                slots[slot].width
            )));
        }
        format.values[slot] = Some(Value { bytes, width, is_number: cell.is_number });
        format.next = slot + 1;
        Ok(())
    }
}

impl<T: Serialize> OutputFormat<T> for Fixed {
    const NAME: &'static str = "fixed-width records";
    const ENCODES: bool = true;

    fn record(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        self.begin(0);
        let mut filling = Filling(self, false);
        write_cells(item, &mut filling)?;
        if !filling.1 && self.kinds.len() > 1 {
            return Err(Flaw::new(
                "`layout` has several kinds of record, so the item must be an enum",
            ));
        }
        let (start, kind) = (out.len(), &self.kinds[self.kind]);
        out.extend_from_slice(kind.prefix.as_bytes());
        for (slot, value) in kind.slots.iter().zip(&self.values) {
            let (text, width, is_number) = match (value, &slot.name) {
                (Some(value), _) => {
                    (&self.bytes[value.bytes.clone()], value.width, value.is_number)
                }
                (None, None) => (&[][..], 0, false),
                (None, Some(name)) => {
                    return Err(Flaw::new("the item has no such field").named(Some(name)));
                }
            };
            // An absent value is all spaces, since zeros would read back as a number.
            let (before, byte) = match slot.padding {
                Padding::Zeros if width > 0 || slot.name.is_none() => {
                    (usize::from(text.starts_with(b"-")), b'0')
                }
                Padding::Before => (0, b' '),
                Padding::Natural if is_number => (0, b' '),
                _ => (text.len(), b' '),
            };
            out.extend_from_slice(&text[..before]);
            out.resize(out.len() + slot.width - width, byte);
            out.extend_from_slice(&text[before..]);
        }
        if !self.lines.end.is_empty() && out[start..].trim_ascii_start().is_empty() {
            return Err(Flaw::new("the record is all spaces, and would be read as an empty line"));
        }
        out.extend_from_slice(self.lines.end.as_bytes());
        Ok(())
    }

    fn head(&self) -> Result<String, Flaw> {
        Ok(self.lines.header())
    }

    fn tail(&self, records: u64) -> String {
        self.lines.footer(records)
    }
}
