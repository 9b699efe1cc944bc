//! Logs that are stored with the execution that wrote them.
//!
//! [`LogLayer`] takes the `tracing` events of the engine and of a job's own code, masks the job's
//! secrets, and hands them to a thread that stores them. A crash loses the last quarter of a
//! second. [`Operator::logs`](crate::Operator::logs) reads them back.

mod journal;
mod layer;
mod redaction;

pub(crate) use self::journal::Journal;
pub use self::layer::LogLayer;
pub(crate) use self::redaction::Redaction;
pub use crate::repository::LogLine;
use crate::repository::plain;
