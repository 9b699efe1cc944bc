//! Times that passed while no clock ran.

use std::time::Duration;

use batch_core::operator::Purge;
use batch_core::schedule::{Missed, Outcome, Overlap, Schedule, When};
use batch_tests::TestDatabase;

use crate::support::*;

batch_tests::on_each_database!(
    by_default_the_latest_missed_time_runs_once_and_the_others_are_recorded,
    all_runs_each_missed_time_in_order,
    a_purge_by_age_takes_old_missed_fires,
    a_single_instant_is_stored_and_fires_once_under_a_later_process,
);

fn by_default_the_latest_missed_time_runs_once_and_the_others_are_recorded(db: &TestDatabase) {
    let rig = Rig::on(db);
    rig.add(note("0 * * * *"));
    assert_eq!(rig.tick("03:30").dropped.len(), 2);
    rig.run("03:31");

    assert_eq!(rig.desk.notes(), ["03:00"]);
    assert_eq!(rig.outcomes(), ["01:00 MISSED", "02:00 MISSED", "03:00 COMPLETED"]);
    assert_has(rig.fires()[0].reason.as_ref().unwrap(), "no clock started it");
}

fn a_purge_by_age_takes_old_missed_fires(db: &TestDatabase) {
    let rig = Rig::on(db);
    rig.scheduler.add(note("0 * * * *"), at("2020-01-01T00:00")).unwrap();
    rig.run("2020-01-01T02:00");
    let day = Purge::older_than(Duration::from_secs(86_400));
    for spares in [day.clone().dry_run(true), day.clone().job("one-chance"), Purge::all_but(1)] {
        rig.operator.purge(spares).unwrap();
    }
    assert_eq!(rig.outcomes(), ["01:00 MISSED", "02:00 COMPLETED"]);
    rig.operator.purge(day).unwrap();
    assert_eq!(rig.outcomes(), ["02:00 COMPLETED"]);
}

fn all_runs_each_missed_time_in_order(db: &TestDatabase) {
    let rig = Rig::on(db);
    rig.add(note("0 * * * *").missed(Missed::All)).run("03:30");
    assert_eq!(rig.desk.notes(), ["01:00", "02:00", "03:00"]);
}

fn a_single_instant_is_stored_and_fires_once_under_a_later_process(db: &TestDatabase) {
    Rig::on(db).add(Schedule::new("note", When::In("7 days".into())).parameter("text", "#{date}"));

    let rig = Rig::on(db);
    rig.run("2027-01-08T23:59:59");
    assert_eq!(rig.fires(), []);
    rig.run("2027-01-09T06:00");
    rig.run("2027-01-16T00:00");
    assert_eq!(rig.desk.notes(), ["2027-01-09"]);
    assert_eq!(rig.scheduler.status("note", at("2027-01-16T00:00")).unwrap().next, []);
}

#[test]
fn a_late_tick_loses_no_minute() {
    let rig = Rig::new();
    rig.add(note("1 * * * *")).add(note("2 * * * *")).run("00:00:59");
    rig.run("00:03:10");
    assert_eq!(rig.outcomes(), ["00:01 COMPLETED", "00:02 COMPLETED"]);
}

#[test]
fn skip_runs_only_what_is_at_most_a_minute_late() {
    let rig = Rig::new();
    rig.add(note("0 * * * *").missed(Missed::Skip)).run("01:01:00");
    rig.run("02:01:01");
    assert_eq!(rig.outcomes(), ["01:00 COMPLETED", "02:00 MISSED"]);
}

#[test]
fn a_deadline_drops_what_is_later_than_it() {
    let rig = Rig::new();
    rig.add(note("0 * * * *").missed(Missed::All).deadline("90m")).run("03:30");
    assert_eq!(rig.outcomes(), ["01:00 MISSED", "02:00 COMPLETED", "03:00 COMPLETED"]);
}

#[test]
fn a_deadline_applies_to_a_fire_that_waits() {
    let rig = Rig::new();
    rig.desk.hold(true);
    rig.add(note("0 * * * *").overlap(Overlap::Queue).deadline("10m")).tick("01:00");
    rig.tick("02:00");
    rig.release();
    rig.run("02:11");
    assert_eq!(rig.outcomes(), ["01:00 COMPLETED", "02:00 MISSED"]);
}

#[test]
fn years_of_missed_seconds_leave_a_bounded_backlog_and_a_record_of_the_rest() {
    let rig = Rig::new();
    rig.add(note("* * * * * *").missed(Missed::All));
    let tick = rig.tick("2037-01-02T00:00");

    assert_eq!((tick.started.len(), tick.waiting), (1, 99));
    let [rest] = &tick.dropped[..] else { panic!("{:?}", tick.dropped) };
    assert_eq!((rest.scheduled_at, rest.outcome), (at("00:00:01"), Outcome::Missed));
    assert_has(rest.reason.as_ref().unwrap(), "any time up to 2037-01-01T23:58:20Z");
}

#[test]
fn nothing_reaches_back_before_a_schedule_was_added_or_resumed() {
    let rig = Rig::new();
    rig.scheduler.add(note("0 * * * *").missed(Missed::All), at("02:00:00.5")).unwrap();
    rig.run("02:00:00.9");
    rig.run("03:00");
    assert_eq!(rig.scheduler.pause("note", at("03:30")).unwrap().next, []);
    rig.run("04:00");
    rig.scheduler.resume("note", at("06:30")).unwrap();
    rig.run("07:30");
    assert_eq!(rig.outcomes(), ["03:00 COMPLETED", "07:00 COMPLETED"]);
}

#[test]
fn resuming_a_schedule_that_is_not_paused_drops_nothing() {
    let rig = Rig::new();
    rig.add(note("0 1 * * *")).scheduler.resume("note", at("02:00")).unwrap();
    rig.run("02:01");
    assert_eq!(rig.desk.notes(), ["01:00"]);
}

#[test]
fn a_time_that_a_pause_drops_is_recorded() {
    let rig = Rig::new();
    rig.add(note("0 1 * * *")).scheduler.pause("note", at("02:00")).unwrap();
    let once = Schedule::new("note", When::At("2027-01-02 04:00".into())).parameter("text", "x");
    rig.add(once.name("once")).scheduler.pause("once", at("03:00")).unwrap();
    rig.scheduler.resume("once", at("05:00")).unwrap();
    rig.run("05:01");
    assert_eq!(rig.outcomes(), ["01:00 MISSED", "04:00 MISSED"]);
}

#[test]
fn a_schedule_that_no_clock_serves_is_overdue() {
    let rig = Rig::new();
    let overdue = |time| rig.scheduler.list(at(time)).unwrap()[0].overdue;
    rig.add(note("0 * * * *"));
    assert_eq!([overdue("01:00:01"), overdue("03:00")], [None, Some(at("01:00"))]);
    rig.run("03:00");
    assert_eq!(overdue("03:30"), None);
}
