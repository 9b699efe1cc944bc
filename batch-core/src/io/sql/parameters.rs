//! The values for the names in SQL text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::script::Written;
use super::statement::Statement;
use super::value::Value;
use crate::database::Connection;
use crate::definition::IntoProperty;
use crate::{Context, Result, StepContext, bail};

/// Values for `:name` in SQL text. A name that is not here takes the partition's field.
///
/// In `job!`, an array of pairs will do. As text, it lists job parameters or partition properties,
/// with a type for those that are not text: `day, least as integer, paid as boolean`.
///
/// ```
/// # use batch_core::io::Parameters;
/// let parameters = Parameters::new().with("country", "JP").with("least", 1_000);
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Parameters(BTreeMap<String, Given>);

#[derive(Clone, Debug)]
enum Given {
    Value(Value<'static>),
    Unfit(String),
    /// How to read the text that the partition or the job has under the name.
    Listed(Parse),
}

type Parse = fn(&str) -> Option<Value<'static>>;

const TYPES: [(&str, Parse); 5] = [
    ("text", |text| Some(Value::Text(text.to_owned().into()))),
    ("integer", |text| text.parse().ok().map(Value::Int)),
    ("real", |text| text.parse().ok().map(Value::Real)),
    ("boolean", |text| Value::Text(text.into()).truth().map(Value::Bool)),
    ("instant", |text| Fields::one(&text.parse::<jiff::Timestamp>().ok()?).ok()),
];

impl Parameters {
    /// No values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        let given =
            Fields::one(&value).map_or_else(|it| Given::Unfit(it.to_string()), Given::Value);
        self.0.insert(name.to_owned(), given);
        self
    }

    pub(super) fn get(&self, name: &str, step: &StepContext) -> Result<Value<'static>> {
        let partition = step.partition::<serde_json::Value>().unwrap_or_default();
        match (self.0.get(name), partition.get(name)) {
            (Some(Given::Value(value)), _) => Ok(value.clone()),
            (Some(Given::Unfit(reason)), _) => bail!("the value of `:{name}`: {reason}"),
            (Some(Given::Listed(parse)), None | Some(serde_json::Value::String(_))) => {
                let text = partition[name].as_str().or(step.job().parameter(name));
                let text = text.with_context(|| format!("the job has no parameter `{name}`"))?;
                parse(text).with_context(|| format!("`{name}` is not of its type in `parameters`"))
            }
            (_, Some(value)) => Ok(Value::deserialize(value).or_else(|_| Fields::one(value))?),
            (None, None) => bail!("`:{name}` has no value; give it one in `parameters`"),
        }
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

impl TryFrom<Vec<String>> for Parameters {
    type Error = String;

    fn try_from(list: Vec<String>) -> Result<Self, String> {
        let listed = |entry: &String| {
            let (name, wanted) = entry.split_once(" as ").unwrap_or((entry, "text"));
            let (_, parse) =
                TYPES.iter().find(|(known, _)| *known == wanted.trim()).ok_or_else(|| {
                    let known = TYPES.map(|(known, _)| known).join(", ");
                    format!("`{wanted}` is not a type; the types are: {known}")
                })?;
            Ok((name.trim().to_owned(), Given::Listed(*parse)))
        };
        list.iter().map(listed).collect::<Result<_, _>>().map(Self)
    }
}

#[diagnostic::do_not_recommend]
impl<V: Serialize, const N: usize> IntoProperty<Parameters> for [(&str, V); N] {
    fn into_property(self) -> Option<Parameters> {
        Some(self.into_iter().fold(Parameters::new(), |all, (name, value)| all.with(name, value)))
    }
}
