//! Commits a chunk: its rejects, every checkpoint, its skips and its counts, together.

use std::time::Duration;

use super::recover::Fault;
use super::{Chunks, Interrupt, Then};
use crate::artifact::{ItemProcessor, ItemReader, ItemWriter, Saved, Undo};
use crate::database::Undone;
use crate::engine::AnyWriter;
use crate::engine::checkpoint::kind;
use crate::engine::failure::catching;
use crate::repository::{Checkpoint, Checkpoints, StepState};
use crate::{Error, Phase, Result};

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// Commits, unless no record has been taken since the last commit.
    pub(super) fn commit_pending<S: ItemReader + ?Sized>(
        &mut self,
        reader: &mut S,
    ) -> Result<(), Interrupt> {
        if self.pending.records > 0 { self.commit(reader) } else { Ok(()) }
    }

    /// Commits all that is pending, which ends where `reader` stands.
    pub(super) fn commit<S: ItemReader + ?Sized>(
        &mut self,
        reader: &mut S,
    ) -> Result<(), Interrupt> {
        self.commit_or_hold(reader, false)
    }

    /// The same at the end of the input. If the step's work has run ahead of its commits anyway, and
    /// no listener comes between, this one shares a transaction with the record of its finish.
    pub(super) fn commit_last<S: ItemReader + ?Sized>(
        &mut self,
        reader: &mut S,
    ) -> Result<(), Interrupt> {
        let is_unheard = self.parts.listeners.is_empty() || self.step.partition_index().is_some();
        let may_wait = self.has_run_blocks && self.pace.shares_commits();
        self.commit_or_hold(reader, is_unheard && may_wait)
    }

    fn commit_or_hold<S: ItemReader + ?Sized>(
        &mut self,
        reader: &mut S,
        may_hold: bool,
    ) -> Result<(), Interrupt> {
        if let Err(error) = self.try_commit(reader, may_hold) {
            let Undone { error, aborted } = self.step.session.borrow_mut().undo(error);
            if self.can_find_culprit(&error) {
                let replay = Then::Replay { after: Duration::ZERO };
                return Err(Interrupt(Box::new((error.into(), replay))));
            }
            return Err(if aborted { self.lost(error, 0) } else { error.into() });
        }
        self.policy.committed();
        self.pace.committed();
        let records = std::mem::take(&mut self.pending).records;
        catching(|| self.after_commit(records))
            .map_err(|error: Error| Interrupt(Box::new((error.into(), Then::FailAfterCommit))))
    }

    fn after_commit(&mut self, records: u64) -> Result<()> {
        self.parts.algorithm.iter_mut().try_for_each(|algorithm| algorithm.end(self.step))?;
        // The collector's call at the end of the step stands for an empty last chunk.
        if records > 0 && !self.ledger.stores_collected() { self.ledger.collect() } else { Ok(()) }
    }

    /// An error at commit is never skipped. But if a deferred constraint raised it, a replay that
    /// checks constraints at once meets it in the bad item's own write.
    fn can_find_culprit(&self, error: &Error) -> bool {
        self.ledger.is_safe()
            && self.parts.can_replay
            && self.parts.writer.undoes() == Undo::Always
            && self.policy.filters.skips(error)
            && self.step.session.borrow_mut().stop_deferring(error)
    }

    /// All that is pending is lost, with `more` records after it. Only a replay can mend that.
    pub(super) fn lost(&mut self, error: Error, more: u64) -> Interrupt {
        let (step, last) = (self.step, self.position() + more);
        let items = (last.min(self.ledger.state.position + 1), last);
        let fault = Fault {
            phase: Phase::Write,
            items,
            place: None,
            attempts: 0,
            can_repeat: false,
            can_skip: false,
        };
        match self
            .recover(error, &fault, |listener, error| listener.on_retry_write(&[], error, step))
        {
            Ok((_, error)) => error.into(),
            Err(interrupt) => interrupt,
        }
    }

    fn try_commit<S: ItemReader + ?Sized>(&mut self, reader: &mut S, may_hold: bool) -> Result<()> {
        let position = self.position();
        let (parts, pending) = (&mut *self.parts, &mut self.pending);
        // Even an empty one says who made it, so that no other artifact takes it for a first run.
        let mark = |by: String, at: Saved| Some(Checkpoint { by, at });
        let mut checkpoints = Checkpoints {
            reader: mark(parts.reader_kind.clone(), Saved::of(&reader.checkpoint()?)?),
            processor: mark(kind::<P>(), parts.processor.checkpoint()?)
                .filter(|made| !made.at.is_empty()),
            writer: mark(kind::<W>(), parts.writer.save()?),
            rejects: None,
        };
        if let Some(rejects) = &mut parts.rejects {
            if !pending.rejects.is_empty() {
                // Write errors are met after the read errors of their chunk, wherever its edges fall.
                pending.rejects.sort_by_key(|reject| reject.item);
                rejects.write_all(&pending.rejects, self.step)?;
            }
            checkpoints.rejects = mark(rejects.kind(), rejects.save()?);
        }
        let mut gained = pending.counts;
        gained.commit = gained.commit.max(1);
        if pending.records > 0 && self.ledger.stores_collected() {
            self.ledger.collect_ahead(gained, position)?;
        }
        let advance = |state: &mut StepState| {
            state.checkpoints = checkpoints;
            state.position = position;
            state.skips += pending.skips.len() as u64;
            state.progress = reader.progress().fraction.filter(|fraction| fraction.is_finite());
        };
        if may_hold && self.ledger.can_hold() {
            self.ledger.hold(gained, &pending.skips, advance);
            return Ok(());
        }
        self.ledger.commit(gained, &pending.skips, advance)
    }
}
