//! A worker's side of a block: decode, process and encode it, or give it back.

use std::time::{Duration, Instant};

use anyhow::ensure;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::policy::Filters;
use crate::artifact::{Block, Encoder, ItemProcessor, Origin};
use crate::engine::failure::catching;
use crate::threads::Tasks;
use crate::{Counts, Error, Phase, Result, StepContext};

type Blocks<T, C> = Tasks<Task<T, C>, Done<T, C>>;

pub(super) struct Task<T, C> {
    pub(super) block: Block<T, C>,
    pub(super) bytes: Vec<u8>,
}

pub(super) struct Done<T, C> {
    pub(super) task: Task<T, C>,
    /// `None` if the block has to go through the chunk loop.
    pub(super) tally: Option<Tally>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) records: u64,
    /// Of input.
    pub(super) bytes: u64,
    pub(super) counts: Counts,
    pub(super) skips: Vec<Skipped>,
    pub(super) took: Duration,
}

pub(super) struct Skipped {
    /// Its number in the block.
    pub(super) record: u64,
    pub(super) phase: Phase,
    pub(super) origin: Origin,
    pub(super) error: Error,
}

pub(super) struct Worker<Out> {
    pub(super) encoder: Box<dyn Encoder<Out>>,
    pub(super) filters: Filters,
    /// False if listeners want the input of a failed call, which cannot cross threads.
    pub(super) keeps_process_errors: bool,
}

impl<Out> Worker<Out> {
    pub(super) fn serve<P, C>(
        &mut self,
        tasks: &Blocks<P::In, C>,
        mut processor: Option<&mut P>,
        step: &StepContext,
    ) where
        P: ItemProcessor<Out = Out>,
        C: Serialize + DeserializeOwned + 'static,
    {
        let goes_on = || !(tasks.is_cancelled() || step.stop().is_pending());
        tasks.serve(|task| match &mut processor {
            Some(processor) => self.work(task, *processor, step, goes_on),
            None => Done { task, tally: None },
        });
    }

    pub(super) fn work<P, C>(
        &mut self,
        mut task: Task<P::In, C>,
        processor: &mut P,
        step: &StepContext,
        goes_on: impl Fn() -> bool,
    ) -> Done<P::In, C>
    where
        P: ItemProcessor<Out = Out>,
        C: Serialize + DeserializeOwned + 'static,
    {
        let tally = catching(|| self.convert(&mut task, processor, step, goes_on)).ok();
        Done { task, tally }
    }

    fn convert<P, C>(
        &mut self,
        Task { block, bytes }: &mut Task<P::In, C>,
        processor: &mut P,
        step: &StepContext,
        goes_on: impl Fn() -> bool,
    ) -> Result<Tally>
    where
        P: ItemProcessor<Out = Out>,
        C: Serialize + DeserializeOwned + 'static,
    {
        let (began, mut tally) = (Instant::now(), Tally::default());
        bytes.clear();
        block.open(None, step)?;
        let start = block.progress().bytes;
        while let Some(read) = block.read(step).transpose() {
            ensure!(goes_on(), "the block is no longer wanted");
            tally.records += 1;
            let (phase, error) = match read.map(|item| processor.process(item, step)) {
                Ok(Ok(Some(output))) => {
                    self.encoder.encode(&output, bytes)?;
                    tally.counts.write += 1;
                    continue;
                }
                Ok(Ok(None)) => {
                    tally.counts.filter += 1;
                    continue;
                }
                Ok(Err(error)) if self.keeps_process_errors => (Phase::Process, error),
                Ok(Err(error)) => return Err(error),
                Err(error) => (Phase::Read, error),
            };
            if !self.filters.skips(&error) || self.filters.retries(&error) {
                return Err(error);
            }
            tally.skips.push(Skipped {
                record: tally.records,
                phase,
                origin: block.origin(),
                error,
            });
        }
        self.encoder.finish(bytes)?;
        let unread = tally.skips.iter().filter(|skipped| skipped.phase == Phase::Read).count();
        tally.counts.read = tally.records - unread as u64;
        tally.bytes = block.progress().bytes.saturating_sub(start);
        tally.took = began.elapsed();
        Ok(tally)
    }
}
