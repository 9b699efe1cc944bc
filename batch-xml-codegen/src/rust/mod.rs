//! Writes checked jobs as Rust.

mod code;
mod names;
mod print;
mod stubs;
mod types;
mod visit;

pub(crate) use print::jobs;
pub(crate) use stubs::stubs;
pub(crate) use types::{ANY_EXCEPTION, Types};
pub(crate) use visit::Role;
