//! Runs a step one chunk at a time.
//!
//! A writer that uses the step's transaction, or that goes back to its checkpoint, never repeats
//! an item after a restart. Any other writer may see the last chunk again.

mod ahead;
mod blocks;
mod body;
mod commit;
mod convert;
mod items;
mod pace;
mod policy;
mod recover;
mod workers;
mod workshop;
mod write;

use std::time::{Duration, Instant};

use anyhow::anyhow;

use self::ahead::Ahead;
pub use self::ahead::Concurrent;
pub(super) use self::body::ChunkBody;
use self::body::Parts;
use self::pace::Pace;
use self::policy::Policy;
use self::workers::Workers;
use super::failure::Failure;
use super::ledger::Ledger;
use crate::artifact::{ItemProcessor, ItemReader, ItemWriter, Origin};
use crate::{Counts, Error, Reject, Skip, StepContext};

/// A chunk step between opening its artifacts and closing them.
struct Chunks<'a, 'l, P: ItemProcessor, W> {
    step: &'a StepContext,
    ledger: &'a mut Ledger<'l>,
    parts: &'a mut Parts<P, W>,
    policy: &'a mut Policy,
    pace: &'a mut Pace,
    ahead: Option<Box<dyn Ahead<P::In, P::Out>>>,
    is_bare: bool,
    has_run_blocks: bool,
    pending: Pending,
    list: List<P::Out>,
}

/// What has happened since the last commit.
struct Pending {
    since: Instant,
    /// Records taken from the reader, good or bad.
    records: u64,
    counts: Counts,
    skips: Vec<Skip>,
    rejects: Vec<Reject>,
}

impl Default for Pending {
    fn default() -> Self {
        let (since, counts) = (Instant::now(), Counts::default());
        Self { since, records: 0, counts, skips: Vec::new(), rejects: Vec::new() }
    }
}

/// The items that wait to be written.
struct List<T> {
    items: Vec<T>,
    /// The number that each had in the input.
    numbers: Vec<u64>,
    /// Where each came from; kept only for a writer of rejects.
    origins: Vec<Origin>,
}

/// Why a chunk's reading ended.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Full,
    End,
    Stop,
}

/// Why the chunks cannot go on.
struct Interrupt(Box<(Failure, Then)>);

/// What follows the rollback.
#[derive(Clone, Copy)]
enum Then {
    Fail,
    /// The chunk has committed, so there is no rollback.
    FailAfterCommit,
    Replay {
        after: Duration,
    },
    Stop,
}

impl From<Error> for Interrupt {
    #[cold]
    fn from(error: Error) -> Self {
        Self(Box::new((error.into(), Then::Fail)))
    }
}

/// What a chunk reads from: the step's reader, or one block of it.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Reader,
    Block,
}

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// Runs to the end of the input, or to a stop, and commits all but a last chunk that it holds.
    fn run<R: ItemReader<Item = P::In>>(&mut self, reader: &mut R) -> Result<Edge, Interrupt> {
        self.is_bare = self.needs_no_care();
        let mut workers = Workers::default();
        loop {
            let edge = match self.run_blocks(reader, &mut workers)? {
                Edge::Full => self.chunk(reader, Source::Reader)?,
                edge => edge,
            };
            if edge != Edge::Full {
                return Ok(edge);
            }
        }
    }

    /// The one chunk loop: read and process, write, commit.
    fn chunk<S>(&mut self, reader: &mut S, source: Source) -> Result<Edge, Interrupt>
    where
        S: ItemReader<Item = P::In> + ?Sized,
    {
        let step = self.step;
        if step.stop().is_pending() {
            self.commit_pending(reader)?;
            return Ok(Edge::Stop);
        }
        let mut timeout = None;
        if let Some(algorithm) = &mut self.parts.algorithm {
            timeout = algorithm.timeout(step)?;
            algorithm.begin(step)?;
        }
        self.parts.listeners.tell(|listener| listener.before_chunk(step))?;

        let (records_before, read_before) = (self.pending.records, self.pending.counts.read);
        self.pace.begin(reader.progress().bytes);
        let edge = self.fill(reader)?;
        self.settle(0)?;
        let records = self.pending.records - records_before;
        if source == Source::Block && records == 0 {
            self.commit_pending(reader)?;
            return Ok(edge);
        }
        self.write(self.pending.counts.read > read_before)?;
        if !P::PURE && step.session.borrow().locks_whole_database() {
            // The processor may write on a connection of its own, and would wait for this one.
            self.pace.allow_shared_commits(false);
        }
        self.pace.end(records);
        self.parts.listeners.tell(|listener| listener.after_chunk(step))?;

        if let Some(limit) = timeout.filter(|&t| !t.is_zero() && self.pending.since.elapsed() > t) {
            return Err(anyhow!("the chunk took longer than its timeout of {limit:?}").into());
        }
        if (source, edge) == (Source::Reader, Edge::End) {
            self.commit_last(reader)?;
        } else if edge != Edge::Full || !self.pace.lets_commit_wait(self.pending.since) {
            self.commit(reader)?;
        }
        Ok(edge)
    }

    /// Reads and processes until the chunk is full.
    fn fill<S>(&mut self, reader: &mut S) -> Result<Edge, Interrupt>
    where
        S: ItemReader<Item = P::In> + ?Sized,
    {
        let mut taken = 0;
        loop {
            let more = self.take(reader)?;
            taken += 1;
            let ready = match &mut self.parts.algorithm {
                Some(algorithm) if !self.pace.is_replaying() => algorithm.is_ready(self.step)?,
                _ => self.pace.is_full(taken, || reader.progress().bytes),
            };
            if !more {
                return Ok(Edge::End);
            } else if self.step.stop().is_pending() {
                return Ok(Edge::Stop);
            } else if ready {
                return Ok(Edge::Full);
            }
        }
    }

    /// The number, in the whole input, of the last record taken.
    fn position(&self) -> u64 {
        self.ledger.state.position + self.pending.records
    }
}
