//! Typed, restartable batch jobs.

extern crate self as batch_core;

pub mod artifact;
mod cli;
pub mod database;
pub mod definition;
mod engine;
mod execution;
mod include;
pub mod io;
pub mod logs;
pub mod operator;
#[cfg(feature = "temporal")]
pub mod remote;
mod repository;
pub mod schedule;
pub mod testing;
mod text;
#[cfg(feature = "web")]
pub mod web;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use batch_macros::*;
pub use tracing;

pub use self::artifact::{Fatal, JobContext, Key, MalformedRecord, Repeat, StepContext};
pub use self::cli::App;
#[doc(hidden)]
pub use self::definition::private as __private;
pub use self::definition::{AnyError, Job};
pub use self::execution::{
    BatchStatus, Counts, JobExecution, JobInstance, Parameter, ParameterKind, Phase, Reject, Skip,
    StepExecution,
};
pub use self::operator::{AsyncOperator, Launch, Operator, OperatorError, Restart};

/// All that a program with jobs usually needs.
pub mod prelude {
    pub use batch_macros::*;

    pub use crate::artifact::{
        Batchlet, Decider, ExitStatus, ItemProcessor, ItemReader, ItemWriter, PartitionPlan,
        StopSignal,
    };
    pub use crate::database::{Connection, ConnectionLost, Deadlock};
    pub use crate::io::{
        CsvReader, CsvWriter, CursorReader, DieselCursorReader, DieselReader, DieselWriter,
        FilePartitions, FixedWidthReader, FixedWidthWriter, InsertWriter, JsonLinesReader,
        JsonLinesWriter, JsonReader, JsonWriter, KeyRangeMapper, LineReader, LineWriter,
        PagingReader, RangePartitions, RejectedRow, SqlBatchlet, SqlWriter, TableReader,
        TableWriter, UnwritableItem, XmlReader, XmlWriter,
    };
    pub use crate::{
        AnyError, App, AsyncOperator, BatchStatus, Context as _, Error, Fatal, Job, JobContext,
        JobExecution, Key, Launch, MalformedRecord, Operator, OperatorError, Reject, Repeat,
        Restart, Result, StepContext, StepExecution, anyhow, bail, ensure,
    };
}
