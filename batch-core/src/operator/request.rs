//! What a caller asks to be launched or restarted.

use std::collections::{BTreeMap, BTreeSet};

use crate::Error;
use crate::definition::{Job, JobDefinition};

/// A job and its parameters. Any job value converts into one.
#[must_use]
pub struct Launch {
    pub(super) job: Wanted,
    pub(super) parameters: BTreeMap<String, String>,
    pub(super) mode: Mode,
}

pub(super) enum Wanted {
    Named(String),
    Typed(Box<JobDefinition>),
    /// A typed job whose parameters cannot be stored.
    Unfit(Error),
}

/// When a launch makes a new instance.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    IfNoneToResume,
    UnlessRunning,
    Always,
}

impl Launch {
    /// The job that was added under this name.
    pub fn named(job: impl Into<String>) -> Self {
        Self::of(Wanted::Named(job.into()), BTreeMap::new())
    }

    fn of(job: Wanted, parameters: BTreeMap<String, String>) -> Self {
        Self { job, parameters, mode: Mode::IfNoneToResume }
    }

    /// Gives a parameter, as the command line would.
    pub fn parameter(self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters([(name, value)])
    }

    /// Gives several parameters.
    pub fn parameters(
        mut self,
        all: impl IntoIterator<Item = (impl Into<String>, impl ToString)>,
    ) -> Self {
        self.parameters.extend(as_text(all));
        self
    }

    /// Starts a new instance although one with these parameters exists, unless that is running.
    /// If it is unfinished, it is abandoned.
    pub fn afresh(self) -> Self {
        Self { mode: Mode::UnlessRunning, ..self }
    }
}

impl<J: Job> From<J> for Launch {
    fn from(job: J) -> Self {
        match job.into_parameters() {
            Ok(parameters) => Self::of(Wanted::Typed(J::definition().into()), parameters),
            Err(error) => Self::of(Wanted::Unfit(error), BTreeMap::new()),
        }
    }
}

/// An execution to restart, and what is to be different. An id converts into one.
#[derive(Clone)]
#[must_use]
pub struct Restart {
    pub(super) execution: i64,
    pub(super) parameters: BTreeMap<String, String>,
    pub(super) keeps_parameters: bool,
    pub(super) redo: BTreeSet<String>,
}

impl Restart {
    /// Restarts this execution, with the parameters that it had.
    pub fn of(execution: i64) -> Self {
        Self {
            execution,
            parameters: BTreeMap::new(),
            keeps_parameters: true,
            redo: BTreeSet::new(),
        }
    }

    /// Gives a parameter again. An identifying one cannot change, but a path may be spelt
    /// otherwise; and a relative one that is given again may have moved.
    pub fn parameter(self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters([(name, value)])
    }

    /// Gives several parameters again.
    pub fn parameters(
        mut self,
        all: impl IntoIterator<Item = (impl Into<String>, impl ToString)>,
    ) -> Self {
        self.parameters.extend(as_text(all));
        self
    }

    /// Uses only the parameters that are given here, as JSR-352's `restart` does.
    pub fn without_earlier_parameters(self) -> Self {
        Self { keeps_parameters: false, ..self }
    }

    /// Runs this step from its beginning, even if it completed.
    pub fn redo(mut self, step: impl Into<String>) -> Self {
        self.redo.insert(step.into());
        self
    }
}

impl From<i64> for Restart {
    fn from(execution: i64) -> Self {
        Self::of(execution)
    }
}

fn as_text(
    all: impl IntoIterator<Item = (impl Into<String>, impl ToString)>,
) -> impl Iterator<Item = (String, String)> {
    all.into_iter().map(|(name, value)| (name.into(), value.to_string()))
}
