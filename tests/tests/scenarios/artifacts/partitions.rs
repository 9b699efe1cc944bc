//! The artifacts of partitioned steps.

use std::collections::BTreeMap;

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Contexts, GOOD, Parent, append};

#[derive(Deserialize, Serialize)]
pub(crate) struct Share {
    #[serde(rename = "good.partition.status")]
    pub(crate) index: usize,
    #[serde(rename = "fail.this.partition")]
    pub(crate) fails: bool,
}

#[partition_mapper]
pub(crate) fn shares(
    #[property(name = "numPartitionsProp")] count: usize,
    #[property(name = "failThisPartition")] bad: Option<usize>,
    #[property(name = "partitionsOverride", default)] start_over: bool,
) -> PartitionPlan<Share> {
    let shares = (0..count).map(|index| Share { index, fails: bad == Some(index) });
    PartitionPlan { start_over, ..shares.collect() }
}

/// Fails unless it sees the properties of its job, its step and its own partition.
#[batchlet]
pub(crate) fn check_properties(
    step: &StepContext,
    #[property(name = "good.partition.status")] index: Option<usize>,
    #[property(name = "fail.this.partition", default)] fails: bool,
) -> Result<&'static str> {
    let contexts = Contexts::of(step);
    ensure!(contexts.job_properties == ["job.level.prop=job.prop.value"]);
    ensure!(contexts.step_properties == ["step.level.prop=step.prop.value"]);
    ensure!(index == step.partition_index());
    ensure!(!fails, Parent);
    Ok(GOOD)
}

/// The index is also the partition's exit status, so that the analyzer can tell whose status comes.
#[partition_collector]
pub(crate) fn send_index(step: &StepContext) -> Result<String> {
    let index = step.partition_index().context("not in a partition")?.to_string();
    step.set_exit_status(&index);
    Ok(index)
}

/// Adds `CA` to the job's exit status for each payload, and `out of order` if need be.
#[derive(Artifact)]
pub(crate) struct TraceData {
    /// Whether each partition that it has heard from has ended.
    ended: BTreeMap<String, bool>,
}

#[partition_analyzer]
impl TraceData {
    fn analyze_data(&mut self, index: String, job: &JobContext) {
        let is_late = self.ended.insert(index, false) == Some(true);
        append(job, if is_late { "out of order" } else { "CA" });
    }

    fn analyze_status(&mut self, index: &str, job: &JobContext) {
        if self.ended.insert(index.to_owned(), true) != Some(false) {
            append(job, "out of order");
        }
    }
}

#[derive(Artifact)]
pub(crate) struct TraceReducer;

#[partition_reducer]
impl TraceReducer {
    fn begin(&self, job: &JobContext) {
        append(job, "Begin");
    }

    fn before_completion(&self, job: &JobContext) {
        append(job, "Before");
    }

    fn rollback(&self, job: &JobContext) {
        append(job, "Rollback");
    }

    fn after_completion(&self, committed: bool, job: &JobContext) {
        append(job, if committed { "After commit" } else { "After rollback" });
    }
}

#[derive(Artifact)]
pub(crate) struct CountGood {
    count: u32,
}

#[partition_analyzer]
impl CountGood {
    fn analyze_status(&mut self, status: BatchStatus, exit: &str, step: &StepContext) {
        self.count += u32::from(status == BatchStatus::Completed && exit == GOOD);
        step.set_exit_status(format!("STEP EXIT STATUS: {}", self.count));
        step.job().set_exit_status(format!("JOB EXIT STATUS: {}", self.count));
    }
}

#[partition_collector]
pub(crate) fn send_contexts(step: &StepContext) -> Contexts {
    Contexts::of(step)
}

#[partition_analyzer(analyze_data)]
pub(crate) fn gather_contexts(contexts: Contexts, step: &StepContext) -> Result<()> {
    let mut all: Vec<Contexts> = step.data()?.unwrap_or_default();
    all.push(contexts);
    step.set_data(&all)
}
