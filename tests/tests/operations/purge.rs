//! Deleting old history.

use std::assert_matches;
use std::time::Duration;

use batch_core::OperatorError;
use batch_core::operator::{ExecutionFilter, Purge};
use batch_core::prelude::*;
use batch_tests::{TestDatabase, on_each_database};

use crate::support::{Billing, Sweep, backdate, ids, operator, trial};

on_each_database!(
    by_age_it_spares_what_is_young_or_can_be_restarted,
    by_count_it_keeps_each_jobs_newest,
    a_purged_instance_still_cannot_run_twice,
    an_older_failure_does_not_come_back_when_its_successor_is_purged,
    it_leaves_no_row_behind,
);

const MONTH: Duration = Duration::from_secs(30 * 24 * 3600);

fn left(operator: &Operator) -> Vec<i64> {
    ids(operator, ExecutionFilter::default())
}

fn by_age_it_spares_what_is_young_or_can_be_restarted(database: &TestDatabase) {
    let operator = operator(database);
    let runs = [
        (1, false),
        (2, true),
        (3, true),
        (4, true),
        (4, false),
        (5, true),
        (5, false),
        (6, false),
    ];
    for (day, fails) in runs {
        operator.run(Billing { day, fails }).unwrap();
    }
    operator.abandon(3).unwrap();
    (1..=6).for_each(|id| backdate(database, id, "2020-01-01 00:00:00"));

    let foreseen = operator.purge(Purge::older_than(MONTH).dry_run(true)).unwrap();
    assert_eq!(left(&operator).len(), 8);
    let purged = operator.purge(Purge::older_than(MONTH)).unwrap();

    assert_eq!((purged.instances, purged.executions, purged.spared), (3, 4, 1));
    assert_eq!(foreseen, purged);
    assert_eq!(left(&operator), [8, 7, 6, 2]);
    let restarted = operator.restart(Restart::of(2).parameter("fails", false)).unwrap();
    assert_eq!(restarted.wait().unwrap().status, BatchStatus::Completed);
}

fn by_count_it_keeps_each_jobs_newest(database: &TestDatabase) {
    let operator = operator(database);
    for day in 1..=4 {
        operator.run(Billing { day, fails: false }).unwrap();
        operator.run(Sweep { fails: false }).unwrap();
    }
    assert_eq!(operator.purge(Purge::older_than(MONTH).keep(1)).unwrap().instances, 0);
    operator.purge(Purge::all_but(3)).unwrap();
    assert_eq!(left(&operator), [8, 7, 6, 5, 4, 3]);
    operator.purge(Purge::all_but(1).job("tidy-up")).unwrap();
    assert_eq!(left(&operator), [8, 7, 5, 3]);
}

fn a_purged_instance_still_cannot_run_twice(database: &TestDatabase) {
    let operator = operator(database);
    let day = |day| Launch::from(Billing { day, fails: false });
    operator.run(day(1)).unwrap();
    operator.abandon(operator.run(Billing { day: 2, fails: true }).unwrap().id).unwrap();
    operator.run(Sweep { fails: false }).unwrap();
    assert_eq!(operator.purge(Purge::all_but(0)).unwrap().instances, 3);

    assert_matches!(operator.run(day(1)), Err(OperatorError::AlreadyComplete { execution: 1 }));
    assert_matches!(operator.run(day(2)), Err(OperatorError::Abandoned { execution: 2 }));
    assert_eq!(operator.run(Sweep { fails: false }).unwrap().id, 4);

    // What is started afresh takes its place, and resumes as any instance does.
    let afresh = operator.run(Launch::from(Billing { day: 1, fails: true }).afresh()).unwrap();
    assert_eq!(operator.run(day(1)).unwrap().instance_id, afresh.instance_id);
    operator.purge(Purge::all_but(0)).unwrap();
    assert_matches!(operator.run(day(1)), Err(OperatorError::AlreadyComplete { execution: 6 }));
}

fn an_older_failure_does_not_come_back_when_its_successor_is_purged(database: &TestDatabase) {
    let operator = operator(database);
    for fails in [true, false] {
        operator.start(Billing { day: 1, fails }).unwrap().wait().unwrap();
        operator.start(Sweep { fails }).unwrap().wait().unwrap();
    }
    operator.purge(Purge::all_but(0)).unwrap();
    assert_eq!(left(&operator), [2, 1]);

    let again = operator.run(Billing { day: 1, fails: false });
    assert_matches!(again, Err(OperatorError::AlreadyComplete { execution: 3 }));
    assert_eq!(operator.run(Sweep { fails: false }).unwrap().instance_id, 5);
}

fn it_leaves_no_row_behind(database: &TestDatabase) {
    let operator = operator(database);
    for day in 1..=205 {
        operator.run(Billing { day, fails: false }).unwrap();
    }
    database.execute("DELETE FROM BATCH_LOG");
    // More than one transaction deletes: 150 lines and skips for each of them.
    let many =
        "FROM BATCH_STEP_EXECUTION A, BATCH_STEP_EXECUTION B WHERE B.STEP_EXECUTION_ID <= 150";
    database.execute(&format!(
        "INSERT INTO BATCH_LOG SELECT A.JOB_EXECUTION_ID, B.STEP_EXECUTION_ID, A.START_TIME, 'INFO', NULL, '', '', '{{}}' {many}"
    ));
    database.execute(&format!(
        "INSERT INTO BATCH_SKIP SELECT A.STEP_EXECUTION_ID, B.STEP_EXECUTION_ID, 'read', NULL, '' {many}"
    ));

    assert_eq!(operator.purge(Purge::all_but(1)).unwrap().instances, 204);

    let rows = |table: &str| database.numbers(&format!("SELECT COUNT(*) FROM BATCH_{table}"))[0];
    let tables = [
        "JOB_INSTANCE",
        "INSTANCE_IDENTITY",
        "JOB_EXECUTION",
        "JOB_EXECUTION_CONTEXT",
        "STEP_EXECUTION",
        "STEP_EXECUTION_CONTEXT",
    ];
    assert_eq!(tables.map(rows), [1; 6]);
    assert_eq!(["JOB_EXECUTION_PARAMS", "LOG", "SKIP"].map(rows), [2, 150, 150]);
}

#[test]
fn the_command_spares_a_job_that_is_running() {
    let program = trial();
    program.run("run speak text=once").exits(0);
    let waiting = program.start("run wait");
    waiting.await_text("waiting");

    program.run("purge --older-than 1d").exits(0).prints("deleted 0 instances");
    program.run("purge --keep 0 --dry-run").prints("would delete 1 instance with 1 execution");
    program.run("purge --older-than 0s").prints("deleted 1 instance with 1 execution");
    program.run("run speak text=once").exits(4).says("already complete");

    program.write("go", "");
    waiting.wait().exits(0);
    assert_eq!(program.statuses(), ["COMPLETED"]);
}
