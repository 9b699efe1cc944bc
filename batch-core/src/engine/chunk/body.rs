//! A chunk step's artifacts: built, opened at their checkpoints, closed and published.

use anyhow::{Context, ensure};

use super::pace::Pace;
use super::policy::Policy;
use super::workshop::Workshop;
use super::{Chunks, Concurrent, Edge, Interrupt, List, Pending, Then};
use crate::artifact::{
    CheckpointAlgorithm, ItemListener, ItemProcessor, ItemReader, ItemWriter, Listener, Undo,
};
use crate::database::ConnectionLost;
use crate::engine::checkpoint::{kind, made_by, stored};
use crate::engine::failure::{Failure, call_all, catching};
use crate::engine::ledger::Ledger;
use crate::engine::work::{Body, Outputs, Reached};
use crate::engine::{AnyRejects, AnyWriter, ChunkPlan, ChunkSettings};
use crate::repository::{Checkpoint, Checkpoints, Finished};
use crate::text::AFRESH;
use crate::{Counts, Result, StepContext};

pub(in crate::engine) struct ChunkBody<R, P: ItemProcessor, W> {
    reader: R,
    parts: Parts<P, W>,
    settings: ChunkSettings,
    concurrent: Option<Concurrent<P>>,
    /// How many of `Role::IN_ORDER` are open.
    opened: usize,
}

/// All but the reader, for which a block can stand in.
pub(super) struct Parts<P: ItemProcessor, W> {
    pub(super) processor: P,
    pub(super) workshop: Workshop<P>,
    pub(super) writer: W,
    pub(super) rejects: Option<Box<dyn AnyRejects>>,
    pub(super) algorithm: Option<Box<dyn CheckpointAlgorithm>>,
    pub(super) listeners: Listeners<P::In, P::Out>,
    /// What the reader's checkpoints are marked with.
    pub(super) reader_kind: String,
    pub(super) can_replay: bool,
}

pub(super) struct Listeners<In, Out> {
    all: Vec<Box<dyn ItemListener<In, Out>>>,
    /// One of them has a hook that good chunks or items call.
    pub(super) watch_items: bool,
    pub(super) watch_inputs: bool,
}

impl<In, Out> Listeners<In, Out> {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Calls a hook that good chunks or items call.
    #[inline]
    pub(super) fn tell(
        &mut self,
        hook: impl FnMut(&mut dyn ItemListener<In, Out>) -> Result<()>,
    ) -> Result<()> {
        if self.watch_items { self.warn(hook) } else { Ok(()) }
    }

    /// Calls a hook that only errors call.
    pub(super) fn warn(
        &mut self,
        mut hook: impl FnMut(&mut dyn ItemListener<In, Out>) -> Result<()>,
    ) -> Result<()> {
        self.all.iter_mut().try_for_each(|listener| hook(&mut **listener))
    }
}

#[derive(Clone, Copy)]
enum Role {
    Reader,
    Processor,
    Writer,
    Rejects,
}

impl Role {
    const IN_ORDER: [Self; 4] = [Self::Reader, Self::Processor, Self::Writer, Self::Rejects];
}

impl<R, P, W> ChunkBody<R, P, W>
where
    R: ItemReader,
    P: ItemProcessor<In = R::Item> + 'static,
    W: ItemWriter<Item = P::Out>,
{
    pub(in crate::engine) fn build(plan: &ChunkPlan<R, P, W>, step: &StepContext) -> Result<Self> {
        let settings = (plan.settings)(step)?;
        let watches = || plan.listeners.iter().map(|listener| listener.watches);
        let listeners = Listeners {
            all: plan.listeners.iter().map(|one| (one.factory)(step)).collect::<Result<_>>()?,
            watch_items: watches().any(|watches| watches.items),
            watch_inputs: watches().any(|watches| watches.inputs),
        };
        let needs_input = !P::ABSENT && (listeners.watch_inputs || !settings.retry.on.is_empty());
        let reader = (plan.reader)(step)?;
        let parts = Parts {
            processor: (plan.processor)(step)?,
            workshop: Workshop::new(
                plan.processor.clone(),
                plan.clone_input.filter(|_| needs_input),
            ),
            writer: (plan.writer)(step)?,
            rejects: plan.rejects.as_ref().map(|build| build(step)).transpose()?,
            algorithm: plan.algorithm.as_ref().map(|build| build(step)).transpose()?,
            listeners,
            reader_kind: kind::<R>() + if reader.resumes() { "" } else { " without a checkpoint" },
            can_replay: true,
        };
        Ok(Self { reader, parts, settings, concurrent: plan.concurrent, opened: 0 })
    }

    fn open(&mut self, ledger: &Ledger) -> Result<()> {
        let (step, from, parts) = (ledger.step, &ledger.state.checkpoints, &mut self.parts);
        parts.can_replay = self.reader.resumes() || !ledger.is_safe();
        ensure!(
            self.reader.resumes() || ledger.state.position == 0,
            "`{}` keeps no checkpoint, so it would read committed items again; \
             {AFRESH}, and give the reader a `checkpoint` for the next time",
            kind::<R>()
        );
        for role in Role::IN_ORDER {
            match role {
                Role::Reader => {
                    self.reader.open(stored(&from.reader, &parts.reader_kind)?.get()?, step)?
                }
                Role::Processor => parts.processor.open(made_by::<P>(&from.processor)?, step)?,
                Role::Writer => parts.writer.open_at(&made_by::<W>(&from.writer)?, step)?,
                Role::Rejects => {
                    if let Some(rejects) = &mut parts.rejects {
                        rejects.open_at(&stored(&from.rejects, &rejects.kind())?, step)?;
                    }
                }
            }
            self.opened += 1;
        }
        Ok(())
    }

    fn close(&mut self, step: &StepContext) -> Result<()> {
        let opened = &Role::IN_ORDER[..std::mem::take(&mut self.opened)];
        call_all(opened.iter().rev(), |role| match role {
            Role::Reader => self.reader.close(step),
            Role::Processor => self.parts.processor.close(step),
            Role::Writer => self.parts.writer.close(step),
            Role::Rejects => {
                self.parts.rejects.iter_mut().try_for_each(|rejects| rejects.shut(step))
            }
        })
    }

    fn finish(&mut self, step: &StepContext) -> Result<Outputs> {
        fn finish<T>(
            writer: &mut dyn AnyWriter<T>,
            step: &StepContext,
        ) -> Result<Option<Checkpoint>> {
            let by = writer.kind();
            writer.end(step)?.then(|| Ok(Checkpoint { by, at: writer.save()? })).transpose()
        }
        let writer = finish(&mut self.parts.writer, step)?;
        let rejects = self.parts.rejects.as_deref_mut().map(|rejects| finish(rejects, step));
        Ok(Outputs { writer, rejects: rejects.transpose()?.flatten() })
    }

    /// Runs the open artifacts. Tells `pace` how far a chunk got that could not commit.
    fn chunks(
        &mut self,
        ledger: &mut Ledger,
        policy: &mut Policy,
        pace: &mut Pace,
    ) -> Result<Edge, Interrupt> {
        let (step, parts) = (ledger.step, &mut self.parts);
        let overlap = self.concurrent.zip(self.settings.concurrency).filter(|(_, n)| n.get() > 1);
        let ahead =
            overlap.map(|(calls, n)| calls.start(&parts.workshop, n.get(), step)).transpose()?;
        let unwatched = !parts.listeners.watch_items && parts.algorithm.is_none();
        let rewinds = parts.rejects.iter().all(|rejects| rejects.rewinds());
        pace.allow_shared_commits(unwatched && rewinds && parts.writer.undoes() == Undo::Always);
        let list = List::default();
        let pending = Pending::default();
        let mut chunks = Chunks {
            step,
            ledger,
            parts,
            policy,
            pace,
            ahead,
            is_bare: false,
            has_run_blocks: false,
            pending,
            list,
        };
        let edge = catching(|| chunks.run(&mut self.reader));
        if edge.is_err() {
            chunks.pace.replay(chunks.pending.records);
        }
        edge
    }
}

impl<R, P, W> Body for ChunkBody<R, P, W>
where
    R: ItemReader,
    P: ItemProcessor<In = R::Item> + 'static,
    W: ItemWriter<Item = P::Out>,
{
    fn listeners(&mut self) -> Vec<&mut dyn Listener> {
        self.parts.listeners.all.iter_mut().map(|listener| &mut **listener as _).collect()
    }

    fn run(&mut self, ledger: &mut Ledger) -> Result<Reached, Failure> {
        let step = ledger.step;
        let mut policy = Policy::new(&self.settings, ledger.run.rules);
        let mut pace = Pace::new(&self.settings, ledger.run.rules);
        let reached = loop {
            catching(|| self.open(ledger)).inspect_err(|_| drop(self.close(step)))?;
            let (failure, then) = match self.chunks(ledger, &mut policy, &mut pace) {
                Ok(Edge::End) => break catching(|| self.finish(step)).map(Reached::End),
                Ok(_) => break Ok(Reached::Stop),
                Err(interrupt) => *interrupt.0,
            };
            let closed = self.close(step);
            if matches!(then, Then::FailAfterCommit) {
                return Err(failure);
            }
            let told = call_all(self.listeners(), |one| one.on_chunk_error(&failure.error, step));
            ledger.roll_back();
            ledger.count(Counts { rollback: 1, ..Counts::default() });
            if matches!(then, Then::Replay { .. }) && failure.error.is::<ConnectionLost>() {
                step.database().await_return();
            }
            match then {
                Then::Fail | Then::FailAfterCommit => return Err(failure),
                Then::Replay { after } if step.stop().sleep(after) => closed.and(told)?,
                Then::Replay { .. } | Then::Stop => break closed.and(told).map(|()| Reached::Stop),
            }
        };
        let closed = self.close(step);
        let reached = reached?;
        closed?;
        ledger.collect()?;
        Ok(reached)
    }

    fn publish(&mut self, finished: &Finished, ledger: &Ledger) -> Result<()> {
        let Checkpoints { writer, rejects, .. } = &ledger.state.checkpoints;
        // The main output comes last, as it is what other programs wait for.
        if finished.rejects {
            let own = self.parts.rejects.as_mut().context("the step no longer has `rejects`")?;
            own.reveal(&stored(rejects, &own.kind())?, ledger.step)?;
        }
        if finished.writer {
            self.parts.writer.reveal(&made_by::<W>(writer)?, ledger.step)?;
        }
        Ok(())
    }
}
