//! The activity that stands for one partition.

use serde::{Deserialize, Serialize};
use temporalio_common::ActivityDefinition;

/// All that passes through Temporal.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Task {
    /// The id of the partitioned step's execution.
    pub(crate) step: i64,
    /// The token of its plan, which no other repository has.
    pub(crate) plan: String,
    pub(crate) partition: usize,
    /// The digest of the job's definition.
    pub(crate) definition: u64,
}

/// It succeeds once the repository says what became of the partition, be that a failure. So
/// Temporal retries only what a worker could not do, or did not live to.
pub(crate) struct RunPartition;

impl ActivityDefinition for RunPartition {
    type Input = Task;
    type Output = ();

    fn name(&self) -> &str {
        "batch-partition"
    }
}
