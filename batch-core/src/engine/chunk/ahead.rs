//! Overlaps the calls of a slow processor. Their results enter the chunk in order.

use std::collections::VecDeque;

use anyhow::anyhow;

use super::worker::{Attempt, Workshop};
use crate::artifact::{ItemProcessor, Origin};
use crate::database::Undone;
use crate::engine::failure::catching;
use crate::engine::threads::{Pool, Tasks};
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
            let worker = |_| {
                let own = workshop.clone();
                workshop.worker(step, move |tasks, processor, step| {
                    serve(&own, &tasks, processor, step)
                })
            };
            let pool = Pool::start((0..calls).map(worker))?;
            Ok(Box::new(Calls { pool, out: VecDeque::new(), most: calls * QUEUED_PER_CALL }))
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
    mut processor: Result<&mut P>,
    step: &StepContext,
) {
    tasks.serve(|item| {
        let attempt = catching::<_, Error>(|| match &mut processor {
            Ok(processor) => Ok(workshop.attempt(processor, item, step, None)),
            Err(error) => Err(Fatal::wrap(anyhow!("{error:#}"))),
        });
        attempt.unwrap_or_else(|error| Attempt {
            input: None,
            result: Err(Undone { error, aborted: false }),
        })
    });
}

/// The calls that are under way, without the `Send` bounds that starting them took.
pub(super) trait Ahead<In, Out> {
    /// Starts a call, and returns how many may be out at once.
    fn submit(&mut self, number: u64, origin: Origin, item: In) -> usize;

    /// Waits for the oldest call, if more than `most` are out.
    fn next_beyond(&mut self, most: usize) -> Result<Option<Settled<In, Out>>>;
}

struct Calls<In, Out> {
    pool: Pool<In, Attempt<In, Out>>,
    out: VecDeque<(u64, Origin)>,
    most: usize,
}

impl<In, Out> Ahead<In, Out> for Calls<In, Out> {
    fn submit(&mut self, number: u64, origin: Origin, item: In) -> usize {
        self.pool.submit(item);
        self.out.push_back((number, origin));
        self.most
    }

    fn next_beyond(&mut self, most: usize) -> Result<Option<Settled<In, Out>>> {
        if self.pool.pending() <= most {
            return Ok(None);
        }
        let settled = self.pool.next()?.zip(self.out.pop_front());
        Ok(settled.map(|(attempt, (number, origin))| (number, origin, attempt)))
    }
}
