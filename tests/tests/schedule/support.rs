//! A job that notes each call, and a scheduler to run it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use batch_core::operator::OperatorBuilder;
use batch_core::prelude::*;
use batch_core::schedule::{Fire, Schedule, Scheduler, Tick};
use batch_tests::TestDatabase;
pub(crate) use batch_tests::wait_until;
use jiff::Timestamp;

/// Where jobs note their calls, and learn how to behave.
#[derive(Default)]
pub(crate) struct Desk {
    notes: Mutex<Vec<String>>,
    holds: AtomicBool,
    fails: AtomicBool,
}

impl Desk {
    /// Whether jobs wait, once they have made their note.
    pub(crate) fn hold(&self, holds: bool) {
        self.holds.store(holds, Ordering::SeqCst);
    }

    /// Whether jobs fail, before they make their note.
    pub(crate) fn fail(&self, fails: bool) {
        self.fails.store(fails, Ordering::SeqCst);
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        self.notes.lock().unwrap().clone()
    }
}

#[batchlet]
pub(crate) fn jot(
    step: &StepContext,
    #[property] text: String,
    #[resource] desk: &Desk,
) -> Result<()> {
    ensure!(!desk.fails.load(Ordering::SeqCst), "told to fail");
    desk.notes.lock().unwrap().push(text);
    while desk.holds.load(Ordering::SeqCst) && !step.stop().is_requested() {
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

job! {
    pub(crate) job Note(text: String, count: u32 = 1) {
        step note { batchlet: Jot { text } }
    }

    pub(crate) job OneChance(text: String) {
        restartable: false,
        step note { batchlet: Jot { text } }
    }
}

pub(crate) struct Rig {
    pub(crate) desk: Arc<Desk>,
    pub(crate) operator: Operator,
    pub(crate) scheduler: Scheduler,
}

impl Rig {
    pub(crate) fn new() -> Self {
        Self::of(Operator::builder().database(":memory:"))
    }

    pub(crate) fn on(database: &TestDatabase) -> Self {
        Self::of(Operator::builder().database(database.url()))
    }

    pub(crate) fn of(builder: OperatorBuilder) -> Self {
        let desk = Arc::new(Desk::default());
        let builder = builder.job::<Note>().job::<OneChance>().shared_resource(desk.clone());
        let operator = builder.build().unwrap();
        Self { desk, scheduler: Scheduler::new(&operator), operator }
    }

    /// Adds it at 00:00:00 of the tests' day.
    #[track_caller]
    pub(crate) fn add(&self, schedule: Schedule) -> &Self {
        self.scheduler.add(schedule, at("00:00")).unwrap();
        self
    }

    /// Ticks, and leaves the jobs running.
    #[track_caller]
    pub(crate) fn tick(&self, time: &str) -> Tick {
        self.scheduler.tick(at(time)).unwrap()
    }

    /// Ticks, and waits for the jobs, until no fire waits.
    #[track_caller]
    pub(crate) fn run(&self, time: &str) {
        wait_until("no fire waits", || {
            let tick = self.tick(time);
            self.scheduler.wait();
            tick.waiting == 0
        });
    }

    pub(crate) fn release(&self) {
        self.desk.hold(false);
        self.scheduler.wait();
    }

    /// Oldest first.
    pub(crate) fn fires(&self) -> Vec<Fire> {
        self.scheduler.fires(None, 0, 1000).unwrap().into_iter().rev().collect()
    }

    /// Each fire's hour, minute and outcome, oldest first.
    pub(crate) fn outcomes(&self) -> Vec<String> {
        let show = |fire: &Fire| format!("{} {}", fire.scheduled_at.strftime("%R"), fire.outcome);
        self.fires().iter().map(show).collect()
    }
}

/// A schedule, named `note`, whose job notes the hour and minute of each fire.
pub(crate) fn note(cron: &str) -> Schedule {
    Schedule::cron("note", cron).parameter("text", "#{time:%R}")
}

/// A time in UTC. Without a date it is on the tests' day, Saturday 2027-01-02.
pub(crate) fn at(time: &str) -> Timestamp {
    let day = if time.contains('T') { "" } else { "2027-01-02T" };
    format!("{day}{time}Z").parse().unwrap()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in `{text}`");
}
