//! Typed, restartable batch jobs: the model of JSR-352 and Spring Batch, checked by the compiler.
//!
//! Write [`artifact`]s with the attribute macros, or take readers and writers from [`io`]. Wire
//! them into a job with [`job!`]. Run it from the command line with [`App`], or inside a program of
//! your own with an [`Operator`]. The [`prelude`] has all that most programs need.
//!
//! ```
//! use batch_core::prelude::*;
//!
//! #[batchlet]
//! fn greet(#[property] name: &str) -> String {
//!     format!("hello, {name}")
//! }
//!
//! job! { job Greeting(name: String) { step greet { batchlet: Greet { name } } } }
//!
//! let operator = Operator::builder().database(":memory:").build()?;
//! let execution = operator.run(Greeting { name: "world".into() })?;
//! assert_eq!(operator.steps(execution.id)?[0].exit_status.as_deref(), Some("hello, world"));
//! # Ok::<(), Error>(())
//! ```
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

extern crate self as batch_core;

// It is here only to have SQLite compiled in.
use libsqlite3_sys as _;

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
mod threads;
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
