//! Support for your own tests: [`JobTest`] runs a job, and [`Contract`] checks a reader or writer.

mod contract;
mod items;
mod job;

pub use contract::Contract;
pub use items::{CollectingWriter, VecReader};
pub use job::JobTest;
