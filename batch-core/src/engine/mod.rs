//! Runs jobs: the walk over the graph, steps, chunks and partitions.
//!
//! It knows no file format and no SQL.

mod admission;
mod batchlet;
mod checkpoint;
mod chunk;
mod erased;
mod failure;
mod job;
mod ledger;
mod partition;
mod plan;
mod preview;
mod step;
mod steps;
mod walk;
mod work;

pub use chunk::Concurrent;
pub use erased::*;
pub(crate) use job::{Run, run_job};
pub(crate) use partition::one::Workers;
#[cfg(feature = "temporal")]
pub(crate) use partition::{
    analysis::Note,
    one::{Partition, Row},
};
pub use plan::*;
pub(crate) use preview::preview;
pub use preview::{StepAction, StepPreview};
pub(crate) use work::ReadHook;
pub use work::Work;
