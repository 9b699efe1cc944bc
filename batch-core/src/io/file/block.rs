//! Records of one file or of several, which another thread can decode.

use std::collections::VecDeque;
use std::ops::Range;

use super::InputCheckpoint;
use super::format::Decode;
use super::records::Records;
use crate::artifact::{ItemReader, Origin, Progress};
use crate::{Fatal, Result, StepContext, anyhow};

/// A block's records from one file.
pub(super) struct Part<T> {
    records: Records,
    decode: Box<dyn Decode<T>>,
    start: (u64, VecDeque<Range<usize>>),
}

impl<T> Part<T> {
    pub(super) fn new(records: Records, decode: Box<dyn Decode<T>>) -> Self {
        Self { start: (records.count, records.unread.clone()), records, decode }
    }
}

pub(super) struct FileBlock<T> {
    parts: Vec<Part<T>>,
    /// The part of the last record read.
    at: usize,
    has_failed: bool,
    /// What stopped the cutting after the last record. It fails the chunk that meets it.
    broken: Option<String>,
    fraction: Option<f64>,
}

impl<T> FileBlock<T> {
    /// There is none without a part.
    pub(super) fn new(
        parts: Vec<Part<T>>,
        broken: Option<String>,
        fraction: Option<f64>,
    ) -> Option<Self> {
        (!parts.is_empty()).then_some(Self { parts, at: 0, has_failed: false, broken, fraction })
    }
}

impl<T: 'static> ItemReader for FileBlock<T> {
    type Item = T;
    type Checkpoint = InputCheckpoint;

    fn open(&mut self, _: Option<InputCheckpoint>, _: &StepContext) -> Result<()> {
        for Part { records, start, .. } in &mut self.parts {
            if records.last.take().is_some() {
                (records.count, records.unread) = start.clone();
            }
        }
        (self.at, self.has_failed) = (0, false);
        Ok(())
    }

    fn read(&mut self, _: &StepContext) -> Result<Option<T>> {
        if self.parts[self.at].records.unread.is_empty() {
            if self.at + 1 == self.parts.len() {
                let Some(why) = &self.broken else { return Ok(None) };
                self.has_failed = true;
                return Err(Fatal::wrap(anyhow!("{why}")));
            }
            self.at += 1;
        }
        let Part { records, decode, .. } = &mut self.parts[self.at];
        decode.next(records)
    }

    fn checkpoint(&mut self) -> Result<InputCheckpoint> {
        Ok(self.parts[self.at].records.checkpoint())
    }

    fn origin(&self) -> Origin {
        if self.has_failed { Origin::default() } else { self.parts[self.at].records.origin() }
    }

    fn progress(&self) -> Progress {
        Progress { bytes: self.parts[self.at].records.bytes_consumed(), fraction: self.fraction }
    }
}
