//! The job properties that a template can see, and the values of those that are constant.

use std::collections::HashMap;

use crate::{Action, At, Element, Flow, Job, Kind, Operator, Property, Split, Template, Value};

/// Properties can double one another, so folding gives up on a value longer than this.
const MAX_FOLDED_BYTES: usize = 4096;

/// One list of properties, inside the lists that enclose it.
#[derive(Debug, Default)]
pub struct Scope<'a> {
    outer: Option<&'a Scope<'a>>,
    values: HashMap<String, Folded>,
}

/// What a value gives at a launch that sets nothing.
#[derive(Debug, Default)]
struct Folded {
    text: String,
    /// Every launch gives the same.
    constant: bool,
}

impl<'a> Scope<'a> {
    /// An empty list inside this one.
    pub fn inner(&'a self) -> Self {
        Self { outer: Some(self), values: HashMap::new() }
    }

    /// Adds a property, which sees those before it.
    pub fn define<P>(&mut self, property: &Property<P>) {
        let value = match &property.value {
            Value::Template(template) => self.evaluate(&template.text),
            Value::Code(_) => Folded::default(),
        };
        self.values.insert(property.name.text.clone(), value);
    }

    fn get(&self, name: &str) -> Option<&Folded> {
        self.values.get(name).or_else(|| self.outer?.get(name))
    }

    pub(super) fn names(&self) -> Vec<&str> {
        let mut names = self.outer.map_or_default(Scope::names);
        names.extend(self.values.keys().map(String::as_str));
        names.sort_unstable();
        names
    }

    /// The text that `template` gives, if that is the same at every launch.
    pub fn fold(&self, template: &str) -> Option<String> {
        let Folded { text, constant } = self.evaluate(template);
        constant.then_some(text)
    }

    /// The text that `template` gives when no parameter or setting has a value.
    pub fn default_text(&self, template: &str) -> String {
        self.evaluate(template).text
    }

    fn evaluate(&self, template: &str) -> Folded {
        let Ok(template) = Template::parse(template) else { return Folded::default() };
        let (mut constant, mut bytes) = (true, 0);
        let text = template.resolve(&mut |operator, name| {
            constant &= operator == Operator::JobProperties;
            let value = self.get(name).filter(|_| operator == Operator::JobProperties)?;
            constant &= value.constant;
            bytes += value.text.len();
            (bytes <= MAX_FOLDED_BYTES).then(|| value.text.clone())
        });
        if bytes.max(text.len()) > MAX_FOLDED_BYTES {
            return Folded::default();
        }
        Folded { text, constant }
    }

    fn with<P>(&'a self, properties: &[Property<P>]) -> Self {
        let mut scope = self.inner();
        properties.iter().for_each(|property| scope.define(property));
        scope
    }
}

/// Leaves alone a target that is not constant, for the graph's check to refuse.
pub(super) fn fold_targets<P>(job: &mut Job<P>) {
    fold_elements(&mut job.elements, &Scope::default().with(&job.properties));
}

fn fold_elements<P>(elements: &mut [Element<P>], job: &Scope<'_>) {
    for element in elements {
        fold_optional(&mut element.next, job);
        let own = match &mut element.kind {
            Kind::Step(step) => job.with(&step.properties),
            Kind::Decision(decision) => {
                let deciders = decision.decider.iter().flat_map(|choice| choice.options());
                job.with(deciders.map(|decider| &decider.properties[..]).next().unwrap_or_default())
            }
            Kind::Flow(Flow { elements }) | Kind::Split(Split { flows: elements }) => {
                fold_elements(elements, job);
                job.inner()
            }
        };
        for transition in &mut element.transitions {
            match &mut transition.action {
                Action::Next(target) => fold(target, &own),
                Action::Stop { restart, .. } => fold_optional(restart, &own),
                Action::End(_) | Action::Fail(_) => {}
            }
        }
    }
}

fn fold<P>(target: &mut At<P>, scope: &Scope<'_>) {
    if let Some(id) = scope.fold(&target.text).filter(|id| !id.is_empty()) {
        target.text = id;
    }
}

fn fold_optional<P>(target: &mut Option<At<P>>, scope: &Scope<'_>) {
    if let Some(target) = target {
        fold(target, scope);
    }
}
