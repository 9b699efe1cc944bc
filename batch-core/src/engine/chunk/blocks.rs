//! Runs a pure step on every core: a worker decodes, processes and encodes a whole block.
//!
//! Only the step's own thread appends, counts, skips and commits, in input order. A block with
//! any error but a plain skip goes through the chunk loop instead, so the output, the item counts
//! and the failure are the same as without workers.

use std::cell::Cell;
use std::iter::Peekable;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::convert::{Done, Skipped, Tally, Task, Worker};
use super::workers::Workers;
use super::{Chunks, Edge, Interrupt, Source};
use crate::artifact::{Block, BlockSize, ItemProcessor, ItemReader, ItemWriter, RawWriter, Undo};
use crate::database::Undone;
use crate::{Fatal, Phase, Result, StepContext};

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// Runs blocks for as long as the reader has them. `Edge::Full` means that it has more to read.
    pub(super) fn run_blocks<R: ItemReader<Item = P::In>>(
        &mut self,
        reader: &mut R,
        workers: &mut Workers<P::In, R::Checkpoint>,
    ) -> Result<Edge, Interrupt> {
        if !self.can_use_blocks() {
            return Ok(Edge::Full);
        }
        let size = Cell::new(self.block_size(workers.records));
        let cut = std::iter::from_fn(|| reader.block(size.get()?));
        let mut blocks = cut.fuse().peekable();
        if blocks.peek().is_none() {
            return Ok(Edge::Full);
        }
        self.has_run_blocks = true;
        while let Some(Done { task: Task { mut block, bytes }, tally }) =
            self.next_done(&mut blocks, workers)?
        {
            if let (Some(tally), Some(size)) = (&tally, size.get()) {
                workers.learn(tally, size);
            }
            size.set(self.block_size(workers.records));
            if self.append(&bytes, tally, &mut || workers.share(&mut blocks))? {
                if !self.pace.may_share(self.pending.since) {
                    self.commit(&mut *block)?;
                }
            } else if self.run_serially(&mut block)? == Edge::Stop {
                return Ok(Edge::Stop);
            }
            workers.spare.push(bytes);
        }
        // A failure in the next chunk must not take back whole chunks of a stated size.
        if !self.pace.lets_commit_wait(self.pending.since) {
            self.commit_pending(reader)?;
        }
        Ok(Edge::Full)
    }

    /// The next block, converted.
    fn next_done<C: Serialize + DeserializeOwned + 'static>(
        &mut self,
        blocks: &mut Peekable<impl Iterator<Item = Block<P::In, C>>>,
        workers: &mut Workers<P::In, C>,
    ) -> Result<Option<Done<P::In, C>>> {
        let mut first = None;
        if !workers.have_started() {
            let Some(block) = blocks.next() else { return Ok(None) };
            if !workers.are_worth_starting(self.pace.stated()) || blocks.peek().is_none() {
                return self
                    .convert_here(Task { block, bytes: workers.spare.pop().unwrap_or_default() })
                    .map(Some);
            }
            self.start(workers)?;
            first = Some(block);
        }
        workers.share(first.into_iter().chain(blocks));
        workers.next()
    }

    fn convert_here<C>(&mut self, task: Task<P::In, C>) -> Result<Done<P::In, C>>
    where
        C: Serialize + DeserializeOwned + 'static,
    {
        let step =
            &StepContext::for_worker(self.step.info.clone(), self.step.data.borrow().clone());
        let goes_on = || !step.stop().is_pending();
        Ok(self.worker()?.work(task, &mut self.parts.processor, step, goes_on))
    }

    fn can_use_blocks(&mut self) -> bool {
        let parts = &mut *self.parts;
        let watched = parts.listeners.watch_items || parts.algorithm.is_some();
        P::PURE
            && !(P::KEEPS_STATE || watched || self.ledger.collector.is_some())
            && !(self.ahead.is_some() || self.pace.is_replaying())
            && parts.writer.raw().is_some()
    }

    /// `None` if no more blocks are wanted.
    fn block_size(&mut self, records: usize) -> Option<BlockSize> {
        let (unit, bytes) =
            (self.pace.stated().unwrap_or(1), self.parts.writer.raw()?.block_bytes());
        let size = BlockSize { records: (records / unit).max(1) * unit, unit, bytes };
        (!self.step.stop().is_pending()).then_some(size)
    }

    fn raw(&mut self) -> Result<&mut dyn RawWriter<P::Out>> {
        self.parts.writer.raw().context("the writer no longer takes blocks")
    }

    fn worker(&mut self) -> Result<Worker<P::Out>> {
        Ok(Worker {
            encoder: self.raw()?.encoder(),
            filters: self.policy.filters.clone(),
            keeps_process_errors: !self.parts.listeners.watch_inputs,
        })
    }

    fn start<C>(&mut self, workers: &mut Workers<P::In, C>) -> Result<()>
    where
        C: Serialize + DeserializeOwned + 'static,
    {
        let (block_bytes, is_stated) = (self.raw()?.block_bytes(), self.pace.stated().is_some());
        workers.start(self.ledger.peers, block_bytes, is_stated, || {
            let mut worker = self.worker()?;
            Ok(self.parts.workshop.worker(self.step, move |tasks, processor, step| {
                worker.serve(&tasks, processor.ok(), step)
            }))
        })
    }

    /// Returns false, having changed nothing, if the block has to go through the chunk loop.
    fn append(
        &mut self,
        bytes: &[u8],
        tally: Option<Tally>,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<bool, Interrupt> {
        let skips_left = self.policy.skips_left(self.skips_used());
        let Some(tally) = tally.filter(|tally| tally.skips.len() as u64 <= skips_left) else {
            return Ok(false);
        };
        let (step, items) = (self.step, tally.counts.write as usize);
        if items > 0 {
            if self.parts.writer.raw().is_none() {
                return Ok(false);
            }
            let append = |writer: &mut W| {
                writer.raw().map_or(Ok(()), |raw| raw.append(bytes, items, step, meanwhile))
            };
            if let Err(Undone { error, aborted }) = self.undoably(append) {
                let is_undone = self.parts.writer.undoes() != Undo::Never && !error.is::<Fatal>();
                return if aborted || !is_undone {
                    Err(self.lost(error, tally.records))
                } else {
                    Ok(false)
                };
            }
        }

        let before = self.pending.records;
        for Skipped { record, phase, origin, error } in tally.skips {
            self.pending.records = before + record;
            match phase {
                Phase::Read => self.read_failed(error, origin, 0, false)?,
                _ => self.process_failed(
                    Undone { error, aborted: false },
                    self.position(),
                    origin,
                    None,
                    0,
                )?,
            };
        }
        self.pending.records = before + tally.records;
        self.pending.counts += tally.counts;
        self.pending.counts.commit +=
            self.pace.stated().map_or(0, |size| tally.records / size as u64);
        Ok(true)
    }

    fn run_serially<C>(&mut self, block: &mut Block<P::In, C>) -> Result<Edge, Interrupt>
    where
        C: Serialize + DeserializeOwned + 'static,
    {
        block.open(None, self.step)?;
        self.commit_pending(&mut **block)?;
        loop {
            match self.chunk(&mut **block, Source::Block)? {
                Edge::Full => {}
                edge => return Ok(edge),
            }
        }
    }
}
