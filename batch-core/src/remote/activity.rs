//! The activity that runs one partition, as a worker carries it out.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use parking_lot::Mutex;
use temporalio_sdk::activities::{
    ActivityContext, ActivityDefinitions, ActivityError, ActivityImplementer, ExecutableActivity,
};
use tokio::task::spawn_blocking;

use crate::artifact::StopSignal;
use crate::database::mask_passwords;
use crate::operator::temporal::{Joined, RunPartition, Task};
use crate::{Error, Operator, Result};

/// How often a partition shows Temporal that it is alive.
const BEAT_EVERY: Duration = Duration::from_millis(250);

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
pub(crate) struct Runner {
    pub(super) operator: Operator,
    pub(super) name: String,
    pub(super) limit: usize,
    /// The step that it last worked for. A plan is read once, and not for each of its partitions.
    pub(super) last: Mutex<Option<Arc<Joined>>>,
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
                () = tokio::time::sleep(BEAT_EVERY) => activity.record_heartbeat(()).await?,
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
        let mut last = self.last.lock();
        if !last.as_ref().is_some_and(|step| step.has(task)) {
            *last = self.operator.join(task)?.map(Arc::new);
        }
        let step = last.clone();
        drop(last);
        step.map_or(Ok(()), |step| step.work(task.partition, &self.name, self.limit, stop))
    }
}
