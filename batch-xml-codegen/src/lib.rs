//! Turns JSR-352 job XML into typed `batch-core` jobs, at build time.
//!
//! In `build.rs`:
//!
//! ```no_run
//! batch_xml_codegen::import("META-INF/batch-jobs");
//! ```
//!
//! In the program, where the artifacts' types are in scope, `batch_core::include_jobs!();`
//! declares a job for each file, and `imported_jobs()`.
//! [`Config`] maps refs to other types, and the `batch-xml` program
//! writes a skeleton for each artifact.
//!
//! A file whose name ends in `.entry` is read as PEXA's `task.entry`. It gives a job for each task,
//! and `imported_clock()`.
//!
//! The XML becomes `job!` source, so an imported job has the same checks and the same engine as
//! any other. Its text reaches that source only as string literals, comments and names made of
//! letters and digits.
// Only the program uses what the feature `cli` brings.
#![cfg_attr(not(any(test, feature = "cli")), warn(unused_crate_dependencies))]

mod config;
mod jobs;
mod jsl;
mod report;
mod rust;
mod source;
mod tasks;
mod xml;

pub use config::Config;
pub use jobs::Jobs;
pub use report::{Error, Problem};

/// In a build script, imports a folder of jobs, or one file. See [`Config::build`].
pub fn import(path: impl Into<std::path::PathBuf>) {
    Config::new().jobs(path).build();
}
