//! The operator's calls as futures, for any async runtime.

use anyhow::Context;

use super::{
    ExecutionFilter, JobHandle, Launch, Operator, Purge, Purged, Restart, Result, StepPreview,
};
use crate::artifact::runtime;
use crate::logs::LogLine;
use crate::{JobExecution, JobInstance, Skip, StepExecution};

/// An [`Operator`] whose calls do not block. Dropping a future does not undo its call.
#[derive(Clone)]
pub struct AsyncOperator(pub(super) Operator);

macro_rules! calls {
    ($($name:ident($($argument:ident: $given:ty => $owned:ty),*) -> $result:ty = |$operator:ident| $call:expr;)*) => {$(
        #[doc = concat!("[`Operator::", stringify!($name), "`], without blocking.")]
        pub async fn $name(&self, $($argument: $given),*) -> Result<$result> {
            $(let $argument: $owned = $argument.into();)*
            self.call(move |$operator| $call).await
        }
    )*};
}

impl AsyncOperator {
    /// The blocking operator behind this one.
    pub fn blocking(&self) -> &Operator {
        &self.0
    }

    /// [`Operator::run`], without blocking.
    pub async fn run(&self, launch: impl Into<Launch>) -> Result<JobExecution> {
        self.launch(launch).await?.await
    }

    /// Makes any blocking call on a thread where that does no harm.
    pub async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Operator) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let operator = self.0.clone();
        runtime()?.spawn_blocking(move || call(&operator)).await.context("the call panicked")?
    }

    calls! {
        launch(launch: impl Into<Launch> => Launch) -> JobHandle = |it| it.launch(launch);
        start(launch: impl Into<Launch> => Launch) -> JobHandle = |it| it.start(launch);
        restart(restart: impl Into<Restart> => Restart) -> JobHandle = |it| it.restart(restart);
        preview_restart(restart: impl Into<Restart> => Restart) -> Vec<StepPreview> =
            |it| it.preview_restart(restart);
        purge(purge: Purge => Purge) -> Purged = |it| it.purge(purge);
        logs(id: i64 => i64, after: u64 => u64, count: u64 => u64) -> Vec<LogLine> =
            |it| it.logs(id, after, count);
        stop(id: i64 => i64) -> () = |it| it.stop(id);
        abandon(id: i64 => i64) -> () = |it| it.abandon(id);
        shutdown() -> () = |it| { it.shutdown(); Ok(()) };
        job_names() -> Vec<String> = |it| it.job_names();
        instance_count(job: &str => String) -> u64 = |it| it.instance_count(&job);
        instances(job: &str => String, start: u64 => u64, count: u64 => u64) -> Vec<JobInstance> =
            |it| it.instances(&job, start, count);
        instance_of(id: i64 => i64) -> JobInstance = |it| it.instance_of(id);
        running_executions(job: &str => String) -> Vec<i64> = |it| it.running_executions(&job);
        execution(id: i64 => i64) -> JobExecution = |it| it.execution(id);
        executions_of(instance: i64 => i64) -> Vec<JobExecution> = |it| it.executions_of(instance);
        executions(filter: ExecutionFilter => ExecutionFilter) -> Vec<JobExecution> =
            |it| it.executions(filter);
        steps(id: i64 => i64) -> Vec<StepExecution> = |it| it.steps(id);
        steps_and_partitions(id: i64 => i64) -> Vec<StepExecution> = |it| it.steps_and_partitions(id);
        skips(id: i64 => i64, start: u64 => u64, count: u64 => u64) -> Vec<Skip> =
            |it| it.skips(id, start, count);
    }
}
