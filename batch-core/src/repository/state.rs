//! The JSON in the two context tables. These are stored formats: a field may be added, with a
//! default, but none may change.

use std::collections::BTreeMap;

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::artifact::{JobValues, Saved, StepData};
use crate::text::AFRESH;
use crate::{Counts, Result};

/// What a job execution leaves to the one that restarts it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct JobState {
    pub(crate) values: JobValues,
    /// The element that a `stop` named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) restart_at: Option<String>,
}

/// All that a step, or a partition, has committed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StepState {
    /// Names this work across restarts; ids would repeat in a repository that is made again.
    pub(crate) token: String,
    /// Commits under this token.
    pub(crate) commits: u64,
    /// They are made in a database other than the repository's, and copied here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) elsewhere: bool,
    /// Records behind the checkpoint.
    pub(crate) position: u64,
    /// Skips behind the checkpoint.
    pub(crate) skips: u64,
    /// The counters of all executions under this token.
    #[serde(default)]
    pub(crate) totals: Counts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) progress: Option<f64>,
    #[serde(flatten)]
    pub(crate) checkpoints: Checkpoints,
    #[serde(flatten)]
    pub(crate) data: StepData,
    /// The step has succeeded, and only publishing is left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) finished: Option<Finished>,
    /// What each partition of this step is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) plan: Option<Vec<Saved>>,
    /// Names the plan: a partition that ran under another one does not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) plan_token: Option<String>,
    /// How far the analyzer has come, for each partition's row.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) heard: BTreeMap<i64, Heard>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heard {
    /// Of the last commit whose collector data it has had.
    pub(crate) version: i64,
    pub(crate) end: bool,
}

impl StepState {
    pub(crate) fn new() -> Self {
        Self { token: Self::random_token(), ..Self::default() }
    }

    pub(crate) fn random_token() -> String {
        // Seeded by the operating system, where `fastrand` has only the time and a thread id.
        use std::hash::{BuildHasher, RandomState};
        let random = RandomState::new();
        format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Checkpoints {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reader: Option<Checkpoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) processor: Option<Checkpoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) writer: Option<Checkpoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rejects: Option<Checkpoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// The type that made it, without paths or arguments.
    pub(crate) by: String,
    pub(crate) at: Saved,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Finished {
    pub(crate) exit_status: Option<String>,
    /// Whether the writer has output to publish.
    pub(crate) writer: bool,
    /// Whether the writer of rejects has.
    pub(crate) rejects: bool,
}

pub(super) fn parse<T: DeserializeOwned>(json: &str, of: impl FnOnce() -> String) -> Result<T> {
    serde_json::from_str(json).with_context(|| {
        let of = of();
        format!("the stored context of {of} cannot be read; {AFRESH}")
    })
}
