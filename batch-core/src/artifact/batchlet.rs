//! Steps that are one call, and the decisions between steps.

use std::borrow::Cow;

use super::{JobContext, StepContext};
use crate::{Result, StepExecution};

/// A step that does its work in one call.
///
/// What it does in the step's transaction commits when it returns `Ok`, together with the
/// step's user data and job values.
pub trait Batchlet {
    /// What it returns, which becomes the step's exit status.
    type Outcome: ExitStatus;

    /// Does the work. One that takes long should watch [`StepContext::stop`].
    fn process(&mut self, step: &StepContext) -> Result<Self::Outcome>;
}

/// Chooses the way on from the steps that ran just before it.
pub trait Decider {
    /// What it returns, which transitions match and which becomes the job's exit status.
    type Outcome: ExitStatus;

    /// Decides, given the preceding step, a flow's last step, or the last of each flow of a split.
    fn decide(&mut self, steps: &[StepExecution], job: &JobContext) -> Result<Self::Outcome>;
}

/// An outcome that transitions can match.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an exit status",
    note = "return `()`, a string, `Repeat`, or an enum with `#[derive(ExitStatus)]`"
)]
pub trait ExitStatus {
    /// Its text; `None` leaves the default, which is the name of the batch status.
    fn exit_status(&self) -> Option<Cow<'_, str>>;

    /// Whether the batchlet is to be called again, after a commit.
    fn repeats(&self) -> bool {
        false
    }
}

impl ExitStatus for () {
    fn exit_status(&self) -> Option<Cow<'_, str>> {
        None
    }
}

impl ExitStatus for &str {
    fn exit_status(&self) -> Option<Cow<'_, str>> {
        Some(Cow::Borrowed(self))
    }
}

impl ExitStatus for String {
    fn exit_status(&self) -> Option<Cow<'_, str>> {
        Some(Cow::Borrowed(self))
    }
}

impl<T: ExitStatus> ExitStatus for Option<T> {
    fn exit_status(&self) -> Option<Cow<'_, str>> {
        self.as_ref()?.exit_status()
    }
}

/// The outcome of a batchlet that works in rounds, with a commit after each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// Commit, and call it again unless the job is stopping.
    Again,
    /// The work is done.
    Done,
}

impl ExitStatus for Repeat {
    fn exit_status(&self) -> Option<Cow<'_, str>> {
        None
    }

    fn repeats(&self) -> bool {
        *self == Self::Again
    }
}
