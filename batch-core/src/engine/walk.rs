//! Follows a job's graph from element to element.

use std::collections::HashSet;

use anyhow::{Context, ensure};

use super::admission::{Admission, admit};
use super::failure::{Failure, catching};
use super::{Action, AnyDecider, Element, JobFactory, Kind, Rules, Run, StepPlan, step};
use crate::threads::spawn_scoped;
use crate::{BatchStatus, JobContext, Result, StepExecution};

/// How the whole job is to end.
pub(super) struct JobEnd {
    pub(super) status: BatchStatus,
    pub(super) restart: Option<String>,
    /// Text that continues the job's name.
    pub(super) error: Option<String>,
}

impl JobEnd {
    fn new(status: BatchStatus) -> Self {
        Self { status, restart: None, error: None }
    }

    pub(super) fn failed(failure: impl Into<Failure>) -> Self {
        let error = format!(": {}", failure.into().describe(None));
        Self { error: Some(error), ..Self::new(BatchStatus::Failed) }
    }

    fn failed_at(element: &Element, why: &str) -> Self {
        let kind = match element.kind {
            Kind::Step(_) => "step",
            Kind::Decision(_) => "decision",
            Kind::Flow(_) => "flow",
            Kind::Split(_) => "split",
        };
        let error = format!(", {kind} `{}`: {why}", element.id);
        Self { error: Some(error), ..Self::new(BatchStatus::Failed) }
    }
}

/// What came of an element, or of a sequence of them.
enum Outcome {
    Passed(Passed),
    Ended(JobEnd),
}

#[derive(Default)]
struct Passed {
    exit_status: String,
    /// What a decider that comes next is given.
    steps: Vec<StepExecution>,
    /// The error of a step that failed.
    error: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub(super) run: &'a Run,
    pub(super) job: &'a JobContext,
}

impl Walk<'_> {
    pub(super) fn job(self, elements: &[Element], begin_at: Option<&str>) -> Result<JobEnd> {
        Ok(match self.sequence(elements, begin_at, Vec::new())? {
            Outcome::Passed(_) => JobEnd::new(BatchStatus::Completed),
            Outcome::Ended(end) => end,
        })
    }

    fn sequence<'e>(
        self,
        elements: &'e [Element],
        begin_at: Option<&'e str>,
        steps: Vec<StepExecution>,
    ) -> Result<Outcome> {
        let stopped = || Ok(Outcome::Ended(JobEnd::new(BatchStatus::Stopped)));
        let mut next = begin_at.or(elements.first().map(|first| first.id.as_str()));
        let mut passed = Passed { steps, ..Passed::default() };
        let mut entered = HashSet::new();
        while let Some(id) = next {
            let element = elements.iter().find(|element| element.id == id);
            let element = element.with_context(|| format!("the job no longer has `{id}`"))?;
            ensure!(entered.insert(id), "`{id}` is reached a second time");
            if self.is_stopping() {
                return stopped();
            }
            passed = match self.element(element, passed.steps)? {
                Outcome::Passed(passed) => passed,
                ended @ Outcome::Ended(_) => return Ok(ended),
            };
            // By our own rules a stop that comes too late to spare any work changes nothing.
            let stop_wins = self.is_stopping() && self.run.rules == Rules::Jsr352;
            let action = element.action_on(&passed.exit_status).filter(|_| !stop_wins);
            next = match (action, passed.error.take()) {
                (Some(Action::Next(to)), _) => Some(to),
                (Some(Action::End { status, exit_status, restart }), error) => {
                    exit_status.iter().for_each(|exit| self.job.set_exit_status(exit));
                    let led = format!("the exit status `{}` fails the job", passed.exit_status);
                    return Ok(Outcome::Ended(match status {
                        BatchStatus::Failed => JobEnd::failed_at(element, &error.unwrap_or(led)),
                        _ => JobEnd { restart: restart.clone(), ..JobEnd::new(*status) },
                    }));
                }
                (None, Some(error)) => {
                    return Ok(Outcome::Ended(JobEnd::failed_at(element, &error)));
                }
                (None, None) if stop_wins => return stopped(),
                (None, None) => element.next.as_deref(),
            };
        }
        Ok(Outcome::Passed(passed))
    }

    fn is_stopping(self) -> bool {
        self.job.info.stop.is_pending()
    }

    fn element(self, element: &Element, before: Vec<StepExecution>) -> Result<Outcome> {
        match &element.kind {
            Kind::Step(step) => self.step(element, step),
            Kind::Decision(decider) => Ok(self.decision(element, decider, before)),
            Kind::Flow(elements) => self.sequence(elements, None, before),
            Kind::Split(flows) => self.split(flows, &before),
        }
    }

    fn step(self, element: &Element, plan: &StepPlan) -> Result<Outcome> {
        let earlier = self.run.repository.earlier_step(self.job.instance_id(), &element.id)?;
        let step = match admit(self.run, element, plan, earlier) {
            Admission::PassOver(earlier) => {
                tracing::info!("step `{}` completed before, and is passed over", element.id);
                earlier.execution
            }
            Admission::Run(state) => {
                step::run_whole(self.run, self.job, &element.id, plan, *state)?
            }
            Admission::OverLimit(limit) => {
                let why = format!("it has reached its start limit of {limit}");
                return Ok(Outcome::Ended(JobEnd::failed_at(element, &why)));
            }
        };
        if step.status == BatchStatus::Stopped {
            return Ok(Outcome::Ended(JobEnd::new(BatchStatus::Stopped)));
        }
        let failed = step.status == BatchStatus::Failed;
        Ok(Outcome::Passed(Passed {
            exit_status: step.exit_status.clone().unwrap_or_default(),
            error: failed.then(|| step.error.clone().unwrap_or_default()),
            steps: vec![step],
        }))
    }

    fn decision(
        self,
        element: &Element,
        build: &JobFactory<Box<dyn AnyDecider>>,
        steps: Vec<StepExecution>,
    ) -> Outcome {
        match catching::<_, Failure>(|| Ok(build(self.job)?.outcome(&steps, self.job)?)) {
            Ok(outcome) => {
                outcome.iter().for_each(|exit_status| self.job.set_exit_status(exit_status));
                let exit_status = outcome.unwrap_or_else(|| BatchStatus::Completed.to_string());
                Outcome::Passed(Passed { exit_status, steps, error: None })
            }
            Err(failure) => Outcome::Ended(JobEnd::failed_at(element, &failure.describe(None))),
        }
    }

    fn split(self, flows: &[Element], before: &[StepExecution]) -> Result<Outcome> {
        let branch = |flow: &Element| {
            let job = self.job.branch();
            let walk = Walk { run: self.run, job: &job };
            let outcome =
                catching(|| walk.sequence(std::slice::from_ref(flow), None, before.to_vec()));
            (
                outcome.unwrap_or_else(|error| Outcome::Ended(JobEnd::failed(error))),
                job.exit_status(),
            )
        };
        let outcomes: Result<Vec<_>> = std::thread::scope(|scope| {
            let spawn = |flow| spawn_scoped(scope, "batch-flow", move || branch(flow));
            let threads: Vec<_> = flows.iter().map(spawn).collect();
            threads
                .into_iter()
                .map(|thread| thread?.join().ok().context("a flow panicked"))
                .collect()
        });

        let (mut steps, mut ends) = (Vec::new(), Vec::new());
        for (outcome, exit_status) in outcomes? {
            match outcome {
                Outcome::Passed(passed) => steps.extend(passed.steps),
                Outcome::Ended(end) => ends.push((end, exit_status)),
            }
        }
        let rank =
            |status| [BatchStatus::Failed, BatchStatus::Stopped].map(|first| status != first);
        Ok(match ends.into_iter().min_by_key(|(end, _)| rank(end.status)) {
            Some((end, exit_status)) => {
                exit_status.into_iter().for_each(|exit| self.job.set_exit_status(exit));
                Outcome::Ended(end)
            }
            None => {
                let exit_status = BatchStatus::Completed.to_string();
                Outcome::Passed(Passed { exit_status, steps, error: None })
            }
        })
    }
}
