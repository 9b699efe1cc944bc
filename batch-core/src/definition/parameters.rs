//! Reads a launch's parameters, and reports all that is wrong with them at once.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, bail};
use batch_model::suggest;
use serde::Serialize;

use super::property::FromText;
use super::scope::Level;
use super::text::{from_text, to_text};
use super::{Binding, Bound, JobDefinition, ParameterDefinition};
use crate::database::mask_passwords;
use crate::engine::{Plan, Rules};
use crate::{Parameter, ParameterKind, Result};

/// The type of a job's parameter.
#[diagnostic::on_unimplemented(
    message = "a parameter cannot be a `{Self}`",
    label = "this needs `Clone`, `serde::Serialize` and `serde::Deserialize`"
)]
pub trait ParameterType: Clone + Serialize + FromText + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Serialize + FromText + Send + Sync + 'static> ParameterType for T {}

pub type Texts = BTreeMap<String, String>;

pub struct Parameters<'a> {
    job: JobDefinition,
    binding: &'a Binding<'a>,
    values: Vec<Parameter>,
    paths: BTreeMap<String, Vec<PathBuf>>,
    problems: Vec<String>,
    /// The parameters that unknown ones probably meant.
    misspelt: Vec<&'static str>,
}

impl<'a> Parameters<'a> {
    /// `job` is made anew for each launch, since a default may be today's date.
    pub fn new(job: JobDefinition, binding: &'a Binding<'a>) -> Self {
        let (mut values, mut problems, mut misspelt) = (Vec::new(), Vec::new(), Vec::new());
        let declared: Vec<_> = job.parameters.iter().map(|parameter| parameter.name).collect();
        for (name, value) in
            binding.parameters.iter().filter(|(name, _)| !declared.contains(&name.as_str()))
        {
            if job.rules == Rules::Jsr352 {
                let (name, value) = (name.clone(), value.clone());
                values.push(Parameter {
                    name,
                    value,
                    kind: ParameterKind::String,
                    identifying: false,
                });
                continue;
            }
            let meant = suggest(name, declared.iter().copied());
            let hint = match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None if declared.is_empty() => "it takes none".to_owned(),
                None => format!("it takes `{}`", declared.join("`, `")),
            };
            problems.push(format!("job `{}` has no parameter `{name}`; {hint}", job.launch_name));
            misspelt.extend(meant);
        }
        Self { job, binding, values, paths: BTreeMap::new(), problems, misspelt }
    }

    /// The value of the declared parameter at `index`, or `None` with its problem noted.
    pub fn take<T: ParameterType>(&mut self, index: usize) -> Option<T> {
        let ParameterDefinition {
            name, type_name, ref default, required, identifying, secret, ..
        } = self.job.parameters[index];
        let text = match self.binding.parameters.get(name).or(default.as_ref()) {
            Some(text) => text,
            None if !required => "",
            None if self.misspelt.contains(&name) => return None,
            None => {
                self.problems.push(format!(
                    "job `{}` needs the parameter `{name}` ({type_name})",
                    self.job.launch_name
                ));
                return None;
            }
        };
        let read = from_text::<T>(text, false)
            .map_err(crate::Error::new)
            .and_then(|value| Ok((to_text(&value)?, value)));
        match read {
            Ok((canonical, value)) => {
                let kind = if secret { ParameterKind::String } else { kind_of(&value) };
                self.values.extend(canonical.map(|value| Parameter {
                    name: name.to_owned(),
                    value,
                    kind,
                    identifying,
                }));
                if let Some(paths) = paths_in(&value).filter(|_| identifying) {
                    self.paths.insert(name.to_owned(), paths);
                }
                return Some(value);
            }
            Err(_) if secret => self
                .problems
                .push(format!("the secret parameter `{name}` is not a valid {type_name}")),
            Err(error) => self
                .problems
                .push(mask_passwords(&format!("parameter `{name}` cannot be `{text}`: {error}"))),
        }
        None
    }

    /// Makes the plan of `job`, which is `None` if one of its parameters was.
    pub fn bind<J: Send + Sync + 'static>(
        self,
        job: Option<J>,
        plan: fn(&Level) -> Result<Plan>,
    ) -> Result<Bound> {
        let (Some(job), true) = (job, self.problems.is_empty()) else {
            bail!(self.problems.join("\n"))
        };
        let root = Level::root(Box::new(job), &self.job, &self.values, self.binding);
        let plan = plan(&root).with_context(|| format!("job `{}`", self.job.launch_name))?;
        Ok(Bound { plan, parameters: self.values, paths: self.paths })
    }
}

fn kind_of(value: &impl Serialize) -> ParameterKind {
    match serde_json::to_value(value) {
        Ok(number) if number.is_i64() => ParameterKind::Long,
        Ok(number) if number.is_f64() => ParameterKind::Double,
        _ => ParameterKind::String,
    }
}

fn paths_in(value: &dyn Any) -> Option<Vec<PathBuf>> {
    fn get<T: Clone + 'static>(value: &dyn Any) -> Option<T> {
        value.downcast_ref().or_else(|| value.downcast_ref::<Option<T>>()?.as_ref()).cloned()
    }
    get::<PathBuf>(value).map(|path| vec![path]).or_else(|| get(value))
}

pub fn write_parameter<T: ParameterType>(texts: &mut Texts, name: &str, value: &T) -> Result<()> {
    let text =
        to_text(value).with_context(|| format!("parameter `{name}` cannot be written as text"))?;
    texts.extend(text.map(|text| (name.to_owned(), text)));
    Ok(())
}

pub fn clone<T: Clone>(parameter: &T) -> T {
    parameter.clone()
}

pub fn default_text<T: ParameterType>(value: Option<T>) -> Option<String> {
    to_text(&value).ok()?
}
