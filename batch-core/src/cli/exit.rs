//! Exit codes.

use std::process::ExitCode;

use super::console;
use crate::{BatchStatus, Error, OperatorError};

/// How a command ended.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Stopped = 3,
    Refused = 4,
}

impl Exit {
    pub(super) const HELP: &str =
        "Exit codes: 0 completed, 1 failed, 2 bad usage, 3 stopped, 4 refused";

    /// Says what went wrong.
    pub(super) fn report(error: Error) -> Self {
        if let Some(error) = error.downcast_ref::<clap::Error>() {
            console::explain_usage(error);
            return if error.use_stderr() { Self::Usage } else { Self::Done };
        }
        if error.is::<console::NobodyReads>() {
            return Self::Done;
        }
        let causes: Vec<_> = error.chain().map(ToString::to_string).collect();
        let advice = error.downcast_ref().and_then(advice).unwrap_or_default();
        console::error(&(causes.join("\ncaused by: ") + &advice));
        match error.downcast_ref() {
            None | Some(OperatorError::Repository(_)) => Self::Failed,
            Some(OperatorError::ShuttingDown) => Self::Stopped,
            Some(error) if error.is_refusal() => Self::Refused,
            Some(_) => Self::Usage,
        }
    }
}

/// The commands that get past a refusal.
fn advice(refusal: &OperatorError) -> Option<String> {
    use OperatorError::{Abandoned, AlreadyComplete, NotRestartable, Unfinished};
    match refusal {
        AlreadyComplete { .. } | Abandoned { .. } | NotRestartable { .. } => {
            Some(", with `run --new`".to_owned())
        }
        Unfinished { execution } => Some(format!(", with `restart {execution}` or `run --new`")),
        _ => None,
    }
}

impl From<BatchStatus> for Exit {
    fn from(status: BatchStatus) -> Self {
        match status {
            BatchStatus::Completed => Self::Done,
            BatchStatus::Stopped => Self::Stopped,
            _ => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
