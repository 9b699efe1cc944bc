//! Threads that log as part of the job that started them, and a pool that keeps order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle, Scope, ScopedJoinHandle};

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender};

use crate::Result;

const NO_THREAD: &str = "cannot start a thread";

fn in_this_span<T>(work: impl FnOnce() -> T + Send) -> impl FnOnce() -> T + Send {
    let (span, subscriber) = (tracing::Span::current(), tracing::Dispatch::default());
    move || tracing::dispatcher::with_default(&subscriber, || span.in_scope(work))
}

pub(crate) fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>> {
    Builder::new().name(name.to_owned()).spawn(in_this_span(work)).context(NO_THREAD)
}

pub(crate) fn spawn_scoped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    name: &str,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    Builder::new().name(name.to_owned()).spawn_scoped(scope, in_this_span(work)).context(NO_THREAD)
}

pub(crate) fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Workers whose results come back in the order in which their tasks went in.
pub(crate) struct Pool<Task, Done> {
    tasks: Option<Sender<(Task, Sender<Done>)>>,
    results: VecDeque<Receiver<Done>>,
    cancelled: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

/// A worker's end of a [`Pool`].
pub(crate) struct Tasks<Task, Done> {
    queue: Receiver<(Task, Sender<Done>)>,
    cancelled: Arc<AtomicBool>,
}

impl<Task, Done> Tasks<Task, Done> {
    pub(crate) fn serve(&self, mut work: impl FnMut(Task) -> Done) {
        for (task, result) in self.queue.iter().take_while(|_| !self.is_cancelled()) {
            drop(result.send(work(task)));
        }
    }

    #[inline]
    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

impl<Task: Send + 'static, Done: Send + 'static> Pool<Task, Done> {
    pub(crate) fn start<W: FnOnce(Tasks<Task, Done>) + Send + 'static>(
        workers: impl IntoIterator<Item = W>,
    ) -> Result<Self> {
        let (tasks, queue) = crossbeam_channel::unbounded();
        let (results, threads) = (VecDeque::new(), Vec::new());
        let mut pool = Self { tasks: Some(tasks), results, cancelled: Arc::default(), threads };
        for worker in workers {
            let tasks = Tasks { queue: queue.clone(), cancelled: pool.cancelled.clone() };
            pool.threads.push(spawn("batch-worker", move || worker(tasks))?);
        }
        Ok(pool)
    }
}

impl<Task, Done> Pool<Task, Done> {
    pub(crate) fn submit(&mut self, task: Task) {
        let (result, awaited) = crossbeam_channel::bounded(1);
        // If the workers are gone the task is dropped, and `next` says so.
        drop(self.tasks.as_ref().map(|tasks| tasks.send((task, result))));
        self.results.push_back(awaited);
    }

    /// Tasks whose results have not been taken.
    pub(crate) fn pending(&self) -> usize {
        self.results.len()
    }

    /// Waits for the oldest of them.
    pub(crate) fn next(&mut self) -> Result<Option<Done>> {
        let oldest = self.results.pop_front().map(|result| result.recv().ok());
        oldest.map(|done| done.context("a worker thread ended unexpectedly")).transpose()
    }
}

impl<Task, Done> Drop for Pool<Task, Done> {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.tasks = None;
        for thread in self.threads.drain(..) {
            drop(thread.join());
        }
    }
}
