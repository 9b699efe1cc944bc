//! Bytes of an input held in memory, and their place in the whole.

use std::cell::Cell;

use memchr::{memchr_iter, memrchr2};
use serde::{Deserialize, Serialize};

/// The length and CRC-32 of some bytes.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub(crate) struct Digest {
    pub length: u64,
    pub checksum: u32,
}

impl Digest {
    pub(crate) fn update(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.checksum);
        hasher.update(bytes);
        self.checksum = hasher.finalize();
        self.length += bytes.len() as u64;
    }
}

impl std::io::Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// A line and a column, both counted from 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub line: u64,
    pub column: u64,
    after_cr: bool,
}

impl Place {
    /// Moves past `bytes`, in which LF, CR and CRLF each end a line.
    pub(crate) fn advance(&mut self, bytes: &[u8], utf8: bool) {
        let Some(&last) = bytes.last() else { return };
        let mut tail = bytes;
        if let Some(end) = memrchr2(b'\n', b'\r', bytes) {
            let feeds = memchr_iter(b'\n', bytes).count();
            let returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
            let counted = usize::from(self.after_cr && bytes[0] == b'\n');
            self.line += (feeds + returns.count() - counted) as u64;
            self.column = 0;
            tail = &bytes[end + 1..];
        }
        let width =
            if utf8 { tail.iter().filter(|byte| starts_char(**byte)).count() } else { tail.len() };
        self.column += width as u64;
        self.after_cr = last == b'\r';
    }
}

/// Whether `byte` is the first of a UTF-8 character.
pub(crate) fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// A stretch of an input. Checksums and lines are worked out only when asked for, over many
/// records at once, and from where they were last asked for.
#[derive(Default)]
pub(crate) struct Window {
    pub bytes: Vec<u8>,
    /// The encoding of bytes that were left undecoded. Their columns count bytes, not characters.
    pub raw: Option<&'static encoding_rs::Encoding>,
    start: (Digest, Place),
    digested: Cell<(usize, Digest)>,
    placed: Cell<(usize, Place)>,
}

impl Window {
    /// The length of all input before `at`.
    pub(crate) fn offset(&self, at: usize) -> u64 {
        self.start.0.length + at as u64
    }

    /// The digest of all input before `at`.
    pub(crate) fn digest(&self, at: usize) -> Digest {
        self.follow(&self.digested, self.start.0, at, Digest::update)
    }

    /// The place of the byte at `at`.
    pub(crate) fn place(&self, at: usize) -> Place {
        self.follow(&self.placed, self.start.1, at, |place, bytes| {
            place.advance(bytes, self.raw.is_none())
        })
    }

    fn follow<T: Copy>(
        &self,
        known: &Cell<(usize, T)>,
        start: T,
        at: usize,
        advance: impl Fn(&mut T, &[u8]),
    ) -> T {
        let at = at.min(self.bytes.len());
        let (from, mut value) =
            Some(known.get()).filter(|(from, _)| (1..=at).contains(from)).unwrap_or((0, start));
        advance(&mut value, &self.bytes[from..at]);
        known.set((at, value));
        value
    }

    /// Drops the bytes before `at`.
    pub(crate) fn discard(&mut self, at: usize) {
        self.start = (self.digest(at), self.place(at));
        self.bytes.drain(..at);
        (self.digested, self.placed) = Default::default();
    }

    /// Counts lines afresh. The digest carries on from file to file.
    pub(crate) fn begin_file(&mut self) {
        self.start.1 = Place::default();
    }

    /// A window of its own on `start..end`.
    pub(crate) fn copy(&self, start: usize, end: usize) -> Self {
        Self {
            bytes: self.bytes[start..end].to_vec(),
            raw: self.raw,
            start: (self.digest(start), self.place(start)),
            ..Self::default()
        }
    }
}
