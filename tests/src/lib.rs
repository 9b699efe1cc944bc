//! What the test binaries share, and the manual's examples as doctests.

mod databases;
#[cfg(doctest)]
mod manual;
mod program;
mod proxy;
mod temporal;

pub use batch_core::database::Dialect;
pub use databases::TestDatabase;
pub use program::{Program, Ran, Started, wait_until};
pub use proxy::{Cut, Proxy};
pub use temporal::TestTemporal;
