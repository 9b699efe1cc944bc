//! The one file writer.
//!
//! Items are encoded into memory, and reach the file only once they can no longer be undone.
//! After a failed write or sync nothing more is accepted: the kernel may have dropped the pages.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::output::Output;
use super::{OutputCheckpoint, OutputEncoding, OutputFormat, encode_tail};
use crate::artifact::{Encoder, RawWriter};
use crate::io::UnwritableItem;
use crate::text::AFRESH;
use crate::{Error, Fatal, Result, StepContext, anyhow, ensure};

/// How much is gathered before it goes to the file.
const STRIDE: usize = 64 << 10;

/// Turns items into the output's bytes.
#[derive(Clone)]
struct ItemEncoder<F> {
    format: F,
    charset: OutputEncoding,
    path: PathBuf,
}

impl<T, F: OutputFormat<T>> Encoder<T> for ItemEncoder<F> {
    #[inline]
    fn encode(&mut self, item: &T, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let encoded = self.format.record(item, out);
        encoded
            .and_then(|()| match F::ENCODES {
                true => Ok(()),
                false => encode_tail(out, start, self.charset.encoding),
            })
            .and_then(|()| self.charset.check(&out[start..]))
            .map_err(|flaw| {
                UnwritableItem { path: self.path.clone(), problem: flaw.to_string() }.into()
            })
    }
}

pub(crate) struct FileWriter<T, F> {
    encoder: ItemEncoder<F>,
    per_file: Option<NonZeroU64>,
    /// `None` after a failure.
    output: Option<Output>,
    pending: Vec<u8>,
    /// Where each pending record ends.
    ends: Vec<usize>,
    /// How many records were pending at the mark.
    mark: Option<usize>,
    finished: bool,
    item: std::marker::PhantomData<fn(&T)>,
}

impl<T, F: OutputFormat<T>> FileWriter<T, F> {
    pub(crate) fn open(
        mut format: F,
        path: &Path,
        charset: OutputEncoding,
        per_file: Option<u64>,
        from: Option<OutputCheckpoint>,
        step: &StepContext,
    ) -> Result<Self> {
        ensure!(per_file != Some(0), "`records_per_file` must be at least 1");
        let name = format!("{} in {}", F::NAME, charset.encoding.name());
        let mut state = from.filter(|state| state.records > 0).unwrap_or_default();
        if state.records > 0 {
            let (path, begun) = (path.display(), &state.format);
            ensure!(*begun == name, "{path} was begun as {begun}, not {name}; {AFRESH}");
            if let Some(columns) = format.columns() {
                let agree = columns.is_none() || *columns == state.columns;
                ensure!(agree, "{path} was begun with other `columns`; {AFRESH}");
                columns.clone_from(&state.columns);
            }
        }
        state.format = name;
        let output = Destination::claim(path, per_file.is_some(), step)
            .and_then(|to| Output::open(to, state));
        Ok(Self {
            output: Some(output.map_err(|error| unwritable(path, error))?),
            encoder: ItemEncoder { format, charset, path: path.to_owned() },
            per_file: per_file.and_then(NonZeroU64::new),
            pending: Vec::new(),
            ends: Vec::new(),
            mark: None,
            finished: false,
            item: std::marker::PhantomData,
        })
    }

    pub(crate) fn write(&mut self, items: &[T]) -> Result<()> {
        let before = self.ends.len();
        for item in items {
            if let Err(error) = self.encoder.encode(item, &mut self.pending) {
                self.keep(before);
                return Err(error);
            }
            self.ends.push(self.pending.len());
        }
        if self.mark.is_none() && self.pending.len() >= STRIDE { self.drain() } else { Ok(()) }
    }

    pub(crate) fn mark(&mut self) -> Result<()> {
        if self.pending.len() >= STRIDE {
            self.drain()?;
        }
        self.mark = Some(self.ends.len());
        Ok(())
    }

    pub(crate) fn undo(&mut self) -> Result<()> {
        self.keep(self.mark.ok_or_else(|| anyhow!("there is no mark to go back to"))?);
        Ok(())
    }

    fn keep(&mut self, records: usize) {
        self.ends.truncate(records);
        self.pending.truncate(self.ends.last().copied().unwrap_or(0));
    }

    pub(crate) fn checkpoint(&mut self) -> Result<OutputCheckpoint> {
        self.drain()?;
        self.on_output(|output, encoder| {
            output.sync()?;
            output.state.columns = encoder.format.columns().and_then(|columns| columns.clone());
            Ok(output.state.clone())
        })
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.drain()?;
        self.on_output(Self::end_file)?;
        self.finished = true;
        Ok(())
    }

    /// Keeps only a finished output, whose destination stays claimed until it is published.
    pub(crate) fn close(self) -> Option<Self> {
        if self.finished {
            return Some(self);
        }
        self.output?.abandon();
        None
    }

    pub(crate) fn publish(
        writer: Option<Self>,
        path: &Path,
        is_series: bool,
        finished: &OutputCheckpoint,
        step: &StepContext,
    ) -> Result<()> {
        let published = match writer.and_then(|writer| writer.output) {
            Some(output) => output.publish(finished),
            None => {
                Destination::claim(path, is_series, step).and_then(|to| to.publish_again(finished))
            }
        };
        published.map_err(|error| unwritable(path, error))
    }

    pub(crate) fn raw(&mut self) -> Option<&mut dyn RawWriter<T>> {
        let knows_columns = self.encoder.format.columns().is_none_or(|columns| columns.is_some());
        (knows_columns && self.per_file.is_none()).then_some(self)
    }

    /// Moves the pending records to the file, or files.
    fn drain(&mut self) -> Result<()> {
        let (pending, ends) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.ends));
        let per_file = self.per_file.map_or(u64::MAX, NonZeroU64::get);
        self.on_output(|output, encoder| {
            let (mut start, mut ends) = (0, &ends[..]);
            while !ends.is_empty() {
                if output.state.records >= per_file {
                    Self::end_file(output, encoder)?;
                    output.roll()?;
                }
                let count = (per_file - output.state.records).min(ends.len() as u64) as usize;
                Self::put(output, encoder, &pending[start..ends[count - 1]], count)?;
                (start, ends) = (ends[count - 1], &ends[count..]);
            }
            Ok(())
        })?;
        (self.pending, self.ends, self.mark) = (pending, ends, None);
        self.keep(0);
        Ok(())
    }

    fn put(
        output: &mut Output,
        encoder: &ItemEncoder<F>,
        mut bytes: &[u8],
        records: usize,
    ) -> Result<()> {
        if output.state.records == 0 {
            Self::put_text(output, encoder, encoder.format.head()?)?;
            bytes = &bytes[F::SEPARATOR..];
        }
        output.state.records += records as u64;
        Ok(output.sink.write(bytes)?)
    }

    fn end_file(output: &mut Output, encoder: &mut ItemEncoder<F>) -> Result<()> {
        if output.state.records == 0 {
            Self::put_text(output, encoder, encoder.format.head()?)?;
        }
        Self::put_text(output, encoder, encoder.format.tail(output.state.records))
    }

    fn put_text(output: &mut Output, encoder: &ItemEncoder<F>, text: String) -> Result<()> {
        let mut bytes = text.into_bytes();
        encode_tail(&mut bytes, 0, encoder.charset.encoding)?;
        encoder.charset.check(&bytes)?;
        Ok(output.sink.write(&bytes)?)
    }

    fn on_output<R>(
        &mut self,
        work: impl FnOnce(&mut Output, &mut ItemEncoder<F>) -> Result<R>,
    ) -> Result<R> {
        let result = match &mut self.output {
            Some(output) => work(output, &mut self.encoder),
            None => Err(anyhow!("an earlier write failed")),
        };
        result.map_err(|error| {
            if let Some(output) = self.output.take() {
                output.abandon();
            }
            unwritable(&self.encoder.path, error)
        })
    }
}

impl<T, F: OutputFormat<T>> RawWriter<T> for FileWriter<T, F> {
    fn encoder(&self) -> Box<dyn Encoder<T>> {
        Box::new(self.encoder.clone())
    }

    fn append(
        &mut self,
        bytes: &[u8],
        items: usize,
        _: &StepContext,
        _: &mut dyn FnMut(),
    ) -> Result<()> {
        self.drain()?;
        if items == 0 {
            Ok(())
        } else {
            self.on_output(|output, encoder| Self::put(output, encoder, bytes, items))
        }
    }
}

fn unwritable(path: &Path, error: Error) -> Error {
    Fatal::wrap(error.context(format!("cannot write {}", path.display())))
}
