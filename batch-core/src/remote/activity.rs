//! The activity that runs one partition, as a worker carries it out.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use temporalio_common::ActivityDefinition;
use temporalio_sdk::activities::{
    ActivityContext, ActivityDefinitions, ActivityError, ActivityImplementer, ExecutableActivity,
};
use tokio::task::spawn_blocking;

use crate::artifact::{Saved, StopSignal};
use crate::database::mask_passwords;
use crate::engine::{Kind, Partition, Plan, Run};
use crate::{Error, JobContext, Operator, Result};

/// How often a partition shows Temporal that it is alive, and looks for a stop.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// All that passes through Temporal.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Task {
    /// The id of the partitioned step's execution.
    pub(super) step: i64,
    /// The token of its plan, which no other repository has.
    pub(super) plan: String,
    pub(super) partition: usize,
    /// The digest of the job's definition.
    pub(super) definition: u64,
}

/// It succeeds once the repository says what became of the partition, be that a failure. So
/// Temporal retries only what a worker could not do, or did not live to.
pub(super) struct RunPartition;

impl ActivityDefinition for RunPartition {
    type Input = Task;
    type Output = ();

    fn name(&self) -> &str {
        "batch-partition"
    }
}

impl ExecutableActivity for RunPartition {
    type Implementer = Runner;
    const REQUIRES_INSTANCE: bool = true;

    fn definition() -> Self {
        Self
    }

    fn execute(
        runner: Option<Arc<Runner>>,
        activity: ActivityContext,
        task: Task,
    ) -> Pin<Box<dyn Future<Output = Result<(), ActivityError>> + Send>> {
        Box::pin(async move {
            let runner = runner.context("the activity has no runner")?;
            let (name, index) = (runner.name.clone(), task.partition);
            runner.attend(&activity, task).await.map_err(|error| {
                let error = mask_passwords(&format!("{error:#}"));
                tracing::warn!("this worker cannot run partition {index}: {error}");
                Error::msg(format!("worker {name} cannot run it: {error}")).into()
            })
        })
    }
}

impl ActivityImplementer for Runner {
    fn register_all(self: Arc<Self>, definitions: &mut ActivityDefinitions) {
        definitions.register_activity::<RunPartition>(self);
    }
}

/// What the activities of one worker share.
pub(super) struct Runner {
    pub(super) operator: Operator,
    pub(super) name: String,
    pub(super) limit: usize,
    /// The step that it last worked for. A plan is read once, and not for each of its partitions.
    pub(super) last: Mutex<Option<Arc<Joined>>>,
}

/// A partitioned step that another process runs.
pub(super) struct Joined {
    id: i64,
    token: String,
    execution: i64,
    name: String,
    values: Vec<Saved>,
    run: Run,
    plan: Plan,
    context: Box<dyn Fn(StopSignal) -> JobContext + Send + Sync>,
}

impl Runner {
    /// Runs the task on a thread of its own, so that no artifact can hold up the heartbeats.
    async fn attend(self: Arc<Self>, activity: &ActivityContext, task: Task) -> Result<()> {
        let stop = StopSignal::default();
        let (done, mut outcome) = tokio::sync::oneshot::channel();
        let (signal, mut cancelled) = (stop.clone(), false);
        crate::threads::spawn("batch-partition", move || drop(done.send(self.run(&task, signal))))?;
        loop {
            tokio::select! {
                outcome = &mut outcome => return outcome.context("its thread has panicked")?,
                () = tokio::time::sleep(LOOK_EVERY) => activity.record_heartbeat(()).await?,
                // The worker is shutting down, or Temporal has given the partition to another.
                () = activity.cancelled(), if !cancelled => {
                    cancelled = true;
                    let stop = stop.clone();
                    spawn_blocking(move || stop.request());
                }
            }
        }
    }

    fn run(&self, task: &Task, stop: StopSignal) -> Result<()> {
        let Some(step) = self.join(task)? else { return Ok(()) };
        let plan = step.plan.steps().into_iter().find_map(|element| match &element.kind {
            Kind::Step(plan) if element.id == step.name => Some(&**plan),
            _ => None,
        });
        let partition = Partition {
            run: &step.run,
            plan: plan.with_context(|| format!("its job has no step `{}`", step.name))?,
            job: &(step.context)(stop.clone()),
            step: &step.name,
            parent: step.id,
            token: &step.token,
            index: task.partition,
            value: step.values.get(task.partition).context("the plan has no such partition")?,
            peers: self.limit,
        };

        // A stop comes through the repository, so it arrives while Temporal is away too.
        let (_working, ended) = crossbeam_channel::bounded::<()>(0);
        let (repository, execution) = (self.operator.repository().clone(), step.execution);
        crate::threads::spawn("batch-stop", move || {
            while ended.recv_timeout(LOOK_EVERY).is_err_and(|error| error.is_timeout()) {
                if repository.is_wanted(execution).is_ok_and(|wanted| !wanted) {
                    return stop.request();
                }
            }
        })?;
        partition.work(&self.name)
    }

    /// Gives nothing for a task that has outlived its execution.
    fn join(&self, task: &Task) -> Result<Option<Arc<Joined>>> {
        let mut last = self.last.lock();
        if let Some(last) = last.as_ref().filter(|it| it.id == task.step && it.token == task.plan) {
            return Ok(Some(last.clone()));
        }
        let repository = self.operator.repository();
        let (execution, name, state) =
            repository.partitioned_step(task.step, &task.plan)?.with_context(|| {
                format!("it uses another repository: this step is not in {}", repository.database())
            })?;
        if !repository.is_wanted(execution)? {
            return Ok(None);
        }
        let (run, plan, context) =
            self.operator.join(self.operator.execution(execution)?, task.definition)?;
        *last = Some(Arc::new(Joined {
            id: task.step,
            token: task.plan.clone(),
            execution,
            name,
            values: state.plan.unwrap_or_default(),
            run,
            plan,
            context: Box::new(context),
        }));
        Ok(last.clone())
    }
}
