//! Quotes what has to be quoted.

use super::dialect::Dialect;
use crate::io::cells::Cell;
use crate::io::file::{END_OF_FILE, Flaw, LineLayout, LineRules};
use crate::io::scan;

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// How cells and rows are spelled.
#[derive(Clone)]
pub(super) struct Style {
    pub dialect: Dialect,
    pub spreadsheet: bool,
    pub lines: LineLayout,
}

impl Style {
    /// Writes a cell, and a delimiter after it.
    #[inline(always)]
    pub(super) fn cell(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Flaw> {
        match self.dialect.delimiter.as_bytes() {
            [delimiter]
                if !self.spreadsheet
                    && (cell.is_number && *delimiter == b','
                        || scan::is_plain(cell.text.as_bytes(), *delimiter)) =>
            {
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
            let mut rest = text;
            while let Some(at) = scan::find(b'"', rest) {
                out.extend_from_slice(&rest[..=at]);
                out.push(b'"');
                rest = &rest[at + 1..];
            }
            out.extend_from_slice(rest);
            out.push(b'"');
            out.extend_from_slice(delimiter);
        }
        Ok(())
    }

    /// Ends the row that began at `start`, whose last cell has a delimiter after it.
    #[inline]
    pub(super) fn end_row(&self, start: usize, out: &mut Vec<u8>) -> Result<(), Flaw> {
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

/// Whether a spreadsheet would compute `text`. A decimal type writes `-1.5` as text, which is safe.
fn is_formula(text: &str) -> bool {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_number
}
