//! A schedule as people write it: in `job!`, on the command line, or through the API.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::bail;
use serde::{Deserialize, Serialize};

use crate::Result;

/// When to run which job.
///
/// ```
/// use batch_core::schedule::{Overlap, Schedule};
///
/// let nightly = Schedule::cron("billing", "30 2 * * *")
///     .zone("America/New_York")
///     .parameter("day", "#{date - 1 day}")
///     .overlap(Overlap::Queue);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Schedule {
    /// Unique among schedules. Left empty, it is made from the task's name.
    #[serde(default)]
    pub name: String,
    /// The name that launches the job.
    pub task: String,
    /// Its times.
    pub when: When,
    /// An IANA time zone. The default is UTC, whatever the host's zone.
    pub zone: Option<String>,
    /// The job's parameters. `#{date}`, `#{time}` and `#{timestamp}` give the scheduled time.
    #[serde(default)]
    pub parameters: BTreeMap<String, String>,
    /// Whether it is kept from firing.
    #[serde(default)]
    pub paused: bool,
    /// What to do about times that passed while no clock ran.
    #[serde(default)]
    pub missed: Missed,
    /// How late a fire may start, such as `2h`. A later one is missed.
    pub deadline: Option<String>,
    /// What to do when an earlier fire of the same task and parameters has not ended.
    #[serde(default)]
    pub overlap: Overlap,
    /// What to do when the job's process dies or shuts down.
    #[serde(default)]
    pub on_crash: OnCrash,
}

/// The times of a [`Schedule`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// A crontab's five fields, or six with seconds first.
    Cron(String),
    /// PEXA's year, month, day, hour, minute and day of week, in which 1 is Sunday.
    Fields(String),
    /// Once, at a date and time.
    At(String),
    /// Once, this long after it is added, such as `7 days`. It is stored as [`At`](Self::At).
    In(String),
}

macro_rules! policies {
    ($($(#[$doc:meta])* $policy:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum $policy { $($(#[$about])* $variant,)* }

        impl fmt::Display for $policy {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)* })
            }
        }

        impl FromStr for $policy {
            type Err = crate::Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)*
                    _ => bail!("`{text}` is not one of `{}`", [$($word),*].join("`, `")),
                }
            }
        }
    )*};
}

policies! {
    /// What a schedule does about times that passed while no clock ran. The rest are recorded.
    Missed {
        /// Runs the latest.
        #[default]
        Once = "once",
        /// Runs the latest only if it is at most a minute late.
        Skip = "skip",
        /// Runs the latest 100, in order.
        All = "all",
    }
    /// What a fire does when an earlier one of the same task and parameters has not ended.
    Overlap {
        /// It is recorded as skipped.
        #[default]
        Skip = "skip",
        /// It waits, unless another already does.
        Queue = "queue",
        /// It runs beside the other.
        Allow = "allow",
    }
    /// What becomes of a fire whose process died, or shut down, while its job ran.
    OnCrash {
        /// It stays FAILED or STOPPED, and is listed as unfinished, until somebody restarts it.
        #[default]
        Fail = "fail",
        /// A clock restarts it from its checkpoint, after up to three crashes.
        Restart = "restart",
    }
}

impl Schedule {
    /// Runs the job `task` at the given times, with the default policies.
    pub fn new(task: impl Into<String>, when: When) -> Self {
        Self {
            name: String::new(),
            task: task.into(),
            when,
            zone: None,
            parameters: BTreeMap::new(),
            paused: false,
            missed: Missed::default(),
            deadline: None,
            overlap: Overlap::default(),
            on_crash: OnCrash::default(),
        }
    }

    /// Runs the job `task` by a cron expression.
    pub fn cron(task: impl Into<String>, expression: impl Into<String>) -> Self {
        Self::new(task, When::Cron(expression.into()))
    }

    /// Sets its name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets its time zone.
    pub fn zone(self, zone: impl Into<String>) -> Self {
        Self { zone: Some(zone.into()), ..self }
    }

    /// Gives the job a parameter.
    pub fn parameter(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters.insert(name.into(), value.to_string());
        self
    }

    /// Sets its policy for missed times.
    pub fn missed(self, missed: Missed) -> Self {
        Self { missed, ..self }
    }

    /// Sets how late a fire may start.
    pub fn deadline(self, deadline: impl Into<String>) -> Self {
        Self { deadline: Some(deadline.into()), ..self }
    }

    /// Sets its policy for overlap.
    pub fn overlap(self, overlap: Overlap) -> Self {
        Self { overlap, ..self }
    }

    /// Sets its policy for crashes.
    pub fn on_crash(self, on_crash: OnCrash) -> Self {
        Self { on_crash, ..self }
    }
}
