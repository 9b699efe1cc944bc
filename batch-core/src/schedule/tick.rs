//! One look at the schedules.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Fire, Result, Scheduler, second};
use crate::database::mask_passwords;
use crate::operator::scheduling::{FireRow, FireState, ScheduleRow};
use crate::{BatchStatus, OperatorError};

/// What one tick did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tick {
    /// The fires whose jobs it started.
    pub started: Vec<Fire>,
    /// The fires that it recorded as skipped or missed.
    pub dropped: Vec<Fire>,
    /// The fires whose jobs it found failed or stopped, and that no clock will take up again.
    pub unfinished: Vec<Fire>,
    /// The schedules that it could not run. Each is reported at every tick until it is mended.
    pub problems: Vec<Problem>,
    /// How many fires wait for an earlier one, or for room under the limit.
    pub waiting: usize,
    /// When a schedule is next due.
    pub next: Option<Timestamp>,
}

/// What keeps a schedule from running.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The schedule's name.
    pub schedule: String,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    pub(super) fn new(schedule: &str, error: OperatorError) -> Self {
        let message = mask_passwords(&format!("{:#}", crate::Error::new(error)));
        Self { schedule: schedule.to_owned(), message }
    }
}

impl Tick {
    /// Notes a fire that has just changed, if its work is left undone.
    pub(super) fn note(&mut self, fire: FireRow) {
        match (fire.state, fire.attempt.map(|attempt| attempt.status)) {
            (FireState::Skipped | FireState::Missed, _) => self.dropped.push(fire.into()),
            (FireState::Ended, Some(BatchStatus::Failed | BatchStatus::Stopped)) => {
                self.unfinished.push(fire.into());
            }
            _ => {}
        }
    }
}

impl Scheduler {
    /// Starts what is due at `now`, each job on a thread of its own, and returns without waiting.
    ///
    /// It covers all the time since the last tick of any clock, and a second tick for the same
    /// time, or an earlier one, starts nothing twice. After an error nothing is lost: tick again.
    pub fn tick(&self, now: Timestamp) -> Result<Tick> {
        let (now, mut tick) = (second(now, 0), Tick::default());
        self.declare()?;
        self.follow_running(&mut tick)?;
        self.record_due(now, &mut tick)?;
        self.start_waiting(now, &mut tick)?;
        tick.next =
            self.operator.read_schedules(|connection| ScheduleRow::earliest(connection, now))?;
        Ok(tick)
    }
}
