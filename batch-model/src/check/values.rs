//! Checks templates, and settings whose values are constant.

use std::collections::HashSet;

use super::Report;
use super::scope::Scope;
use crate::{
    Artifact, At, Choice, Job, Operator, Partition, Property, Rules, Template, Value, did_you_mean,
};

pub(super) struct Values<'a, P> {
    pub(super) job: &'a Job<P>,
    pub(super) report: &'a mut Report<P>,
    /// The partitioning of the step, while checking what each partition resolves for itself.
    pub(super) partition: Option<&'a Partition<P>>,
    /// The names that templates have looked up in `partitionPlan`.
    pub(super) plan_names: HashSet<String>,
    /// The properties whose values hold a secret parameter.
    pub(super) secret_properties: HashSet<String>,
}

impl<P: Clone> Values<'_, P> {
    pub(super) fn strict(&self) -> bool {
        self.job.rules == Rules::Safe
    }

    pub(super) fn value(&mut self, value: &Value<P>, scope: &Scope<'_>) {
        if let Value::Template(template) = value {
            self.template(template, scope);
        }
    }

    pub(super) fn template(&mut self, source: &At<P>, scope: &Scope<'_>) {
        let template = match Template::parse(&source.text) {
            Ok(template) => template,
            Err(malformed) => return self.report.error(&source.at, malformed.to_string()),
        };
        if self.strict() {
            self.refuse_format_syntax(source);
        }
        for (operator, name) in template.references() {
            if operator == Operator::PartitionPlan {
                self.plan_names.insert(name.to_owned());
            }
            if self.strict()
                && let Some(message) = self.undefined(operator, name, scope)
            {
                self.report.error(&source.at, message);
            }
        }
    }

    /// `"out-{day}.csv"` would stay as it is, and every day would replace the same file.
    fn refuse_format_syntax(&mut self, source: &At<P>) {
        // The file writers fill these in themselves.
        const PLACEHOLDERS: [&str; 2] = ["n", "count"];
        let names = self.job.parameters.iter().map(|parameter| parameter.name.text.as_str());
        let mut names = names.filter(|name| !PLACEHOLDERS.contains(name));
        if let Some(name) = names.find(|name| source.text.contains(&format!("{{{name}}}"))) {
            let message = format!(
                "`{{{name}}}` is not filled in; write `#{{jobParameters['{name}']}}` or use `format!`, or put the string in parentheses to keep it as it is"
            );
            self.report.error(&source.at, message);
        }
    }

    fn undefined(&self, operator: Operator, name: &str, scope: &Scope<'_>) -> Option<String> {
        let (problem, known): (_, Vec<&str>) = match (operator, self.partition) {
            (Operator::JobParameters, _) => (
                format!("job `{}` has no parameter `{name}`", self.job.name.text),
                self.job.parameters.iter().map(|parameter| parameter.name.text.as_str()).collect(),
            ),
            (Operator::JobProperties, _) => {
                (format!("no property `{name}` is defined before this"), scope.names())
            }
            (Operator::PartitionPlan, None) => {
                return Some(
                    "`partitionPlan` has values only in what each partition of a step runs"
                        .to_owned(),
                );
            }
            (Operator::PartitionPlan, Some(plan)) if plan.mapper.is_none() => (
                format!("no partition has a property `{name}`"),
                plan.properties
                    .iter()
                    .flat_map(|one| &one.properties)
                    .map(|p| p.name.text.as_str())
                    .collect(),
            ),
            _ => return None,
        };
        (!known.contains(&name)).then(|| problem + &did_you_mean(name, known))
    }

    fn holds_secret(&self, value: &Value<P>) -> bool {
        let secrets = || self.job.parameters.iter().filter(|parameter| parameter.secret);
        match value {
            Value::Code(code) => {
                let mut words = code.text.split(|c: char| !c.is_alphanumeric() && c != '_');
                words.any(|word| secrets().any(|secret| secret.variable.as_deref() == Some(word)))
            }
            Value::Template(template) => {
                let references = Template::parse(&template.text).unwrap_or_default().references();
                references.into_iter().any(|(operator, name)| match operator {
                    Operator::JobParameters => secrets().any(|secret| secret.name.text == name),
                    Operator::JobProperties => self.secret_properties.contains(name),
                    _ => false,
                })
            }
        }
    }

    /// Checks a value that goes into the repository.
    pub(super) fn stored(&mut self, what: &str, value: &Value<P>) {
        if self.holds_secret(value) {
            self.report.error(
                &value.source().at,
                format!("{what} is stored, so it cannot hold a secret parameter"),
            );
        }
    }

    /// Checks a list of properties, and gives the scope of what is inside their owner.
    pub(super) fn properties<'s>(
        &mut self,
        properties: &[Property<P>],
        outer: &'s Scope<'s>,
    ) -> Scope<'s> {
        let scope = self.list(properties, outer, |_| true);
        for property in properties {
            if self.holds_secret(&property.value) {
                self.secret_properties.insert(property.name.text.clone());
            }
        }
        scope
    }

    /// An artifact's Rust values need have no text, so templates cannot see them.
    pub(super) fn artifact<'s>(
        &mut self,
        artifact: &Artifact<P>,
        outer: &'s Scope<'s>,
    ) -> Scope<'s> {
        self.list(&artifact.properties, outer, |value| matches!(value, Value::Template(_)))
    }

    fn list<'s>(
        &mut self,
        properties: &[Property<P>],
        outer: &'s Scope<'s>,
        is_visible: fn(&Value<P>) -> bool,
    ) -> Scope<'s> {
        if self.strict() {
            self.unique("property", properties.iter().map(|property| &property.name));
        }
        let mut scope = outer.inner();
        for property in properties {
            self.value(&property.value, &scope);
            if is_visible(&property.value) {
                scope.define(property);
            }
        }
        scope
    }

    pub(super) fn unique<'n>(&mut self, what: &str, names: impl Iterator<Item = &'n At<P>>)
    where
        P: 'n,
    {
        let mut seen = HashSet::new();
        for name in names.filter(|name| !seen.insert(&name.text)) {
            self.report.error(&name.at, format!("{what} `{}` is given twice", name.text));
        }
    }

    pub(super) fn artifacts<'n>(
        &mut self,
        artifacts: impl IntoIterator<Item = &'n Artifact<P>>,
        scope: &Scope<'_>,
    ) where
        P: 'n,
    {
        for artifact in artifacts {
            self.artifact(artifact, scope);
        }
    }

    /// Checks the choosing, and gives what may be chosen.
    pub(super) fn choices<'c, T>(
        &mut self,
        choices: impl IntoIterator<Item = &'c Choice<T, P>>,
        scope: &Scope<'_>,
    ) -> Vec<&'c T>
    where
        P: 'c,
    {
        let mut options = Vec::new();
        for choice in choices {
            if let Choice::Match { value, arms } = choice {
                // A choice is made once, at launch.
                let partition = self.partition.take();
                self.value(value, scope);
                self.partition = partition;
                self.unique("the choice", arms.iter().filter_map(|(text, _)| text.as_ref()));
                if arms.is_empty() {
                    self.report.error(&value.source().at, "there is nothing to choose from");
                }
            }
            options.extend(choice.options());
        }
        options
    }

    /// Checks a whole number of at least `least`, and gives it if it is constant.
    pub(super) fn number(
        &mut self,
        what: &str,
        least: i64,
        value: Option<&Value<P>>,
        scope: &Scope<'_>,
    ) -> Option<i64> {
        let value = value?;
        self.value(value, scope);
        let (text, number) = match value {
            Value::Template(template) => {
                let text = scope.fold(&template.text).filter(|text| !text.is_empty())?;
                let number = text.trim().parse().ok();
                (text, number)
            }
            Value::Code(code) => {
                (code.text.clone(), Some(code.text.replace([' ', '_'], "").parse().ok()?))
            }
        };
        let number = number.filter(|number| *number >= least);
        if number.is_none() {
            self.report.error(
                &value.source().at,
                format!("{what} must be a whole number, {least} or more, not `{text}`"),
            );
        }
        number
    }

    pub(super) fn flag(&mut self, what: &str, value: Option<&Value<P>>, scope: &Scope<'_>) {
        let Some(Value::Template(template)) = value else { return };
        self.template(template, scope);
        if let Some(text) = scope.fold(&template.text)
            && !["", "true", "false"].contains(&text.trim().to_lowercase().as_str())
        {
            self.report
                .error(&template.at, format!("{what} must be `true` or `false`, not `{text}`"));
        }
    }
}
