//! Why the operator did not do what it was asked.

use crate::Error;

/// A request that was wrong, that was refused, or that the repository could not serve.
///
/// Where a refusal says to start afresh, [`Launch::afresh`](crate::Launch::afresh) does that.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum OperatorError {
    #[error("there is no job `{name}`{}", hint(suggestion))]
    NoSuchJob { name: String, suggestion: Option<String> },
    #[error("there is no schedule `{name}`{}", hint(suggestion))]
    NoSuchSchedule { name: String, suggestion: Option<String> },
    #[error("there is no execution {execution}")]
    NoSuchExecution { execution: i64 },
    #[error("there is no job instance {instance}")]
    NoSuchInstance { instance: i64 },
    /// A parameter, property or resource is wrong or missing. Nothing has been stored.
    #[error("{0:#}")]
    Invalid(Error),

    #[error("execution {execution} is already running")]
    AlreadyRunning { execution: i64 },
    #[error("this instance is already complete (execution {execution}), and can only start afresh")]
    AlreadyComplete { execution: i64 },
    #[error("execution {execution} was abandoned, so its instance can only start afresh")]
    Abandoned { execution: i64 },
    #[error("execution {execution} is of a job that is not restartable, and can only start afresh")]
    NotRestartable { execution: i64 },
    #[error("execution {execution} is not the newest of its instance; {newest} is")]
    NotMostRecent { execution: i64, newest: i64 },
    #[error("execution {execution} committed work and did not finish; restart it, or start afresh")]
    Unfinished { execution: i64 },
    #[error(
        "execution {execution} began where its paths led to other files; resume it from its own \
         working folder or, if its files have moved, restart it and give `{}` again",
        parameters.join("`, `")
    )]
    Elsewhere { execution: i64, parameters: Vec<String> },
    #[error("execution {execution} is not running")]
    NotRunning { execution: i64 },
    #[error("the program is shutting down")]
    ShuttingDown,

    /// The repository could not be read or written.
    #[error(transparent)]
    Repository(#[from] Error),
}

fn hint(suggestion: &Option<String>) -> String {
    suggestion.as_ref().map_or_default(|name| format!("; did you mean `{name}`?"))
}

impl OperatorError {
    /// Whether the request names something that does not exist.
    pub fn is_not_found(&self) -> bool {
        matches!(
            self,
            Self::NoSuchJob { .. }
                | Self::NoSuchSchedule { .. }
                | Self::NoSuchExecution { .. }
                | Self::NoSuchInstance { .. }
        )
    }

    /// Whether the request was sound, and what has run before forbids it.
    pub fn is_refusal(&self) -> bool {
        !(self.is_not_found() || matches!(self, Self::Invalid(_) | Self::Repository(_)))
    }
}
