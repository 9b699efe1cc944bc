//! Fires that meet earlier ones, or the limit.

use batch_core::schedule::{Overlap, Schedule};
use batch_tests::TestDatabase;

use crate::support::*;

batch_tests::on_each_database!(
    by_default_an_overlapping_fire_is_skipped_and_recorded,
    queue_keeps_one_fire_waiting,
);

/// Three fires, none of whose jobs ends before the last.
fn overlapping(rig: &Rig, overlap: Overlap) {
    rig.desk.hold(true);
    rig.add(note("* * * * *").overlap(overlap));
    for time in ["00:01", "00:02", "00:03"] {
        rig.tick(time);
    }
}

fn by_default_an_overlapping_fire_is_skipped_and_recorded(db: &TestDatabase) {
    let rig = Rig::on(db);
    overlapping(&rig, Overlap::default());
    let last = rig.scheduler.list(at("00:03")).unwrap().remove(0).last.unwrap();
    assert_eq!(last.reason.unwrap(), "the fire of 2027-01-02T00:01:00Z was still running");
    rig.release();
    rig.run("00:04");
    assert_eq!(
        rig.outcomes(),
        ["00:01 COMPLETED", "00:02 SKIPPED", "00:03 SKIPPED", "00:04 COMPLETED"]
    );
}

fn queue_keeps_one_fire_waiting(db: &TestDatabase) {
    let rig = Rig::on(db);
    overlapping(&rig, Overlap::Queue);
    assert_eq!(rig.scheduler.status("note", at("00:03")).unwrap().overdue, Some(at("00:02")));
    rig.release();
    rig.run("00:03:30");
    assert_eq!(rig.outcomes(), ["00:01 COMPLETED", "00:02 COMPLETED", "00:03 SKIPPED"]);
}

#[test]
fn allow_runs_fires_side_by_side() {
    let rig = Rig::new();
    overlapping(&rig, Overlap::Allow);
    wait_until("the jobs run", || rig.desk.notes().len() == 3);
    assert_eq!(rig.operator.running_executions("note").unwrap().len(), 3);
    rig.release();
}

#[test]
fn overlap_goes_by_task_and_parameters_not_by_row() {
    let rig = Rig::new();
    rig.desk.hold(true);
    rig.add(note("1 * * * *")).add(note("2 * * * *")).add(note("3 * * * *").parameter("count", 2));
    rig.tick("00:01");
    rig.tick("00:03");
    rig.release();
    assert_eq!(rig.outcomes(), ["00:01 COMPLETED", "00:02 SKIPPED", "00:03 COMPLETED"]);
}

#[test]
fn a_fire_that_was_restarted_by_hand_counts_as_running() {
    let rig = Rig::new();
    rig.desk.fail(true);
    rig.add(note("* * * * *")).run("00:01");
    rig.run("00:01:30");
    rig.desk.fail(false);
    rig.desk.hold(true);
    let restarted = rig.operator.restart(rig.fires()[0].execution.unwrap()).unwrap();
    rig.tick("00:02");
    rig.release();
    restarted.wait().unwrap();
    assert_eq!(rig.outcomes(), ["00:01 COMPLETED", "00:02 SKIPPED"]);
}

#[test]
fn each_fire_is_its_own_instance_and_never_resumes_anothers() {
    let rig = Rig::new();
    rig.desk.fail(true);
    rig.add(Schedule::cron("note", "* * * * *").parameter("text", "same")).run("00:01");
    rig.desk.fail(false);
    rig.run("00:02");
    rig.run("00:03");
    assert_eq!(rig.outcomes(), ["00:01 FAILED", "00:02 COMPLETED", "00:03 COMPLETED"]);
    assert_eq!(rig.operator.instance_count("note").unwrap(), 3);
}

#[test]
fn fires_past_the_limit_wait_for_room() {
    let mut rig = Rig::new();
    rig.scheduler = rig.scheduler.limit(2);
    rig.desk.hold(true);
    for count in 0..5 {
        rig.add(note("0 1 * * *").parameter("count", count));
    }
    let tick = rig.tick("01:00");
    assert_eq!((tick.started.len(), tick.waiting), (2, 3));
    rig.release();
    rig.run("01:05");
    assert_eq!(rig.outcomes(), ["01:00 COMPLETED"; 5]);
}

#[test]
fn a_fire_that_waits_goes_with_its_schedule() {
    let rig = Rig::new();
    overlapping(&rig, Overlap::Queue);
    rig.scheduler.remove("note").unwrap();
    rig.release();
    rig.run("00:04");
    assert_eq!(rig.outcomes(), ["00:01 COMPLETED", "00:02 SKIPPED", "00:03 SKIPPED"]);
    assert_has(rig.fires()[1].reason.as_ref().unwrap(), "paused or removed");
}
