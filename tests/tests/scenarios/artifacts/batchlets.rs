//! Batchlets, and the deciders that read their results.

use batch_core::prelude::*;

use super::{Log, PATIENCE, Parent, append};

pub(crate) const GOOD: &str = "VERY GOOD INVOCATION";

#[batchlet]
pub(crate) fn good(job: &JobContext) -> &'static str {
    append(job, "process");
    GOOD
}

/// Sets the job's exit status to the names in the job's transient data, its own step's included.
#[batchlet]
pub(crate) fn tracker(step: &StepContext, job: &JobContext) -> &'static str {
    job.set_exit_status(job.transient(|names: &mut Vec<String>| {
        names.push(step.name().to_owned());
        names.join(", ")
    }));
    GOOD
}

#[decider]
pub(crate) fn count_steps(steps: &[StepExecution], #[resource] log: &Log) -> String {
    steps.iter().for_each(|step| log.push(format!("{} {}", step.name, step.status)));
    format!("DECIDER_EXIT_STATUS*{}", steps.len())
}

#[derive(Default)]
struct Acts(u32);

/// Keeps its action as persistent data, and counts itself in the job's transient data.
#[batchlet]
pub(crate) fn act(
    step: &StepContext,
    #[property] action: &str,
    #[property(name = "actualValue")] value: Option<&str>,
) -> Result<Option<&'static str>> {
    step.job().transient(|Acts(count)| *count += 1);
    step.set_data(action)?;
    Ok((value == Some("25")).then_some("special"))
}

#[decider]
pub(crate) fn read_action(
    step: &StepExecution,
    job: &JobContext,
    #[property(name = "SpecialExitStatus")] special: Option<String>,
) -> Result<String> {
    let word = if step.exit_status.as_deref() == Some("special") { special } else { step.data()? };
    Ok(format!("{}:{}", job.transient(|Acts(count)| *count), word.context("no action")?))
}

#[listener(after_job)]
pub(crate) fn expect_two_acts(job: &JobContext) -> Result<()> {
    ensure!(job.transient(|Acts(count)| *count) == 2);
    job.set_exit_status("JOB:ES:Good");
    Ok(())
}

#[batchlet]
pub(crate) fn gate(
    step: &StepContext,
    #[property(name = "stop.job.after.this.step")] stop_after: Option<&str>,
    #[property(name = "fail.job.after.this.step")] fail_after: Option<&str>,
    #[property(name = "step.complete.but.force.job.stopped.status", default = "S")] stop: String,
    #[property(name = "step.complete.but.force.job.failed.status", default = "F")] fail: String,
) -> String {
    match step.name() {
        name if stop_after == Some(name) => stop,
        name if fail_after == Some(name) => fail,
        name => format!("{name}_CONTINUE"),
    }
}

#[derive(Default)]
struct Decisions(u32);

#[decider]
pub(crate) fn number_decisions(
    step: &StepExecution,
    job: &JobContext,
    #[property(name = "is.restart", default)] go_on: bool,
) -> String {
    let number = job.transient(|Decisions(count)| {
        *count += 1;
        *count
    });
    match &step.exit_status {
        Some(exit_status) if !go_on => format!("{number}:{exit_status}"),
        _ => format!("{number}:{}_CONTINUE", step.name),
    }
}

#[batchlet]
pub(crate) fn spinner(
    step: &StepContext,
    #[property(name = "run.indefinitely", default)] until_stopped: bool,
    #[resource] log: Option<&Log>,
) -> Result<&'static str> {
    if until_stopped {
        log.inspect(|log| log.push("spinning"));
        ensure!(!step.stop().sleep(PATIENCE), "no stop came");
        step.job().set_exit_status("HEARD THE STOP");
    }
    Ok(GOOD)
}

/// Fails in run 1. Later runs wait for the event `until`.
#[batchlet]
pub(crate) fn fail_first(
    #[property(name = "execution.number")] run: u32,
    #[property(name = "sleep.time")] until: Option<&str>,
    #[resource] log: &Log,
) -> Result<()> {
    ensure!(run != 1, Parent);
    until.inspect(|event| log.wait_for(event));
    Ok(())
}

#[batchlet]
pub(crate) fn keep_count(step: &StepContext) -> Result<()> {
    let Some(count) = step.data::<u32>()? else {
        step.set_data(&4)?;
        bail!(Parent);
    };
    step.set_data(&(count + 1))
}

#[batchlet]
pub(crate) fn name_step(step: &StepContext) -> String {
    format!("ES.{}", step.name().to_uppercase())
}

#[derive(ExitStatus)]
pub(crate) enum Move {
    Go,
    #[exit_status = "STOP.1"]
    Stop1,
    #[exit_status = "STOP.2"]
    Stop2,
    #[exit_status = "STOP.3"]
    Stop3,
    #[exit_status = "STOP.4"]
    Stop4,
    #[exit_status = "STOP.5"]
    Stop5,
}

#[batchlet]
pub(crate) fn play_moves(
    step: &StepContext,
    #[property(name = "execution.number")] run: u32,
) -> Move {
    match (run, step.name()) {
        (1, "step1") => Move::Stop1,
        (2, "step1") => Move::Stop2,
        (3, "step3") => Move::Stop3,
        (4, "step3") => Move::Stop4,
        (5, "step1") => Move::Stop5,
        _ => Move::Go,
    }
}

/// Adds `token` and the step's number to the job's exit status, and does what `token` says.
fn play(step: &StepContext, token: &str) -> Result<Option<&'static str>> {
    append(step.job(), &step.name().replace("step", token));
    match token {
        "x" => bail!(Parent),
        "s" => Ok(Some("JSL.STOP")),
        "f" => Ok(Some("JSL.FAIL")),
        _ => Ok(None),
    }
}

#[batchlet]
pub(crate) fn third_fails(step: &StepContext) -> Result<Option<&'static str>> {
    play(step, if step.name() == "step3" { "x" } else { "c" })
}

#[batchlet]
pub(crate) fn fifth_wavers(
    step: &StepContext,
    #[property(name = "runNumber", default)] run: &str,
) -> Result<Option<&'static str>> {
    match (step.name(), run) {
        ("step5", "runNumber.1") => play(step, "s"),
        ("step5", "runNumber.2") => play(step, "f"),
        _ => play(step, "c"),
    }
}
