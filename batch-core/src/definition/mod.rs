//! Jobs as `job!` defines them, and their binding to one launch.
#![allow(missing_docs, reason = "most of what is `pub` here is only for generated code")]

mod binding;
mod checks;
mod counted;
mod exchange;
mod family;
mod joints;
mod parameters;
#[doc(hidden)]
pub mod private;
mod probe;
mod property;
mod recipe;
mod route;
pub(crate) mod schedule;
mod scope;
mod settings;
mod text;
mod wrapper;

use std::collections::BTreeMap;

pub use batch_model::graph::Graph;

pub(crate) use self::binding::{Binding, Bound};
pub use self::family::{AnyError, ErrorFamily};
pub use self::property::{Artifact, IntoProperty};
pub(crate) use self::wrapper::wrapper_artifact;
use crate::Result;
pub use crate::engine::Rules;

/// A job, whose fields are its parameters. `job!` implements it.
pub trait Job: Sized + Send + 'static {
    /// What is known of the job without launching it.
    fn definition() -> JobDefinition;

    /// The parameters as text, without those that are `None`.
    fn into_parameters(self) -> Result<BTreeMap<String, String>>;
}

/// What is known of a job without launching it.
#[derive(Clone)]
pub struct JobDefinition {
    /// Its name in the repository.
    pub name: &'static str,
    /// The name that launches it.
    pub launch_name: &'static str,
    /// Its doc comment.
    pub about: &'static str,
    /// Whose rules it follows.
    pub rules: Rules,
    /// Its parameters.
    pub parameters: Vec<ParameterDefinition>,
    /// Gives its steps and transitions, for drawing.
    pub graph: fn() -> Graph,
    /// Gives the schedules that it declares.
    pub schedules: fn() -> Vec<schedule::Schedule>,
    /// A hash of its steps as they are written, by which a worker knows that it has the same job.
    #[doc(hidden)]
    pub digest: u64,
    #[doc(hidden)]
    pub binder: fn(&Binding<'_>) -> Result<Bound>,
}

impl JobDefinition {
    /// Checks the parameters, and resolves every property and resource.
    pub(crate) fn bind(&self, binding: &Binding<'_>) -> Result<Bound> {
        (self.binder)(binding)
    }
}

/// One parameter of a job.
#[derive(Clone, Debug)]
pub struct ParameterDefinition {
    /// Its name on the command line.
    pub name: &'static str,
    /// Its doc comment.
    pub about: &'static str,
    /// Its Rust type, as written.
    pub type_name: &'static str,
    /// Its default, as text.
    pub default: Option<String>,
    /// Whether a launch must give it.
    pub required: bool,
    /// Whether it helps to name the instance.
    pub identifying: bool,
    /// Whether it is never stored or shown.
    pub secret: bool,
}
