//! Checks a launch without a repository, so that a mistake leaves nothing behind.

use std::collections::BTreeMap;

use super::queries::no_such_job;
use super::{Operator, OperatorBuilder, OperatorError, Result, secrets};
use crate::artifact::Resources;
use crate::definition::{Binding, Bound, JobDefinition};

impl OperatorBuilder {
    /// The job that `name` launches.
    pub(crate) fn find(&self, name: &str) -> Result<&JobDefinition> {
        let found = self.jobs.iter().find(|job| job.launch_name == name);
        found.ok_or_else(|| no_such_job(name, self.jobs.iter().map(|job| job.launch_name)))
    }

    /// Fails as a launch would for its job, parameters, properties or resources.
    pub(crate) fn check(&self, job: &str, parameters: &BTreeMap<String, String>) -> Result<()> {
        bind(self.find(job)?, parameters.clone(), &self.system_properties, &self.resources)
            .map(drop)
    }
}

impl Operator {
    /// Fails as a launch would for its parameters, properties or resources.
    pub(crate) fn check(
        &self,
        job: &JobDefinition,
        parameters: BTreeMap<String, String>,
    ) -> Result<()> {
        bind(job, parameters, &self.0.system_properties, &self.0.resources).map(drop)
    }
}

pub(super) fn bind(
    job: &JobDefinition,
    mut parameters: BTreeMap<String, String>,
    system_properties: &BTreeMap<String, String>,
    resources: &Resources,
) -> Result<Bound> {
    secrets::add_from_environment(job, &mut parameters);
    let binding = Binding { parameters: &parameters, system_properties, resources };
    job.bind(&binding).map_err(OperatorError::Invalid)
}
