//! The lines of one execution, on their way to the repository.
//!
//! Logging only adds to a list, so a job never waits for the database. The first lines are stored
//! as they come. Past the cap only the last are kept, in memory, until the execution ends.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use tracing::{Level, Span};
use tracing_subscriber::Registry;
use tracing_subscriber::registry::LookupSpan;

use super::{LogLine, Redaction};
use crate::JobContext;
use crate::repository::Repository;

const FIRST_LINES: usize = 10_000;
const LAST_LINES: usize = 1_000;
const STORE_EVERY: Duration = Duration::from_millis(250);

static OPEN: Mutex<Vec<Owner>> = Mutex::new(Vec::new());

/// The executions that are running in this process.
pub(super) fn all_open() -> Vec<Owner> {
    OPEN.lock().clone()
}

/// The execution that a span belongs to.
pub(super) type Owner = Arc<Shared>;

pub(super) struct Shared {
    pub(super) job: String,
    pub(super) execution: i64,
    pub(super) redaction: Redaction,
    repository: Repository,
    state: Mutex<State>,
    closing: Condvar,
}

#[derive(Default)]
struct State {
    seen: usize,
    unstored: Vec<LogLine>,
    last: VecDeque<LogLine>,
    closed: bool,
    /// Started by the first line, so a program without the layer has no such thread.
    writer: Option<JoinHandle<()>>,
}

/// Collects the events in a job's span. Dropping it stores those that are left.
pub(crate) struct Journal(Owner);

impl Journal {
    pub(crate) fn open(
        span: &Span,
        job: &JobContext,
        repository: &Repository,
        redaction: &Redaction,
    ) -> Self {
        let owner = Arc::new(Shared {
            job: job.name().to_owned(),
            execution: job.execution_id(),
            redaction: redaction.clone(),
            repository: repository.clone(),
            state: Mutex::default(),
            closing: Condvar::new(),
        });
        span.with_subscriber(|(id, subscriber)| {
            let span = subscriber.downcast_ref::<Registry>()?.span(id)?;
            span.extensions_mut().replace(owner.clone())
        });
        OPEN.lock().push(owner.clone());
        Self(owner)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        if let Some(left_out @ 1..) = state.seen.checked_sub(FIRST_LINES + LAST_LINES) {
            let message = format!("{left_out} lines are left out here");
            let time = state.last[0].time;
            state
                .unstored
                .push(LogLine { time, ..LogLine::new(Level::WARN, module_path!(), message) });
        }
        let last = std::mem::take(&mut state.last);
        state.unstored.extend(last);
        state.closed = true;
        let writer = state.writer.take();
        drop(state);
        self.0.closing.notify_all();
        drop(writer.map(JoinHandle::join));

        let stored = self.0.store(&mut self.0.state.lock());
        if let Err(error) = stored {
            tracing::warn!("the last lines of the log could not be stored: {error:#}");
        }
        OPEN.lock().retain(|open| !Arc::ptr_eq(open, &self.0));
    }
}

impl Shared {
    pub(super) fn add(self: &Arc<Self>, line: LogLine) {
        let mut state = self.state.lock();
        if state.closed {
            return;
        }
        state.seen += 1;
        if state.seen == 1 {
            let (shared, thread) = (self.clone(), std::thread::Builder::new());
            // Without the thread, everything is stored at the end.
            state.writer = thread.name("batch-logs".into()).spawn(move || shared.write()).ok();
        }
        if state.seen <= FIRST_LINES {
            return state.unstored.push(line);
        }
        if state.last.len() == LAST_LINES {
            state.last.pop_front();
        }
        state.last.push_back(line);
    }

    fn write(&self) {
        let mut state = self.state.lock();
        while self.closing.wait_while_for(&mut state, |it| !it.closed, STORE_EVERY).timed_out() {
            drop(self.store(&mut state));
        }
    }

    /// Lines that cannot be stored wait for the next attempt.
    fn store(&self, state: &mut MutexGuard<State>) -> crate::Result<()> {
        let mut lines = std::mem::take(&mut state.unstored);
        if lines.is_empty() {
            return Ok(());
        }
        MutexGuard::unlocked(state, || self.repository.add_logs(self.execution, &mut lines))
            .inspect_err(|_| drop(state.unstored.splice(..0, lines)))
    }
}
