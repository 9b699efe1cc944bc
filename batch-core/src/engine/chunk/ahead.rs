//! Overlaps the calls of a slow processor. Their results enter the chunk in order.

use std::collections::VecDeque;

use anyhow::anyhow;
use crossbeam_channel::{Receiver, Sender};

use super::workshop::{Attempt, Workshop};
use crate::artifact::{ItemProcessor, Origin};
use crate::database::Undone;
use crate::engine::failure::catching;
use crate::threads::{Pool, Tasks};
use crate::{Error, Fatal, Result, StepContext};

/// One slow call holds back the results behind it, so more are queued than can run.
const QUEUED_PER_CALL: usize = 4;
const MOST_CALLS: usize = 4096;

type Start<P> = fn(&Workshop<P>, usize, &StepContext) -> Result<Started<P>>;
type Started<P> = Box<dyn Ahead<<P as ItemProcessor>::In, <P as ItemProcessor>::Out>>;
/// An item's number, where it came from, and what came of it.
type Settled<In, Out> = (u64, Origin, Attempt<In, Out>);

/// Proof that a processor's items can cross threads.
pub struct Concurrent<P: ItemProcessor>(Start<P>);

impl<P: ItemProcessor> Clone for Concurrent<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: ItemProcessor> Copy for Concurrent<P> {}

impl<P: ItemProcessor<In: Send, Out: Send> + 'static> Default for Concurrent<P> {
    fn default() -> Self {
        Self(|workshop, calls, step| {
            let turns = Turns::new(calls);
            let worker = |_| {
                let (own, turns) = (workshop.clone(), turns.clone());
                workshop.worker(step, move |tasks, processor, step| {
                    serve(&own, &tasks, &turns, processor, step)
                })
            };
            let pool = Pool::start((0..calls).map(worker))?;
            Ok(Box::new(Calls { pool, turns, out: VecDeque::new(), most: calls * QUEUED_PER_CALL }))
        })
    }
}

impl<P: ItemProcessor> Concurrent<P> {
    pub(super) fn start(
        self,
        workshop: &Workshop<P>,
        calls: usize,
        step: &StepContext,
    ) -> Result<Started<P>> {
        anyhow::ensure!(
            calls <= MOST_CALLS,
            "`concurrency` is {calls}, and the limit is {MOST_CALLS}"
        );
        (self.0)(workshop, calls, step)
    }
}

fn serve<P: ItemProcessor + 'static>(
    workshop: &Workshop<P>,
    tasks: &Tasks<P::In, Attempt<P::In, P::Out>>,
    turns: &Turns,
    mut processor: Result<&mut P>,
    step: &StepContext,
) {
    tasks.serve(|item| {
        let _turn = turns.take();
        let attempt = catching::<_, Error>(|| match &mut processor {
            Ok(processor) => {
                let mut attempt = Attempt::with(Some(item));
                workshop.attempt(processor, &mut attempt, step, None);
                Ok(attempt)
            }
            Err(error) => Err(Fatal::wrap(anyhow!("{error:#}"))),
        });
        attempt.unwrap_or_else(|error| Attempt {
            failure: Some(Undone { error, aborted: false }),
            ..Attempt::with(None)
        })
    });
}

/// Keeps to the step's `concurrency`, although a retry runs on the step's thread, beside the workers.
#[derive(Clone)]
struct Turns(Sender<()>, Receiver<()>);

/// The right to make one call.
pub(super) struct Turn(Receiver<()>);

impl Turns {
    fn new(calls: usize) -> Self {
        let (taken, returned) = crossbeam_channel::bounded(calls);
        Self(taken, returned)
    }

    fn take(&self) -> Turn {
        self.0.send(()).unwrap_or_default();
        Turn(self.1.clone())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.recv().unwrap_or_default();
    }
}

/// The calls that are under way, without the `Send` bounds that starting them took.
pub(super) trait Ahead<In, Out> {
    /// Starts a call, and returns how many may be out at once.
    fn submit(&mut self, number: u64, origin: Origin, item: In) -> usize;

    /// Waits until the step's own thread may make a call.
    fn turn(&self) -> Turn;

    /// Waits for the oldest call, if more than `most` are out.
    fn next_beyond(&mut self, most: usize) -> Result<Option<Settled<In, Out>>>;
}

struct Calls<In, Out> {
    pool: Pool<In, Attempt<In, Out>>,
    turns: Turns,
    out: VecDeque<(u64, Origin)>,
    most: usize,
}

impl<In, Out> Ahead<In, Out> for Calls<In, Out> {
    fn submit(&mut self, number: u64, origin: Origin, item: In) -> usize {
        self.pool.submit(item);
        self.out.push_back((number, origin));
        self.most
    }

    fn turn(&self) -> Turn {
        self.turns.take()
    }

    fn next_beyond(&mut self, most: usize) -> Result<Option<Settled<In, Out>>> {
        if self.pool.pending() <= most {
            return Ok(None);
        }
        let settled = self.pool.next()?.zip(self.out.pop_front());
        Ok(settled.map(|(attempt, (number, origin))| (number, origin, attempt)))
    }
}
