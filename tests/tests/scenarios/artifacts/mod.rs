//! The artifacts of all scenarios. Their properties have the names that the TCK's files give them.
//!
//! Those that run in a partition report only through collectors, statuses and the repository, so
//! that they can run in another process. The others may write in the [`Log`].

mod batchlets;
mod contexts;
mod inventory;
mod items;
mod listeners;
mod partitions;
pub(crate) mod probes;

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use batch_core::prelude::*;

pub(crate) use self::{
    batchlets::*, contexts::*, inventory::*, items::*, listeners::*, partitions::*,
};

/// How long to wait for what should come at once, so that a fault cannot hang a test.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Debug, Default, thiserror::Error, ErrorFamily)]
#[error("Parent")]
#[family(Child)]
pub(crate) struct Parent;

#[derive(Debug, Default, thiserror::Error, ErrorFamily)]
#[error("Child")]
#[family(Grandchild)]
pub(crate) struct Child;

#[derive(Debug, Default, thiserror::Error)]
#[error("Grandchild")]
pub(crate) struct Grandchild;

/// What artifacts and a scenario tell each other.
#[derive(Default)]
pub(crate) struct Log {
    events: Mutex<Vec<String>>,
    grew: Condvar,
}

impl Log {
    pub(crate) fn push(&self, event: impl Into<String>) {
        self.events.lock().unwrap().push(event.into());
        self.grew.notify_all();
    }

    pub(crate) fn wait_for(&self, event: &str) {
        let is_absent = |events: &mut Vec<String>| !events.iter().any(|found| found == event);
        let waited = self.grew.wait_timeout_while(self.events.lock().unwrap(), PATIENCE, is_absent);
        assert!(!waited.unwrap().1.timed_out(), "`{event}` does not happen");
    }

    fn count(&self, event: &str) -> usize {
        self.events.lock().unwrap().iter().filter(|found| *found == event).count()
    }

    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.events.lock().unwrap())
    }
}

/// Adds to the job's exit status, which is then a list with commas.
fn append(job: &JobContext, token: &str) {
    job.set_exit_status(job.exit_status().map_or(token.to_owned(), |old| format!("{old},{token}")));
}
