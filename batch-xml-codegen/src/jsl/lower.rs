//! Turns a JSL tree into the job model, with refs and class names still as the XML has them.
//!
//! What rustc must know (a ref, a class, a property's name, the checkpoint policy) is folded here
//! if it is a substitution of constants. A missing attribute has been reported, and reads as empty.

use std::collections::HashSet;

use batch_model::{
    Action, Artifact, At, Choice, Decision, Element, Filter, Flow, Job, Kind, Operator, Parameter,
    Partition, Pattern, PlanProperties, Property, Rules, Scope, Split, Step, Template, Transition,
    Value, Writer,
};

use crate::config::Config;
use crate::report::Report;
use crate::source::Span;
use crate::xml::Node;

pub(super) fn job(node: &Node, config: &Config, report: &mut Report) -> Job<Span> {
    let mut lower = Lower { config, report, parameters: Vec::new(), declared: HashSet::new() };
    let outside = Scope::default();
    let (properties, scope) = lower.properties(node.child("properties"), &outside);
    Job {
        name: required(node, "id"),
        rules: Rules::Jsr352,
        restartable: lower.value(node, "restartable"),
        properties,
        listeners: lower.listeners(node, &scope),
        elements: lower.elements(node, &scope),
        parameters: lower.parameters,
    }
}

pub(super) struct Lower<'a> {
    pub(super) config: &'a Config,
    pub(super) report: &'a mut Report,
    parameters: Vec<Parameter<Span>>,
    declared: HashSet<String>,
}

/// An attribute that holds a name, without the space around it.
pub(super) fn optional(node: &Node, name: &str) -> Option<At<Span>> {
    node.attribute(name).map(|value| At::new(value.text.trim(), value.at))
}

pub(super) fn required(node: &Node, name: &str) -> At<Span> {
    optional(node, name).unwrap_or_else(|| At::new("", node.at))
}

impl Lower<'_> {
    fn elements(&mut self, parent: &Node, job: &Scope<'_>) -> Vec<Element<Span>> {
        parent.children.iter().filter_map(|child| self.element(child, job)).collect()
    }

    fn element(&mut self, node: &Node, job: &Scope<'_>) -> Option<Element<Span>> {
        let kind = match node.name.as_str() {
            "step" => Kind::Step(Box::new(self.step(node, job))),
            "flow" => Kind::Flow(Flow { elements: self.elements(node, job) }),
            "split" => Kind::Split(Split { flows: self.elements(node, job) }),
            "decision" => Kind::Decision(Decision { decider: Some(self.chosen(node, job)) }),
            _ => return None,
        };
        let transitions = node.children.iter().filter_map(|child| self.transition(child)).collect();
        Some(Element { id: required(node, "id"), kind, next: optional(node, "next"), transitions })
    }

    fn transition(&mut self, node: &Node) -> Option<Transition<Span>> {
        let exit_status = self.value(node, "exit-status");
        let action = match node.name.as_str() {
            "next" => Action::Next(required(node, "to")),
            "end" => Action::End(exit_status),
            "fail" => Action::Fail(exit_status),
            "stop" => {
                let restart = optional(node, "restart").filter(|target| !target.text.is_empty());
                Action::Stop { exit_status, restart }
            }
            _ => return None,
        };
        let on = node.attribute("on").cloned().unwrap_or_else(|| required(node, "on"));
        Some(Transition { on: Pattern::Glob(self.template(on)), action })
    }

    fn step(&mut self, node: &Node, job: &Scope<'_>) -> Step<Span> {
        let (properties, scope) = self.properties(node.child("properties"), job);
        let chunk = node.child("chunk").map(|chunk| self.chunk(chunk, &scope));
        Step {
            properties,
            start_limit: self.value(node, "start-limit"),
            allow_start_if_complete: self.value(node, "allow-start-if-complete"),
            listeners: self.listeners(node, &scope),
            batchlet: node.child("batchlet").map(|batchlet| self.chosen(batchlet, &scope)),
            partition: node.child("partition").map(|partition| self.partition(partition, &scope)),
            ..chunk.unwrap_or_default()
        }
    }

    fn chunk(&mut self, node: &Node, scope: &Scope<'_>) -> Step<Span> {
        Step {
            reader: self.fixed(node.child("reader"), scope),
            processors: self.fixed(node.child("processor"), scope).into_iter().collect(),
            writer: self.fixed(node.child("writer"), scope).map(Writer::One),
            chunk: self.value(node, "item-count"),
            time_limit: self.value(node, "time-limit"),
            checkpoint: self.checkpoint(node, scope),
            skip: self.filter(node, "skippable", limit(node, "skip-limit"), scope),
            retry: self.filter(node, "retryable", limit(node, "retry-limit"), scope),
            no_rollback: self.filter(node, "no-rollback", None, scope),
            ..Step::default()
        }
    }

    fn checkpoint(&mut self, chunk: &Node, scope: &Scope<'_>) -> Option<Artifact<Span>> {
        let algorithm = chunk.child("checkpoint-algorithm");
        let policy = required(chunk, "checkpoint-policy");
        match (self.constant(&policy, "the checkpoint policy", scope)?.trim(), algorithm) {
            ("custom", Some(_)) => return self.fixed(algorithm, scope),
            ("custom", None) => {
                self.report.error(policy.at, "a `custom` policy needs a `<checkpoint-algorithm>`");
            }
            ("" | "item", Some(unused)) => {
                self.report
                    .warning(unused.at, "this is unused without `checkpoint-policy=\"custom\"`");
            }
            ("" | "item", None) => {}
            (other, _) => {
                let message = format!("the checkpoint policy is `item` or `custom`, not `{other}`");
                self.report.error(policy.at, message);
            }
        }
        None
    }

    fn filter(
        &mut self,
        chunk: &Node,
        kind: &str,
        limit: Option<At<Span>>,
        scope: &Scope<'_>,
    ) -> Option<Filter<Span>> {
        let list = chunk.child(&format!("{kind}-exception-classes"));
        let at = list.map(|list| list.at).or(limit.as_ref().map(|limit| limit.at))?;
        let mut classes = |name| {
            let entries = list.into_iter().flat_map(|list| list.all(name));
            entries.filter_map(|entry| self.class(entry, scope)).collect()
        };
        let (on, except) = (classes("include"), classes("exclude"));
        let limit = limit.map(|limit| Value::Template(self.template(limit)));
        Some(Filter { at, on, except, limit, backoff: None })
    }

    fn partition(&mut self, node: &Node, scope: &Scope<'_>) -> Partition<Span> {
        let plan = node.child("plan");
        let lists = plan.iter().flat_map(|plan| plan.all("properties")).enumerate();
        let properties = lists.map(|(place, list)| PlanProperties {
            index: self
                .value(list, "partition")
                .unwrap_or_else(|| Value::Template(At::new(place.to_string(), list.at))),
            properties: self.properties(Some(list), scope).0,
        });
        Partition {
            properties: properties.collect(),
            partitions: plan.and_then(|plan| self.value(plan, "partitions")),
            threads: plan.and_then(|plan| self.value(plan, "threads")),
            mapper: self.fixed(node.child("mapper"), scope),
            collector: self.fixed(node.child("collector"), scope),
            analyzer: self.fixed(node.child("analyzer"), scope),
            reducer: self.fixed(node.child("reducer"), scope),
        }
    }

    fn listeners(&mut self, owner: &Node, scope: &Scope<'_>) -> Vec<Choice<Artifact<Span>, Span>> {
        let listeners = owner.all("listeners").flat_map(|list| &list.children);
        listeners.map(|listener| self.chosen(listener, scope)).collect()
    }

    /// The entries of a `<properties>`, and the scope that they make.
    pub(super) fn properties<'s>(
        &mut self,
        list: Option<&Node>,
        outer: &'s Scope<'s>,
    ) -> (Vec<Property<Span>>, Scope<'s>) {
        let (mut properties, mut scope) = (Vec::new(), outer.inner());
        for entry in list.iter().flat_map(|list| &list.children) {
            let name = required(entry, "name");
            if let Some(text) = self.constant(&name, "a property's name", &scope)
                && let Some(value) = self.value(entry, "value")
            {
                let property = Property { name: At::new(text, name.at), value };
                scope.define(&property);
                properties.push(property);
            }
        }
        (properties, scope)
    }

    fn value(&mut self, node: &Node, name: &str) -> Option<Value<Span>> {
        node.attribute(name).map(|value| Value::Template(self.template(value.clone())))
    }

    /// Declares the parameters that `source` uses.
    pub(super) fn template(&mut self, source: At<Span>) -> At<Span> {
        for (operator, name) in Template::parse(&source.text).unwrap_or_default().references() {
            if operator == Operator::JobParameters && self.declared.insert(name.to_owned()) {
                let secret =
                    self.config.secrets.contains(name) || batch_model::names_a_secret(name);
                self.parameters.push(Parameter {
                    name: At::new(name, source.at),
                    variable: None,
                    secret,
                });
            }
        }
        source
    }
}

/// JBeret's jobs write `?:-1;` for "by default, no limit", which is what empty text means.
fn limit(chunk: &Node, name: &str) -> Option<At<Span>> {
    let At { text, at } = optional(chunk, name)?;
    let plain = text.trim_end_matches(';').strip_suffix("?:-1").filter(|rest| rest.ends_with('}'));
    Some(At::new(plain.unwrap_or(&text), at))
}
