//! Fires whose process died or shut down. `examples/tasks` kills real processes.

use batch_core::schedule::{OnCrash, Schedule};
use batch_tests::TestDatabase;

use crate::support::*;

batch_tests::on_each_database!(
    a_crashed_job_is_failed_is_not_rerun_and_blocks_nothing,
    a_crashed_fire_is_reported_once_and_listed_until_it_is_restarted,
    a_fire_whose_clock_died_before_its_job_began_is_not_lost,
    a_schedule_may_ask_for_restarts_after_a_crash,
);

/// Ticks, and leaves the tables as a process that died during the job would.
fn die_during(rig: &Rig, db: &TestDatabase, time: &str) {
    rig.desk.fail(true);
    let id = rig.tick(time).started[0].execution.unwrap();
    rig.scheduler.wait();
    rig.desk.fail(false);
    for table in ["BATCH_JOB_EXECUTION", "BATCH_STEP_EXECUTION"] {
        db.execute(&format!(
            "UPDATE {table} SET STATUS = 'STARTED', END_TIME = NULL WHERE JOB_EXECUTION_ID = {id}"
        ));
    }
}

fn a_crashed_job_is_failed_is_not_rerun_and_blocks_nothing(db: &TestDatabase) {
    let rig = Rig::on(db);
    die_during(rig.add(note("* * * * *")), db, "00:01");
    rig.run("00:02");
    assert_eq!(rig.outcomes(), ["00:01 FAILED", "00:02 COMPLETED"]);
    assert_has(rig.fires()[0].reason.as_ref().unwrap(), "the process died");
}

fn a_fire_whose_clock_died_before_its_job_began_is_not_lost(db: &TestDatabase) {
    let rig = Rig::on(db);
    rig.add(Schedule::cron("one-chance", "0 1 * * *").parameter("text", "#{time}").deadline("1s"));
    die_during(&rig, db, "01:00");
    db.execute("UPDATE BATCH_JOB_EXECUTION SET STATUS = 'STARTING', START_TIME = NULL");
    rig.run("01:05");
    rig.run("01:06");
    assert_eq!(rig.desk.notes(), ["01:00:00"]);
    assert_eq!(rig.outcomes(), ["01:00 COMPLETED"]);
}

fn a_schedule_may_ask_for_restarts_after_a_crash(db: &TestDatabase) {
    let rig = Rig::on(db);
    die_during(rig.add(note("0 1 * * *").on_crash(OnCrash::Restart)), db, "01:00");
    rig.run("01:05");
    assert_eq!(rig.desk.notes(), ["01:00"]);
    assert_eq!(rig.operator.instance_count("note").unwrap(), 1);
}

#[test]
fn a_job_that_keeps_killing_its_process_is_given_up() {
    let db = TestDatabase::new(batch_tests::Dialect::Sqlite);
    let rig = Rig::on(&db);
    rig.add(note("0 1 * * *").on_crash(OnCrash::Restart));
    for time in ["01:00", "01:01", "01:02", "01:03"] {
        die_during(&rig, &db, time);
    }
    rig.run("01:04");
    assert_eq!(rig.outcomes(), ["01:00 FAILED"]);
}

#[test]
fn a_job_that_is_not_restartable_is_not_restarted_after_a_crash() {
    let db = TestDatabase::new(batch_tests::Dialect::Sqlite);
    let rig = Rig::on(&db);
    rig.add(
        Schedule::cron("one-chance", "0 1 * * *").parameter("text", "x").on_crash(OnCrash::Restart),
    );
    die_during(&rig, &db, "01:00");
    rig.run("01:01");
    assert_eq!(rig.outcomes(), ["01:00 FAILED"]);
    assert_has(rig.fires()[0].reason.as_ref().unwrap(), "not restartable");
}

#[test]
fn an_error_or_an_operators_stop_is_no_crash() {
    let rig = Rig::new();
    rig.desk.fail(true);
    rig.add(note("0 * * * *").on_crash(OnCrash::Restart)).run("01:00");
    rig.desk.fail(false);
    rig.desk.hold(true);
    let second = rig.tick("02:00").started[0].execution.unwrap();
    wait_until("the jobs run", || !rig.desk.notes().is_empty());
    rig.operator.stop(second).unwrap();
    rig.scheduler.wait();
    rig.run("02:01");
    assert_eq!(rig.outcomes(), ["01:00 FAILED", "02:00 STOPPED"]);
}

#[test]
fn a_shutdown_stops_jobs_and_the_next_clock_resumes_those_that_ask() {
    let db = TestDatabase::new(batch_tests::Dialect::Sqlite);
    let rig = Rig::on(&db);
    rig.desk.hold(true);
    rig.add(note("1 1 * * *"))
        .add(note("2 1 * * *").parameter("count", 2).on_crash(OnCrash::Restart));
    rig.tick("01:02");
    wait_until("the jobs run", || rig.desk.notes().len() == 2);
    rig.scheduler.shutdown().unwrap();

    let next = Rig::on(&db);
    next.run("01:03");
    assert_eq!(next.outcomes(), ["01:01 STOPPED", "01:02 COMPLETED"]);
}

fn a_crashed_fire_is_reported_once_and_listed_until_it_is_restarted(db: &TestDatabase) {
    let rig = Rig::on(db);
    die_during(rig.add(note("* * * * *")), db, "00:01");
    let reported = rig.tick("00:01:30").unfinished;
    assert_eq!(reported, rig.fires());
    assert_eq!(rig.tick("00:01:31").unfinished, []);
    rig.run("00:02");
    let listed = || rig.scheduler.list(at("00:02")).unwrap().remove(0).unfinished;
    assert_eq!(listed(), reported);
    rig.operator.restart(reported[0].execution.unwrap()).unwrap().wait().unwrap();
    assert_eq!(listed(), []);
}
