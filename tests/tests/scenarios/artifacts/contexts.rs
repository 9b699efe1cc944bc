//! Batchlets that store their properties, or their contexts, as the step's persistent data.

use std::collections::BTreeMap;

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Artifact, Deserialize, Serialize)]
pub(crate) struct Texts {
    #[property(name = "myProperty1", default = "initial")]
    pub(crate) first: String,
    #[property(name = "myProperty2", default = "initial")]
    pub(crate) second: String,
    #[property(name = "myProperty3", default = "initial")]
    pub(crate) third: String,
    #[property(name = "myProperty4", default = "initial")]
    pub(crate) fourth: String,
    #[property(name = "batchletProp", default = "initial")]
    pub(crate) nearest: String,
    #[property(name = "mySubmittedProp", default = "initial")]
    pub(crate) submitted: String,
    #[property(name = "myConcatProp")]
    pub(crate) joined: String,
    #[property(name = "myJavaSystemProp")]
    pub(crate) path: String,
    #[property(name = "defaultPropName1")]
    pub(crate) defaulted: String,
}

#[batchlet]
impl Texts {
    fn process(&self, step: &StepContext) -> Result<()> {
        step.set_data(self)
    }
}

pub(crate) type ScalarValues = (bool, bool, f64, f32, i32, i64, i16);

#[batchlet]
pub(crate) fn scalars(
    step: &StepContext,
    #[property(name = "booleanProp1")] yes: bool,
    #[property(name = "booleanProp2")] no: bool,
    #[property(name = "doubleProp1")] double: f64,
    #[property(name = "floatProp1")] float: f32,
    #[property(name = "intProp1")] int: i32,
    #[property(name = "longProp1")] long: i64,
    #[property(name = "shortProp1")] short: i16,
) -> Result<()> {
    step.set_data::<ScalarValues>(&(yes, no, double, float, int, long, short))
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Contexts {
    /// Of the job and the step.
    pub(crate) names: [String; 2],
    /// Of the instance, the job execution and the step execution.
    pub(crate) ids: [i64; 3],
    /// The job's, as `name=value` in order.
    pub(crate) job_properties: Vec<String>,
    pub(crate) step_properties: Vec<String>,
}

impl Contexts {
    pub(super) fn of(step: &StepContext) -> Self {
        let list = |all: &BTreeMap<_, _>| all.iter().map(|(k, v)| format!("{k}={v}")).collect();
        let job = step.job();
        Self {
            names: [job.name().to_owned(), step.name().to_owned()],
            ids: [job.instance_id(), job.execution_id(), step.execution_id()],
            job_properties: list(job.properties()),
            step_properties: list(step.properties()),
        }
    }
}

#[batchlet]
pub(crate) fn keep_contexts(step: &StepContext) -> Result<()> {
    step.set_data(&Contexts::of(step))
}

#[batchlet]
pub(crate) fn use_step_context(step: &StepContext) -> Result<&'static str> {
    ensure!(step.exit_status().is_none());
    step.set_exit_status("SET ON THE STEP");
    ensure!(step.exit_status().as_deref() == Some("SET ON THE STEP"));
    step.transient(|text: &mut String| text.push_str("SET ON THE JOB"));
    step.job().set_exit_status(step.transient(|text: &mut String| text.clone()));
    Ok("RETURNED")
}
