//! What `add` refuses, and what it keeps out of the table.

use batch_core::prelude::*;
use batch_core::schedule::{Schedule, When};
use batch_tests::{Dialect, TestDatabase};

use crate::support::*;

#[test]
fn a_schedule_that_could_never_run_is_refused() {
    let rig = Rig::new();
    let when = |when| Schedule::new("note", when).parameter("text", "x");
    let fields = |fields: &str| when(When::Fields(fields.into()));
    for (schedule, expected) in [
        (note("60 * * * *"), "the minute cannot be `60`"),
        (note("0 0 0 * * 8"), "the day of week cannot be `8`"),
        (note("* * * *"), "has 4 fields"),
        (note("0 0 0 * * * 2030"), "has 7 fields"),
        (note("0 0 30 2 *"), "never occurs"),
        (note("@reboot"), "not a cron expression"),
        (fields("* 13 * 0 0 *"), "the month cannot be `13`"),
        (fields("* * * 0-5 0 *"), "the hour cannot be `0-5`"),
        (fields("* 4 31 0 0 *"), "never occurs"),
        (fields("2026 * * 0 0 *"), "have all passed"),
        (when(When::At("2027-01-01 12:00".into())), "have all passed"),
        (when(When::At("2027-02-30 12:00".into())), "not a date and time"),
        (when(When::In("-1h".into())), "not a length of time"),
        (when(When::In("19000 years".into())), "in `19000 years`"),
        (note("0 0 * * *").zone("Asia/Tokio"), "did you mean `Asia/Tokyo`"),
        (note("0 0 * * *").zone("localtime"), "no time zone"),
        (note("0 0 * * *").deadline("0s"), "the deadline"),
        (note("0 0 * * *").name("a/b"), "a schedule's name"),
        (note("0 0 * * *").parameter("count", "#{date}"), "`count` cannot be `2027-01-03`"),
        (note("0 0 * * *").parameter("text", "#{day}"), "the placeholders are"),
        (note("0 0 * * *").parameter("cuont", 1), "did you mean `count`"),
        (Schedule::cron("note", "0 0 * * *"), "needs the parameter `text`"),
        (Schedule::cron("nope", "0 0 * * *"), "there is no job `nope`"),
    ] {
        let error = rig.scheduler.add(schedule, at("00:00")).unwrap_err();
        assert!(!error.is_refusal());
        assert_has(&format!("{:#}", Error::new(error)), expected);
    }
    assert_eq!(rig.scheduler.list(at("00:00")).unwrap(), []);
}

#[test]
fn names_are_made_from_the_task_and_never_reused() {
    let rig = Rig::new();
    let add = |schedule| rig.scheduler.add(schedule, at("00:00")).map(|status| status.name);
    assert_eq!([add(note("@daily")).unwrap(), add(note("@daily")).unwrap()], ["note", "note-2"]);
    assert_has(&add(note("@daily").name("note")).unwrap_err().to_string(), "already");

    let unknown = rig.scheduler.pause("nete", at("00:00")).unwrap_err();
    assert_eq!(unknown.to_string(), "there is no schedule `nete`; did you mean `note`?");
    assert!(rig.scheduler.remove("nete").unwrap_err().is_not_found());
    assert!(rig.scheduler.fires(Some("nete"), 0, 1).unwrap_err().is_not_found());
}

#[test]
fn a_schedule_and_a_tick_travel_as_json() {
    let rig = Rig::new();
    let json = r#"{"task": "note", "when": {"cron": "0 * * * *"}, "parameters": {"text": "x"}}"#;
    let tick = rig.add(serde_json::from_str(json).unwrap()).tick("02:00");
    let sent = serde_json::to_value(&tick).unwrap();
    assert_eq!(
        [&sent["started"][0]["outcome"], &sent["dropped"][0]["outcome"]],
        ["STARTING", "MISSED"]
    );
    assert_eq!(serde_json::from_value::<batch_core::schedule::Tick>(sent).unwrap(), tick);
}

job! {
    job Upload(target: String, #[secret] token: String) {
        step note { batchlet: Jot { text: token } }
    }
}

#[test]
fn secrets_are_not_stored_and_a_clock_without_them_says_so() {
    let db = TestDatabase::new(Dialect::Sqlite);
    let rig = Rig::of(Operator::builder().database(db.url()).job::<Upload>());
    let upload = Schedule::cron("upload", "0 1 * * *")
        .parameter("token", "hunter2")
        .parameter("target", "sftp://me:hunter3@example.invalid/#{date}");
    let status = rig.scheduler.add(upload, at("00:00")).unwrap();

    assert_eq!(status.secrets, ["BATCH_SECRET_TARGET", "BATCH_SECRET_TOKEN"]);
    let stored = db.texts("SELECT PARAMETERS || SEEN_TASK FROM BATCH_SCHEDULE");
    assert!(!format!("{stored:?} {status:?}").contains("hunter"));
    let tick = rig.tick("01:00");
    assert_eq!(tick.started, []);
    assert_has(&tick.problems[0].message, "set BATCH_SECRET_TARGET");
}
