//! Runs a pure step on every core: a worker decodes, processes and encodes a whole block.
//!
//! Only the step's own thread appends, counts, skips and commits, in input order. A block with
//! any error but a plain skip goes through the chunk loop instead, so the output, the item counts
//! and the failure are the same as without workers.

use std::time::Duration;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::convert::{Done, Skipped, Tally, Task, Worker};
use super::pace::fitting;
use super::{Chunks, Edge, Interrupt, Source};
use crate::artifact::{Block, BlockSize, ItemProcessor, ItemReader, ItemWriter, Undo};
use crate::database::Undone;
use crate::threads::{Pool, cores};
use crate::{Fatal, Phase, Result};

const MOST_WORKERS: usize = 16;
/// Enough to keep the workers busy during a sync, within a few tens of megabytes.
const BYTES_PER_WORKER: usize = 3 << 20;
const MOST_BYTES: usize = 8 << 20;
const BLOCK_TIME: Duration = Duration::from_millis(40);
const FIRST_RECORDS: usize = 64;
const MOST_RECORDS: usize = 65_536;

pub(super) struct Workers<T, C> {
    pool: Pool<Task<T, C>, Done<T, C>>,
    count: usize,
    /// The size of a block: as the writer wants it, or larger if a stated chunk is.
    block_bytes: usize,
    /// How many records take about `BLOCK_TIME`.
    records: usize,
    /// Buffers that have been appended, to be filled again.
    spare: Vec<Vec<u8>>,
}

impl<T, C> Workers<T, C> {
    /// Whether another block may go out. Each worker can always have one.
    fn have_room(&self) -> bool {
        let blocks = (self.count * BYTES_PER_WORKER).min(MOST_BYTES) / self.block_bytes;
        self.pool.pending() < blocks.max(self.count + 1)
    }
}

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// Runs blocks for as long as the reader has them. `Edge::Full` means that it has more to read.
    pub(super) fn run_blocks<R: ItemReader<Item = P::In>>(
        &mut self,
        reader: &mut R,
        workers: &mut Option<Workers<P::In, R::Checkpoint>>,
    ) -> Result<Edge, Interrupt> {
        if !self.can_use_blocks() {
            return Ok(Edge::Full);
        }
        let size = self.block_size(workers.as_ref().map_or(FIRST_RECORDS, |w| w.records));
        let Some(first) = size.and_then(|size| reader.block(size)) else { return Ok(Edge::Full) };
        let workers = match workers {
            Some(workers) => workers,
            None => workers.insert(self.start_workers()?),
        };
        // The next block once it has been cut, or the lack of one.
        let mut next = Some(Some(first));
        loop {
            let size = self.block_size(workers.records);
            let mut cut = || size.and_then(|size| reader.block(size));
            while workers.have_room()
                && let Some(block) = next.get_or_insert_with(&mut cut).take()
            {
                workers.pool.submit(Task { block, bytes: workers.spare.pop().unwrap_or_default() });
                next = None;
            }
            let Some(Done { task: Task { mut block, bytes }, tally }) = workers.pool.next()? else {
                break;
            };
            if let Some(tally) = &tally {
                let fitting = fitting(tally.records, tally.took, BLOCK_TIME);
                workers.records = fitting.min(workers.records * 8).clamp(1, MOST_RECORDS);
                let wanted = self.parts.writer.raw().map_or(1, |raw| raw.block_bytes().max(1));
                workers.block_bytes = wanted.max(tally.bytes as usize);
            }
            if self.append(&bytes, tally, &mut || _ = next.get_or_insert_with(&mut cut))? {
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

    fn start_workers<C>(&mut self) -> Result<Workers<P::In, C>>
    where
        C: Serialize + DeserializeOwned + 'static,
    {
        let (step, parts) = (self.step, &mut *self.parts);
        let raw = parts.writer.raw().context("the writer no longer takes blocks")?;
        let block_bytes = raw.block_bytes().clamp(1, MOST_BYTES);
        let count =
            (cores() / self.ledger.peers).clamp(1, MOST_WORKERS).min(MOST_BYTES / block_bytes);
        let worker = |_| {
            let mut worker = Worker {
                encoder: raw.encoder(),
                filters: self.policy.filters.clone(),
                keeps_process_errors: !parts.listeners.watch_inputs,
            };
            parts.workshop.worker(step, move |tasks, processor, step| {
                worker.serve(&tasks, processor.ok(), step)
            })
        };
        let pool = Pool::start((0..count).map(worker))?;
        // A chunk may be of any size, until one has come back.
        let block_bytes = if self.pace.stated().is_some() { MOST_BYTES } else { block_bytes };
        Ok(Workers { pool, count, block_bytes, records: FIRST_RECORDS, spare: Vec::new() })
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
