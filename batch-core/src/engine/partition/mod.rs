//! Runs a step as partitions, each a step of its own with a row and checkpoints.
//!
//! The plan is committed before any partition starts, and a restart runs what is left of it.

pub(super) mod analysis;
pub(super) mod one;
#[cfg(feature = "temporal")]
mod remote;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{anyhow, ensure};

use self::analysis::{Analysis, Note};
use self::one::{Ended, Partition, earlier};
use super::failure::{Failure, catching};
use super::ledger::Ledger;
use super::work::{Body, Outputs, Reached};
use super::{Partitioning, StepPlan};
use crate::artifact::{Listener, PartitionReducer, Saved, per_partition_name};
use crate::execution::partition_name;
use crate::repository::StepState;
use crate::threads::{cores, spawn_scoped};
use crate::{BatchStatus, Counts, Result, StepContext, StepExecution};

const MOST_THREADS: usize = 1024;
/// How many partitions are with the workers at once, unless the step says.
const WITH_WORKERS: usize = 256;
/// Collectors wait when the analyzer is this many messages behind.
const MESSAGES_IN_FLIGHT: usize = 1024;

/// The body of the step that partitions belong to.
pub(super) struct Manager<'a> {
    plan: &'a StepPlan,
    partitioning: &'a Partitioning,
    listeners: Vec<Box<dyn Listener>>,
    analysis: Option<Analysis>,
    reducer: Box<dyn PartitionReducer>,
}

struct NoReducer;

impl PartitionReducer for NoReducer {}

enum Message {
    Note(Note),
    Ended(usize, Box<Result<Option<Ended>>>),
}

impl<'a> Manager<'a> {
    pub(super) fn build(
        plan: &'a StepPlan,
        partitioning: &'a Partitioning,
        step: &StepContext,
    ) -> Result<Self> {
        let reducer = partitioning.reducer.as_ref().map(|build| build(step)).transpose()?;
        let listeners = plan.work.0.step_listeners(step)?;
        let analyzer = partitioning.analyzer.as_ref().map(|build| build(step)).transpose()?;
        let has_collector = partitioning.collector.is_some();
        Ok(Self {
            plan,
            partitioning,
            listeners,
            analysis: analyzer.map(|analyzer| Analysis { analyzer, has_collector }),
            reducer: reducer.unwrap_or_else(|| Box::new(NoReducer)),
        })
    }

    /// Commits the plan that is to run, and returns how many partitions may run at once.
    fn map(&mut self, ledger: &mut Ledger) -> Result<usize> {
        let step = ledger.step;
        let mapped = (self.partitioning.mapper)(step).and_then(|mut mapper| mapper.plan(step));
        let (mut plan, saved) = match (mapped, ledger.state.plan.clone()) {
            // What the mapper looked at may be gone, and it was only asked whether to start over.
            (Err(error), Some(saved)) if ledger.is_safe() => {
                let error = ledger.run.redact(&format!("{error:#}"));
                tracing::warn!("the saved plan goes on, although the mapper now fails: {error}");
                (saved.clone().into(), Some(saved))
            }
            (mapped, saved) => (mapped?, saved),
        };
        let mut token = StepState::random_token();
        match saved {
            Some(_) if plan.start_over => self.reducer.rollback(step)?,
            Some(saved) => {
                token = ledger.state.plan_token.clone().unwrap_or(token);
                plan.partitions = match ledger.is_safe() {
                    true => saved,
                    false => with_new_properties(saved, plan.partitions, &token, ledger)?,
                };
            }
            None => {}
        }

        let count = plan.partitions.len();
        let stated = self.partitioning.threads.map(usize::from).or(plan.threads.filter(|&n| n > 0));
        let here = if ledger.run.workers.is_some() { WITH_WORKERS } else { cores() };
        let threads = stated.unwrap_or(if ledger.is_safe() { here } else { count });
        ledger.commit(Counts::default(), &[], |state| {
            (state.plan, state.plan_token) = (Some(plan.partitions), Some(token));
        })?;
        Ok(threads.min(count).min(MOST_THREADS))
    }

    fn run_partitions(&mut self, ledger: &mut Ledger) -> Result<Reached, Failure> {
        let earlier_token = ledger.state.plan_token.clone();
        let threads = self.map(ledger)?;
        let is_new = earlier_token != ledger.state.plan_token;
        let values = ledger.state.plan.clone().unwrap_or_default();
        let token = ledger.state.plan_token.clone().unwrap_or_default();
        self.catch_up(&token, ledger)?;
        let (parent, next) = (&*ledger.step.info, AtomicUsize::new(0));
        let (run, plan, token) = (ledger.run, self.plan, token.as_str());
        run.workers.iter().try_for_each(|workers| workers.begin(&parent.job))?;
        let mut ended: Vec<Option<Result<Ended>>> = values.iter().map(|_| None).collect();
        let mut analyzed = Ok(());

        let (sender, messages) = crossbeam_channel::bounded(MESSAGES_IN_FLIGHT);
        let work = |sender: crossbeam_channel::Sender<Message>| {
            let send = |message| sender.send(message).unwrap_or_default();
            while !parent.stop.is_pending() {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(value) = values.get(index) else { break };
                let (job, step, parent) = (&parent.job, &*parent.name, parent.execution_id);
                let partition =
                    Partition { run, plan, job, step, parent, token, index, value, peers: threads };
                let end = catching(|| partition.run(is_new, &|note| send(Message::Note(note))));
                send(Message::Ended(index, end.into()));
            }
        };
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, threads) {
                if let Err(error) = spawn_scoped(scope, "batch-partition", || work(sender)) {
                    analyzed = Err(error);
                }
            }
            for message in messages {
                if analyzed.is_ok() {
                    // Its transaction would block the partitions that are still running.
                    analyzed = catching(|| self.analyze(&message, ledger))
                        .inspect_err(|_| ledger.roll_back());
                }
                if let Message::Ended(index, end) = message {
                    let ran = end.iter().flatten().filter(|end| !end.passed_over);
                    ran.for_each(|end| ledger.count(end.execution.counts));
                    ended[index] = end.transpose();
                }
            }
        });
        // A crash loses what this step had heard of its partitions, but not their own totals.
        ledger.state.totals = Counts::default();
        ended.iter().flatten().flatten().for_each(|end| ledger.state.totals += end.totals);
        let reached = conclude(ended, ledger.step)?;
        analyzed?;
        // A partition that took over in a database of its own may have found one more commit.
        self.catch_up(token, ledger)?;
        Ok(reached)
    }

    fn analyze(&mut self, message: &Message, ledger: &mut Ledger) -> Result<()> {
        let Some(analysis) = &mut self.analysis else { return Ok(()) };
        match message {
            Message::Note(note) => analysis.note(note, ledger),
            Message::Ended(_, end) => {
                end.iter().flatten().try_for_each(|end| analysis.end(end, ledger))
            }
        }
    }

    fn catch_up(&mut self, token: &str, ledger: &mut Ledger) -> Result<()> {
        self.analysis.iter_mut().try_for_each(|analysis| analysis.catch_up(token, ledger))
    }
}

impl Body for Manager<'_> {
    fn listeners(&mut self) -> Vec<&mut dyn Listener> {
        self.listeners.iter_mut().map(|listener| &mut **listener as _).collect()
    }

    fn run(&mut self, ledger: &mut Ledger) -> Result<Reached, Failure> {
        let step = ledger.step;
        let reached = catching::<_, Failure>(|| {
            self.reducer.begin(step)?;
            let reached = self.run_partitions(ledger)?;
            if let Reached::End(_) = reached {
                self.reducer.before_completion(step)?;
            }
            Ok(reached)
        });
        let committed = matches!(reached, Ok(Reached::End(_)));
        let mut reduced = Ok(());
        if !committed {
            ledger.roll_back();
            reduced = self.reducer.rollback(step).and_then(|()| ledger.commit_changes());
        }
        let reduced = reduced.and(self.reducer.after_completion(committed, step));
        let reached = reached?;
        reduced?;
        Ok(reached)
    }
}

/// JSR-352's restart: the old count stands, and each index takes the new plan's properties.
fn with_new_properties(
    saved: Vec<Saved>,
    new: Vec<Saved>,
    token: &str,
    ledger: &Ledger,
) -> Result<Vec<Saved>> {
    let is_blank =
        |value: &Saved| value.json().as_object().map_or(value.is_empty(), |o| o.is_empty());
    let mut new = new.into_iter();
    let merged = saved.into_iter().enumerate().map(|(index, old)| {
        if let Some(new) = new.next().filter(|new| !is_blank(new)) {
            return Ok(new);
        }
        let name = partition_name(ledger.step.name(), index);
        let earlier = earlier(ledger.run, ledger.step.job(), &name, token)?;
        let completed = earlier.is_some_and(|(step, _)| step.status == BatchStatus::Completed);
        ensure!(
            completed || is_blank(&old),
            "the new plan has no properties for partition {index}"
        );
        Ok(old)
    });
    merged.collect()
}

/// The step fails if a partition failed, and else stops if one did not complete.
fn conclude(ended: Vec<Option<Result<Ended>>>, step: &StepContext) -> Result<Reached, Failure> {
    let count = ended.len();
    let (mut failures, mut stopped) = (Vec::new(), false);
    let mut outputs = BTreeMap::new();
    let mut values = BTreeMap::<String, Vec<Saved>>::new();
    for (index, end) in ended.into_iter().enumerate() {
        match end {
            Some(Ok(end)) if end.execution.status == BatchStatus::Completed => {
                for output in end.data.outputs {
                    if let Some(other) = outputs.insert(output.clone(), index) {
                        failures
                            .push(anyhow!("partitions {other} and {index} both write {output}"));
                    }
                }
                for (key, value) in end.data.values {
                    values.entry(per_partition_name(&key)).or_default().push(value);
                }
            }
            Some(Ok(Ended { execution: StepExecution { error: Some(error), .. }, .. })) => {
                failures.push(anyhow!("partition {index}: {error}"));
            }
            Some(Err(error)) => failures.push(error.context(format!("partition {index}"))),
            Some(Ok(_)) | None => stopped = true,
        }
    }
    let headline = format!("{} of {count} partitions failed", failures.len());
    if let Some(error) = failures.into_iter().next() {
        return Err(Failure { error, headline: Some(headline) });
    }
    if stopped {
        return Ok(Reached::Stop);
    }
    for (key, list) in values {
        step.data.borrow_mut().values.insert(key, Saved::of(&list)?);
    }
    Ok(Reached::End(Outputs::default()))
}
