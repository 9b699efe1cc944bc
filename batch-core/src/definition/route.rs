//! The writer behind `route { .. }`.

use std::sync::Arc;

use crate::artifact::{ItemWriter, Saved, Undo};
use crate::{Result, StepContext};

/// Gives each item to the first writer if it passes the test, and else to the second.
///
/// Items cannot be copied, so a writer gets each run of neighbours that are its own in one call.
pub struct Route<T, A, B> {
    pub(super) test: Arc<dyn Fn(&T) -> bool>,
    pub(super) writers: (A, B),
}

impl<T: 'static, A: ItemWriter<Item = T>, B: ItemWriter<Item = T>> ItemWriter for Route<T, A, B> {
    type Item = T;
    type Checkpoint = (Saved, Saved);

    fn write(&mut self, mut items: &[T], step: &StepContext) -> Result<()> {
        let passed: Vec<bool> = items.iter().map(&*self.test).collect();
        for run in passed.chunk_by(PartialEq::eq) {
            let (own, rest) = items.split_at(run.len());
            if run[0] { self.writers.0.write(own, step) } else { self.writers.1.write(own, step) }?;
            items = rest;
        }
        Ok(())
    }

    /// A write is several calls, so one that fails may follow one that stays.
    fn undoes(&self) -> Undo {
        if self.writers.undoes() == Undo::Always { Undo::Always } else { Undo::Never }
    }

    fn open(&mut self, from: Option<(Saved, Saved)>, step: &StepContext) -> Result<()> {
        self.writers.open(from, step)
    }

    fn checkpoint(&mut self) -> Result<(Saved, Saved)> {
        self.writers.checkpoint()
    }

    fn close(&mut self, step: &StepContext) -> Result<()> {
        self.writers.close(step)
    }

    fn finish(&mut self, step: &StepContext) -> Result<bool> {
        self.writers.finish(step)
    }

    fn publish(&mut self, finished: (Saved, Saved), step: &StepContext) -> Result<()> {
        self.writers.publish(finished, step)
    }

    fn mark(&mut self) -> Result<()> {
        self.writers.mark()
    }

    fn undo(&mut self) -> Result<()> {
        self.writers.undo()
    }
}
