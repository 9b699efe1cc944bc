//! Deadlocks, lost connections and failed commits never lose, skip or repeat an item.

use std::sync::{Arc, Barrier};

use batch_core::prelude::*;
use batch_tests::{Cut, Dialect, Proxy, TestDatabase, on_each_database, on_servers};
use diesel::connection::SimpleConnection;

use crate::support::*;

on_each_database!(
    d4_a_transaction_that_a_failed_call_took_with_it_skips_nothing,
    d4_a_lock_that_is_waited_for_too_long_is_a_deadlock,
);
on_servers!(
    d3_a_chunk_whose_commit_had_no_answer_is_known_to_have_committed,
    d3_a_chunk_whose_commit_never_arrived_is_replayed_and_never_skipped,
    d3_whichever_commit_is_cut_the_job_is_recorded_once,
    d4_a_real_deadlock_is_replayed,
    d4_a_connection_lost_in_a_write_is_replayed_and_never_skipped,
    connections_that_the_server_has_closed_are_replaced,
);

/// Runs the job with the connection cut in the commit of its second chunk.
fn cut_second_chunk(database: &TestDatabase, how: Cut, job: Load) -> batch_core::JobExecution {
    let proxy = Arc::new(Proxy::to(database));
    let cutter = proxy.clone();
    let cutting = hooks().once(20, move |_, _| {
        cutter.cut_commit(0, how);
        Ok(())
    });
    let ran = operator(proxy.url(), cutting).run(job).unwrap();
    assert!(proxy.has_cut());
    ran
}

fn d3_a_chunk_whose_commit_had_no_answer_is_known_to_have_committed(database: &TestDatabase) {
    create_items(database);
    let ran = cut_second_chunk(database, Cut::Answer, Load { retries: 1, ..load() });
    assert_completes(&ran);
    assert_eq!(items(database), all_but(&[]));
}

fn d3_a_chunk_whose_commit_never_arrived_is_replayed_and_never_skipped(database: &TestDatabase) {
    create_items(database);
    for how in [Cut::Request, Cut::Silently] {
        database.execute("DELETE FROM items");
        let job = |retries| Load { name: format!("{how:?}"), retries, skips: 50, ..load() };
        let failed = cut_second_chunk(database, how, job(0));
        assert_fails_with(&failed, "the connection to the database was lost");
        assert_eq!(items(database).len(), 10);
        assert_completes(&cut_second_chunk(database, how, job(1)));
        assert_eq!(items(database), all_but(&[]));
    }
}

fn d3_whichever_commit_is_cut_the_job_is_recorded_once(database: &TestDatabase) {
    create_items(database);
    let proxy = Proxy::to(database);
    let operator = operator(proxy.url(), hooks().bad(25, "wet"));
    let mut runs = 0;
    for how in [Cut::Request, Cut::Answer] {
        for commit in 0.. {
            database.execute("DELETE FROM items");
            proxy.cut_commit(commit, how);
            let started = operator.start(Load { retries: 1, skips: 1, ..load() }).unwrap();
            assert_completes(&started.wait().unwrap());
            assert_eq!(items(database), all_but(&[25]), "commit {commit}, {how:?}");
            runs += 1;
            if !proxy.has_cut() {
                assert!(commit >= 10, "only {commit} commits were seen");
                break;
            }
        }
    }
    for table in ["JOB_INSTANCE", "JOB_EXECUTION", "STEP_EXECUTION", "SKIP"] {
        assert_eq!(database.numbers(&format!("SELECT COUNT(*) FROM BATCH_{table}")), [runs]);
    }
    assert_eq!(totals(&operator).0.write, 49 * runs.unsigned_abs());
}

fn d4_a_real_deadlock_is_replayed(database: &TestDatabase) {
    create_items(database);
    database.execute(
        "CREATE TABLE locks (id INT PRIMARY KEY, n INT); INSERT INTO locks VALUES (0, 0), (1, 0)",
    );
    let both_hold_one = Arc::new(Barrier::new(2));
    let launched = [0, 1].map(|first| {
        let both_hold_one = both_hold_one.clone();
        let crossing = hooks().once(15, move |connection, _| {
            connection.batch_execute(&format!("UPDATE locks SET n = n + 1 WHERE id = {first}"))?;
            both_hold_one.wait();
            Ok(connection
                .batch_execute(&format!("UPDATE locks SET n = n + 1 WHERE id = 1 - {first}"))?)
        });
        let job = Load { name: first.to_string(), retries: 1, skips: 50, ..load() };
        operator(database.url(), crossing).launch(job).unwrap()
    });
    launched.into_iter().for_each(|job| assert_completes(&job.wait().unwrap()));
    let (counts, skipped) = totals(&operator(database.url(), hooks()));
    assert_eq!((counts.rollback, skipped, items(database).len()), (1, vec![], 100));
}

fn d4_a_lock_that_is_waited_for_too_long_is_a_deadlock(database: &TestDatabase) {
    create_items(database);
    let url = database.url().to_owned();
    let waiting = hooks().once(15, move |connection, _| {
        let (impatience, locked) = match connection.dialect() {
            Dialect::Sqlite => ("PRAGMA busy_timeout = 1", "DELETE FROM items"),
            Dialect::Postgres => ("SET lock_timeout = 1", "LOCK items"),
            Dialect::Mysql => {
                ("SET innodb_lock_wait_timeout = 1", "DELETE FROM items WHERE n = 15")
            }
        };
        let mut other = batch_core::database::Database::open(&url)?.connect()?;
        Ok(other.batch_execute(&format!("{impatience}; BEGIN; {locked}"))?)
    });
    let operator = operator(database.url(), waiting);
    assert_completes(&operator.run(Load { retries: 1, skips: 50, ..load() }).unwrap());
    assert_eq!((items(database), totals(&operator).0.rollback), (all_but(&[]), 1));
}

fn d4_a_connection_lost_in_a_write_is_replayed_and_never_skipped(database: &TestDatabase) {
    create_items(database);
    let proxy = Arc::new(Proxy::to(database));
    let (cutter, hang_up) = (proxy.clone(), |connection: &mut Connection, _: &StepContext| {
        Ok(connection.batch_execute(match connection.dialect() {
            Dialect::Mysql => "KILL CONNECTION_ID()",
            _ => "SELECT pg_terminate_backend(pg_backend_pid())",
        })?)
    });
    let losing = hooks().once(15, hang_up).once(25, hang_up).once(35, move |_, _| {
        cutter.disconnect();
        Ok(())
    });
    let operator = operator(proxy.url(), losing);
    let failed = operator.run(Load { skips: 50, ..load() }).unwrap();
    assert_fails_with(&failed, "the connection to the database was lost");
    assert_completes(&operator.run(Load { retries: 1, skips: 50, ..load() }).unwrap());
    assert_eq!((items(database), totals(&operator).1), (all_but(&[]), vec![]));
}

/// The error says nothing of it, as when user code has turned the driver's error into text.
fn d4_a_transaction_that_a_failed_call_took_with_it_skips_nothing(database: &TestDatabase) {
    create_items(database);
    let ending = hooks().once(15, |connection, _| {
        connection.batch_execute("ROLLBACK")?;
        bail!("something went wrong")
    });
    let operator = operator(database.url(), ending);
    assert_fails_with(&operator.run(Load { skips: 50, ..load() }).unwrap(), "cannot be undone");
    assert_completes(&operator.run(load()).unwrap());
    assert_eq!(items(database), all_but(&[]));
}

fn connections_that_the_server_has_closed_are_replaced(database: &TestDatabase) {
    create_items(database);
    let proxy = Proxy::to(database);
    let operator = operator(proxy.url(), hooks());
    let ran = operator.run(load()).unwrap();
    proxy.disconnect();
    assert_eq!(operator.execution(ran.id).unwrap(), ran);
}

const DEFERRED: &str = "CREATE TABLE known (n BIGINT PRIMARY KEY);
    INSERT INTO known WITH RECURSIVE up(n) AS (SELECT 1 UNION SELECT n + 1 FROM up WHERE n < 50)
        SELECT n FROM up WHERE n <> 17;
    CREATE TABLE items (n BIGINT REFERENCES known DEFERRABLE INITIALLY DEFERRED)";

#[test]
fn d3_an_error_at_commit_is_never_skipped() {
    let database = TestDatabase::new(Dialect::Sqlite);
    database.execute(DEFERRED);
    let failed = operator(database.url(), hooks()).run(Load { skips: 50, ..load() }).unwrap();
    assert_fails_with(&failed, "FOREIGN KEY");
    assert_eq!(items(&database).len(), 10);
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn d4_the_item_that_breaks_a_deferred_constraint_is_found_and_skipped_alone() {
    let database = TestDatabase::new(Dialect::Postgres);
    database.execute(DEFERRED);
    let operator = operator(database.url(), hooks());
    assert_completes(&operator.run(Load { skips: 1, ..load() }).unwrap());
    assert_eq!((items(&database), totals(&operator).1), (all_but(&[17]), vec![17]));
}
