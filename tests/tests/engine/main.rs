//! The engine and the operator, under the default rules of `job!`.

mod analysis;
mod chunks;
mod exactly_once;
mod operator;
mod partitions;
mod recovery;
mod steps;
mod support;
