//! Which instance a launch runs, and the operator inside a host program.

use std::assert_matches;
use std::sync::Arc;

use batch_core::OperatorError;
use batch_core::operator::ExecutionFilter;
use batch_core::prelude::*;
use batch_core::testing::JobTest;
use diesel::RunQueryDsl;
use diesel::sql_types::Text;

use crate::support::*;

job! {
    job Daily(day: String, #[non_identifying] chunk: usize = 2) {
        step load { reader: Numbers { last: 5 }, writer: Insert, chunk: chunk }
    }

    job Anonymous { step load { reader: Numbers { last: 5 }, writer: Insert, chunk: 2 } }

    job Endless(n: i64) { step wait { batchlet: AwaitStop } }
}

#[batchlet]
async fn await_stop(step: &StepContext) {
    step.stop().requested().await;
}

fn daily(day: &str) -> Daily {
    Daily { day: day.into(), chunk: 2 }
}

#[test]
fn identifying_parameters_name_an_instance() -> Result<()> {
    let test = Script::of([(At::Read, 4, Fault::Crash)]).test(0);
    let operator = test.operator()?;

    let failed = operator.run(daily("mon"))?;
    let resumed = operator.run(Daily { chunk: 9, ..daily("mon") })?;
    assert_eq!(resumed.instance_id, failed.instance_id);
    assert_eq!(rows(operator), [1, 2, 3, 4, 5]);
    assert_matches!(operator.run(daily("mon")), Err(OperatorError::AlreadyComplete { .. }));

    assert_ne!(operator.run(daily("tue"))?.instance_id, failed.instance_id);
    assert_ne!(operator.run(Launch::from(daily("mon")).afresh())?.instance_id, failed.instance_id);
    assert_eq!(operator.instance_count("daily")?, 3);
    Ok(())
}

#[test]
fn without_identifying_parameters_unfinished_work_is_neither_resumed_nor_repeated() -> Result<()> {
    let test = Script::of([(At::Read, 1, Fault::Crash), (At::Read, 4, Fault::Crash)]).test(0);
    let operator = test.operator()?;

    let (before_any_commit, halfway) = (operator.run(Anonymous {})?, operator.run(Anonymous {})?);
    assert_ne!(before_any_commit.instance_id, halfway.instance_id);
    let refusal = operator.run(Anonymous {}).unwrap_err().to_string();
    assert!(refusal.contains("execution 2") && refusal.ends_with("or start afresh"), "{refusal}");

    assert_completes(&test.restart()?);
    assert_completes(&operator.run(Anonymous {})?);
    Ok(())
}

#[test]
fn a_restart_keeps_its_parameters_and_cannot_become_another_instance() -> Result<()> {
    let test = Script::of([(At::Read, 4, Fault::Crash)]).test(0);
    let operator = test.operator()?;
    let failed = operator.run(daily("mon"))?.id;

    let other_day = operator.restart(Restart::of(failed).parameter("day", "tue"));
    assert_matches!(other_day, Err(OperatorError::Invalid(_)));
    let restarted = operator.restart(Restart::of(failed).parameter("chunk", 3))?.wait()?;
    assert_eq!(
        (restarted.parameter("day"), restarted.parameter("chunk")),
        (Some("mon"), Some("3"))
    );
    Ok(())
}

#[test]
fn a_wrong_launch_stores_nothing() -> Result<()> {
    let operator = Operator::builder().database(":memory:").job::<Daily>().build()?;
    let refusal = |launch: Launch| format!("{:#}", Error::from(operator.run(launch).unwrap_err()));
    let monday = || Launch::named("daily").parameter("day", "mon");

    assert_eq!(refusal(Launch::named("dialy")), "there is no job `dialy`; did you mean `daily`?");
    assert!(refusal(monday().parameter("chunck", 1)).contains("did you mean `chunk`?"));
    assert!(refusal(monday().parameter("chunk", "many")).contains("chunk"));
    assert!(refusal(monday()).contains("there is no resource of type"));
    assert!(operator.executions(ExecutionFilter::default())?.is_empty());
    Ok(())
}

#[batchlet]
fn nothing() {}

#[batchlet]
fn sign_in(#[property] token: &str, #[property] url: &str) -> Result<()> {
    bail!("{url} refused {token}")
}

#[test]
fn secrets_are_neither_stored_nor_shown_and_a_restart_needs_them_again() -> Result<()> {
    job! {
        job Signing(#[secret] token: String, url: String) { step sign { batchlet: SignIn { token, url } } }
    }
    let test = JobTest::new();
    let url = "postgres://ada:p@ss/word@db.invalid/bank?sslpassword=key".to_owned();

    let failed = test.run(Signing { token: "open-sesame".into(), url })?;
    let masked = "postgres://ada:***@db.invalid/bank?sslpassword=***";
    assert_eq!((failed.parameter("token"), failed.parameter("url")), (Some("***"), Some(masked)));
    assert_fails_with(&failed, &format!("{masked} refused ***"));
    assert!(test.restart().unwrap_err().to_string().contains("BATCH_SECRET_TOKEN"));
    Ok(())
}

#[test]
fn job_keys_are_spring_batch_4s_and_do_not_collide() -> Result<()> {
    job! {
        job Keyed(
            #[name = "run.id"] id: Option<i64>,
            foo: Option<String>,
            bar: Option<String>,
            file: Option<String>,
            rate: Option<f64>,
        ) {
            step only { batchlet: Nothing }
        }
    }
    #[derive(diesel::QueryableByName)]
    struct Instance {
        #[diesel(sql_type = Text)]
        job_key: String,
    }
    let operator = Operator::builder().database(":memory:").job::<Keyed>().build()?;
    let key = |parameters: &[(&str, &str)]| -> Result<String> {
        let id = operator
            .run(Launch::named("keyed").parameters(parameters.iter().copied()))?
            .instance_id;
        let query = format!(
            "SELECT JOB_KEY AS job_key FROM BATCH_JOB_INSTANCE WHERE JOB_INSTANCE_ID = {id}"
        );
        Ok(diesel::sql_query(query)
            .get_result::<Instance>(&mut *operator.database().connect()?)?
            .job_key)
    };
    assert_eq!(key(&[])?, "d41d8cd98f00b204e9800998ecf8427e");
    assert_eq!(key(&[("run.id", "1")])?, "853d3449e311f40366811cbefb3d93d7");
    assert_eq!(key(&[("file", "売上.csv")])?, "7e0ee7db57470865104fa231c6e09ca1");
    assert_eq!(key(&[("rate", "10000000")])?, "d378ebcb5c81ec6f2b8a0d51407008d8");
    assert_eq!(key(&[("foo", "bar"), ("bar", "foo")])?, "b9f06d4b8903dde0964eac1ae57c8c1c");
    assert_ne!(key(&[("bar", "foo;foo=bar")])?, "b9f06d4b8903dde0964eac1ae57c8c1c");
    Ok(())
}

#[test]
fn an_instance_without_an_execution_counts_as_never_run() -> Result<()> {
    let test = Script::of([]).test(0);
    let operator = test.operator()?;
    let bare = "INSERT INTO BATCH_JOB_INSTANCE VALUES (900, 0, 'anonymous', 'd41d8cd98f00b204e9800998ecf8427e')";
    diesel::sql_query(bare).execute(&mut *operator.database().connect()?)?;

    assert_completes(&operator.run(Anonymous {})?);
    Ok(())
}

#[test]
fn a_stop_at_any_moment_ends_as_stopped() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let builder = Operator::builder().database(folder.path().join("batch.db").to_string_lossy());
    let (runner, other) = (builder.clone().build()?, builder.build()?);

    let jobs: Vec<_> = (0..8).map(|n| runner.launch(Endless { n })).collect::<Result<_, _>>()?;
    assert_matches!(other.launch(Endless { n: 0 }), Err(OperatorError::AlreadyRunning { .. }));
    jobs.iter().rev().try_for_each(|job| other.stop(job.id()))?;
    for job in jobs {
        let ended = job.wait()?;
        assert_eq!(ended.status, BatchStatus::Stopped);
        assert_matches!(other.stop(ended.id), Err(OperatorError::NotRunning { .. }));
    }
    Ok(())
}

#[tokio::test(flavor = "current_thread")]
async fn it_works_inside_a_hosts_runtime_and_shuts_down_in_order() -> Result<()> {
    let blocking =
        Operator::builder().database(":memory:").shared_resource(Arc::new(Script::default()));
    let operator = blocking.build()?.to_async();

    assert_completes(&operator.run(daily("mon")).await?);
    assert_completes(&operator.blocking().run(daily("tue"))?);

    let endless = operator.start(Endless { n: 1 }).await?;
    assert_eq!(operator.running_executions("endless").await?, [endless.id()]);
    operator.shutdown().await?;
    assert_eq!(operator.execution(endless.id()).await?.status, BatchStatus::Stopped);
    assert_eq!(endless.await?.status, BatchStatus::Stopped);
    assert_matches!(operator.run(daily("wed")).await, Err(OperatorError::ShuttingDown));
    Ok(())
}

#[test]
fn an_instance_that_was_started_afresh_cannot_be_resumed_as_well() -> Result<()> {
    let test = Script::of([(At::Read, 4, Fault::Crash)]).test(0);
    let failed = test.run(daily("mon"))?;

    assert_completes(&test.run(Launch::from(daily("mon")).afresh())?);
    assert_matches!(test.operator()?.restart(failed.id), Err(OperatorError::Abandoned { .. }));
    Ok(())
}

#[test]
fn every_password_of_a_list_is_masked_and_none_is_stored_in_a_plan() -> Result<()> {
    #[partition_mapper]
    fn shards(#[property] urls: Vec<String>) -> Vec<String> {
        urls
    }
    job! {
        job Sharded(urls: Vec<String>) { step each { partition: { mapper: Shards { urls } }, batchlet: Nothing } }
    }
    let urls = ["https://x/y", "postgres://a:one@h/d?sslmode=require", "mysql://b:two@h/d"];

    let failed = JobTest::new().run(Sharded { urls: urls.map(Into::into).into() })?;
    let masked = r#"["https://x/y","postgres://a:***@h/d?sslmode=require","mysql://b:***@h/d"]"#;
    assert_eq!(failed.parameter("urls"), Some(masked));
    assert_fails_with(&failed, "cannot hold a URL with a password");
    Ok(())
}
