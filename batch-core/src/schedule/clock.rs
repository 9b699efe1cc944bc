//! The loop that ticks. It holds nothing that a crash could lose.

use std::collections::HashSet;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;

use super::{Fire, Problem, Result, Scheduler, Tick};
use crate::artifact::StopSignal;
use crate::database::mask_passwords;

const SECOND: Duration = Duration::from_secs(1);

/// How a clock ticks: at each interval, to find edits, and whenever a known fire is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Clock {
    pub(crate) interval: Duration,
    pub(crate) skipped_ticks: u32,
}

impl Default for Clock {
    fn default() -> Self {
        Self::every(SECOND)
    }
}

impl Clock {
    /// A clock that looks at the schedules this often. The default is every second.
    pub const fn every(interval: Duration) -> Self {
        Self { interval, skipped_ticks: 0 }
    }

    /// Runs nothing for its first `ticks` intervals. What comes due in them counts as missed.
    pub const fn skip_first(self, ticks: u32) -> Self {
        Self { skipped_ticks: ticks, ..self }
    }

    /// Ticks `scheduler` on a thread of its own.
    pub fn start(self, scheduler: &Scheduler) -> Result<RunningClock> {
        let ticked = scheduler.clone();
        let mut running = self.start_with(move |now| Ok(ticked.tick(now)?))?;
        running.scheduler = Some(scheduler.clone());
        Ok(running)
    }

    /// Calls `tick` on a thread of its own, for a scheduler that is somewhere else.
    ///
    /// An error is logged, and the clock tries again each second.
    pub fn start_with(
        self,
        tick: impl FnMut(Timestamp) -> crate::Result<Tick> + Send + 'static,
    ) -> Result<RunningClock> {
        let stop = StopSignal::default();
        let (thread, signal) =
            (std::thread::Builder::new().name("batch-clock".into()), stop.clone());
        let thread =
            thread.spawn(move || self.run(&signal, tick)).context("cannot start the clock")?;
        Ok(RunningClock { stop, thread: Some(thread), scheduler: None })
    }

    fn run(self, stop: &StopSignal, mut tick: impl FnMut(Timestamp) -> crate::Result<Tick>) {
        let mut log = Log::default();
        let mut rest = self.interval.saturating_mul(self.skipped_ticks);
        while stop.sleep(rest) {
            let now = Timestamp::now();
            let ticked = tick(now);
            let wake = self.next_tick(now, ticked.as_ref().ok());
            log.note(ticked);
            // If the system's time has been set back, `wake` is far away.
            let until_wake = Timestamp::now().duration_until(wake).try_into().unwrap_or_default();
            rest = self.interval.min(until_wake);
        }
    }

    /// Ticks fall on multiples of the interval, as fires fall on whole seconds and minutes.
    fn next_tick(self, now: Timestamp, tick: Option<&Tick>) -> Timestamp {
        let is_idle = tick.is_some_and(|tick| tick.waiting == 0);
        let interval = if is_idle { self.interval } else { self.interval.min(SECOND) };
        let interval = i64::try_from(interval.as_millis()).unwrap_or(i64::MAX).max(1);
        let multiple = (now.as_millisecond() / interval + 1).saturating_mul(interval);
        let regular = Timestamp::from_millisecond(multiple).unwrap_or(Timestamp::MAX);
        tick.and_then(|tick| tick.next).map_or(regular, |fire| fire.min(regular))
    }
}

/// A clock that is ticking. Dropping it stops it, as [`stop`](Self::stop) does.
#[must_use = "the clock stops when this is dropped"]
pub struct RunningClock {
    stop: StopSignal,
    thread: Option<JoinHandle<()>>,
    scheduler: Option<Scheduler>,
}

impl RunningClock {
    /// Ends the ticking, and [shuts down](Scheduler::shutdown) its scheduler.
    pub fn stop(mut self) -> Result<()> {
        self.end()
    }

    fn end(&mut self) -> Result<()> {
        self.stop.request();
        // On SQLite a tick may be waiting for one of the jobs, so they are stopped first.
        let shut_down = self.scheduler.take().map_or(Ok(()), |scheduler| scheduler.shutdown());
        drop(self.thread.take().map(JoinHandle::join));
        shut_down
    }
}

impl Drop for RunningClock {
    fn drop(&mut self) {
        if let Err(error) = self.end() {
            tracing::error!("the clock did not stop cleanly: {error:#}");
        }
    }
}

/// Says each thing once, though ticks repeat it.
#[derive(Default)]
struct Log {
    problems: HashSet<String>,
    is_paused: bool,
}

impl Log {
    fn note(&mut self, ticked: crate::Result<Tick>) {
        let was_paused = std::mem::replace(&mut self.is_paused, ticked.is_err());
        let tick = match ticked {
            Ok(tick) => tick,
            Err(error) if was_paused || is_shutdown(&error) => return,
            Err(error) => {
                let cause = mask_passwords(&format!("{error:#}"));
                return tracing::error!("the clock is paused, and keeps trying: {cause}");
            }
        };
        if was_paused {
            tracing::warn!("the clock is running again");
        }
        for Fire { schedule, scheduled_at, execution, .. } in &tick.started {
            tracing::info!(schedule, execution, "started the fire of {scheduled_at}");
        }
        for Fire { schedule, scheduled_at, outcome, reason, .. } in &tick.dropped {
            let reason = reason.as_deref().unwrap_or_default();
            tracing::warn!(schedule, "the fire of {scheduled_at} is {outcome}: {reason}");
        }
        for Fire { schedule, scheduled_at, outcome, execution, .. } in &tick.unfinished {
            let text = format!("the fire of {scheduled_at} is {outcome}");
            tracing::error!(schedule, execution, "{text}, and stays so until it is restarted");
        }
        let known = std::mem::take(&mut self.problems);
        for Problem { schedule, message } in tick.problems {
            if self.problems.insert(schedule.clone()) && !known.contains(&schedule) {
                tracing::error!(schedule, "this schedule cannot run: {message}");
            }
        }
    }
}

fn is_shutdown(error: &crate::Error) -> bool {
    matches!(error.downcast_ref(), Some(crate::OperatorError::ShuttingDown))
}
