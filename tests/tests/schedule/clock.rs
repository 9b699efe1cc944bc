//! The loop, inside a host program.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use batch_core::prelude::*;
use batch_core::schedule::{Clock, Schedule, Tick, When};
use jiff::Timestamp;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn a_clock_wakes_for_a_fire_whatever_its_interval_and_stops_its_jobs_when_dropped() {
    let rig = Rig::new();
    rig.desk.hold(true);
    let soon = Schedule::new("note", When::In("1s".into())).parameter("text", "soon");
    rig.scheduler.add(soon, Timestamp::now()).unwrap();

    let clock = Clock::every(HOUR).start(&rig.scheduler).unwrap();
    wait_until("the job runs", || rig.desk.notes() == ["soon"]);
    drop(clock);
    let fire = rig.fires().remove(0);
    assert_eq!(fire.outcome.to_string(), "STOPPED");
    assert!(fire.started_at.unwrap() >= fire.scheduled_at);
}

/// Starts a clock whose first three ticks fail, and gives its count of ticks.
fn counted(clock: Clock) -> (batch_core::schedule::RunningClock, impl Fn() -> usize) {
    let ticks = Arc::new(AtomicUsize::new(0));
    let seen = ticks.clone();
    let running = clock.start_with(move |_| {
        ensure!(ticks.fetch_add(1, Ordering::SeqCst) >= 3, "the database is down");
        Ok(Tick::default())
    });
    (running.unwrap(), move || seen.load(Ordering::SeqCst))
}

#[test]
fn a_failed_tick_does_not_end_the_clock_and_skipped_ticks_run_nothing() {
    let (skipping, skipped) = counted(Clock::every(HOUR).skip_first(1));
    let (_failing, ticks) = counted(Clock::every(Duration::from_millis(5)));
    wait_until("it ticks on", || ticks() > 5);
    skipping.stop().unwrap();
    assert_eq!(skipped(), 0);
}
