//! The SQL components, on every database.

mod contract;
mod large;
mod partitions;
mod readers;
mod support;
mod transactions;
mod typed;
mod values;
mod writers;
