//! Interim: the engine follows.
use super::plan::{BatchletPlan, ChunkPlan};
use crate::artifact::{ItemProcessor, ItemReader, ItemWriter};

/// What a step, or each partition of it, does.
pub struct Work;

impl Work {
    /// A batchlet step.
    pub fn batchlet(_plan: BatchletPlan) -> Self {
        Self
    }

    /// A chunk step.
    pub fn chunk<R, P, W>(_plan: ChunkPlan<R, P, W>) -> Self
    where
        R: ItemReader + 'static,
        P: ItemProcessor<In = R::Item> + 'static,
        W: ItemWriter<Item = P::Out> + 'static,
    {
        Self
    }
}
