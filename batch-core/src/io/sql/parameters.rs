//! The values for the names in SQL text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::script::Written;
use super::statement::Statement;
use super::value::Value;
use crate::database::Connection;
use crate::definition::IntoProperty;
use crate::{Context, Result, StepContext, anyhow};

/// Values for `:name` in SQL text.
///
/// A name that is not here takes the field of that name in the step's partition, or else the job
/// parameter. In `job!` an array of pairs will do, and as text it is a JSON object.
///
/// ```
/// # use batch_core::io::Parameters;
/// Parameters::new().with("country", "JP").with("least", 1_000);
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<String, serde_json::Value>")]
pub struct Parameters(BTreeMap<String, Result<Value<'static>, String>>);

impl Parameters {
    /// No values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.insert(name.to_owned(), Fields::one(&value).map_err(|unfit| unfit.to_string()));
        self
    }

    pub(super) fn get(&self, name: &str, step: &StepContext) -> Result<Value<'static>> {
        if let Some(value) = self.0.get(name) {
            return value.clone().map_err(|unfit| anyhow!("the value of `:{name}`: {unfit}"));
        }
        let partition = step.partition::<serde_json::Value>().unwrap_or_default();
        if let Some(value) = partition.get(name) {
            return Ok(Value::deserialize(value).or_else(|_| Fields::one(value))?);
        }
        let parameter = step.job().parameter(name).with_context(|| {
            format!("nothing gives `:{name}` a value: not `parameters`, a partition or the job")
        })?;
        Ok(Value::Text(parameter.to_owned().into()))
    }

    pub(super) fn bind(
        &self,
        written: &Written,
        connection: &mut Connection,
        step: &StepContext,
    ) -> Result<Statement> {
        let casts = written.casts(connection)?;
        written.fill(|statement, index| {
            Ok(statement.value(self.get(&written.names[index], step)?, casts[index].as_deref()))
        })
    }
}

impl From<BTreeMap<String, serde_json::Value>> for Parameters {
    fn from(values: BTreeMap<String, serde_json::Value>) -> Self {
        values.iter().fold(Self::new(), |all, (name, value)| all.with(name, value))
    }
}

impl<V: Serialize, const N: usize> IntoProperty<Parameters> for [(&str, V); N] {
    fn into_property(self) -> Option<Parameters> {
        Some(self.into_iter().fold(Parameters::new(), |all, (name, value)| all.with(name, value)))
    }
}
