//! Clocks that are killed, stopped and cut off.

use std::time::Duration;

use batch_tests::{TestDatabase, wait_until};
use jiff::{Timestamp, ToSpan};

use crate::support::*;

batch_tests::on_each_database!(
    three_clocks_killed_at_random_start_each_fire_exactly_once,
    a_dead_clocks_job_blocks_its_schedule_only_until_its_lease_ends,
    sigterm_stops_running_jobs,
);

const EACH_SECOND: &str = "schedule|add|statement|--cron|* * * * * *|as_of=#{timestamp}";

fn three_clocks_killed_at_random_start_each_fire_exactly_once(db: &TestDatabase) {
    run(db, "run|set-up");
    let every = format!("{EACH_SECOND}|--missed|all|--overlap|allow");
    run(db, &format!("{every}|--name|plain|takes=20ms"));
    run(db, &format!("{every}|--name|restarted|takes=30ms|--on-crash|restart|title=restarted"));

    // A fire is given up when its fourth execution dies, and on a slow machine many do.
    let nearly_given_up = "SELECT COUNT(*) FROM BATCH_FIRE F
        JOIN BATCH_JOB_EXECUTION E ON E.JOB_INSTANCE_ID = F.JOB_INSTANCE_ID
        WHERE F.STATE <> 'ENDED' GROUP BY F.JOB_INSTANCE_ID HAVING COUNT(E.START_TIME) >= 3";
    let mut random = fastrand::Rng::with_seed(8);
    let mut clocks = [(); 3].map(|()| clock(db));
    for _ in 0..12 {
        // Just after a second begins is when fires are claimed and started.
        let rest = 1000 - Timestamp::now().subsec_millisecond().unsigned_abs();
        std::thread::sleep(Duration::from_millis(rest.into()));
        random.shuffle(&mut clocks);
        for victim in &mut clocks[..random.usize(1..=3)] {
            std::thread::sleep(Duration::from_millis(random.u64(..40)));
            wait_until("each fire can bear a crash", || db.numbers(nearly_given_up).is_empty());
            *victim = clock(db);
        }
    }
    let last = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let time = |fire: &serde_json::Value| fire["scheduled_at"].as_str().unwrap().parse().unwrap();
    let open = format!(
        "SELECT COUNT(*) FROM BATCH_FIRE WHERE STATE <> 'ENDED' AND SCHEDULED_AT < '{}'",
        (last + 1.second()).strftime("%F %T")
    );
    let has_passed = |name| fires(db, name).last().is_some_and(|fire| last < time(fire));
    wait_until("the clocks get that far", || {
        has_passed("plain") && has_passed("restarted") && db.numbers(&open) == [0]
    });
    drop(clocks);

    let up_to_last =
        |name| Vec::from_iter(fires(db, name).into_iter().filter(|it| last >= time(it)));
    for name in ["plain", "restarted"] {
        let times: Vec<Timestamp> = up_to_last(name).iter().map(time).collect();
        assert_eq!(times, Vec::from_iter(times[0].series(1.second()).take_while(|it| *it <= last)));
    }
    let starts = db.numbers(
        "SELECT COUNT(E.START_TIME) FROM BATCH_FIRE F
         LEFT JOIN BATCH_JOB_EXECUTION E ON E.JOB_INSTANCE_ID = F.JOB_INSTANCE_ID
         WHERE F.SCHEDULE_NAME = 'plain' GROUP BY F.SCHEDULED_AT ORDER BY F.SCHEDULED_AT",
    );
    assert!(starts[..up_to_last("plain").len()].iter().all(|count| *count == 1), "{starts:?}");
    let strays = "SELECT COUNT(*) FROM BATCH_JOB_INSTANCE I WHERE JOB_NAME = 'statement'
        AND NOT EXISTS (SELECT 1 FROM BATCH_FIRE F WHERE F.JOB_INSTANCE_ID = I.JOB_INSTANCE_ID)";
    assert_eq!(db.numbers(strays), [0]);

    let ledger = ledger(db);
    for fire in up_to_last("restarted") {
        let entry = format!("restarted as of {}", time(&fire));
        let posted = ledger.iter().filter(|line| **line == entry).count();
        assert_eq!((fire["outcome"].as_str(), posted), (Some("COMPLETED"), 1), "{fire}");
    }
}

fn a_dead_clocks_job_blocks_its_schedule_only_until_its_lease_ends(db: &TestDatabase) {
    run(db, &format!("{EACH_SECOND}|takes=1h"));
    let first = clock(db);
    wait_until("the clocks get that far", || {
        has_outcome(db, "statement", "STARTED") && has_outcome(db, "statement", "SKIPPED")
    });
    drop(first);

    let _second = clock(db);
    wait_until("the clocks get that far", || {
        has_outcome(db, "statement", "FAILED") && has_outcome(db, "statement", "STARTED")
    });
    assert_eq!(db.numbers("SELECT COUNT(*) FROM BATCH_JOB_INSTANCE"), [2]);
}

fn sigterm_stops_running_jobs(db: &TestDatabase) {
    run(db, "schedule|add|statement|--in|1s|as_of=#{timestamp}|takes=1h");
    let clock = clock(db);
    wait_until("the clocks get that far", || {
        db.numbers("SELECT COUNT(*) FROM BATCH_STEP_EXECUTION") == [1]
    });
    clock.signal("TERM");
    clock.wait().exits(0);
    assert_eq!(fires(db, "statement")[0]["outcome"], "STOPPED");
}

#[cfg(feature = "postgres")]
mod postgres {
    use batch_core::database::{Database, Dialect};
    use diesel::connection::SimpleConnection;

    use super::*;

    #[test]
    #[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
    fn a_clock_killed_between_claiming_a_fire_and_starting_it_does_not_lose_it() {
        let db = &TestDatabase::new(Dialect::Postgres);
        run(db, "run|set-up");
        db.execute(
            "CREATE TABLE stall AS SELECT 1 AS it;
             CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 WHILE EXISTS (SELECT FROM stall) LOOP PERFORM pg_sleep(0.05); END LOOP;
                 RETURN NEW;
             END $$;
             CREATE TRIGGER stall BEFORE UPDATE OF START_TIME ON BATCH_JOB_EXECUTION
                 FOR EACH ROW EXECUTE FUNCTION stall()",
        );
        run(db, "schedule|add|CloseLedger|--in|1s");
        let first = clock(db);
        wait_until("the clocks get that far", || has_outcome(db, "CloseLedger", "STARTING"));
        drop(first);
        db.execute("DELETE FROM stall");

        let _second = clock(db);
        wait_until("the clocks get that far", || has_outcome(db, "CloseLedger", "COMPLETED"));
        assert_eq!(ledger(db), ["day opened", "interest posted"]);
    }

    #[test]
    #[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
    fn an_outage_pauses_the_clock_and_loses_no_fire() {
        let db = &TestDatabase::new(Dialect::Postgres);
        let server = Database::open(&std::env::var("BATCH_TEST_POSTGRES_URL").unwrap()).unwrap();
        let execute = |sql: String| server.connect().unwrap().batch_execute(&sql).unwrap();
        let name = db.url().rsplit('/').next().unwrap();
        let clock = clock(db);
        clock.await_text("the clock is running");
        // It must not get to the fire before the outage begins.
        clock.signal("STOP");
        run(db, "schedule|add|Announce|--in|2s");

        execute(format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
        execute(format!(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
        ));
        clock.signal("CONT");
        wait_until("the clocks get that far", || {
            ["is paused", "waiting for the database"]
                .iter()
                .any(|it| clock.printed().concat().contains(it))
        });
        std::thread::sleep(Duration::from_secs(3));
        execute(format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"));

        wait_until("the clocks get that far", || has_outcome(db, "Announce", "COMPLETED"));
        assert_eq!(
            clock.printed().concat().matches("Announce: {").count(),
            1,
            "{}",
            clock.printed().concat()
        );
    }
}
