//! Keeps secret parameters, and the passwords in URLs, out of the repository.
//!
//! What is not stored cannot be read back, so a restart takes it from the environment.

use std::collections::BTreeMap;

use anyhow::Context;

use crate::database::{MASK, mask_passwords, passwords};
use crate::definition::JobDefinition;
use crate::{Parameter, ParameterKind, Result};

/// JSR-352's rules let a launch give parameters that nobody has declared, and so nobody has marked.
fn is_secret(job: &JobDefinition, name: &str) -> bool {
    let declared = job.parameters.iter().find(|parameter| parameter.name == name);
    declared.map_or_else(|| batch_model::names_a_secret(name), |parameter| parameter.secret)
}

/// `api.token` comes from `BATCH_SECRET_API_TOKEN`.
pub(crate) fn variable(name: &str) -> String {
    let name = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("BATCH_SECRET_{name}")
}

/// An empty variable counts as unset: that is what a deployment leaves when it lacks the secret.
fn from_environment(name: &str) -> Option<String> {
    std::env::var(variable(name)).ok().filter(|value| !value.is_empty())
}

/// Adds the secret parameters that were not given and that the environment has.
pub(crate) fn add_from_environment(job: &JobDefinition, parameters: &mut BTreeMap<String, String>) {
    for secret in job.parameters.iter().filter(|parameter| parameter.secret) {
        if let Some(value) = from_environment(secret.name) {
            parameters.entry(secret.name.to_owned()).or_insert(value);
        }
    }
}

/// Whether what was stored for a parameter leaves a secret out.
pub(crate) fn is_masked(job: &JobDefinition, name: &str, stored: &str) -> bool {
    (is_secret(job, name) && !stored.is_empty()) || passwords(stored).any(|it| it == MASK)
}

/// A parameter's value, given what was stored for it.
pub(crate) fn reveal(job: &JobDefinition, name: &str, stored: &str) -> Result<String> {
    if stored.is_empty() && is_secret(job, name) {
        return Ok(from_environment(name).unwrap_or_default());
    }
    if !is_masked(job, name, stored) {
        return Ok(stored.to_owned());
    }
    let variable = variable(name);
    from_environment(name).with_context(|| {
        format!("parameter `{name}` holds a secret, which is never stored; give it again, or set {variable}")
    })
}

/// The parameter as it is stored.
pub(crate) fn mask(job: &JobDefinition, parameter: &Parameter) -> Parameter {
    let kind = if is_secret(job, &parameter.name) { ParameterKind::String } else { parameter.kind };
    Parameter { value: masked(job, &parameter.name, &parameter.value), kind, ..parameter.clone() }
}

/// A parameter's value as it is stored. An empty secret stays empty, as no variable could give it.
pub(crate) fn masked(job: &JobDefinition, name: &str, value: &str) -> String {
    if is_secret(job, name) && !value.is_empty() { MASK.to_owned() } else { mask_passwords(value) }
}

/// The text that errors and logs must not hold.
pub(crate) fn hidden(job: &JobDefinition, parameters: &[Parameter]) -> Vec<String> {
    let secrets = parameters.iter().filter(|parameter| is_secret(job, &parameter.name));
    secrets.map(|parameter| parameter.value.clone()).collect()
}
