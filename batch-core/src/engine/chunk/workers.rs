//! Who converts a step's blocks, and how many records and blocks they are given at once.

use std::time::Duration;

use super::convert::{Done, Tally, Task};
use super::pace::fitting;
use crate::Result;
use crate::artifact::{Block, BlockSize};
use crate::threads::{Pool, Tasks, cores};

const MOST_WORKERS: usize = 16;
/// Enough to keep the workers busy during a sync, within a few tens of megabytes.
const BYTES_PER_WORKER: usize = 3 << 20;
const MOST_BYTES: usize = 8 << 20;
const BLOCK_TIME: Duration = Duration::from_millis(40);
const FIRST_RECORDS: usize = 16;
const MOST_RECORDS: usize = 65_536;
/// Starting threads and ending them takes about this long, so a small input does without.
const TIME_ALONE: Duration = Duration::from_micros(500);

pub(super) struct Workers<T, C> {
    /// Until there is one, the step's own thread converts the blocks.
    team: Option<Team<T, C>>,
    /// How many records take about `BLOCK_TIME`.
    pub(super) records: usize,
    /// What converting has taken so far.
    spent: Duration,
    /// Buffers that have been appended, to be filled again.
    pub(super) spare: Vec<Vec<u8>>,
}

struct Team<T, C> {
    pool: Pool<Task<T, C>, Done<T, C>>,
    count: usize,
    /// The size of a block: as the writer wants it, or larger if a stated chunk is.
    block_bytes: usize,
}

impl<T, C> Default for Workers<T, C> {
    fn default() -> Self {
        Self { team: None, records: FIRST_RECORDS, spent: Duration::ZERO, spare: Vec::new() }
    }
}

impl<T: 'static, C: 'static> Workers<T, C> {
    pub(super) fn have_started(&self) -> bool {
        self.team.is_some()
    }

    /// Whether the work so far, or a chunk of the `stated` size, is enough for threads.
    pub(super) fn are_worth_starting(&self, stated: Option<usize>) -> bool {
        self.spent >= TIME_ALONE || stated.unwrap_or(1) > self.records
    }

    /// Starts this step's share of the cores, when `peers` steps share them.
    pub(super) fn start<W: FnOnce(Tasks<Task<T, C>, Done<T, C>>) + Send + 'static>(
        &mut self,
        peers: usize,
        block_bytes: usize,
        is_stated: bool,
        worker: impl FnMut() -> Result<W>,
    ) -> Result<()> {
        let bytes = block_bytes.clamp(1, MOST_BYTES);
        let count = (cores() / peers).clamp(1, MOST_WORKERS).min(MOST_BYTES / bytes);
        let workers: Vec<_> = std::iter::repeat_with(worker).take(count).collect::<Result<_>>()?;
        // A chunk may be of any size, until one has come back.
        let block_bytes = if is_stated { MOST_BYTES } else { bytes };
        self.team = Some(Team { pool: Pool::start(workers)?, count, block_bytes });
        Ok(())
    }

    /// Sends blocks out until enough are. Each worker can always have one.
    pub(super) fn share(&mut self, blocks: impl Iterator<Item = Block<T, C>>) {
        let Some(Team { pool, count, block_bytes }) = &mut self.team else { return };
        let most = (*count * BYTES_PER_WORKER).min(MOST_BYTES) / *block_bytes;
        for block in blocks.take(most.max(*count + 1).saturating_sub(pool.pending())) {
            pool.submit(Task { block, bytes: self.spare.pop().unwrap_or_default() });
        }
    }

    /// Waits for the oldest block that is out.
    pub(super) fn next(&mut self) -> Result<Option<Done<T, C>>> {
        self.team.as_mut().map_or(Ok(None), |team| team.pool.next())
    }

    pub(super) fn learn(&mut self, tally: &Tally, size: BlockSize) {
        let fitting = fitting(tally.records, tally.took, BLOCK_TIME);
        self.records = fitting.min(self.records * 8).clamp(1, MOST_RECORDS);
        self.spent += tally.took;
        if let Some(team) = &mut self.team {
            team.block_bytes = size.bytes.max(tally.bytes as usize).max(1);
        }
    }
}
