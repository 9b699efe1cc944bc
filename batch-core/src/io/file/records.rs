//! Records that are cut but not yet decoded, and the position among them.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Flaw;
use super::window::{Digest, Window};
use crate::artifact::Origin;
use crate::{Error, Fatal, MalformedRecord, anyhow};

/// How far a file reader has come, with a checksum of all that it has consumed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputCheckpoint {
    pub(super) format: Cow<'static, str>,
    pub(super) records: u64,
    /// The text, as decompressed and decoded, up to the end of the last record.
    pub(super) consumed: Digest,
}

pub(super) struct Records {
    pub format: &'static str,
    pub path: Arc<Path>,
    pub window: Window,
    pub unread: VecDeque<Range<usize>>,
    pub count: u64,
    /// The last record read, while the window holds it.
    pub last: Option<Range<usize>>,
    /// What had been consumed when `last` was let go.
    consumed: Digest,
}

impl Records {
    pub(super) fn new(format: &'static str, path: &Path) -> Self {
        let (window, unread, consumed) = Default::default();
        Self { format, path: path.into(), window, unread, count: 0, last: None, consumed }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<&[u8]> {
        let record = self.unread.pop_front()?;
        self.count += 1;
        self.last = Some(record.clone());
        Some(&self.window.bytes[record])
    }

    pub(super) fn consumed(&self) -> Digest {
        self.last.as_ref().map_or(self.consumed, |last| self.window.digest(last.end))
    }

    pub(super) fn bytes_consumed(&self) -> u64 {
        self.last.as_ref().map_or(self.consumed.length, |last| self.window.offset(last.end))
    }

    pub(super) fn checkpoint(&self) -> InputCheckpoint {
        InputCheckpoint {
            format: self.format.into(),
            records: self.count,
            consumed: self.consumed(),
        }
    }

    /// Drops the bytes before `at`, which hold no unread record.
    pub(super) fn discard(&mut self, at: usize) {
        (self.consumed, self.last) = (self.consumed(), None);
        self.window.discard(at);
        for record in &mut self.unread {
            *record = record.start - at..record.end - at;
        }
    }

    /// Moves past the first `count` unread records, at least one, and returns a copy of them.
    pub(super) fn split_off(&mut self, count: usize) -> Self {
        let (start, last) = (self.unread[0].start, self.unread[count - 1].clone());
        let consumed = self.consumed();
        let taken = Self {
            window: self.window.copy(start, last.end),
            unread: self
                .unread
                .drain(..count)
                .map(|record| record.start - start..record.end - start)
                .collect(),
            path: self.path.clone(),
            last: None,
            consumed,
            ..*self
        };
        self.count += count as u64;
        self.last = Some(last);
        taken
    }

    pub(super) fn origin(&self) -> Origin {
        let Some(last) = self.last.clone() else { return Origin::default() };
        let encoding = self.window.raw.unwrap_or(encoding_rs::UTF_8);
        Origin {
            place: Some(self.place(last.start, false)),
            record: Some(
                encoding.decode_without_bom_handling(&self.window.bytes[last]).0.into_owned(),
            ),
        }
    }

    fn place(&self, at: usize, with_column: bool) -> String {
        let place = self.window.place(at);
        let line = format!("{} line {}", self.path.display(), place.line + 1);
        if with_column || place.column > 0 {
            format!("{line}, column {}", place.column + 1)
        } else {
            line
        }
    }

    /// The error for a flaw in the last record read.
    #[cold]
    pub(super) fn error_in_last(&self, flaw: Flaw) -> Error {
        self.error(self.last.as_ref().map_or(0, |last| last.start), flaw)
    }

    /// The error for a flaw in the bytes from `start` on.
    pub(super) fn error(&self, start: usize, flaw: Flaw) -> Error {
        let mut place = self.place(start + flaw.0.at.unwrap_or(0), flaw.0.at.is_some());
        if let Some(field) = flaw.0.field {
            place += &format!(", column {}", field + 1);
        }
        if flaw.0.fatal {
            Fatal::wrap(anyhow!("{place}: {flaw}"))
        } else {
            MalformedRecord::new(place, flaw).into()
        }
    }
}
