//! A step whose database is not the repository's commits there, and that is believed.

use std::assert_matches;

use batch_core::OperatorError;
use batch_core::prelude::*;
use batch_tests::{Cut, Dialect, Proxy, TestDatabase, on_each_database, on_servers};

use crate::support::*;

on_each_database!(
    d2_a_commit_that_was_not_copied_is_believed_with_its_counts_and_skips,
    d2_a_database_that_is_behind_or_is_another_is_refused_until_the_right_one_is_named,
    d2_a_repository_that_is_made_again_does_not_take_up_an_old_checkpoint,
    d2_a_displaced_owner_cannot_commit_in_the_steps_database,
);
on_servers!(d3_a_cut_commit_in_the_steps_database_is_looked_up_there);

fn into(target: &TestDatabase) -> Load {
    Load { target: Some(target.url().to_owned()), skips: 1, ..load() }
}

/// Makes the repository refuse the copy of the chunk that ends at item 30.
const REFUSE_COPY: &str = "CREATE TRIGGER refuse BEFORE UPDATE ON BATCH_STEP_EXECUTION
    WHEN NEW.READ_COUNT = 30 BEGIN SELECT RAISE(FAIL, 'the disk is full'); END";

fn d2_a_commit_that_was_not_copied_is_believed_with_its_counts_and_skips(target: &TestDatabase) {
    create_items(target);
    let repository = TestDatabase::new(Dialect::Sqlite);
    let operator = operator(repository.url(), hooks().bad(25, "wet"));
    repository.execute(REFUSE_COPY);
    assert_fails_with(&operator.run(Load { retries: 3, ..into(target) }).unwrap(), "disk is full");
    assert_eq!((items(target).len(), totals(&operator).0.write), (29, 20));

    repository.execute("DROP TRIGGER refuse");
    assert_completes(&operator.run(into(target)).unwrap());
    let (counts, skipped) = totals(&operator);
    assert_eq!((items(target), counts.write, skipped), (all_but(&[25]), 49, vec![25]));
    assert_eq!(target.numbers("SELECT COUNT(*) FROM BATCH_CHECKPOINT"), [0]);
}

fn d2_a_database_that_is_behind_or_is_another_is_refused_until_the_right_one_is_named(
    target: &TestDatabase,
) {
    let [repository, other] = [(); 2].map(|()| TestDatabase::new(Dialect::Sqlite));
    [target, &repository, &other].into_iter().for_each(create_items);
    let operator = operator(repository.url(), hooks().once(35, |_, _| hitch()));
    assert_fails_with(&operator.run(into(target)).unwrap(), "after item 30");

    for wrong in [into(&other), load()] {
        assert_fails_with(&operator.run(wrong).unwrap(), "has 0 of this step's 3 commits");
    }
    target.execute("UPDATE BATCH_CHECKPOINT SET COMMITS = 2");
    assert_fails_with(&operator.run(into(target)).unwrap(), "restored from a backup");
    target.execute("UPDATE BATCH_CHECKPOINT SET COMMITS = 3");
    assert_completes(&operator.run(into(target)).unwrap());
    assert_eq!([items(target), items(&other), items(&repository)], [all_but(&[]), vec![], vec![]]);
}

#[test]
fn d2_a_step_that_began_in_the_repository_is_not_moved_out_of_it() {
    let [repository, other] = [(); 2].map(|()| TestDatabase::new(Dialect::Sqlite));
    create_items(&repository);
    let operator = operator(repository.url(), hooks().once(35, |_, _| hitch()));
    assert_fails_with(&operator.run(load()).unwrap(), "after item 30");
    assert_fails_with(&operator.run(into(&other)).unwrap(), "it is another database");
    assert_completes(&operator.run(load()).unwrap());
    assert_eq!(items(&repository), all_but(&[]));
}

fn d2_a_repository_that_is_made_again_does_not_take_up_an_old_checkpoint(target: &TestDatabase) {
    create_items(target);
    let failing = hooks().once(35, |_, _| hitch());
    assert_fails_with(&operator(":memory:", failing).run(into(target)).unwrap(), "after item 30");
    target.execute("DELETE FROM items");
    assert_completes(&operator(":memory:", hooks()).run(into(target)).unwrap());
    assert_eq!(items(target), all_but(&[]));
}

fn d2_a_displaced_owner_cannot_commit_in_the_steps_database(target: &TestDatabase) {
    use diesel::connection::SimpleConnection;
    create_items(target);
    // SQLite would let no successor in while this transaction is open, so it stands in for one.
    let displacing = hooks().once(15, |connection, _| {
        Ok(connection.batch_execute("UPDATE BATCH_CHECKPOINT SET STEP_EXECUTION_ID = 99")?)
    });
    assert_fails_with(&operator(":memory:", displacing).run(into(target)).unwrap(), "taken over");
    assert_eq!(items(target).len(), 10);
}

fn d3_a_cut_commit_in_the_steps_database_is_looked_up_there(target: &TestDatabase) {
    create_items(target);
    let (proxy, operator) = (Proxy::to(target), operator(":memory:", hooks()));
    for (commit, how) in (0..4).flat_map(|commit| [(commit, Cut::Request), (commit, Cut::Answer)]) {
        target.execute("DELETE FROM items");
        proxy.cut_commit(commit, how);
        let job = Load { target: Some(proxy.url().to_owned()), retries: 1, ..load() };
        assert_completes(&operator.start(job).unwrap().wait().unwrap());
        assert_eq!((proxy.has_cut(), items(target)), (true, all_but(&[])), "{commit}, {how:?}");
    }
}

job! {
    job Nightly(#[non_identifying] target: String) {
        step load { reader: Numbers, writer: Insert, database: target, chunk: 30 }
    }
}

#[test]
fn d2_a_job_without_parameters_is_not_started_afresh_over_a_commit_that_was_not_copied() {
    let [repository, target] = [(); 2].map(|()| TestDatabase::new(Dialect::Sqlite));
    create_items(&target);
    let (operator, job) =
        (operator(repository.url(), hooks()), || Nightly { target: target.url().into() });
    repository.execute(REFUSE_COPY);
    let failed = operator.run(job()).unwrap();
    repository.execute("DROP TRIGGER refuse");
    assert_matches!(operator.run(job()), Err(OperatorError::Unfinished { .. }));
    assert_completes(&operator.restart(failed.id).unwrap().wait().unwrap());
    assert_eq!(items(&target), all_but(&[]));
}
