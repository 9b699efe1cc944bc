//! A process that takes partitions from the task queue.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, anyhow};
use temporalio_sdk::WorkerOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};

use super::activity::Runner;
use crate::artifact::StopSignal;
use crate::operator::temporal::{Link, this_process};
use crate::{Operator, OperatorError, Result};

/// Runs the partitions that are sent to an operator's task queue, with that operator's jobs,
/// resources and repository.
#[must_use]
pub struct Worker {
    operator: Operator,
    name: String,
    limit: usize,
}

impl Worker {
    /// A worker that is named `pid@host`, and runs one partition for each core.
    pub fn new(operator: &Operator) -> Self {
        Self { operator: operator.clone(), name: this_process(), limit: crate::threads::cores() }
    }

    /// Sets the name that its partitions show.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets how many partitions it runs at once, which is at least one.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: limit.max(1), ..self }
    }

    /// Connects, and then works in the background. It waits for a service that goes away later.
    pub fn start(self) -> Result<RunningWorker> {
        let link = self.operator.temporal().cloned();
        let link =
            link.ok_or_else(|| OperatorError::Invalid(anyhow!("a worker needs Temporal")))?;
        let (stop, (ready, connected)) = (StopSignal::default(), mpsc::channel());
        let signal = stop.clone();
        let thread = crate::threads::spawn("batch-temporal", move || {
            // A runtime of its own, where no artifact's task can hold up a heartbeat.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(self.work(&link, ready, signal))
        })?;
        let mut running = RunningWorker { stop, thread: Some(thread) };
        if connected.recv().is_err() {
            running.join()?;
        }
        Ok(running)
    }

    async fn work(self, link: &Link, ready: mpsc::Sender<()>, stop: StopSignal) -> Result<()> {
        let Self { operator, name, limit } = self;
        let client = link.connect(name.clone()).await.map_err(OperatorError::Invalid)?;
        let slots = || FixedSizeSlotSupplier::new(limit);
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(slots())
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(2))
            .local_activity_task_slot_supplier(slots())
            .nexus_task_slot_supplier(slots())
            .build();
        let options = WorkerOptions::new(link.task_queue.clone())
            .register_activities(Runner { operator, name, limit, last: Default::default() })
            .tuner(tuner)
            // The default sends a heartbeat when four fifths of the lease have passed.
            .max_heartbeat_throttle_interval(link.lease / 6)
            .graceful_shutdown_period(Duration::ZERO)
            .build();
        let runtime = temporalio_sdk::Runtime::from_current_tokio(Default::default())?;
        let mut worker = temporalio_sdk::Worker::new(&runtime, client, options)?;
        let shut_down = worker.shutdown_handle();
        ready.send(())?;

        let mut working = std::pin::pin!(worker.run());
        let worked = tokio::select! {
            worked = &mut working => worked,
            () = stop.requested() => {
                shut_down();
                working.await
            }
        };
        worked.with_context(|| format!("{link} has turned this worker away"))
    }
}

/// A worker at work. Dropping it stops it too.
pub struct RunningWorker {
    stop: StopSignal,
    thread: Option<JoinHandle<Result<()>>>,
}

impl RunningWorker {
    /// Stops its partitions at their next checkpoint, and waits. Other workers go on with them.
    pub fn stop(mut self) -> Result<()> {
        self.stop.request();
        self.join()
    }

    /// Makes it stop, from another thread.
    pub(crate) fn stopper(&self) -> StopSignal {
        self.stop.clone()
    }

    pub(crate) fn join(&mut self) -> Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        thread.join().map_err(|_| anyhow!("the worker has panicked"))?
    }
}

impl Drop for RunningWorker {
    fn drop(&mut self) {
        self.stop.request();
        drop(self.join());
    }
}
