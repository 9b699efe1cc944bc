//! Quotes what has to be quoted.

use super::dialect::Dialect;
use crate::io::cells::Cell;
use crate::io::file::{END_OF_FILE, Flaw, LineLayout, LineRules};
use crate::io::scan;

pub(super) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// How cells and rows are spelled.
#[derive(Clone)]
pub(super) struct Style {
    dialect: Dialect,
    spreadsheet: bool,
    /// The delimiter, if it is one byte and most text can stand before it as it is.
    plain_delimiter: Option<u8>,
    pub lines: LineLayout,
}

impl Style {
    pub(super) fn new(dialect: Dialect, spreadsheet: bool, lines: LineLayout) -> Self {
        let plain_delimiter = dialect.byte().filter(|_| !spreadsheet);
        Self { dialect, spreadsheet, plain_delimiter, lines }
    }

    /// Writes a cell, and a delimiter after it.
    #[inline(always)]
    pub(super) fn cell(&self, cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let Cell { name, text, is_number } = cell;
        let is_plain = |&delimiter: &u8| match is_number {
            true => matches!(delimiter, b',' | b';' | b'\t' | b'|'),
            false => scan::is_plain(text.as_bytes(), delimiter),
        };
        let Some(delimiter) = self.plain_delimiter.filter(is_plain) else {
            return self.special_cell(text, is_number, out).map_err(|flaw| flaw.named(name));
        };
        out.extend_from_slice(text.as_bytes());
        out.push(delimiter);
        Ok(())
    }

    fn special_cell(&self, cell: &str, is_number: bool, out: &mut Vec<u8>) -> Result<(), Flaw> {
        let start = out.len();
        let guard: &[u8] =
            if self.spreadsheet && !is_number && is_formula(cell) { b"'" } else { b"" };
        let (text, delimiter) = (cell.as_bytes(), self.dialect.delimiter.as_bytes());
        for part in [guard, text, delimiter] {
            out.extend_from_slice(part);
        }
        let splits = self.dialect.find(&out[start..]) != Some(guard.len() + text.len())
            || memchr::memchr2(b'\r', b'\n', text).is_some();
        if !self.dialect.quoting {
            let flaw =
                || Flaw::new("the value holds the delimiter or a line end, and `quoting` is off");
            return if splits { Err(flaw()) } else { Ok(()) };
        }
        // A spreadsheet may split at another delimiter, and find a formula after it.
        if splits || text.contains(&b'"') || self.spreadsheet && cell.contains([',', ';', '\t']) {
            out.truncate(start);
            out.push(b'"');
            out.extend_from_slice(guard);
            let mut from = 0;
            while let Some(at) = scan::find(b'"', text, from) {
                out.extend_from_slice(&text[from..=at]);
                out.push(b'"');
                from = at + 1;
            }
            out.extend_from_slice(&text[from..]);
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
