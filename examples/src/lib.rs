//! Example jobs, written as a user would write them.

pub mod bank;
pub mod orders;
