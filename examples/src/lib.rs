//! Example jobs, written as a user would write them.

pub mod orders;
