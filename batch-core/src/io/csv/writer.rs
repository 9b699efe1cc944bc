//! Writes delimited text.

use std::any::TypeId;
use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_8};
use serde::Serialize;

use super::dialect::Dialect;
use super::style::{BYTE_ORDER_MARK, Style};
use crate::io::cells::{Cell, Cells, write_cells};
use crate::io::file::{Flaw, LineLayout, OutputFormat, file_writer, line_end};
use crate::{Reject, Result};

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
        /// formula gets an apostrophe before it. Default: values are exact, but a [`Reject`], which
        /// holds untrusted input for people to read, gets the apostrophes.
        spreadsheet: bool,
        /// Whether lines end in CRLF, not LF. Default: false.
        crlf: bool,
        /// Lines to write at the start of each file.
        header_text: String,
        /// Lines to write at the end of each file. `{count}` stands for its number of records.
        footer_text: String,
    }
}

impl<T: 'static> CsvWriter<T> {
    fn format(&self, encoding: &'static Encoding) -> Result<Csv> {
        let dialect =
            Dialect::new(self.delimiter.as_deref().unwrap_or(","), self.quoting.unwrap_or(true))?;
        let spreadsheet = self.spreadsheet.unwrap_or(TypeId::of::<T>() == TypeId::of::<Reject>());
        let columns = self.columns.clone().filter(|columns| !columns.is_empty());
        let lines = LineLayout::new(line_end(self.crlf), &self.header_text, &self.footer_text);
        Ok(Csv {
            style: Style::new(dialect, spreadsheet, lines),
            header: self.header.unwrap_or(true),
            marked: self.spreadsheet == Some(true) && encoding == UTF_8,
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
        let start = out.len();
        let mut row = InOrder { style: &self.style, columns, out, count: 0, holds: true };
        write_cells(item, &mut row)?;
        if !row.holds || row.count != columns.len() && !columns.is_empty() {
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

/// Writes cells for as long as they come in the order of the columns.
struct InOrder<'a> {
    style: &'a Style,
    columns: &'a [String],
    out: &'a mut Vec<u8>,
    count: usize,
    holds: bool,
}

impl Cells for InOrder<'_> {
    #[inline(always)]
    fn name(&mut self, name: &str) {
        self.holds &= matches!(self.columns.get(self.count), Some(column) if column == name);
    }

    #[inline(always)]
    fn cell(&mut self, cell: Cell<'_>) -> Result<(), Flaw> {
        self.count += 1;
        if self.holds { self.style.cell(cell, self.out) } else { Ok(()) }
    }
}
