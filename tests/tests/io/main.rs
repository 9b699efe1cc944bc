//! The file readers and writers.

mod contract;
mod csv;
mod durability;
mod fixed;
mod framing;
mod jobs;
mod json;
mod many_files;
mod support;
mod text;
mod values;
mod xml;
