//! Runs partitions on other machines, as standalone activities of [Temporal](https://temporal.io).
//!
//! Temporal has the queue, and notices a worker that falls silent. Only ids pass through it: the
//! plan, parameters, checkpoints and counts stay in the repository, which also fences a worker
//! that has been replaced. So a Temporal service that loses its data loses no work.
//!
//! ```no_run
//! use batch_core::prelude::*;
//! use batch_core::remote::{Temporal, Worker};
//!
//! # fn main() -> Result<()> {
//! let operator = Operator::builder()
//!     .database("postgres://batch@db.example.com/batch")
//!     .temporal(Temporal::new("temporal.example.com:7233").task_queue("billing"))
//!     .build()?;
//! let worker = Worker::new(&operator).limit(4).start()?;
//! worker.stop()?;
//! # Ok(())
//! # }
//! ```

mod activity;
mod worker;

pub use self::worker::{RunningWorker, Worker};
pub use crate::operator::temporal::Temporal;
