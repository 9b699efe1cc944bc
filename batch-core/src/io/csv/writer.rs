//! Writes delimited text.

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8};
use serde::Serialize;

use super::dialect::Dialect;
use crate::Result;
use crate::io::cells::{Cell, write_cells};
use crate::io::component::file_writer;
use crate::io::file::{END_OF_FILE, Flaw, LineLayout, LineRules, OutputFormat, line_end};

const BYTE_ORDER_MARK: &str = "\u{feff}";

file_writer! {
    /// Writes a serde type as CSV or other delimited text, quoting as RFC 4180 does.
    ///
    /// The header names the first item's fields. Given `columns`, it is written even with no items.
    pub struct CsvWriter<T>(): Csv where [T: Serialize] {
        /// What separates fields; `\t` is a tab. Default: a comma.
        delimiter: String,
        /// Whether to quote the values that need it. If not, they are errors. Default: true.
        quoting: bool,
        /// Whether to write a header. Default: true.
        header: bool,
        /// The fields to write, in order. Default: all of the first item's.
        columns: Vec<String>,
        /// Whether to suit spreadsheets: UTF-8 gets a byte order mark, and text that looks like a
        /// formula gets an apostrophe before it. Default: false.
        spreadsheet: bool,
        /// Whether lines end in CRLF, not LF. Default: false.
        crlf: bool,
        /// Lines to write at the start of each file.
        header_text: String,
        /// Lines to write at the end of each file. `{count}` stands for its number of records.
        footer_text: String,
    }
}

impl<T> CsvWriter<T> {
    fn format(&self, encoding: &'static Encoding) -> Result<Csv> {
        let dialect =
            Dialect::new(self.delimiter.as_deref().unwrap_or(","), self.quoting.unwrap_or(true))?;
        let spreadsheet = self.spreadsheet.unwrap_or(false);
        let columns = self.columns.clone().filter(|columns| !columns.is_empty());
        Ok(Csv {
            style: Style {
                dialect,
                spreadsheet,
                lines: LineLayout::new(line_end(self.crlf), &self.header_text, &self.footer_text),
            },
            header: self.header.unwrap_or(true),
            marked: spreadsheet && encoding == UTF_8,
            selects: columns.is_some(),
            columns,
            positions: HashMap::new(),
        })
    }
}

#[derive(Clone)]
struct Csv {
    style: Style,
    header: bool,
    marked: bool,
    /// Empty if the items are tuples or lists; `None` until the first item is seen.
    columns: Option<Vec<String>>,
    /// Whether the columns were given, so that other fields are left out on purpose.
    selects: bool,
    /// Each column's position, once an item has had its fields in another order.
    positions: HashMap<String, usize>,
}

impl<T: Serialize> OutputFormat<T> for Csv {
    const NAME: &'static str = "CSV";

    #[inline]
    fn record(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let Some(columns) = &self.columns else { return self.first_record(item, out) };
        let (start, mut count, mut in_order) = (out.len(), 0, true);
        write_cells(item, &mut |cell: Cell<'_>| {
            in_order &= cell
                .name
                .is_none_or(|name| columns.get(count).is_some_and(|column| column == name));
            count += 1;
            if in_order { self.style.cell(cell, out) } else { Ok(()) }
        })?;
        if !in_order || count != columns.len() && !columns.is_empty() {
            out.truncate(start);
            self.by_name(item, out)?;
        }
        self.style.end_row(start, out)
    }

    fn head(&self) -> Result<String, Flaw> {
        let mut row = Vec::new();
        if let Some(columns) =
            self.columns.as_ref().filter(|columns| self.header && !columns.is_empty())
        {
            for text in columns {
                self.style.cell(Cell { name: Some(text), text, is_number: false }, &mut row)?;
            }
            self.style.end_row(0, &mut row)?;
        }
        let mark = if self.marked { BYTE_ORDER_MARK } else { "" };
        Ok(format!("{mark}{}{}", self.style.lines.header(), String::from_utf8_lossy(&row)))
    }

    fn tail(&self, records: u64) -> String {
        self.style.lines.footer(records)
    }

    fn columns(&mut self) -> Option<&mut Option<Vec<String>>> {
        Some(&mut self.columns)
    }
}

impl Csv {
    #[cold]
    fn first_record<T: Serialize>(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let mut names = Vec::new();
        write_cells(item, &mut |cell: Cell<'_>| {
            names.extend(cell.name.map(str::to_owned));
            Ok(())
        })?;
        self.columns = Some(names);
        self.record(item, out).inspect_err(|_| self.columns = None)
    }

    /// Writes an item whose fields are not just the columns, in their order.
    fn by_name<T: Serialize>(&mut self, item: &T, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let columns = self.columns.as_deref().unwrap_or_default();
        if self.positions.is_empty() {
            self.positions = columns.iter().cloned().zip(0..).collect();
        }
        let (mut cells, mut spans) = (Vec::new(), vec![None; columns.len()]);
        write_cells(item, &mut |cell: Cell<'_>| {
            let name = cell.name.ok_or_else(|| {
                Flaw::new(format!("the item does not have {} values", columns.len()))
            })?;
            match self.positions.get(name) {
                Some(&position) => {
                    let start = cells.len();
                    self.style.cell(cell, &mut cells)?;
                    spans[position] = Some(start..cells.len());
                    Ok(())
                }
                None if self.selects => Ok(()),
                None => {
                    Err(Flaw::new("the first item had no such field; set `columns`")
                        .named(Some(name)))
                }
            }
        })?;
        for column in columns {
            let span = spans[self.positions[column]].clone();
            let span =
                span.ok_or_else(|| Flaw::new("the item has no such field").named(Some(column)))?;
            out.extend_from_slice(&cells[span]);
        }
        Ok(())
    }
}

/// How cells and rows are spelled.
#[derive(Clone)]
struct Style {
    dialect: Dialect,
    spreadsheet: bool,
    lines: LineLayout,
}

impl Style {
    /// Writes a cell, and a delimiter after it.
    #[inline]
    fn cell(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Flaw> {
        match self.dialect.delimiter.as_bytes() {
            [delimiter] if !self.spreadsheet && is_plain(cell.text.as_bytes(), *delimiter) => {
                out.extend_from_slice(cell.text.as_bytes());
                out.push(*delimiter);
                Ok(())
            }
            _ => self.special_cell(cell, out),
        }
    }

    fn special_cell(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let start = out.len();
        let guard: &[u8] =
            if self.spreadsheet && !cell.is_number && is_formula(cell.text) { b"'" } else { b"" };
        let (text, delimiter) = (cell.text.as_bytes(), self.dialect.delimiter.as_bytes());
        for part in [guard, text, delimiter] {
            out.extend_from_slice(part);
        }
        let splits = self.dialect.find(&out[start..]) != Some(guard.len() + text.len())
            || memchr::memchr2(b'\r', b'\n', text).is_some();
        if !self.dialect.quoting {
            let flaw = || {
                Flaw::new("the value holds the delimiter or a line end, and `quoting` is off")
                    .named(cell.name)
            };
            return if splits { Err(flaw()) } else { Ok(()) };
        }
        // A spreadsheet may split at another delimiter, and find a formula after it.
        if splits
            || text.contains(&b'"')
            || self.spreadsheet && cell.text.contains([',', ';', '\t'])
        {
            out.truncate(start);
            out.push(b'"');
            out.extend_from_slice(guard);
            for part in text.split_inclusive(|byte| *byte == b'"') {
                out.extend_from_slice(part);
                out.extend(part.last().filter(|byte| **byte == b'"'));
            }
            out.push(b'"');
            out.extend_from_slice(delimiter);
        }
        Ok(())
    }

    /// Ends the row that began at `start`, whose last cell has a delimiter after it.
    #[inline]
    fn end_row(&self, start: usize, out: &mut Vec<u8>) -> Result<(), Flaw> {
        out.truncate(start.max(out.len().saturating_sub(self.dialect.delimiter.len())));
        let row = &out[start..];
        // Bare, these would be read as an empty row, a byte order mark or the end of the file.
        if self.dialect.is_blank(row)
            || row.starts_with(BYTE_ORDER_MARK.as_bytes())
            || row == END_OF_FILE
        {
            if !self.dialect.quoting {
                return Err(Flaw::new(
                    "the row would not be read back without quotes, and `quoting` is off",
                ));
            }
            let first_end = start + self.dialect.find(row).unwrap_or(row.len());
            out.insert(first_end, b'"');
            out.insert(start, b'"');
        }
        out.extend_from_slice(self.lines.end.as_bytes());
        Ok(())
    }
}

/// Whether `text` surely needs no quotes.
#[inline]
fn is_plain(text: &[u8], delimiter: u8) -> bool {
    !text
        .iter()
        .fold(false, |found, &byte| found | (byte == delimiter) | (byte == b'"') | (byte <= b'\r'))
}

/// Whether a spreadsheet would compute `text`. A decimal type writes `-1.5` as text, which is safe.
fn is_formula(text: &str) -> bool {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
}
