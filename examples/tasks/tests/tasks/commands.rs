//! The imported tasks, and the `schedule` command.

use batch_tests::{Dialect, Program, Started, TestDatabase, wait_until};

use crate::support::*;

batch_tests::on_each_database!(the_clock_runs_a_task_of_each_type);

fn the_clock_runs_a_task_of_each_type(db: &TestDatabase) {
    run(db, "run|set-up");
    run(db, "schedule|add|CloseLedger|--in|1s");
    run(db, "schedule|add|Announce|--in|1s");
    let clock = clock(db);
    wait_until("the clocks get that far", || {
        ["CloseLedger", "Announce"].iter().all(|task| has_outcome(db, task, "COMPLETED"))
    });

    assert_eq!(ledger(db), ["day opened", "interest posted"]);
    let entry =
        r#"{"plugin.class": "ops.PrintEntry", "task_name": "Announce", "task_type": "plugin"}"#;
    assert!(
        clock.printed().concat().contains(&format!("Announce: {entry}")),
        "{}",
        clock.printed().concat()
    );
    assert!(run(db, "schedule|list").contains("COMPLETED (execution "));
}

#[test]
fn each_service_commits_alone_and_the_first_failure_ends_the_task() {
    let db = &TestDatabase::new(Dialect::Sqlite);
    let refusing = |entry: &str| {
        db.execute(&format!(
            "DROP TABLE IF EXISTS ledger; CREATE TABLE ledger (entry TEXT CHECK (entry <> '{entry}'))"
        ));
        attempt(db, "run|CloseLedger|--new").exits(1);
        ledger(db)
    };
    assert_eq!(refusing("day opened"), [""; 0]);
    assert_eq!(refusing("interest posted"), ["day opened"]);
}

#[test]
fn a_schedule_is_added_listed_paused_resumed_and_removed() {
    let db = &TestDatabase::new(Dialect::Sqlite);
    let added =
        run(db, "schedule|add|Announce|--fields|2999 1 1,2 9 30 *|--zone|Asia/Tokyo|--name|far");
    assert!(added.contains("At 09:30") && added.contains("(Asia/Tokyo)"), "{added}");
    assert!(added.contains("Tue 2999-01-01 09:30:00 +09:00\n"), "{added}");
    assert!(run(db, "schedule|list").contains(&added));
    assert!(run(db, "schedule|pause|far").starts_with("far (paused)\n"));
    assert_eq!(run(db, "schedule|resume|far"), added);

    db.execute("UPDATE BATCH_SCHEDULE SET TIME_ZONE = 'Mars', NEXT_FIRE = '2020-01-01 00:00:00'");
    let listed = run(db, "schedule|list");
    assert!(listed.contains("OVERDUE   since Wed 2020-01-01"), "{listed}");
    assert!(listed.contains("INVALID   there is no time zone `Mars`"), "{listed}");
    assert_eq!(run(db, "schedule|remove|far"), "removed far\n");
    assert!(!run(db, "schedule|list").contains("far"));
}

#[test]
fn a_mistake_is_bad_usage_and_leaves_no_repository() {
    let program = Program::new(TASKS);
    for line in [
        "schedule|add|Announce",
        "schedule|add|Announce|--cron|@daily|--in|1h",
        "schedule|add|Announce|--cron|0 24 * * *",
        "schedule|add|Anounce|--cron|@daily",
        "schedule|add|statement|--cron|@daily|as_of=noon",
        "schedule|pause|nothing",
        "clock|--interval|0s",
    ] {
        let status = program.command("").args(line.split('|')).output().unwrap().status;
        assert_eq!(status.code(), Some(2), "{line}");
    }
    assert_eq!(program.files(), [""; 0]);
}

#[test]
fn a_secret_comes_from_the_clocks_environment() {
    let db = &TestDatabase::new(Dialect::Sqlite);
    let added = run(db, "schedule|add|statement|--in|1s|as_of=#{timestamp}|signed_with=hunter2");
    assert!(added.contains("BATCH_SECRET_SIGNED_WITH") && !added.contains("hunter2"), "{added}");
    run(db, "run|set-up");

    let without = clock(db);
    without.await_text("set BATCH_SECRET_SIGNED_WITH");
    assert_eq!(fires(db, "statement").len(), 0);
    let mut with = tasks(db, CLOCK);
    with.env("BATCH_SECRET_SIGNED_WITH", "hunter2");
    let _with = Started::from(with);
    wait_until("the clocks get that far", || has_outcome(db, "statement", "COMPLETED"));
    assert!(ledger(db)[0].ends_with(", signed"));
    assert_eq!(fires(db, "statement")[0]["parameters"]["signed_with"], "***");
}
