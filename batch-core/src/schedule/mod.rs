//! Runs jobs at set times, from schedules that are rows in the repository.
//!
//! Any number of clocks may tick, with no leader: a task starts once for given parameters and a
//! given time, and every time that comes due is recorded as run, skipped or missed. That ends at
//! the job's own work, which a crash leaves FAILED, and listed as unfinished, unless the schedule
//! asks for a restart.

mod admin;
mod clock;
mod declared;
mod due;
mod entry;
mod record;
mod start;
mod status;
mod task;
mod tick;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use jiff::Timestamp;
use parking_lot::Mutex;

pub use self::clock::{Clock, RunningClock};
use self::start::Started;
pub use self::status::{Fire, Outcome, ScheduleStatus};
pub use self::tick::{Problem, Tick};
pub use crate::definition::schedule::{Missed, OnCrash, Overlap, Schedule, When};
use crate::{Operator, OperatorError};

type Result<T, E = OperatorError> = std::result::Result<T, E>;

/// Keeps an operator's schedules, and starts their jobs. It is cheap to clone.
///
/// All that it knows is in the repository, and the caller gives the time, so a test can give any.
/// Its calls block; from async code, make them in
/// [`AsyncOperator::call`](crate::operator::AsyncOperator::call).
#[derive(Clone)]
pub struct Scheduler {
    operator: Operator,
    limit: usize,
    here: Arc<Here>,
}

/// What is known only to this process.
#[derive(Default)]
struct Here {
    /// Whether the schedules of `job!` have been written to the table.
    declared: AtomicBool,
    started: Mutex<Started>,
    /// Held while a tick starts jobs, so that two cannot both take the last room.
    starting: Mutex<()>,
}

impl Scheduler {
    /// How many jobs a scheduler runs at once, unless [`limit`](Self::limit) says otherwise.
    pub const DEFAULT_LIMIT: usize = 16;

    /// The scheduler of this operator's jobs and repository. Nothing runs until it ticks.
    pub fn new(operator: &Operator) -> Self {
        Self { operator: operator.clone(), limit: Self::DEFAULT_LIMIT, here: Arc::default() }
    }

    /// Runs at most this many jobs at once. Further fires wait, for this clock or another.
    #[must_use]
    pub fn limit(self, jobs: usize) -> Self {
        Self { limit: jobs, ..self }
    }
}

/// The start of the second that is `seconds` after the one that holds `time`.
fn second(time: Timestamp, seconds: i64) -> Timestamp {
    Timestamp::from_second(time.as_second() + seconds).unwrap_or(time)
}
