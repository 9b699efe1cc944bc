//! Decides where a chunk ends, and when its commit is due.
//!
//! A stated size is exact. An automatic chunk starts small and grows until it takes about
//! `COMMIT_EVERY`, within a cap on items and bytes. Where the writer can take back all that is
//! uncommitted, small writes share one commit instead, which keeps memory low and syncs few.

use std::time::{Duration, Instant};

use crate::engine::{ChunkSettings, Rules};

pub(super) const COMMIT_EVERY: Duration = Duration::from_millis(200);
const JSR_352_ITEMS: usize = 10;
const FIRST_ITEMS: usize = 16;
const MOST_ITEMS: usize = 16_384;
const MOST_ITEMS_SHARING_A_COMMIT: usize = 2_048;
const MOST_BYTES: u64 = 8 << 20;
/// Reading the clock costs more than an item may.
const ITEMS_BETWEEN_LOOKS: usize = 16;
const FAST_ITEMS_BETWEEN_LOOKS: usize = 64;

pub(super) struct Pace {
    rules: Rules,
    automatic: bool,
    items: usize,
    /// An automatic chunk has at least this many, so that overlapping calls have work.
    fewest_items: usize,
    time_limit: Option<Duration>,
    shares_commits: bool,
    /// Chunks of one item that JSR-352's replay has yet to run.
    replays_left: u64,
    began: Instant,
    bytes_before: u64,
    /// The count of items at which `is_full` next has to think.
    next_look: usize,
}

impl Pace {
    pub(super) fn new(settings: &ChunkSettings, rules: Rules) -> Self {
        let stated = settings.items.map(usize::from);
        let stated = stated.or((rules == Rules::Jsr352).then_some(JSR_352_ITEMS));
        let fewest_items = settings.concurrency.map_or(1, |calls| calls.get().saturating_mul(4));
        Self {
            rules,
            automatic: stated.is_none(),
            items: stated.unwrap_or(FIRST_ITEMS.max(fewest_items)),
            fewest_items,
            time_limit: settings.time_limit.filter(|limit| !limit.is_zero()),
            shares_commits: false,
            replays_left: 0,
            began: Instant::now(),
            bytes_before: 0,
            next_look: 1,
        }
    }

    pub(super) fn allow_shared_commits(&mut self, allowed: bool) {
        self.shares_commits = allowed;
    }

    pub(super) fn shares_commits(&self) -> bool {
        self.shares_commits
    }

    /// The stated size.
    pub(super) fn stated(&self) -> Option<usize> {
        (!self.automatic).then_some(self.items)
    }

    /// Whether a commit may wait for more work, given when the last one was.
    pub(super) fn may_share(&self, since: Instant) -> bool {
        let due = self.time_limit.map_or(COMMIT_EVERY, |limit| limit.min(COMMIT_EVERY));
        self.shares_commits && since.elapsed() < due
    }

    /// The same for the chunk loop, where a stated chunk commits at once.
    pub(super) fn lets_commit_wait(&self, since: Instant) -> bool {
        self.automatic && self.may_share(since)
    }

    pub(super) fn is_replaying(&self) -> bool {
        self.replays_left > 0
    }

    /// A chunk rolled back after `records` reads.
    pub(super) fn replay(&mut self, records: u64) {
        if self.rules == Rules::Jsr352 && !self.is_replaying() {
            self.replays_left = records;
        }
    }

    pub(super) fn committed(&mut self) {
        self.replays_left = self.replays_left.saturating_sub(1);
    }

    pub(super) fn begin(&mut self, bytes: u64) {
        (self.began, self.bytes_before, self.next_look) = (Instant::now(), bytes, 1);
    }

    #[inline]
    pub(super) fn is_full(&mut self, taken: usize, bytes: impl FnOnce() -> u64) -> bool {
        taken >= self.next_look && self.look(taken, bytes())
    }

    fn look(&mut self, taken: usize, bytes: u64) -> bool {
        if taken >= self.items || self.is_replaying() {
            return true;
        }
        let stride = match self.time_limit {
            Some(limit) if self.began.elapsed() >= limit => return true,
            Some(_) => 1,
            None if !self.automatic => self.items,
            None if taken < FAST_ITEMS_BETWEEN_LOOKS => taken.min(ITEMS_BETWEEN_LOOKS),
            None => FAST_ITEMS_BETWEEN_LOOKS,
        };
        self.next_look = taken.saturating_add(stride).min(self.items);
        let is_late = || taken >= self.fewest_items && self.began.elapsed() >= COMMIT_EVERY;
        self.automatic && (bytes.saturating_sub(self.bytes_before) >= MOST_BYTES || is_late())
    }

    /// A chunk of `records` has been written.
    pub(super) fn end(&mut self, records: u64) {
        if self.automatic {
            let most = if self.shares_commits { MOST_ITEMS_SHARING_A_COMMIT } else { MOST_ITEMS };
            let fitting = fitting(records, self.began.elapsed(), COMMIT_EVERY);
            self.items = fitting.min(self.items * 8).min(most).max(self.fewest_items);
        }
    }
}

/// How many records would take `wanted`, when `records` took `taken`.
pub(super) fn fitting(records: u64, taken: Duration, wanted: Duration) -> usize {
    let fitting = u128::from(records) * wanted.as_nanos() / taken.as_nanos().max(1);
    usize::try_from(fitting).unwrap_or(usize::MAX)
}
