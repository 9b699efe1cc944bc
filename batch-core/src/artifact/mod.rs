//! The traits that readers, processors, writers and the rest implement, and the contexts they see.
//!
//! Attribute macros write these implementations, but they can be written by hand as well.
//! An artifact is built on the thread that uses it, so it need not be `Send`.

mod batchlet;
mod checksum;
mod error;
mod finite;
mod job_context;
mod listener;
mod partition;
mod processor;
mod reader;
mod resources;
mod runtime;
mod step_context;
mod stop;
mod values;
mod walk;
mod writer;

pub use batchlet::{Batchlet, Decider, ExitStatus, Repeat};
pub(crate) use checksum::Checksum;
pub use error::{Fatal, MalformedRecord};
pub(crate) use finite::check_finite;
pub use job_context::JobContext;
pub(crate) use job_context::JobInfo;
pub use listener::{CheckpointAlgorithm, ItemListener, Listener, Watches};
pub use partition::{
    PartitionAnalyzer, PartitionCollector, PartitionMapper, PartitionPlan, PartitionReducer,
};
pub use processor::{ItemProcessor, PassThrough, ProcessByRef};
pub use reader::{Block, BlockSize, ItemReader, Origin, Progress};
pub use resources::Resources;
pub use runtime::block_on;
pub(crate) use runtime::runtime;
pub(crate) use step_context::{DiscardedTokens, StepData, StepInfo};
pub use step_context::{StepConnection, StepContext};
pub use stop::{StopHook, StopSignal};
pub(crate) use values::{JobValues, per_partition_name, totals_name};
pub use values::{Key, Saved};
pub use writer::{Encoder, ItemWriter, RawWriter, Undo};
