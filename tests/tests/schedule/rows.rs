//! Rows that people write with SQL while the clock runs.

use batch_tests::TestDatabase;

use crate::support::*;

batch_tests::on_each_database!(
    a_row_can_be_inserted_edited_paused_and_deleted_with_sql,
    an_invalid_row_is_reported_and_the_others_keep_running,
    a_fire_that_a_mistake_held_up_runs_when_the_row_is_mended,
);
batch_tests::on_servers!(a_row_that_somebody_has_locked_holds_up_no_other);

fn a_row_can_be_inserted_edited_paused_and_deleted_with_sql(db: &TestDatabase) {
    let rig = Rig::on(db);
    db.execute(
        r##"INSERT INTO BATCH_SCHEDULE (SCHEDULE_NAME, TASK_NAME, AT_HOUR, AT_MINUTE, AT_DAY_OF_WEEK, PARAMETERS)
        VALUES ('締め', 'note', '*', '0, 30', '7', '{"text": "#{time:%R}", "count": 2}')"##,
    );
    rig.run("01:00:00.3");
    db.execute("UPDATE BATCH_SCHEDULE SET AT_MINUTE = '15'");
    rig.run("01:10");
    rig.run("01:15");
    db.execute(r#"UPDATE BATCH_SCHEDULE SET PARAMETERS = '{"text": "edited"}'"#);
    rig.run("02:20");
    db.execute("UPDATE BATCH_SCHEDULE SET ENABLED = 'N'");
    rig.run("02:30");
    db.execute("UPDATE BATCH_SCHEDULE SET ENABLED = 'Y'");
    rig.run("04:30");
    rig.run("05:15");
    db.execute("DELETE FROM BATCH_SCHEDULE");
    rig.run("06:15");

    assert_eq!(rig.desk.notes(), ["01:00", "01:15", "edited", "edited"]);
    assert_eq!(rig.scheduler.fires(Some("締め"), 0, 9).unwrap().len(), 4);
}

fn an_invalid_row_is_reported_and_the_others_keep_running(db: &TestDatabase) {
    let rig = Rig::on(db);
    let mistakes = [
        ("CRON = '0 25 * * *'", "the hour"),
        ("CRON = '0 0 31 2 *'", "never occurs"),
        ("CRON = NULL", "just one of"),
        ("ONCE_AT = '2027-01-09'", "just one of"),
        ("CRON = '', AT_HOUR = '2'", "both AT_HOUR and AT_MINUTE"),
        ("CRON = '', AT_HOUR = '2', AT_MINUTE = '0', AT_DAY_OF_WEEK = '0'", "from 1 to 7"),
        ("CRON = '', AT_HOUR = '2', AT_MINUTE = '0', AT_YEAR = '2026'", "have all passed"),
        ("TASK_NAME = 'nose'", "did you mean `note`"),
        ("TIME_ZONE = 'Mars/Olympus'", "no time zone"),
        ("PARAMETERS = 'text=x'", "a JSON object"),
        ("PARAMETERS = NULL", "needs the parameter `text`"),
        (r#"PARAMETERS = '{"text": "x", "count": "many"}'"#, "`count` cannot be `many`"),
        ("ENABLED = 'maybe'", "ENABLED cannot be"),
        ("MISSED = 'twice'", "MISSED: `twice` is not one of"),
        ("DEADLINE = 'soon'", "not a length of time"),
    ];
    for (number, (edit, _)) in mistakes.iter().enumerate() {
        rig.add(note("0 1 * * *").name(format!("bad{number:02}")));
        db.execute(&format!(
            "UPDATE BATCH_SCHEDULE SET {edit} WHERE SCHEDULE_NAME = 'bad{number:02}'"
        ));
    }
    rig.add(note("0 1 * * *").name("good"));

    let (early, listed) = (rig.tick("00:30").problems, rig.scheduler.list(at("00:30")).unwrap());
    assert_eq!(early.len(), mistakes.len());
    for ((problem, status), (_, expected)) in early.iter().zip(&listed).zip(mistakes) {
        assert_has(&problem.message, expected);
        assert_eq!(status.problem.as_ref(), Some(&problem.message));
    }
    rig.run("01:00");
    assert_eq!(Vec::from_iter(rig.fires().iter().map(|fire| &fire.schedule)), ["good"]);

    for status in listed {
        assert!(rig.scheduler.pause(&status.name, at("01:01")).unwrap().paused);
    }
    assert_eq!(rig.tick("01:02").problems, []);
}

fn a_fire_that_a_mistake_held_up_runs_when_the_row_is_mended(db: &TestDatabase) {
    let rig = Rig::on(db);
    rig.add(note("0 1 * * *"));
    db.execute("UPDATE BATCH_SCHEDULE SET TASK_NAME = 'NOTE'");
    assert_eq!(rig.tick("00:30").problems.len(), 1);
    rig.run("01:00");
    assert_eq!(rig.scheduler.status("note", at("02:00")).unwrap().overdue, Some(at("01:00")));
    db.execute("UPDATE BATCH_SCHEDULE SET TASK_NAME = 'note'");
    rig.run("02:00");
    assert_eq!(rig.desk.notes(), ["01:00"]);
}

fn a_row_that_somebody_has_locked_holds_up_no_other(db: &TestDatabase) {
    use diesel::connection::SimpleConnection;
    let rig = Rig::on(db);
    rig.add(note("1 1 * * *").name("locked")).add(note("2 1 * * *").parameter("count", 2));
    let mut editor = db.connect();
    editor.batch_execute("BEGIN").unwrap();
    editor
        .batch_execute("UPDATE BATCH_SCHEDULE SET MISSED = 'all' WHERE SCHEDULE_NAME = 'locked'")
        .unwrap();
    rig.run("01:02");
    editor.batch_execute("COMMIT").unwrap();
    rig.run("01:03");
    assert_eq!(rig.desk.notes(), ["01:02", "01:01"]);
}

#[test]
fn a_time_that_a_change_of_zone_rules_has_moved_fires_once() {
    for under_old_rules in ["01:00", "03:00"] {
        let db = TestDatabase::new(batch_tests::Dialect::Sqlite);
        let rig = Rig::on(&db);
        rig.add(note("0 2 * * *"));
        db.execute(&format!(
            "UPDATE BATCH_SCHEDULE SET NEXT_FIRE = '2027-01-02 {under_old_rules}:00'"
        ));
        ["01:00", "02:00", "03:00", "04:00"].into_iter().for_each(|time| rig.run(time));
        assert_eq!(rig.outcomes(), ["02:00 COMPLETED"], "{under_old_rules}");
    }
}
