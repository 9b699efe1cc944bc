//! Runs jobs. It knows no file format and no SQL.

mod chunk;
mod erased;
mod plan;
mod work;

pub use chunk::Concurrent;
pub use erased::*;
pub use plan::*;
pub use work::Work;
