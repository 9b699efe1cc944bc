//! The life of one step execution, or of one partition's.
//!
//! A step that succeeds ends in this order: its body; `after_step`; a commit that says it has
//! finished; publication; COMPLETED. A restart that finds it finished only publishes.

use std::rc::Rc;
use std::sync::Arc;

use super::failure::{Failure, call_all, catching};
use super::ledger::{Collecting, Ledger};
use super::partition::Manager;
use super::partition::analysis::Note;
use super::work::{Body, Outputs, Reached};
use super::{Run, StepPlan};
use crate::artifact::{Saved, StepInfo, totals_name};
use crate::execution::partition_name;
use crate::repository::{Commit, Ending, Finished, JobState, StepRecord, StepState};
use crate::{BatchStatus, Counts, JobContext, Result, StepContext, StepExecution};

/// What sets a partition apart from the step that it belongs to.
pub(super) struct Part<'a> {
    pub(super) index: usize,
    pub(super) value: Saved,
    /// The id of that step's execution.
    pub(super) parent: i64,
    /// How many partitions run at once on this machine.
    pub(super) peers: usize,
    /// Reaches the analyzer, if that is in this process.
    pub(super) send: Option<&'a dyn Fn(Note)>,
    /// Its row, if that has been taken already.
    pub(super) record: Option<StepRecord>,
}

pub(super) fn run_whole(
    run: &Run,
    job: &JobContext,
    id: &str,
    plan: &StepPlan,
    state: StepState,
) -> Result<StepExecution> {
    // Its old values would hide those that it saw the first time.
    job.info.values.lock().replace(id, &Default::default());
    Ok(run_step(run, job, id, plan, state, None)?.0)
}

/// Runs it and records how it ended. An error means that the repository could not do so.
pub(super) fn run_step(
    run: &Run,
    job: &JobContext,
    id: &str,
    plan: &StepPlan,
    mut state: StepState,
    mut part: Option<Part>,
) -> Result<(StepExecution, StepState)> {
    let name = part.as_ref().map_or(id.to_owned(), |part| partition_name(id, part.index));
    let _span = tracing::error_span!("step", step = name).entered();
    let properties = (plan.properties)(part.as_ref().map(|part| &part.value))?;
    let database = run.database(plan.database.as_deref())?;
    let record = match part.as_mut().and_then(|part| part.record.take()) {
        Some(record) => record,
        None => run.repository.start_step(job.execution_id(), &name, &database, &mut state)?,
    };

    let info = StepInfo {
        job: job.clone(),
        name: id.to_owned(),
        execution_id: part.as_ref().map_or(record.id, |part| part.parent),
        token: state.token.clone(),
        turn: record.turn,
        properties,
        partition: part.as_ref().map(|part| (part.index, part.value.clone())),
        database,
        stop: job.info.stop.for_step(),
        own: Default::default(),
        discarded: run.repository.discarded_tokens(),
    };
    let step = &StepContext::new(Arc::new(info), state.data.clone());
    step.position.set(state.position);
    step.counts.set(record.counts);
    let peers = part.as_ref().map_or(1, |part| part.peers);
    let ledger = Ledger {
        run,
        step,
        name: &name,
        record,
        state,
        peers,
        collector: None,
        collected: Vec::new(),
        held_skips: Vec::new(),
    };
    let mut life = Life { ledger, error: None, is_partition: part.is_some() };
    let status = catching(|| life.live(plan, part)).unwrap_or_else(|failure| life.fail(failure));
    life.end(status)
}

struct Life<'a> {
    ledger: Ledger<'a>,
    /// The first failure, described.
    error: Option<String>,
    is_partition: bool,
}

impl<'a> Life<'a> {
    fn live(&mut self, plan: &StepPlan, part: Option<Part<'a>>) -> Result<BatchStatus, Failure> {
        self.ledger.take_over()?;
        match self.ledger.state.position {
            0 => tracing::info!("step started"),
            position => tracing::info!("step resumes after item {position}"),
        }
        let step = self.ledger.step;
        let mut body: Box<dyn Body> = match (&plan.partition, part) {
            (Some(partitioning), None) => Box::new(Manager::build(plan, partitioning, step)?),
            (partitioning, part) => {
                let collector = partitioning.as_ref().and_then(|p| p.collector.as_ref());
                if let Some((build, part)) = collector.zip(part) {
                    let collector = build(step)?;
                    self.ledger.collector = Some(Collecting { collector, send: part.send });
                }
                plan.work.0.body(step)?
            }
        };
        if let Some(finished) = &self.ledger.state.finished {
            finished.exit_status.iter().for_each(|exit_status| step.set_exit_status(exit_status));
            return self.succeed(|ledger| publish(&mut *body, ledger));
        }

        let reached = catching(|| self.work(&mut *body)).map_err(|failure| self.fail(failure));
        step.ending.set(Some(match reached {
            Ok(Reached::End(_)) => BatchStatus::Completed,
            Ok(Reached::Stop) => BatchStatus::Stopped,
            Err(status) => status,
        }));
        let listeners = if self.is_partition { Vec::new() } else { body.listeners() };
        let heard = call_all(listeners, |listener| listener.after_step(step));
        let heard =
            heard.map_err(|error| Failure { error, headline: Some("`after_step` failed".into()) });
        match reached {
            Ok(Reached::End(outputs)) => self.succeed(|ledger| {
                heard?;
                finish(outputs, ledger)?;
                publish(&mut *body, ledger)
            }),
            Ok(Reached::Stop) => {
                heard?;
                self.ledger.commit_changes()?;
                Ok(BatchStatus::Stopped)
            }
            Err(status) => {
                self.ledger.roll_back();
                Ok(status)
            }
        }
    }

    fn work(&mut self, body: &mut dyn Body) -> Result<Reached, Failure> {
        if !self.is_partition {
            let step = self.ledger.step;
            body.listeners().into_iter().try_for_each(|listener| listener.before_step(step))?;
            // A chunk that is replayed must not take back what they did.
            self.ledger.commit_changes()?;
        }
        body.run(&mut self.ledger)
    }

    /// Runs what follows a successful body. If that fails, transitions must not see the exit
    /// status of a success.
    fn succeed(
        &mut self,
        rest: impl FnOnce(&mut Ledger) -> Result<(), Failure>,
    ) -> Result<BatchStatus, Failure> {
        let result = catching(|| rest(&mut self.ledger));
        if result.is_err() && self.ledger.is_safe() {
            self.ledger.step.info.own.exit_status.lock().take();
        }
        result.map(|()| BatchStatus::Completed)
    }

    fn fail(&mut self, failure: Failure) -> BatchStatus {
        self.ledger.roll_back();
        let state = &self.ledger.state;
        let sequel = match state.position {
            _ if state.finished.is_some() => Some("a restart only publishes the output".to_owned()),
            0 if failure.headline.as_ref().is_some_and(|headline| headline.starts_with("item")) => {
                Some("a restart begins with the first item".to_owned())
            }
            0 => None,
            position => Some(format!("a restart resumes after item {position}")),
        };
        self.error.get_or_insert(self.ledger.run.redact(&failure.describe(sequel)));
        self.ledger.step.error.borrow_mut().get_or_insert(Rc::new(failure.error));
        BatchStatus::Failed
    }

    fn end(self, status: BatchStatus) -> Result<(StepExecution, StepState)> {
        let Ledger { run, step, record, mut state, collected, held_skips, .. } = self.ledger;
        // This frees the step's connection, so that recording the end needs no second one.
        step.session.borrow_mut().roll_back();
        // A step that failed or stopped has rolled back what it must not keep.
        state.data = step.data.take();
        let exit_status = run.redact(&step.exit_status().unwrap_or_else(|| status.to_string()));
        let counts = step.counts();
        let Counts { read, write, filter, .. } = counts;
        tracing::info!(%status, read, write, filter, skip = counts.skipped(), "step ended");
        if let Some(error) = &self.error {
            tracing::error!("{error}");
        }

        let values = &step.job().info.values;
        if !self.is_partition {
            let mut values = values.lock();
            values.replace(step.name(), &state.data.values);
            values.set(&totals_name(step.name()), Saved::of(&state.totals)?, Some(step.name()));
        }
        let job_state = || JobState { values: values.lock().clone(), restart_at: None };
        let ending = Ending { status, exit_status, error: self.error };
        let commit = Commit { state: &state, counts, skips: &held_skips, collected: &collected };
        let execution = record.end(&ending, &commit, || (!self.is_partition).then(job_state))?;
        Ok((execution, state))
    }
}

/// Commits that the step has succeeded, unless recording its end is all that is left.
fn finish(outputs: Outputs, ledger: &mut Ledger) -> Result<()> {
    let (writer, rejects) = (outputs.writer.is_some(), outputs.rejects.is_some());
    if !(writer || rejects || ledger.in_transaction()) {
        return Ok(());
    }
    let exit_status = ledger.step.exit_status();
    ledger.commit(Counts::default(), &[], |state| {
        state.finished = Some(Finished { exit_status, writer, rejects });
        state.checkpoints.writer = outputs.writer.or(state.checkpoints.writer.take());
        state.checkpoints.rejects = outputs.rejects.or(state.checkpoints.rejects.take());
    })
}

fn publish(body: &mut dyn Body, ledger: &mut Ledger) -> Result<(), Failure> {
    if let Some(finished) = &ledger.state.finished {
        body.publish(finished, ledger)?;
        ledger.commit_changes()?;
    }
    Ok(())
}
