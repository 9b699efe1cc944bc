//! Schedules that are declared in `job!`.

use batch_core::prelude::*;
use batch_core::schedule::{Missed, OnCrash, Overlap, Schedule, When};
use batch_tests::{Dialect, TestDatabase};

use crate::support::*;

job! {
    job Weekly as "report" {
        schedule: ["0 0 * * SUN", "0 12 1 * *"],
        step note { batchlet: Jot { text: "weekly" } }
    }

    job Daily as "report" {
        schedule: "0 6 * * *",
        step note { batchlet: Jot { text: "daily" } }
    }

    job Everything(day: String, count: i32, dry: bool) {
        schedule: {
            fields: "* * * 2 30 2,3",
            zone: "Asia/Tokyo",
            parameters: { day: "#{date}", count: -2, "dry": true },
            missed: all,
            deadline: "2h",
            overlap: queue,
            on_crash: restart,
        },
        step note { batchlet: Jot { text: day } }
    }
}

fn release<J: Job>(db: &TestDatabase) -> Rig {
    Rig::of(Operator::builder().database(db.url()).job::<J>())
}

fn names(rig: &Rig) -> Vec<String> {
    rig.scheduler.list(at("00:00")).unwrap().into_iter().map(|status| status.name).collect()
}

batch_tests::on_each_database!(a_declared_schedule_runs_and_follows_the_code_but_stays_paused);

fn a_declared_schedule_runs_and_follows_the_code_but_stays_paused(db: &TestDatabase) {
    let old = release::<Weekly>(db);
    old.run("00:01");
    release::<Weekly>(db).run("2027-01-03T00:10");
    assert_eq!(old.outcomes(), ["00:00 COMPLETED"]);
    old.scheduler.pause("report@1", at("2027-01-03T01:00")).unwrap();

    let new = release::<Daily>(db);
    new.run("2027-01-03T06:00");
    assert_eq!(names(&new), ["report@1"]);
    new.scheduler.resume("report@1", at("2027-01-03T07:00")).unwrap();
    new.run("2027-01-04T06:00");
    assert_eq!(new.desk.notes(), ["daily"]);
}

#[test]
fn every_setting_can_be_declared() {
    let expected = Schedule::new("everything", When::Fields("* * * 2 30 2,3".into()))
        .zone("Asia/Tokyo")
        .parameter("day", "#{date}")
        .parameter("count", -2)
        .parameter("dry", true)
        .missed(Missed::All)
        .deadline("2h")
        .overlap(Overlap::Queue)
        .on_crash(OnCrash::Restart);
    assert_eq!((Everything::definition().schedules)(), [expected]);
}

#[test]
fn a_declared_schedule_is_listed_before_any_clock_and_cannot_be_removed() {
    let db = TestDatabase::new(Dialect::Sqlite);
    let rig = release::<Weekly>(&db);
    assert_eq!(names(&rig), ["report@1", "report@2"]);
    assert_eq!(db.numbers("SELECT COUNT(*) FROM BATCH_SCHEDULE"), [0]);
    assert_has(&rig.scheduler.remove("report@1").unwrap_err().to_string(), "declared in its job");
}

#[test]
fn a_program_leaves_the_declared_schedules_of_other_programs_alone() {
    let db = TestDatabase::new(Dialect::Sqlite);
    release::<Weekly>(&db).run("00:01");
    let other = Rig::on(&db);
    other.run("00:02");
    assert_eq!(names(&other), ["report@1", "report@2"]);
}
