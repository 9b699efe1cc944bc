//! Typed, restartable batch jobs.

extern crate self as batch_core;

pub mod artifact;
pub mod database;
pub mod definition;
#[doc(hidden)]
pub mod engine;
mod execution;
mod include;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};

pub use self::artifact::{Fatal, JobContext, Key, MalformedRecord, Repeat, StepContext};
pub use self::definition::Job;
pub use self::execution::{
    BatchStatus, Counts, JobExecution, JobInstance, Parameter, ParameterKind, Phase, Reject, Skip,
    StepExecution,
};

/// All that a program with jobs usually needs.
pub mod prelude {
    pub use crate::artifact::{
        Batchlet, Decider, ExitStatus, ItemProcessor, ItemReader, ItemWriter, PartitionPlan,
    };
    pub use crate::database::{Connection, ConnectionLost, Deadlock};
    pub use crate::{
        BatchStatus, Context as _, Error, Fatal, Job, JobContext, Key, MalformedRecord, Reject,
        Repeat, Result, StepContext, StepExecution, anyhow, bail, ensure,
    };
}
