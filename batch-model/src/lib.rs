//! The model of a batch job, and the one checker of it.
//!
//! The `job!` macro and the XML importer both lower their input to a [`Job`] and pass it to
//! [`check`]. The model is generic over `P`, a position in that input, so that each can report
//! a mistake at the user's own token or XML attribute.
//!
//! The checker knows the graph, templates and constant settings. It knows no Rust types: rustc
//! checks those, in the code that `job!` expands to.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod check;
pub mod graph;
mod job;
pub mod schedule;
mod step;
mod template;
mod text;

pub use check::{Diagnostic, Scope, Severity, check};
pub use job::{
    Action, Decision, Element, Flow, Job, Kind, Parameter, Pattern, Rules, Split, Transition,
};
pub use step::{
    Artifact, At, Choice, Filter, Partition, PlanProperties, Property, Step, Value, Writer,
};
pub use template::{Operator, Template, TemplateError};
pub use text::{did_you_mean, names_a_secret, status_matches, suggest};
