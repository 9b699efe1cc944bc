//! The file readers and writers.

mod contract;
mod csv;
mod durability;
mod fixed;
mod framing;
mod glue;
mod iterators;
mod jobs;
mod json;
mod leftovers;
mod many_files;
#[cfg(feature = "mongodb")]
mod mongo;
mod support;
mod text;
mod values;
mod xml;
