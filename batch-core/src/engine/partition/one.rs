//! Runs one partition: on the calling thread, or through [`Workers`].

use super::analysis::Note;
use crate::artifact::{Saved, StepData};
use crate::engine::step::{Part, run_step};
use crate::engine::{Run, StepPlan};
use crate::execution::partition_name;
use crate::repository::{StepRecord, StepState};
use crate::{BatchStatus, Counts, JobContext, Result, StepExecution};

/// A partition's row, and all that it has committed.
pub(crate) type Row = (StepExecution, StepState);

/// Other processes, which run partitions against the same repository.
pub(crate) trait Workers: Send + Sync {
    /// Gets ready for a step's partitions.
    fn begin(&self, job: &JobContext) -> Result<()>;

    /// Has the partition run, tells `send` when its collector may have stored data, and waits for its
    /// end. It gives nothing if the job was stopped before the partition began.
    fn run(&self, partition: &Partition, send: &dyn Fn(Note)) -> Result<Option<Row>>;
}

/// One partition of a running step.
pub(crate) struct Partition<'a> {
    pub(crate) run: &'a Run,
    pub(crate) plan: &'a StepPlan,
    pub(crate) job: &'a JobContext,
    /// The step's name, and the id of its execution.
    pub(crate) step: &'a str,
    pub(crate) parent: i64,
    /// Names the plan that it belongs to.
    pub(crate) token: &'a str,
    pub(crate) index: usize,
    pub(crate) value: &'a Saved,
    /// How many partitions run at once on this machine.
    pub(crate) peers: usize,
}

/// What came of one partition.
pub(super) struct Ended {
    pub(super) execution: StepExecution,
    pub(super) data: StepData,
    pub(super) totals: Counts,
    /// It completed in an earlier execution.
    pub(super) passed_over: bool,
}

impl Partition<'_> {
    /// The name of its row.
    pub(crate) fn name(&self) -> String {
        partition_name(self.step, self.index)
    }

    /// Gives nothing if the job was stopped before it began. Nothing has run under a new plan.
    pub(super) fn run(&self, plan_is_new: bool, send: &dyn Fn(Note)) -> Result<Option<Ended>> {
        let latest = if plan_is_new { None } else { self.latest()? };
        let (row, passed_over) = match (latest, &self.run.workers) {
            (Some(row), _) if row.0.status == BatchStatus::Completed => (Some(row), true),
            (_, Some(workers)) => (workers.run(self, send)?, false),
            (latest, None) => (Some(self.run_here(self.resume(latest), None, Some(send))?), false),
        };
        Ok(row.map(|(execution, state)| Ended {
            execution,
            data: state.data,
            totals: state.totals,
            passed_over,
        }))
    }

    pub(super) fn latest(&self) -> Result<Option<Row>> {
        earlier(self.run, self.job, &self.name(), self.token)
    }

    /// The state that it begins with.
    pub(super) fn resume(&self, latest: Option<Row>) -> StepState {
        let new = || StepState { plan_token: Some(self.token.to_owned()), ..StepState::new() };
        latest.map_or_else(new, |(_, state)| state)
    }

    pub(super) fn run_here(
        &self,
        state: StepState,
        record: Option<StepRecord>,
        send: Option<&dyn Fn(Note)>,
    ) -> Result<Row> {
        let Self { index, parent, peers, .. } = *self;
        let part = Part { index, value: self.value.clone(), parent, peers, send, record };
        run_step(self.run, &self.job.branch(), self.step, self.plan, state, Some(part))
    }
}

/// A partition's latest execution under the plan that `token` names.
pub(super) fn earlier(run: &Run, job: &JobContext, name: &str, token: &str) -> Result<Option<Row>> {
    let _turn = run.one_at_a_time.lock();
    let earlier = run.repository.earlier_step(job.instance_id(), name)?;
    let of_this_plan = earlier.filter(|step| step.state.plan_token.as_deref() == Some(token));
    Ok(of_this_plan.map(|step| (step.execution, step.state)))
}
