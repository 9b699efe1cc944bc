//! Jobs that are running in this process.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

use super::{OperatorError, Result};
use crate::JobExecution;
use crate::artifact::StopSignal;

/// An execution that runs in the background. Wait for it, or `.await` it.
///
/// Dropping the handle leaves the job running.
#[derive(Debug)]
pub struct JobHandle {
    id: i64,
    result: oneshot::Receiver<Result<JobExecution>>,
    /// Nothing is sent: it is disconnected once the result is there.
    ended: Receiver<()>,
}

impl JobHandle {
    /// Runs `job` on a thread of its own. The launch ends when that does.
    pub(super) fn spawn(
        id: i64,
        launch: Permit,
        job: impl FnOnce() -> Result<JobExecution> + Send + 'static,
    ) -> Result<Self> {
        let ((send, result), (alive, ended)) = (oneshot::channel(), crossbeam_channel::bounded(0));
        crate::threads::spawn("batch-job", move || {
            drop(send.send(job()));
            drop((alive, launch));
        })?;
        Ok(Self { id, result, ended })
    }

    /// The execution's id.
    pub fn id(&self) -> i64 {
        self.id
    }

    /// Waits for at most `timeout`, and returns whether the job has ended.
    pub fn ends_within(&self, timeout: Duration) -> bool {
        self.ended.recv_timeout(timeout) != Err(RecvTimeoutError::Timeout)
    }

    /// Waits for the end. An error means that the repository could not record it.
    pub fn wait(mut self) -> Result<JobExecution> {
        self.ended.recv().unwrap_or_default();
        self.result.try_recv().unwrap_or_else(|_| Err(lost()))
    }
}

impl IntoFuture for JobHandle {
    type Output = Result<JobExecution>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.result.await.unwrap_or_else(|_| Err(lost())) })
    }
}

fn lost() -> OperatorError {
    anyhow!("the job's thread ended without a result").into()
}

/// The launches of one operator that have not ended.
#[derive(Default)]
pub(super) struct Running {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    closed: bool,
    next: u64,
    launches: BTreeMap<u64, Option<StopSignal>>,
}

/// One launch, from before it stores anything until its job has ended.
pub(super) struct Permit {
    running: Arc<Running>,
    key: u64,
}

impl Running {
    pub(super) fn permit(self: &Arc<Self>) -> Result<Permit> {
        let mut state = self.state.lock();
        if state.closed {
            return Err(OperatorError::ShuttingDown);
        }
        let key = state.next;
        state.next += 1;
        state.launches.insert(key, None);
        Ok(Permit { running: self.clone(), key })
    }

    pub(super) fn stop_all(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        let stops: Vec<_> = state.launches.values().flatten().cloned().collect();
        drop(state);
        stops.iter().for_each(StopSignal::request);
    }

    pub(super) fn wait_for_all(&self) {
        self.changed.wait_while(&mut self.state.lock(), |state| !state.launches.is_empty());
    }
}

impl Permit {
    pub(super) fn stops_with(&self, stop: &StopSignal) {
        let mut state = self.running.state.lock();
        state.launches.insert(self.key, Some(stop.clone()));
        if state.closed {
            stop.request();
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.running.state.lock().launches.remove(&self.key);
        self.running.changed.notify_all();
    }
}
