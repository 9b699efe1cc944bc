//! A live owner is left alone; a silent one is displaced, and can store nothing more.

use std::assert_matches;
use std::sync::Barrier;
use std::time::Duration;

use batch_core::OperatorError;
use batch_core::prelude::*;
use batch_tests::{Dialect, Proxy, TestDatabase, on_each_database, on_servers};

use crate::support::*;

const LEASE: Duration = Duration::from_secs(1);

on_each_database!(a_stop_from_another_process_ends_the_job_at_a_checkpoint);
on_servers!(
    pitfall_4_of_eight_launches_of_one_instance_seven_find_it_running,
    d15_an_owner_that_renews_its_lease_keeps_it_through_a_long_chunk,
    d1_a_frozen_owner_neither_holds_up_its_successor_nor_commits_after_it,
    d1_nor_does_it_in_a_database_of_its_own,
    d1_the_version_alone_keeps_a_displaced_owner_from_committing,
    a_stop_does_not_wait_for_a_lease_or_a_chunk,
);

fn a_stop_from_another_process_ends_the_job_at_a_checkpoint(database: &TestDatabase) {
    create_items(database);
    let (waiting, pause) = hooks()
        .once(16, |_, step| {
            ensure!(!step.stop().sleep(PATIENCE), "no stop came");
            Ok(())
        })
        .pause(15);
    let (owner, other) = (operator(database.url(), waiting), operator(database.url(), hooks()));
    let running = owner.launch(load()).unwrap();
    pause.reached();
    drop(pause);
    other.stop(running.id()).unwrap();
    let stopped = running.wait().unwrap();
    assert_eq!((stopped.status, items(database).len()), (BatchStatus::Stopped, 20));
    assert_completes(&other.run(load()).unwrap());
    assert_eq!(items(database), all_but(&[]));
}

fn pitfall_4_of_eight_launches_of_one_instance_seven_find_it_running(database: &TestDatabase) {
    create_items(database);
    let start = &Barrier::new(8);
    let launch = || {
        let (hooks, pause) = hooks().pause(15);
        start.wait();
        (operator(database.url(), hooks).launch(load()), pause)
    };
    let launched = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(launch)).map(|thread| thread.join().unwrap())
    });
    let (won, refused): (Vec<_>, Vec<_>) =
        launched.into_iter().map(|(launched, _)| launched).partition(Result::is_ok);
    let is_running = |refusal| matches!(refusal, &Err(OperatorError::AlreadyRunning { .. }));
    assert!(refused.len() == 7 && refused.iter().all(is_running), "{refused:?}");
    won.into_iter().for_each(|won| assert_completes(&won.unwrap().wait().unwrap()));
    assert_eq!(items(database), all_but(&[]));
}

fn d15_an_owner_that_renews_its_lease_keeps_it_through_a_long_chunk(database: &TestDatabase) {
    create_items(database);
    let (slow, pause) = hooks().pause(15);
    let owner = builder(database.url(), slow).lease(3 * LEASE).build().unwrap();
    let running = owner.launch(load()).unwrap();
    pause.reached();
    std::thread::sleep(4 * LEASE);
    let refused = operator(database.url(), hooks()).run(load());
    assert_matches!(refused, Err(OperatorError::AlreadyRunning { .. }));
    drop(pause);
    assert_completes(&running.wait().unwrap());
}

fn d1_a_frozen_owner_neither_holds_up_its_successor_nor_commits_after_it(database: &TestDatabase) {
    take_over_from_a_frozen_owner(database, None);
}

fn d1_nor_does_it_in_a_database_of_its_own(target: &TestDatabase) {
    take_over_from_a_frozen_owner(&TestDatabase::new(target.dialect()), Some(target));
}

fn take_over_from_a_frozen_owner(repository: &TestDatabase, target: Option<&TestDatabase>) {
    // With a key, the frozen owner's rows are locks in its successor's way.
    let table = target.unwrap_or(repository);
    table.execute("CREATE TABLE items (n BIGINT PRIMARY KEY)");
    let job = || Load { target: target.map(|it| it.url().to_owned()), retries: 3, ..load() };
    let (proxy, (first, frozen)) = (Proxy::to(repository), hooks().pause(35));
    let displaced =
        builder(proxy.url(), first).lease(LEASE).build().unwrap().launch(job()).unwrap();
    frozen.reached();
    proxy.freeze(true);

    let (second, pause) = hooks().pause(45);
    let successor = operator(repository.url(), second);
    // A renewal that was under way may still arrive.
    let running = successor.launch(job()).or_else(|_| successor.launch(job())).unwrap();
    pause.reached();
    assert_fails_with(&successor.execution(displaced.id()).unwrap(), "ended without finishing");
    drop(pause);
    assert_completes(&running.wait().unwrap());

    proxy.freeze(false);
    drop(frozen);
    assert_has(&message(displaced.wait()), "another process has taken over");
    assert_eq!((items(table), totals(&successor).0.write), (all_but(&[]), 50));
}

/// As when a pooler hides the owner's session, so that nobody can end it.
fn d1_the_version_alone_keeps_a_displaced_owner_from_committing(database: &TestDatabase) {
    create_items(database);
    let (hooks, pause) = hooks().pause(15);
    let running = operator(database.url(), hooks).launch(load()).unwrap();
    pause.reached();
    database.execute("UPDATE BATCH_STEP_EXECUTION SET VERSION = VERSION + 1");
    drop(pause);
    assert_fails_with(&running.wait().unwrap(), "another process has taken over");
    assert_eq!(items(database).len(), 10);
}

fn a_stop_does_not_wait_for_a_lease_or_a_chunk(database: &TestDatabase) {
    create_items(database);
    let (proxy, (first, pause)) = (Proxy::to(database), hooks().pause(15));
    let owner = builder(proxy.url(), first).lease(Duration::from_secs(86_400)).build().unwrap();
    let running = owner.launch(load()).unwrap();
    pause.reached();
    proxy.freeze(true);

    let other = operator(database.url(), hooks());
    other.stop(running.id()).unwrap();
    assert_eq!(other.steps(running.id()).unwrap()[0].status, BatchStatus::Stopping);
    database.execute("UPDATE BATCH_LEASE SET EXPIRES = 0");
    other.stop(running.id()).unwrap();
    assert_eq!(other.execution(running.id()).unwrap().status, BatchStatus::Failed);

    proxy.freeze(false);
    drop(pause);
    assert_has(&message(running.wait()), "another process has taken over");
    assert_eq!(items(database).len(), 10);
}

#[test]
fn d14_on_sqlite_a_live_owner_holds_a_file_lock_and_commits_are_synced() {
    let database = TestDatabase::new(Dialect::Sqlite);
    create_items(&database);
    let (first, pause) = hooks().pause(15);
    let (owner, other) = (operator(database.url(), first), operator(database.url(), hooks()));
    let running = owner.launch(load()).unwrap();
    pause.reached();
    assert_matches!(other.restart(running.id()), Err(OperatorError::AlreadyRunning { .. }));
    drop(pause);
    assert_completes(&running.wait().unwrap());
    assert_eq!(database.texts("PRAGMA journal_mode"), ["wal"]);
    assert_eq!(database.numbers("PRAGMA synchronous"), [2]);
}

#[test]
fn a_lease_that_could_not_be_kept_is_refused() {
    for lease in [Duration::ZERO, Duration::MAX] {
        assert_has(
            &message(builder(":memory:", hooks()).lease(lease).build()),
            "a second to a day",
        );
    }
}

/// It takes the minute for which a server is waited for.
#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn a_job_that_gave_up_on_its_server_is_marked_failed_when_that_is_back() {
    let database = TestDatabase::new(Dialect::Postgres);
    create_items(&database);
    let (proxy, (first, pause)) = (Proxy::to(&database), hooks().pause(15));
    let running = operator(proxy.url(), first).launch(load()).unwrap();
    pause.reached();
    proxy.refuse(true);
    proxy.disconnect();
    drop(pause);
    assert_has(&message(running.wait()), "it has not answered for a minute");

    let status = || database.texts("SELECT STATUS FROM BATCH_JOB_EXECUTION");
    assert_eq!(status(), ["STARTED"]);
    proxy.refuse(false);
    batch_tests::wait_until("the execution has failed", || status() == ["FAILED"]);
    assert_completes(&operator(database.url(), hooks()).run(load()).unwrap());
    assert_eq!(items(&database), all_but(&[]));
}
