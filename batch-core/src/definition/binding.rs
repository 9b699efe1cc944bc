//! What goes into the binding of a job to one launch, and what comes out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Parameter;
use crate::artifact::Resources;
use crate::engine::Plan;

/// What one launch gives to a job.
pub struct Binding<'a> {
    /// Parameters as text, secrets included.
    pub(crate) parameters: &'a BTreeMap<String, String>,
    pub(crate) system_properties: &'a BTreeMap<String, String>,
    pub(crate) resources: &'a Resources,
}

/// A job that is ready to run.
pub struct Bound {
    pub(crate) plan: Plan,
    /// Every parameter that has a value, defaults included, in its canonical text and unmasked.
    pub(crate) parameters: Vec<Parameter>,
    /// The paths of the identifying parameters, by name.
    pub(crate) paths: BTreeMap<String, Vec<PathBuf>>,
}
