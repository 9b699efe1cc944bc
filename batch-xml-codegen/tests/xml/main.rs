//! The importer, through `Config`, the `batch-xml` program and real build scripts.

mod cargo;
mod cli;
mod corpus;
mod graph;
mod inheritance;
mod mistakes;
mod mutations;
mod names;
mod reading;
mod support;
mod tasks;
