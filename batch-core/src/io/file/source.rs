//! The one byte source: a file, decompressed and decoded, cut into records by a [`Framing`].

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use super::records::Records;
use super::text::{Decoding, is_gzip};
use super::{Flaw, Frame, Framing};
use crate::{Error, Fatal, Result, anyhow};

/// How much is read at a time.
const STRIDE: usize = 256 << 10;

/// Files that are often taken for text, which would otherwise be blamed on their encoding.
const NOT_TEXT: [(&[u8], &str); 3] = [
    (b"\x1f\x8b\x08", "it holds gzip data; only a name that ends in `.gz` is decompressed, once"),
    (b"PK\x03\x04", "it is a ZIP archive or an .xlsx workbook; unpack it, or save it as text"),
    (b"\xd0\xcf\x11\xe0", "it is an .xls workbook or another Office file; save it as text"),
];

/// How a format wants its bytes.
#[derive(Clone, Copy)]
pub(crate) enum Charset {
    /// As UTF-8.
    Decoded,
    /// As UTF-8, from the encoding that this function finds named in the file's first bytes.
    Declared(fn(&[u8]) -> Option<&'static Encoding>),
    /// As they are, except for UTF-16, which comes as UTF-8.
    Raw,
}

pub(crate) struct Source {
    pub(super) records: Records,
    file: Option<Arc<File>>,
    file_offset: u64,
    /// How much text the bytes before `file_offset` have given.
    filled: u64,
    rest: Rest,
    encoding: &'static Encoding,
    /// Where framing goes on in the window.
    scanned: usize,
    limit: usize,
}

enum Rest {
    Unread(Box<dyn Read + Send>),
    /// Reported once the records before it are read.
    Failed(io::Error),
    Ended,
}

impl Source {
    pub(super) fn new(records: Records, limit: usize) -> Self {
        Self {
            records,
            file: None,
            file_offset: 0,
            filled: 0,
            rest: Rest::Ended,
            encoding: UTF_8,
            scanned: 0,
            limit,
        }
    }

    /// Moves on to a file. A byte order mark wins over `stated`, and that over a declaration.
    pub(super) fn open(
        &mut self,
        path: &Path,
        stated: Option<&'static Encoding>,
        charset: Charset,
    ) -> Result<()> {
        self.records.discard(self.records.window.bytes.len());
        self.records.window.begin_file();
        (self.records.path, self.scanned, self.file_offset, self.filled) = (path.into(), 0, 0, 0);

        let file = Arc::new(File::open(path).map_err(|error| self.unreadable(&error))?);
        self.file = Some(file.clone());
        let mut bytes: Box<dyn Read + Send> =
            if is_gzip(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut start = Vec::new();
        bytes
            .by_ref()
            .take(256)
            .read_to_end(&mut start)
            .map_err(|error| self.unreadable(&error))?;

        if let Some((_, kind)) = NOT_TEXT.iter().find(|(mark, _)| start.starts_with(mark)) {
            return Err(self.unreadable(&io::Error::other(*kind)));
        }

        let named = match charset {
            Charset::Declared(declared) => stated.or_else(|| declared(&start)),
            _ => stated,
        };
        let (encoding, mark) = Encoding::for_bom(&start).unwrap_or((named.unwrap_or(UTF_8), 0));
        start.drain(..mark);
        if named.is_none() && mark == 0 && matches!(start[..], [0, 1..=255, ..] | [1..=255, 0, ..])
        {
            let hint = "it starts like UTF-16 without a byte order mark; set `encoding`";
            return Err(self.fatal(Flaw::new(hint)));
        }
        let raw = matches!(charset, Charset::Raw) && encoding.is_ascii_compatible();
        let bytes = Cursor::new(start).chain(bytes);
        self.rest = Rest::Unread(if raw || encoding == UTF_8 {
            Box::new(bytes)
        } else {
            Box::new(Decoding::new(BufReader::with_capacity(32 << 10, bytes), encoding))
        });
        self.encoding = encoding;
        self.records.window.raw = raw.then_some(encoding);
        Ok(())
    }

    /// The file's encoding.
    pub(crate) fn encoding(&self) -> &'static Encoding {
        self.encoding
    }

    /// Whether the bytes come undecoded.
    pub(crate) fn is_raw(&self) -> bool {
        self.records.window.raw.is_some()
    }

    /// At least `length` unread bytes, or all that are left, and whether the file ends with them.
    pub(crate) fn peek(&mut self, length: usize) -> Result<(&[u8], bool)> {
        while self.unscanned().len() < length && !self.has_ended() {
            self.fill()?;
        }
        Ok((self.unscanned(), self.has_ended()))
    }

    /// Moves past bytes that `peek` returned.
    pub(crate) fn skip(&mut self, length: usize) {
        self.scanned += length;
    }

    /// The error for a flaw in the unread bytes.
    pub(crate) fn fatal(&self, flaw: Flaw) -> Error {
        self.records.error(self.scanned, flaw.fatal())
    }

    /// Cuts one more record, if the file has one. It also gives up when the unread records are
    /// followed by a long stretch without any, since that would have to stay in memory.
    #[inline]
    pub(super) fn cut(&mut self, framing: &mut dyn Framing) -> Result<bool> {
        loop {
            match framing
                .next(self.unscanned(), self.has_ended())
                .map_err(|flaw| self.fatal(flaw))?
            {
                Frame::Record { length, .. } if length > self.limit => return Err(self.too_long()),
                Frame::Record { length, gap } => {
                    self.records.unread.push_back(self.scanned..self.scanned + length);
                    self.scanned += length + gap;
                    return Ok(true);
                }
                Frame::Skip(length) => self.scanned += length,
                Frame::More if self.has_ended() => return Ok(false),
                Frame::More if self.unscanned().len().saturating_sub(STRIDE) > self.limit => {
                    return Err(self.too_long());
                }
                Frame::More
                    if self
                        .records
                        .unread
                        .back()
                        .is_some_and(|last| self.scanned - last.end > STRIDE) =>
                {
                    return Ok(false);
                }
                Frame::More => self.fill()?,
            }
        }
    }

    /// How many of the file's own bytes lie before the next record, or close to it.
    pub(super) fn file_offset(&self) -> u64 {
        let next = self.records.unread.front().map_or(self.scanned, |record| record.start);
        let ahead = (self.records.window.bytes.len() - next) as f64 / self.filled.max(1) as f64;
        self.file_offset.saturating_sub((ahead * self.file_offset as f64) as u64)
    }

    #[inline]
    fn unscanned(&self) -> &[u8] {
        &self.records.window.bytes[self.scanned..]
    }

    #[inline]
    fn has_ended(&self) -> bool {
        matches!(self.rest, Rest::Ended)
    }

    fn fill(&mut self) -> Result<()> {
        let keep = self.records.unread.front().map_or(self.scanned, |record| record.start);
        if keep > 0 {
            self.records.discard(keep);
            self.scanned -= keep;
        }
        // A long record is scanned again after each fill, so the fills double.
        let wanted = STRIDE.max(self.unscanned().len().min(self.limit / 4));
        match &mut self.rest {
            Rest::Unread(input) => {
                self.records.window.bytes.reserve(wanted);
                let before = self.records.window.bytes.len();
                match input.take(wanted as u64).read_to_end(&mut self.records.window.bytes) {
                    Ok(read) if read < wanted => self.rest = Rest::Ended,
                    Ok(_) => {}
                    Err(error) => self.rest = Rest::Failed(error),
                }
                self.filled += (self.records.window.bytes.len() - before) as u64;
                // A pipe has no position, and so no progress.
                self.file_offset = self
                    .file
                    .as_deref()
                    .and_then(|mut file| file.stream_position().ok())
                    .unwrap_or(0);
                Ok(())
            }
            Rest::Failed(error) => {
                let flaw = Flaw::new(format!("the file cannot be read past here: {error}"));
                Err(self.fatal(flaw.at(self.unscanned().len())))
            }
            Rest::Ended => Ok(()),
        }
    }

    fn unreadable(&self, error: &io::Error) -> Error {
        let path = self.records.path.display();
        let is_pattern = path.to_string().contains(['*', '?']) && self.file.is_none();
        let hint = if is_pattern { "; set `glob` to read every file that matches" } else { "" };
        Fatal::wrap(anyhow!("cannot read {path}: {error}{hint}"))
    }

    fn too_long(&self) -> Error {
        self.fatal(Flaw::new(format!(
            "the record is longer than `max_record_bytes` ({}), or a quote or tag in it is never closed",
            self.limit
        )))
    }
}
