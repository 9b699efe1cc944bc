//! The artifacts that split a step into partitions and join their results.
#![allow(unused_variables, reason = "the defaults name their arguments for the documentation")]

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StepContext;
use crate::{BatchStatus, Result};

/// Splits a step's work. Its plan is stored, and a restart runs what is left of that plan.
pub trait PartitionMapper {
    /// What one partition is given.
    type Partition: Serialize + DeserializeOwned + 'static;

    /// Makes the plan.
    fn map(&mut self, step: &StepContext) -> Result<PartitionPlan<Self::Partition>>;
}

/// The partitions of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PartitionPlan<P> {
    /// What each partition is given.
    pub partitions: Vec<P>,
    /// The most that run at once, unless the step says.
    pub threads: Option<usize>,
    /// On a restart, forget the earlier partitions and run all of these.
    pub start_over: bool,
}

impl<P> From<Vec<P>> for PartitionPlan<P> {
    fn from(partitions: Vec<P>) -> Self {
        Self { partitions, threads: None, start_over: false }
    }
}

impl<P> FromIterator<P> for PartitionPlan<P> {
    fn from_iter<I: IntoIterator<Item = P>>(partitions: I) -> Self {
        Vec::from_iter(partitions).into()
    }
}

/// Runs in a partition, for each commit and at its end, and sends data to the analyzer.
pub trait PartitionCollector {
    /// What it sends. It is stored with the commit, unless JSR-352's rules apply.
    type Data: Serialize + 'static;

    /// The data to send, if there is any.
    fn collect(&mut self, step: &StepContext) -> Result<Option<Self::Data>>;
}

/// Hears from all partitions, one message at a time, on the step's own thread.
pub trait PartitionAnalyzer {
    /// What the collectors send.
    type Data: DeserializeOwned + 'static;

    /// A collector sent `data`.
    fn analyze_data(&mut self, data: Self::Data, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// A partition ended, and all its data has arrived.
    fn analyze_status(
        &mut self,
        status: BatchStatus,
        exit_status: &str,
        step: &StepContext,
    ) -> Result<()> {
        Ok(())
    }
}

/// Brackets a partitioned step.
pub trait PartitionReducer {
    /// Before the mapper.
    fn begin(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Every partition completed.
    fn before_completion(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// A partition failed or stopped, or the plan starts over. Committed chunks stay.
    fn rollback(&mut self, step: &StepContext) -> Result<()> {
        Ok(())
    }
    /// Last of all; `committed` is false after `rollback`.
    fn after_completion(&mut self, committed: bool, step: &StepContext) -> Result<()> {
        Ok(())
    }
}
