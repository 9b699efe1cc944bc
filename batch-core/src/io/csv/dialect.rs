//! The grammar of delimited text: RFC 4180, with any separator and any line end.
//!
//! A quote is special only at the start of a field, so the one in `12" pipe` is data.

use anyhow::{Result, ensure};
use memchr::{memchr2, memchr3, memmem};

use crate::io::cells::Spans;
use crate::io::file::{Flaw, LineRules};
use crate::io::scan;

const QUOTE: u8 = b'"';

#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub delimiter: String,
    pub quoting: bool,
}

impl Dialect {
    pub(super) fn new(delimiter: &str, quoting: bool) -> Result<Self> {
        // An XML attribute or a command line cannot easily hold a tab.
        let delimiter = if delimiter == "\\t" { "\t" } else { delimiter }.to_owned();
        ensure!(
            !delimiter.is_empty() && !delimiter.contains(['"', '\r', '\n']),
            "`delimiter` cannot be empty, nor hold a quote or a line end"
        );
        Ok(Self { delimiter, quoting })
    }

    /// The delimiter, if it is one byte.
    #[inline(always)]
    pub(super) fn byte(&self) -> Option<u8> {
        self.delimiter.as_bytes().as_array().map(|&[byte]| byte)
    }

    /// The offset of the first delimiter in `bytes`.
    #[inline(always)]
    pub(super) fn find(&self, bytes: &[u8]) -> Option<usize> {
        match self.byte() {
            Some(byte) => scan::find(byte, bytes, 0),
            None => memmem::find(bytes, self.delimiter.as_bytes()),
        }
    }

    /// Whether a field starts after `bytes`, which hold no quote.
    fn ends_field(&self, bytes: &[u8]) -> bool {
        match self.delimiter.as_bytes() {
            [byte] => bytes.last() == Some(byte),
            // `|||` ends with `||`, yet the last bar belongs to the next field.
            delimiter => memmem::find_iter(bytes, delimiter)
                .last()
                .is_some_and(|at| at + delimiter.len() == bytes.len()),
        }
    }

    /// What follows a closing quote, less any padding before the delimiter.
    #[inline]
    fn unpadded<'a>(&self, mut rest: &'a [u8]) -> &'a [u8] {
        while let (false, [b' ' | b'\t', tail @ ..]) = (self.starts(rest), rest) {
            rest = tail;
        }
        rest
    }

    #[inline]
    fn starts(&self, bytes: &[u8]) -> bool {
        let delimiter = self.delimiter.as_bytes();
        bytes.first() == delimiter.first() && (delimiter.len() == 1 || bytes.starts_with(delimiter))
    }

    #[cold]
    fn has_only_delimiters(&self, mut line: &[u8]) -> bool {
        loop {
            line = self.unpadded(line);
            if !self.starts(line) {
                return line.is_empty();
            }
            line = &line[self.delimiter.len()..];
        }
    }

    /// Finds the cells of a record, stopping at one more than `most`.
    pub(super) fn split(&self, record: &str, most: usize, spans: &mut Spans) -> Result<(), Flaw> {
        let bytes = record.as_bytes();
        if let Some(byte) = self.byte() {
            let mut delimiters = scan::Finder::new(byte, bytes);
            return self.split_at(
                record,
                most,
                spans,
                #[inline(always)]
                |from| delimiters.find(from),
            );
        }
        self.split_at(record, most, spans, |from| Some(from + self.find(&bytes[from..])?))
    }

    #[inline(always)]
    fn split_at(
        &self,
        record: &str,
        most: usize,
        spans: &mut Spans,
        mut next_delimiter: impl FnMut(usize) -> Option<usize>,
    ) -> Result<(), Flaw> {
        let bytes = record.as_bytes();
        spans.clear();
        let mut start = 0;
        loop {
            let end = if self.quoting && bytes.get(start) == Some(&QUOTE) {
                self.quoted(record, start, spans)?
            } else {
                let end = next_delimiter(start).unwrap_or(bytes.len());
                spans.push(start, end);
                end
            };
            if end == bytes.len() || spans.len() > most {
                return Ok(());
            }
            start = end + self.delimiter.len();
        }
    }

    /// Adds the cell whose quote opens at `open`, and returns where its field ends.
    fn quoted(&self, record: &str, open: usize, spans: &mut Spans) -> Result<usize, Flaw> {
        let bytes = record.as_bytes();
        let (close, doubled) = closing_quote(bytes, open).ok_or_else(|| unclosed(open))?;
        let rest = self.unpadded(&bytes[close + 1..]);
        if !rest.is_empty() && !self.starts(rest) {
            let reason = "text follows the closing quote; double the quotes inside a value, or set `quoting` to false";
            return Err(Flaw::new(reason).in_field(spans.len()));
        }
        if doubled {
            spans.push_rewritten(record, |cell| {
                let (text, mut from) = (&record[..close], open + 1);
                while let Some(at) = scan::find(QUOTE, text.as_bytes(), from) {
                    cell.push_str(&text[from..=at]);
                    from = at + 2;
                }
                cell.push_str(&text[from..]);
            });
        } else {
            spans.push(open + 1, close);
        }
        Ok(bytes.len() - rest.len())
    }
}

impl LineRules for Dialect {
    #[inline(always)]
    fn line_end(&self, bytes: &[u8], end: bool) -> Result<Option<usize>, Flaw> {
        if !self.quoting {
            return Ok(memchr2(b'\n', b'\r', bytes));
        }
        let mut from = 0;
        while let Some(at) = memchr3(b'\n', b'\r', QUOTE, &bytes[from..]).map(|at| from + at) {
            if bytes[at] != QUOTE {
                return Ok(Some(at));
            }
            if at > 0 && !self.ends_field(&bytes[from..at]) {
                from = at + 1;
                continue;
            }
            let Some((close, _)) = closing_quote(bytes, at) else {
                return if end { Err(unclosed(at)) } else { Ok(None) };
            };
            from = close + 1;
            let rest = self.unpadded(&bytes[from..]);
            if matches!(rest.first(), None | Some(b'\n' | b'\r')) || self.starts(rest) {
                continue;
            }
            if !end && rest.len() < self.delimiter.len() {
                return Ok(None);
            }
            // That quote opens a later row's field: skipping up to it would lose the rows between.
            if memchr2(b'\n', b'\r', &bytes[at..close]).is_some() {
                return Err(unclosed(at));
            }
        }
        Ok(None)
    }

    /// Spreadsheets write an empty row as delimiters alone.
    #[inline(always)]
    fn is_blank(&self, line: &[u8]) -> bool {
        let is_data = |first| first > &b' ' && Some(first) != self.delimiter.as_bytes().first();
        !line.first().is_some_and(is_data) && self.has_only_delimiters(line)
    }
}

/// The quote that closes the one at `open`, and whether doubled quotes lie between them.
fn closing_quote(bytes: &[u8], open: usize) -> Option<(usize, bool)> {
    let mut from = open + 1;
    loop {
        let at = scan::find(QUOTE, bytes, from)?;
        if bytes.get(at + 1) != Some(&QUOTE) {
            return Some((at, from > open + 1));
        }
        from = at + 2;
    }
}

fn unclosed(open: usize) -> Flaw {
    Flaw::new("the quote that opens here is never closed").at(open)
}
