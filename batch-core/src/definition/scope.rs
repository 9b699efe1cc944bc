//! Resolves a job's values at launch.
//!
//! A *recipe* is generated code that computes values from a [`Scope`]. Each runs once, before
//! anything is stored. Only one that asked for a partition's values runs again, in each partition.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use batch_model::{Operator, Template, did_you_mean};
use serde::de::DeserializeOwned;

use super::property::{FromText, Slot};
use super::text::{from_text, to_text};
use super::{Binding, JobDefinition};
use crate::artifact::{Resources, Saved};
use crate::database::mask_passwords;
use crate::engine::Rules;
use crate::{Error, Parameter, Result};

struct Launch {
    job: Box<dyn Any + Send + Sync>,
    rules: Rules,
    parameters: BTreeMap<String, String>,
    /// The parameters that were given as empty text, which an `Option` reads as `None`.
    blank: Vec<String>,
    secrets: Vec<String>,
    system_properties: BTreeMap<String, String>,
    resources: Resources,
}

/// What a value can see. Where a method gives `None` for text, that text waits for a partition.
#[derive(Clone)]
pub struct Scope {
    launch: Arc<Launch>,
    properties: BTreeMap<String, Option<String>>,
    /// The properties of the innermost list alone.
    own: BTreeMap<String, String>,
    partition: Partition,
    waited: bool,
}

#[derive(Clone)]
enum Partition {
    /// The step has partitions, which do not exist yet.
    Later,
    Outside,
    Inside(Saved),
}

impl Scope {
    /// The struct that holds the parameters.
    pub fn job<J: 'static>(&self) -> &J {
        self.launch.job.downcast_ref().expect("a job's recipes run in that job's scope")
    }

    pub(super) fn resources(&self) -> &Resources {
        &self.launch.resources
    }

    pub fn partition<P: DeserializeOwned>(&mut self) -> Result<Option<P>> {
        match &self.partition {
            Partition::Inside(value) => value.read().map(Some),
            Partition::Later => {
                self.waited = true;
                Ok(None)
            }
            Partition::Outside => {
                Err(anyhow!("this runs outside the step's partitions, so it has no `partition`"))
            }
        }
    }

    pub fn template(&mut self, template: &str) -> Result<Option<String>> {
        let mut waits = false;
        let text = Template::parse(template)?.resolve(&mut |operator, name| match (
            operator,
            &self.partition,
        ) {
            (Operator::JobParameters, _) => self.launch.parameters.get(name).cloned(),
            (Operator::JobProperties, _) => {
                let value = self.properties.get(name)?;
                waits |= value.is_none();
                value.clone()
            }
            (Operator::SystemProperties, _) => {
                self.launch.system_properties.get(name).cloned().or_else(|| built_in(name))
            }
            (Operator::EnvironmentVariables, _) => std::env::var(name).ok(),
            (Operator::PartitionPlan, Partition::Inside(values)) => {
                to_text(values.json().get(name)?).ok()?
            }
            (Operator::PartitionPlan, partition) => {
                waits |= matches!(partition, Partition::Later);
                None
            }
        });
        self.waited |= waits;
        Ok((!waits).then_some(text))
    }

    pub fn define(&mut self, name: &str, text: Option<String>) {
        self.own.extend(text.clone().map(|text| (name.to_owned(), text)));
        self.properties.insert(name.to_owned(), text);
    }

    /// Gives an artifact's property the value of a template. Later entries of its list can see it.
    pub fn fill<T: FromText>(
        &mut self,
        name: &str,
        template: &str,
        slot: Option<&mut Slot<T>>,
    ) -> Result<()> {
        let lenient = self.launch.rules == Rules::Jsr352;
        let text = self.template(template)?;
        if let Some(slot) = slot {
            *slot = match &text {
                None => Slot::Waiting,
                // A plain `""` is meant as empty text, except to JSR-352.
                Some(text) if text.is_empty() && (lenient || !template.is_empty()) => Slot::Empty,
                Some(text) => {
                    Slot::Filled(self.read(&format!("property `{name}`"), text, lenient)?)
                }
            };
        }
        self.define(name, text);
        Ok(())
    }

    pub fn setting<T: DeserializeOwned>(
        &self,
        name: &str,
        text: Option<String>,
    ) -> Result<Option<T>> {
        let text = text.filter(|text| !text.is_empty());
        text.map(|text| self.read(&format!("`{name}`"), &text, false)).transpose()
    }

    /// A step's database, given what `source` made of the parameters that it `uses`. A variable
    /// that was never set must not send the step's rows to the repository's database.
    pub fn database(
        &self,
        source: &str,
        uses: &[&str],
        url: Option<String>,
    ) -> Result<Option<String>> {
        let uses_blank = || self.launch.blank.iter().any(|name| uses.contains(&name.as_str()));
        let is_empty = url.as_deref().map_or_else(uses_blank, |url| url.trim().is_empty());
        ensure!(!is_empty, "`database` is empty: `{source}` gives nothing");
        Ok(url)
    }

    fn read<T: DeserializeOwned>(&self, what: &str, text: &str, lenient: bool) -> Result<T> {
        from_text(text, lenient).map_err(|error| self.refusal(what, text, &format!(": {error}")))
    }

    /// The error of a `match` with no arm for `text`.
    pub fn no_choice(&self, text: &str, choices: &[&str]) -> Error {
        let hint = did_you_mean(text, choices.iter().copied());
        let why = if hint.is_empty() {
            format!("; it is one of `{}`", choices.join("`, `"))
        } else {
            hint
        };
        self.refusal("the choice", text, &why)
    }

    fn refusal(&self, what: &str, text: &str, why: &str) -> Error {
        if self.launch.secrets.iter().any(|secret| text.contains(secret)) {
            return anyhow!("{what} cannot take its value, which holds a secret");
        }
        anyhow!(mask_passwords(&format!("{what} cannot be `{text}`{why}")))
    }

    fn inner(&self, partition: Partition) -> Self {
        Self { own: BTreeMap::new(), partition, waited: false, ..self.clone() }
    }
}

/// The system properties that every Java program has, and that imported jobs rely on.
fn built_in(name: &str) -> Option<String> {
    let path = match name {
        "file.separator" => return Some(std::path::MAIN_SEPARATOR.into()),
        "path.separator" => return Some(if cfg!(windows) { ";" } else { ":" }.into()),
        "line.separator" => return Some(if cfg!(windows) { "\r\n" } else { "\n" }.into()),
        "java.io.tmpdir" => std::env::temp_dir(),
        "user.dir" => std::env::current_dir().ok()?,
        "user.home" => std::env::home_dir()?,
        _ => return None,
    };
    path.into_os_string().into_string().ok()
}

type Define = fn(&mut Scope) -> Result<()>;

/// A job or a step, with its properties defined.
#[derive(Clone)]
pub struct Level {
    outer: Scope,
    define: Define,
    scope: Scope,
}

/// A value, given the partition that wants it.
pub(super) type Resolved<T> = Arc<dyn Fn(Option<&Saved>) -> Result<T> + Send + Sync>;

impl Level {
    pub(super) fn root(
        job: Box<dyn Any + Send + Sync>,
        definition: &JobDefinition,
        values: &[Parameter],
        binding: &Binding<'_>,
    ) -> Self {
        let parameters: BTreeMap<_, _> =
            values.iter().map(|one| (one.name.clone(), one.value.clone())).collect();
        let secrets = definition
            .parameters
            .iter()
            .filter(|one| one.secret)
            .filter_map(|one| parameters.get(one.name));
        let blank = binding.parameters.iter().filter(|(_, text)| text.is_empty());
        let launch = Arc::new(Launch {
            blank: blank.map(|(name, _)| name.clone()).collect(),
            job,
            rules: definition.rules,
            secrets: secrets.filter(|secret| !secret.is_empty()).cloned().collect(),
            parameters,
            system_properties: binding.system_properties.clone(),
            resources: binding.resources.clone(),
        });
        let (properties, own) = Default::default();
        let scope = Scope { launch, properties, own, partition: Partition::Outside, waited: false };
        Self { outer: scope.clone(), define: |_| Ok(()), scope }
    }

    pub fn inner(&self, partitioned: bool, define: Define) -> Result<Self> {
        let mut scope =
            self.scope.inner(if partitioned { Partition::Later } else { Partition::Outside });
        define(&mut scope)?;
        Ok(Self { outer: self.scope.clone(), define, scope })
    }

    /// The scope of what is decided once, whatever the partitions.
    pub fn whole(&self) -> Result<Scope> {
        self.scope_in(None)
    }

    fn scope_in(&self, partition: Option<&Saved>) -> Result<Scope> {
        let partition = partition.cloned().map_or(Partition::Outside, Partition::Inside);
        if !self.scope.waited {
            return Ok(Scope { partition, ..self.scope.clone() });
        }
        let mut scope = self.outer.inner(partition);
        (self.define)(&mut scope)?;
        Ok(scope)
    }

    pub fn own_properties(&self) -> Resolved<BTreeMap<String, String>> {
        let level = self.clone();
        Arc::new(move |partition| Ok(level.scope_in(partition)?.own))
    }

    /// The properties that `define` adds.
    pub fn list(&self, define: Define) -> Result<BTreeMap<String, String>> {
        let mut scope = self.whole()?.inner(Partition::Outside);
        define(&mut scope)?;
        Ok(scope.own)
    }

    /// Runs `recipe` now, and keeps its value unless it waited for a partition.
    pub(super) fn resolve<T: Send + Sync + 'static>(
        &self,
        recipe: impl Fn(&mut Scope) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Resolved<Arc<T>>> {
        let mut scope = self.scope.inner(self.scope.partition.clone());
        let value = Arc::new(recipe(&mut scope)?);
        if !scope.waited {
            return Ok(Arc::new(move |_| Ok(value.clone())));
        }
        let level = self.clone();
        Ok(Arc::new(move |partition| recipe(&mut level.scope_in(partition)?).map(Arc::new)))
    }

    pub(super) fn resources(&self) -> Resources {
        self.scope.resources().clone()
    }

    /// Binds one element, and names it in any error.
    pub fn element<T>(&self, name: &'static str, bind: fn(&Self) -> Result<T>) -> Result<T> {
        bind(self).context(name)
    }
}
