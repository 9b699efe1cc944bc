//! Hooks around jobs, steps, chunks and items. An error from any of them is fatal.
#![allow(unused_variables, reason = "the defaults name their arguments for the documentation")]

use std::time::Duration;

use super::{JobContext, StepContext};
use crate::{Error, Result};

/// The hooks that do not depend on item types.
pub trait Listener {
    /// Before the job's first step.
    fn before_job(&mut self, job: &JobContext) -> Result<()> {
        Ok(())
    }
    /// After the job's last step, however it ended.
    fn after_job(&mut self, job: &JobContext) -> Result<()> {
        Ok(())
    }
    /// Before the step's body.
    fn before_step(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// After the step's body, however it ended, and before its output is published. Partitions
    /// have published theirs by then.
    fn after_step(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Before a chunk's first read.
    fn before_chunk(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// After a chunk is written, and before it commits.
    fn after_chunk(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Before a chunk rolls back.
    fn on_chunk_error(&mut self, error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
}

/// The hooks of a chunk step that reads `In` and writes `Out`.
///
/// The input of a processor that has run is given only to a listener that [`Watches`] inputs.
pub trait ItemListener<In, Out>: Listener {
    /// Before each read.
    fn before_read(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// After each read; with no item at the end of the input.
    fn after_read(&mut self, item: Option<&In>, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// A read failed, whether or not it is then skipped or retried.
    fn on_read_error(&mut self, error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Before an item is processed.
    fn before_process(&mut self, item: &In, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// After an item is processed; with no output if it was filtered.
    fn after_process(
        &mut self,
        item: Option<&In>,
        output: Option<&Out>,
        step: &StepContext,
    ) -> Result<()> {
        Ok(())
    }
    /// Processing failed, whether or not it is then skipped or retried.
    fn on_process_error(
        &mut self,
        item: Option<&In>,
        error: &Error,
        step: &StepContext,
    ) -> Result<()> {
        Ok(())
    }
    /// Before a list is written.
    fn before_write(&mut self, items: &[Out], step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// After a list is written.
    fn after_write(&mut self, items: &[Out], step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// A write failed, whether or not it is then skipped or retried.
    fn on_write_error(&mut self, items: &[Out], error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// A read error is skipped.
    fn on_skip_read(&mut self, error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// An item is skipped for an error of the processor.
    fn on_skip_process(
        &mut self,
        item: Option<&In>,
        error: &Error,
        step: &StepContext,
    ) -> Result<()> {
        Ok(())
    }
    /// Items are skipped for an error of the writer: one, or under JSR-352's rules the list.
    fn on_skip_write(&mut self, items: &[Out], error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// A read is to be retried.
    fn on_retry_read(&mut self, error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Processing is to be retried.
    fn on_retry_process(
        &mut self,
        item: Option<&In>,
        error: &Error,
        step: &StepContext,
    ) -> Result<()> {
        Ok(())
    }
    /// A write is to be retried.
    fn on_retry_write(&mut self, items: &[Out], error: &Error, step: &StepContext) -> Result<()> {
        Ok(())
    }
}

/// Which hooks a listener has, so that a step pays only for those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Watches {
    /// It has `before_step` or `after_step`.
    pub step: bool,
    /// It has a `before_` or `after_` hook for chunks or items, so the step runs on one thread.
    pub items: bool,
    /// It looks at the input of a processor that has run, so the step keeps that input.
    pub inputs: bool,
}

impl Watches {
    /// What is assumed of a listener that does not say.
    pub const EVERYTHING: Self = Self { step: true, items: true, inputs: true };
}

/// Decides where chunks end, in place of an item count.
pub trait CheckpointAlgorithm {
    /// How long the next chunk may take before it fails.
    fn timeout(&mut self, step: &StepContext) -> Result<Option<Duration>> {
        Ok(None)
    }
    /// A chunk begins.
    fn begin(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Whether the chunk ends here. It is asked after every read.
    fn is_ready(&mut self, step: &StepContext) -> Result<bool>;
    /// The chunk has committed.
    fn end(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
}
