//! The one small trait behind which a step's types are hidden.

use std::sync::Arc;

use super::batchlet::BatchletBody;
use super::chunk::ChunkBody;
use super::failure::Failure;
use super::ledger::Ledger;
use super::{BatchletPlan, ChunkPlan, ListenerPlan};
use crate::artifact::{ItemListener, ItemProcessor, ItemReader, ItemWriter, Listener, Watches};
use crate::repository::{Checkpoint, Finished};
use crate::{Result, StepContext};

/// The artifacts of a step, built on its thread.
pub(super) trait Body {
    fn listeners(&mut self) -> Vec<&mut dyn Listener>;

    /// Does the work, and leaves whatever is uncommitted at its end to the caller.
    fn run(&mut self, ledger: &mut Ledger) -> Result<Reached, Failure>;

    fn publish(&mut self, _finished: &Finished, _ledger: &Ledger) -> Result<()> {
        Ok(())
    }
}

pub(super) enum Reached {
    Stop,
    End(Outputs),
}

/// The final checkpoints of the writers that have something to publish.
#[derive(Default)]
pub(super) struct Outputs {
    pub(super) writer: Option<Checkpoint>,
    pub(super) rejects: Option<Checkpoint>,
}

pub(crate) type ReadHook = Arc<dyn Fn() -> Result<()> + Send + Sync>;

struct AfterRead(ReadHook);

impl Listener for AfterRead {}

impl<In, Out> ItemListener<In, Out> for AfterRead {
    fn after_read(&mut self, item: Option<&In>, _step: &StepContext) -> Result<()> {
        item.map_or(Ok(()), |_| (self.0)())
    }
}

/// What a step, or each partition of it, does.
pub struct Work(pub(super) Box<dyn Build>);

pub(super) trait Build: Send + Sync {
    fn body(&self, step: &StepContext) -> Result<Box<dyn Body + '_>>;

    /// Only the listeners with step hooks, for the step that partitions belong to.
    fn step_listeners(&self, step: &StepContext) -> Result<Vec<Box<dyn Listener>>>;

    /// Has a chunk step call `hook` for each item that it reads.
    fn after_each_read(&mut self, _hook: ReadHook) {}
}

impl Work {
    /// A batchlet step.
    pub fn batchlet(plan: BatchletPlan) -> Self {
        Self(Box::new(plan))
    }

    /// A chunk step.
    pub fn chunk<R, P, W>(plan: ChunkPlan<R, P, W>) -> Self
    where
        R: ItemReader + 'static,
        P: ItemProcessor<In = R::Item> + 'static,
        W: ItemWriter<Item = P::Out> + 'static,
    {
        Self(Box::new(plan))
    }
}

impl Build for BatchletPlan {
    fn body(&self, step: &StepContext) -> Result<Box<dyn Body + '_>> {
        let in_partition = step.partition_index().is_some();
        let listeners = if in_partition { Vec::new() } else { self.step_listeners(step)? };
        Ok(Box::new(BatchletBody { batchlet: (self.batchlet)(step)?, listeners }))
    }

    fn step_listeners(&self, step: &StepContext) -> Result<Vec<Box<dyn Listener>>> {
        self.listeners.iter().map(|listener| (listener.factory)(step)).collect()
    }
}

impl<R, P, W> Build for ChunkPlan<R, P, W>
where
    R: ItemReader + 'static,
    P: ItemProcessor<In = R::Item> + 'static,
    W: ItemWriter<Item = P::Out> + 'static,
{
    fn body(&self, step: &StepContext) -> Result<Box<dyn Body + '_>> {
        Ok(Box::new(ChunkBody::build(self, step)?))
    }

    fn step_listeners(&self, step: &StepContext) -> Result<Vec<Box<dyn Listener>>> {
        let with_step_hooks = self.listeners.iter().filter(|listener| listener.watches.step);
        with_step_hooks.map(|listener| Ok((listener.factory)(step)? as Box<dyn Listener>)).collect()
    }

    fn after_each_read(&mut self, hook: ReadHook) {
        self.listeners.push(ListenerPlan {
            factory: Arc::new(move |_| Ok(Box::new(AfterRead(hook.clone())))),
            watches: Watches { items: true, ..Watches::default() },
        });
    }
}
