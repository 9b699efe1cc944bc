//! Several clocks, and ticks that repeat.

use batch_core::prelude::*;
use batch_core::schedule::{Missed, Overlap, Scheduler};
use batch_tests::TestDatabase;
use jiff::ToSpan;

use crate::support::*;

batch_tests::on_each_database!(
    clocks_that_tick_at_once_start_each_fire_once,
    repeated_ticks_a_clock_set_back_and_twin_rows_fire_once,
);

fn clocks_that_tick_at_once_start_each_fire_once(db: &TestDatabase) {
    let rigs = [(); 4].map(|()| Rig::on(db));
    rigs[0].add(note("* * * * *").missed(Missed::All).overlap(Overlap::Allow));
    std::thread::scope(|scope| {
        for rig in &rigs {
            scope.spawn(|| {
                for now in at("00:01").series(1.minute()).take(20) {
                    rig.scheduler.tick(now).unwrap();
                }
                rig.run("00:20");
            });
        }
    });
    let mut notes: Vec<_> = rigs.iter().flat_map(|rig| rig.desk.notes()).collect();
    notes.sort();
    assert_eq!(notes, Vec::from_iter((1..=20).map(|minute| format!("00:{minute:02}"))));
}

fn repeated_ticks_a_clock_set_back_and_twin_rows_fire_once(db: &TestDatabase) {
    let rig = Rig::on(db);
    rig.add(note("0 * * * *").overlap(Overlap::Allow))
        .add(note("0 1 * * *").overlap(Overlap::Allow));
    for time in ["01:00", "01:00", "00:59", "01:00:01"] {
        rig.run(time);
    }
    // Even a row that has lost its place cannot fire again.
    db.execute("UPDATE BATCH_SCHEDULE SET SEEN_TIMING = NULL");
    rig.run("00:59");
    rig.run("01:00");
    assert_eq!(rig.desk.notes(), ["01:00"]);
}

#[test]
fn a_clock_that_lacks_a_job_leaves_its_fires_to_one_that_has_it() {
    let db = TestDatabase::new(batch_tests::Dialect::Sqlite);
    let rig = Rig::on(&db);
    rig.add(note("0 1 * * *"));
    let other = Scheduler::new(&Operator::builder().database(db.url()).build().unwrap());
    assert_has(&other.tick(at("01:00")).unwrap().problems[0].message, "there is no job `note`");
    rig.run("01:00:01");
    assert_eq!(rig.desk.notes(), ["01:00"]);
}
