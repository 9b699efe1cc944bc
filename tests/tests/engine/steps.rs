//! Batchlets, job values, and what a restart does with each step.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use batch_core::prelude::*;
use batch_core::testing::JobTest;

use crate::support::*;

const TOTAL: Key<i64> = Key::new("total");

#[batchlet]
fn add(
    step: &StepContext,
    #[property] amount: i64,
    #[tx] connection: &mut Connection,
    #[resource] script: &Script,
) -> Result<String> {
    add_row(connection, amount)?;
    let total = step.get(TOTAL)?.unwrap_or(0) + amount;
    step.set(TOTAL, &total)?;
    script.meet(At::Process, amount, step)?;
    Ok(total.to_string())
}

#[listener(after_step)]
fn verify(step: &StepContext, #[resource] script: &Script) -> Result<()> {
    script.meet(At::Write, 0, step)
}

job! {
    job Adding {
        step one -> ten { batchlet: Add { amount: 1 } }
        step ten -> hundred { batchlet: Add { amount: 10 }, allow_start_if_complete: true }
        step hundred { batchlet: Add { amount: 100 }, listeners: [Verify], on "111" => end("ALL") }
    }
}

#[test]
fn job_values_survive_a_restart_and_are_never_counted_twice() -> Result<()> {
    let test = Script::of([(At::Process, 100, Fault::Crash)]).test(0);

    assert_fails_with(&test.run(Adding {})?, "step `hundred`: it crashed");
    assert_eq!(test.restart()?.exit_status.as_deref(), Some("ALL"));
    assert_eq!(rows(test.operator()?), [1, 10, 10, 100]);
    Ok(())
}

#[test]
fn a_step_that_fails_after_its_batchlet_keeps_neither_its_work_nor_its_outcome() -> Result<()> {
    let test = Script::of([(At::Write, 0, Fault::Crash)]).test(0);

    assert_fails_with(&test.run(Adding {})?, "`after_step` failed\ncaused by: it crashed");
    assert_eq!(test.step("hundred")?.exit_status.as_deref(), Some("FAILED"));
    assert_eq!(rows(test.operator()?), [1, 10]);
    Ok(())
}

#[test]
fn one_step_can_be_tested_by_itself() -> Result<()> {
    let test = Script::of([]).test(0);

    assert_eq!(test.run_step(Adding {}, "ten")?.exit_status.as_deref(), Some("10"));
    assert_eq!(rows(test.operator()?), [10]);
    let error = test.run_step(Adding {}, "hunderd").unwrap_err();
    assert_eq!(error.to_string(), "the job has no step `hunderd`; did you mean `hundred`?");
    Ok(())
}

#[test]
fn a_restart_can_redo_a_completed_step() -> Result<()> {
    let test = Script::of([(At::Process, 10, Fault::Crash)]).test(0);
    let failed = test.run(Adding {})?;

    let redone = test.operator()?.restart(Restart::of(failed.id).redo("one"))?.wait()?;
    assert_eq!(redone.exit_status.as_deref(), Some("ALL"));
    assert_eq!(rows(test.operator()?), [1, 1, 10, 100]);
    Ok(())
}

#[batchlet]
fn purge(
    step: &StepContext,
    #[tx] connection: &mut Connection,
    #[resource] script: &Script,
) -> Result<Repeat> {
    let round = step.data::<i64>()?.unwrap_or(0) + 1;
    step.set_data(&round)?;
    add_row(connection, round)?;
    script.meet(At::Process, round, step)?;
    Ok(if round < 4 { Repeat::Again } else { Repeat::Done })
}

#[test]
fn a_repeated_batchlet_commits_each_round() -> Result<()> {
    job! { job Purging { step purge { batchlet: Purge } } }
    let test = Script::of([(At::Process, 3, Fault::Crash)]).test(0);

    test.run(Purging {})?;
    assert_eq!(rows(test.operator()?), [1, 2]);
    assert_eq!(test.step("purge")?.data()?, Some(2));

    assert_completes(&test.restart()?);
    assert_eq!(rows(test.operator()?), [1, 2, 3, 4]);
    Ok(())
}

#[derive(ExitStatus)]
enum Delivery {
    Arrived,
    Missing,
}

#[batchlet]
fn look_for_file(#[resource] arrived: &AtomicBool) -> Delivery {
    if arrived.load(Ordering::SeqCst) { Delivery::Arrived } else { Delivery::Missing }
}

#[test]
fn a_step_whose_outcome_failed_the_job_runs_again() -> Result<()> {
    job! {
        job Waiting {
            step look { batchlet: LookForFile, on Delivery::Arrived => end, on Delivery::Missing => fail }
        }
    }
    let arrived = Arc::new(AtomicBool::new(false));
    let test = JobTest::new().shared_resource(arrived.clone());

    assert_fails_with(&test.run(Waiting {})?, "fails the job");
    arrived.store(true, Ordering::SeqCst);
    assert_completes(&test.restart()?);
    Ok(())
}

#[batchlet]
async fn linger(step: &StepContext, #[property] heeds: bool, #[resource] turnstile: &Turnstile) {
    turnstile.pass(2);
    if heeds {
        step.stop().requested().await;
    }
    while step.status() != BatchStatus::Stopping {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

#[test]
fn a_stop_repeats_only_a_batchlet_that_heeded_it() -> Result<()> {
    job! {
        job Lingering(heeds: bool) {
            step linger -> last { batchlet: Linger { heeds } }
            step last { batchlet: LookForFile, on "*" => end }
        }
    }
    for (heeds, status) in [(true, BatchStatus::Stopped), (false, BatchStatus::Completed)] {
        let turnstile = Arc::new(Turnstile::default());
        let test =
            JobTest::new().shared_resource(turnstile.clone()).resource(AtomicBool::new(true));
        let job = test.operator()?.launch(Lingering { heeds })?;
        turnstile.pass(2);
        test.operator()?.stop(job.id())?;

        assert_eq!(job.wait()?.status, BatchStatus::Stopped);
        assert_eq!(test.step("linger")?.status, status);
        assert!(test.step("last").is_err());
    }
    Ok(())
}

#[test]
fn a_panic_fails_its_step_and_the_other_flows_end_in_order() -> Result<()> {
    job! {
        job Splitting {
            split both {
                flow left { step panics { batchlet: Add { amount: 1 } } }
                flow right {
                    step first -> second { batchlet: Add { amount: 2 } }
                    step second { batchlet: Add { amount: 3 } }
                }
            }
        }
    }
    let test = Script::of([(At::Process, 1, Fault::Panic)]).test(0);

    assert_fails_with(&test.run(Splitting {})?, "step `panics`: panicked: item 1 is too much");
    assert_eq!(rows(test.operator()?), [2, 3]);
    assert_completes(&test.restart()?);
    assert_eq!(rows(test.operator()?), [2, 3, 1]);
    Ok(())
}
