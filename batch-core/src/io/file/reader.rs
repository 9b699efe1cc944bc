//! The one file reader.
//!
//! A restart cuts the consumed records again, without decoding them, and compares checksums. That
//! finds any change before the checkpoint, and rebuilds whatever state the format had there.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::block::{FileBlock, Part};
use super::destination::Inputs;
use super::records::Records;
use super::{Codec, InputCheckpoint, InputFormat, Source, matching_files, text};
use crate::artifact::{Block, BlockSize, Origin, Progress};
use crate::text::AFRESH;
use crate::{Context, Fatal, Result, StepContext, anyhow, ensure};

const DEFAULT_RECORD_LIMIT: usize = 16 << 20;
/// About the memory that a file takes in a block, beside its records.
const PART_BYTES: usize = 2 << 10;

/// The properties that every file reader has.
pub(crate) struct Input<'a> {
    pub path: &'a Path,
    pub glob: bool,
    pub allow_empty: bool,
    pub encoding: Option<&'a str>,
    pub max_record_bytes: Option<usize>,
}

impl Input<'_> {
    fn files(&self) -> Result<Vec<PathBuf>> {
        if !self.glob {
            return Ok(vec![self.path.to_owned()]);
        }
        matching_files(self.path, self.allow_empty)
    }
}

pub(crate) struct FileReader<T> {
    format: Box<dyn InputFormat<T>>,
    encoding: Option<&'static Encoding>,
    source: Source,
    /// `None` before the first file.
    codec: Option<Codec<T>>,
    /// The files that are still to be opened, with their sizes.
    files: VecDeque<(PathBuf, u64)>,
    /// Where the open file lies among the bytes of all files.
    span: Range<u64>,
    size: u64,
    /// What stopped the cutting of records, to be reported after those before it.
    broken: Option<crate::Error>,
}

impl<T: 'static> FileReader<T> {
    pub(crate) fn open(
        format: impl InputFormat<T> + 'static,
        input: &Input<'_>,
        from: Option<InputCheckpoint>,
        step: &StepContext,
    ) -> Result<Self> {
        let files = input.files()?;
        step.transient(|inputs: &mut Inputs| inputs.add(&files));
        let size_of = |path: &Path| path.metadata().map_or(0, |file| file.len());
        let files: VecDeque<_> =
            files.into_iter().map(|path| (path.clone(), size_of(&path))).collect();
        let limit = input.max_record_bytes.unwrap_or(DEFAULT_RECORD_LIMIT);
        let mut reader = Self {
            encoding: input.encoding.map(text::encoding).transpose()?,
            source: Source::new(Records::new(format.name(), input.path), limit),
            format: Box::new(format),
            codec: None,
            size: files.iter().map(|(_, size)| size).sum(),
            files,
            span: 0..0,
            broken: None,
        };
        reader.next_file()?;
        if let Some(checkpoint) = from {
            reader.resume(&checkpoint, input.path)?;
        }
        Ok(reader)
    }

    fn resume(&mut self, checkpoint: &InputCheckpoint, path: &Path) -> Result<()> {
        let (path, records, format) = (path.display(), checkpoint.records, &checkpoint.format);
        ensure!(
            format == self.format.name(),
            "the checkpoint for {path} was made by a {format} reader; {AFRESH}"
        );
        let changed = || {
            format!(
                "{path} has changed within the {records} records that are already committed; restore them, or {AFRESH}"
            )
        };
        while self.source.records.count < records && self.find_record().with_context(changed)? {
            self.source.records.next();
        }
        ensure!(self.checkpoint() == *checkpoint, changed());
        Ok(())
    }

    fn next_file(&mut self) -> Result<bool> {
        let Some((path, size)) = self.files.pop_front() else { return Ok(false) };
        self.span = self.span.end..self.span.end + size;
        self.source.open(&path, self.encoding, self.format.charset())?;
        self.codec = Some(self.format.begin(&mut self.source)?);
        Ok(true)
    }

    /// Makes sure of an unread record, if any file has one.
    #[inline]
    fn find_record(&mut self) -> Result<bool> {
        while self.source.records.unread.is_empty() {
            if let Some(error) = &self.broken {
                // The last record read is not the origin of this error.
                self.source.records.discard(0);
                return Err(Fatal::wrap(anyhow!("{error:#}")));
            }
            let Some(codec) = &mut self.codec else { return Ok(false) };
            let goes_on = match self.source.cut(&mut *codec.framing) {
                Ok(false) => self.next_file(),
                found => found,
            };
            match goes_on {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => self.broken = Some(error),
            }
        }
        Ok(true)
    }

    #[inline]
    pub(crate) fn read(&mut self) -> Result<Option<T>> {
        match (self.find_record()?, &mut self.codec) {
            (true, Some(codec)) => codec.decode.next(&mut self.source.records),
            _ => Ok(None),
        }
    }

    pub(crate) fn checkpoint(&self) -> InputCheckpoint {
        self.source.records.checkpoint()
    }

    pub(crate) fn origin(&self) -> Origin {
        self.source.records.origin()
    }

    pub(crate) fn progress(&self) -> Progress {
        let read = (self.span.start + self.source.file_offset()).min(self.span.end);
        Progress {
            bytes: self.source.records.bytes_consumed(),
            fraction: (self.size > 0).then(|| read as f64 / self.size as f64),
        }
    }

    /// A block goes on into the next file, so that small files are shared out as large ones are.
    pub(crate) fn block(&mut self, size: BlockSize) -> Option<Block<T, InputCheckpoint>> {
        let (most, unit) = (size.records.max(1), size.unit.max(1));
        let is_full = |records: usize, bytes: usize| {
            records >= most || bytes >= size.bytes && records.is_multiple_of(unit)
        };
        let (mut parts, mut records, mut bytes) = (Vec::new(), 0, 0);
        while let (Ok(true), Some(codec)) = (self.find_record(), &mut self.codec) {
            while self.broken.is_none() {
                let unread = &self.source.records.unread;
                let length = unread.back()?.end - unread.front()?.start;
                if is_full(records + unread.len(), bytes + length) {
                    break;
                }
                match self.source.cut(&mut *codec.framing) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(error) => self.broken = Some(error),
                }
            }
            let count = self.source.records.unread.len().min(most - records);
            let cut = self.source.records.split_off(count);
            (records, bytes) = (records + count, bytes + cut.window.bytes.len() + PART_BYTES);
            parts.push(Part::new(cut, codec.decode.duplicate()));
            if is_full(records, bytes) {
                break;
            }
        }
        let broken = self.broken.as_ref().filter(|_| !records.is_multiple_of(unit));
        let broken = broken.map(|why| format!("{why:#}"));
        Some(Box::new(FileBlock::new(parts, broken, self.progress().fraction)?))
    }
}
