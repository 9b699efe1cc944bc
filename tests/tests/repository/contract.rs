//! What a repository stores and gives back, alike on every database.

use std::assert_matches;
use std::sync::Barrier;

use batch_core::OperatorError;
use batch_core::operator::ExecutionFilter;
use batch_core::prelude::*;
use batch_tests::{Dialect, TestDatabase, on_each_database};
use jiff::Timestamp;

use crate::support::*;

on_each_database!(
    a_failed_job_is_recorded_and_resumes_after_its_last_commit,
    parameters_come_back_as_they_were_given,
    names_and_values_that_differ_in_case_are_different,
    a_parameter_that_cannot_be_stored_is_refused,
    partitions_commit_side_by_side,
    pitfall_4_eight_first_users_with_different_parameters_all_run,
    pitfall_18_a_large_checkpoint_is_stored_whole,
    pitfall_18_a_checkpoint_past_the_servers_limit_fails_the_step_and_names_the_limit,
    pitfall_19_any_message_is_recorded_with_its_cause,
    pitfall_21_an_unreadable_checkpoint_is_an_error_and_history_still_shows,
);

fn a_failed_job_is_recorded_and_resumes_after_its_last_commit(database: &TestDatabase) {
    create_items(database);
    let before = Timestamp::now();
    let first = operator(database.url(), hooks().bad(3, "torn").bad(35, "wet"));
    let failed = first.run(Load { skips: 1, ..load() }).unwrap();
    assert_fails_with(&failed, "a restart resumes after item 30");
    let times = [failed.created_at, failed.started_at.unwrap(), failed.ended_at.unwrap()];
    assert!(times.is_sorted() && before.as_microsecond() <= times[0].as_microsecond());
    assert!(times[2] <= Timestamp::now());

    let second = operator(database.url(), hooks());
    assert_eq!(second.execution(failed.id).unwrap(), failed);
    let skip = second.skips(failed.id, 0, 10).unwrap().remove(0);
    assert_eq!((skip.step.as_str(), skip.item, skip.cause.as_str()), ("load", 3, "torn"));
    let resumed = second.restart(failed.id).unwrap().wait().unwrap();
    assert_completes(&resumed);
    assert_eq!((failed.id, resumed.id, resumed.instance_id), (1, 2, 1));
    assert_eq!(items(database), all_but(&[3]));
    assert_matches!(second.run(load()), Err(OperatorError::AlreadyComplete { execution: 2 }));

    let as_spring_has_it = "SELECT S.WRITE_COUNT FROM BATCH_STEP_EXECUTION S
        JOIN BATCH_JOB_EXECUTION E ON E.JOB_EXECUTION_ID = S.JOB_EXECUTION_ID
        WHERE E.END_TIME IS NOT NULL AND S.EXIT_CODE = S.STATUS ORDER BY S.STEP_EXECUTION_ID";
    assert_eq!(database.numbers(as_spring_has_it), [29, 20]);
    second.abandon(failed.id).unwrap();
    let filter = ExecutionFilter::default().job("load").statuses([BatchStatus::Abandoned]);
    assert_eq!(second.executions(filter).unwrap().len(), 1);
    assert_eq!(second.instances("load", 0, u64::MAX).unwrap().len(), 1);
}

#[batchlet]
fn nothing() {}

job! {
    job Typed(text: String, long: i64, rate: f64) { step only { batchlet: Nothing } }
    job Upper as "TYPED"(text: String) { step only { batchlet: Nothing } }
}

fn parameters_come_back_as_they_were_given(database: &TestDatabase) {
    let text = format!("'?' \\ \"売上\" 🧾 ; -- {} ", "x".repeat(100_000));
    let job = Typed { text: text.clone(), long: i64::MIN, rate: 0.25 };
    let ran = operator(database.url(), hooks()).run(job).unwrap();
    let given = ["-9223372036854775808", "0.25", &text];
    assert!(["long", "rate", "text"].map(|name| ran.parameter(name).unwrap()) == given);
    let view = "SELECT PARAMETER_VALUE FROM BATCH_JOB_PARAMETERS ORDER BY PARAMETER_NAME";
    assert!(database.texts(view) == given);
}

fn names_and_values_that_differ_in_case_are_different(database: &TestDatabase) {
    let operator = operator(database.url(), hooks());
    for text in ["a", "A", "a "] {
        assert_completes(&operator.run(Typed { text: text.into(), long: 0, rate: 0.0 }).unwrap());
    }
    assert_completes(&operator.run(Upper { text: "a".into() }).unwrap());
    assert_eq!(operator.instance_count("typed").unwrap(), 3);
    assert!(operator.executions(ExecutionFilter::default().job("Typed")).unwrap().is_empty());
}

fn a_parameter_that_cannot_be_stored_is_refused(database: &TestDatabase) {
    let refused = operator(database.url(), hooks()).run(Load { name: "a\0b".into(), ..load() });
    assert_has(&message(refused), "parameter `name` holds a NUL");
    assert_eq!(database.numbers("SELECT COUNT(*) FROM BATCH_JOB_INSTANCE"), [0]);
}

job! {
    job Partitioned(apart: bool, target: Option<String>) {
        step load {
            partition: { partitions: 6, threads: 6 },
            reader: Numbers,
            writer: Insert,
            database: target,
            chunk: 7,
        }
    }
}

fn partitions_commit_side_by_side(database: &TestDatabase) {
    let other = TestDatabase::new(database.dialect());
    for (target, url) in [(database, None), (&other, Some(other.url().to_owned()))] {
        create_items(target);
        let job = || Partitioned { apart: url.is_some(), target: url.clone() };
        let operator = operator(database.url(), hooks().once(25, |_, _| hitch()));
        assert_fails_with(&operator.run(job()).unwrap(), "1 of 6 partitions failed");
        assert_completes(&operator.run(job()).unwrap());
        assert_eq!(items(target), Vec::from_iter(all_but(&[]).into_iter().flat_map(|n| [n; 6])));
    }
}

fn pitfall_4_eight_first_users_with_different_parameters_all_run(database: &TestDatabase) {
    create_items(database);
    let start = &Barrier::new(8);
    std::thread::scope(|scope| {
        for name in 0..8 {
            scope.spawn(move || {
                start.wait();
                let job = Load { name: name.to_string(), ..load() };
                assert_completes(&operator(database.url(), hooks()).run(job).unwrap());
            });
        }
    });
    assert_eq!(items(database).len(), 8 * LAST as usize);
}

fn pitfall_18_a_large_checkpoint_is_stored_whole(database: &TestDatabase) {
    create_items(database);
    let large = || "売\0".repeat(100_000);
    let saving = hooks().once(5, move |_, step| step.set_data(&large())).bad(15, "wet");
    assert_fails_with(&operator(database.url(), saving).run(load()).unwrap(), "wet");
    let reading = hooks().once(11, move |_, step| {
        ensure!(step.data()? == Some(large()), "the data has changed");
        Ok(())
    });
    assert_completes(&operator(database.url(), reading).run(load()).unwrap());
}

fn pitfall_18_a_checkpoint_past_the_servers_limit_fails_the_step_and_names_the_limit(
    database: &TestDatabase,
) {
    create_items(database);
    let limit = match database.dialect() {
        Dialect::Mysql => database.numbers("SELECT CAST(@@max_allowed_packet AS SIGNED)")[0],
        _ => 2 << 20,
    };
    let saving = hooks().once(45, move |_, step| step.set_data(&"x".repeat(limit as usize)));
    let ran = operator(database.url(), saving).run(load()).unwrap();
    if database.dialect() == Dialect::Mysql {
        assert_fails_with(&ran, "step `load`");
        assert_fails_with(&ran, &format!("`max_allowed_packet` is {limit}"));
        assert_eq!(items(database).len(), 40);
    } else {
        assert_completes(&ran);
    }
}

fn pitfall_19_any_message_is_recorded_with_its_cause(database: &TestDatabase) {
    create_items(database);
    let short = format!("{}🧾", "請求書".repeat(1000));
    let long = format!("first \0{} the root cause", "請".repeat(100_000));
    let operator = operator(database.url(), hooks().bad(1, &short).bad(2, &long).bad(15, &long));
    let failed = operator.run(Load { skips: 2, ..load() }).unwrap();
    let skips = operator.skips(failed.id, 0, 10).unwrap();
    assert_eq!(skips[0].cause, short);
    let step = operator.steps(failed.id).unwrap().remove(0);
    for stored in [&skips[1].cause, &step.error.unwrap(), &failed.error.unwrap()] {
        assert_has(stored, "first \u{FFFD}請");
        assert_has(stored, "bytes left out");
        assert!(stored.ends_with("請 the root cause") && stored.len() < 66_000);
    }
}

fn pitfall_21_an_unreadable_checkpoint_is_an_error_and_history_still_shows(
    database: &TestDatabase,
) {
    create_items(database);
    let operator = operator(database.url(), hooks().once(15, |_, _| hitch()));
    let failed = operator.run(load()).unwrap();
    database.execute("UPDATE BATCH_STEP_EXECUTION_CONTEXT SET SHORT_CONTEXT = '{}'");
    assert_fails_with(&operator.run(load()).unwrap(), "`run --new`");
    assert_eq!(items(database).len(), 10);
    assert_eq!(operator.steps(failed.id).unwrap()[0].counts.write, 10);
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn pitfall_19_a_failure_is_recorded_even_if_the_databases_encoding_lacks_its_text() {
    let database = TestDatabase::new(Dialect::Postgres);
    let url = format!("{}_latin", database.url());
    let name = url.rsplit_once('/').unwrap().1;
    database.execute(&format!("CREATE DATABASE {name} ENCODING LATIN1 TEMPLATE template0"));
    let (operator, job) = (operator(&url, hooks().bad(1, "請求書")), load());
    let create = diesel::sql_query("CREATE TABLE items (n BIGINT)");
    diesel::RunQueryDsl::execute(create, &mut *operator.database().connect().unwrap()).unwrap();
    let failed = operator.run(job).unwrap();
    assert_fails_with(&failed, "LATIN1");
    assert_eq!(operator.steps(failed.id).unwrap()[0].status, BatchStatus::Failed);
    database.execute(&format!("DROP DATABASE {name} WITH (FORCE)"));
}
