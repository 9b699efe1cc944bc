//! Checks ids, targets, cycles and reachability.

use std::collections::HashMap;

use super::Report;
use crate::{Action, At, Element, Job, Kind, Pattern, Rules, Template, did_you_mean};

/// The width of the repository's columns for job and step names.
const MAX_NAME_CHARS: usize = 100;
/// Each hint reads every sibling, so a large job with many mistakes gets only a few.
const MAX_IDS_READ_FOR_HINTS: usize = 50_000;

pub(super) fn check<P: Clone>(job: &Job<P>, report: &mut Report<P>) {
    let mut graph = Graph { job, by_id: HashMap::new(), restarts: Vec::new(), report };
    graph.name(&job.name);
    for element in job.all_elements() {
        graph.declare(element);
    }
    for element in job.all_elements() {
        graph.transitions(element);
    }
    graph.start(job.elements.first());
    graph.sequence(&format!("job `{}`", job.name.text), &job.name.at, &job.elements);
}

struct Graph<'a, P> {
    job: &'a Job<P>,
    by_id: HashMap<&'a str, &'a Element<P>>,
    /// The ids at which a restart may begin.
    restarts: Vec<&'a str>,
    report: &'a mut Report<P>,
}

fn describe<P>(element: &Element<P>) -> String {
    format!("{} `{}`", element.keyword(), element.id.text)
}

impl<'a, P: Clone> Graph<'a, P> {
    fn name(&mut self, name: &At<P>) {
        let problem = match &name.text {
            text if text.is_empty() => "a name cannot be empty".to_owned(),
            text if text.contains("#{") => "a name cannot hold a substitution".to_owned(),
            text if text.contains(':') => {
                "a name cannot hold `:`, which marks a partition in the repository".to_owned()
            }
            text if text.chars().count() > MAX_NAME_CHARS => {
                format!("a name has at most {MAX_NAME_CHARS} characters")
            }
            _ => return,
        };
        self.report.error(&name.at, problem);
    }

    fn declare(&mut self, element: &'a Element<P>) {
        let (id, job) = (&element.id, &self.job.name.text);
        self.name(id);
        let first = *self.by_id.entry(&id.text).or_insert(element);
        if !std::ptr::eq(first, element) {
            let message = format!(
                "job `{job}` already has a {}; ids are unique in the whole job",
                describe(first)
            );
            self.report.error(&id.at, message);
        } else if self.job.rules == Rules::Jsr352 && id.text == *job {
            self.report.error(
                &id.at,
                format!("`{job}` is already the id of the job; ids are unique in the whole job"),
            );
        }
    }

    /// A decider is given the steps that ran before it, so one must have.
    fn start(&mut self, first: Option<&Element<P>>) {
        let Some(first) = first else { return };
        match &first.kind {
            Kind::Step(_) => {}
            Kind::Flow(flow) => self.start(flow.elements.first()),
            Kind::Split(split) => {
                split.flows.iter().for_each(|flow| self.start(flow.children().first()))
            }
            Kind::Decision(_) => {
                let message = format!(
                    "{} cannot come first: it has no step's outcome to decide on",
                    describe(first)
                );
                self.report.error(&first.id.at, message);
            }
        }
    }

    fn transitions(&mut self, element: &'a Element<P>) {
        if let (Kind::Decision(_), Some(next)) = (&element.kind, &element.next) {
            self.report.error(
                &next.at,
                format!("a decision goes on by its transitions; write `on \"*\" => {}`", next.text),
            );
        }
        for transition in &element.transitions {
            let (Pattern::Glob(on) | Pattern::Variant(on)) = &transition.on;
            if let Kind::Split(_) = element.kind {
                self.report.error(
                    &on.at,
                    "a split has no exit status to match; follow it with a decision",
                );
            }
            match (&transition.action, &element.next) {
                (Action::Stop { restart: Some(target), .. }, _) => self.restart(target),
                (Action::End(_), Some(next)) if on.text == "COMPLETED" || on.text == "*" => {
                    let message = format!(
                        "when {} completes, this ends the job and `{}` does not follow",
                        describe(element),
                        next.text
                    );
                    self.report.warning(&on.at, message);
                }
                _ => {}
            }
        }
    }

    fn restart(&mut self, target: &'a At<P>) {
        let (job, id) = (self.job, target.text.as_str());
        self.restarts.push(id);
        match job.elements.iter().find(|element| element.id.text == id) {
            Some(Element { kind: Kind::Decision(_), .. }) => {
                let message = format!(
                    "a restart cannot begin at decision `{id}`; name a step, a flow or a split"
                );
                self.report.error(&target.at, message);
            }
            Some(_) => {}
            None => {
                let rule = "a restart begins at the job's top level";
                self.unknown(&format!("job `{}`", job.name.text), target, &job.elements, rule);
            }
        }
    }

    fn unknown(&mut self, owner: &str, target: &At<P>, siblings: &[Element<P>], rule: &str) {
        let id = &target.text;
        let message = if let Some(elsewhere) = self.by_id.get(id.as_str()) {
            format!("{} is not directly in {owner}; {rule}", describe(elsewhere))
        } else if let Err(malformed) = Template::parse(id) {
            malformed.to_string()
        } else if id.contains("#{") {
            "a target must be known at compile time; to branch on a parameter, use a decision"
                .to_owned()
        } else {
            let read = self.report.0.len() * siblings.len();
            let siblings = if read < MAX_IDS_READ_FOR_HINTS { siblings } else { &[] };
            let hint = did_you_mean(id, siblings.iter().map(|sibling| sibling.id.text.as_str()));
            format!("{owner} has no step `{id}`{hint}")
        };
        self.report.error(&target.at, message);
    }

    /// Checks the elements of a job or a flow, and all inside them.
    fn sequence(&mut self, owner: &str, at: &P, elements: &'a [Element<P>]) {
        if elements.is_empty() {
            return self.report.error(at, format!("{owner} has nothing to run; give it a step"));
        }
        let index: HashMap<_, _> =
            elements.iter().enumerate().rev().map(|(i, e)| (e.id.text.as_str(), i)).collect();
        let mut whole = index.len() == elements.len();
        let mut edges = vec![Vec::new(); elements.len()];
        for (element, edges) in elements.iter().zip(&mut edges) {
            for target in element.targets() {
                if let Some(&to) = index.get(target.text.as_str()) {
                    edges.push((to, target));
                } else {
                    whole = false;
                    self.unknown(
                        owner,
                        target,
                        elements,
                        "a transition cannot enter or leave a flow",
                    );
                }
            }
            match &element.kind {
                Kind::Flow(flow) => {
                    self.sequence(&describe(element), &element.id.at, &flow.elements)
                }
                Kind::Split(_) => self.split(element),
                Kind::Step(_) | Kind::Decision(_) => {}
            }
        }
        let mut walk = Walk { elements, edges, visits: vec![Visit::New; elements.len()] };
        let restarts = self.restarts.iter().filter_map(|id| index.get(id).copied());
        for root in [0].into_iter().chain(restarts) {
            walk.from(root, self.report);
        }
        for (i, element) in elements.iter().enumerate() {
            // After a bad target or id, what seems unreachable is only an echo of that mistake.
            if walk.visits[i] == Visit::New && whole {
                let message = format!(
                    "{} never runs: nothing leads to it, and nothing falls through",
                    describe(element)
                );
                self.report.warning(&element.id.at, message);
            }
            walk.from(i, self.report);
        }
    }

    fn split(&mut self, split: &'a Element<P>) {
        if split.children().is_empty() {
            self.report.error(
                &split.id.at,
                format!("{} has nothing to run; give it a flow", describe(split)),
            );
        }
        for child in split.children() {
            let Kind::Flow(flow) = &child.kind else {
                self.report.error(
                    &child.id.at,
                    format!("a split holds only flows; put {} in one", describe(child)),
                );
                continue;
            };
            for target in child.targets() {
                let message = "these flows run in parallel; merge them into one flow, or put `next` on the split";
                self.report.error(&target.at, message);
            }
            self.sequence(&describe(child), &child.id.at, &flow.elements);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    OnPath,
    Done,
}

/// A depth-first walk over siblings. It keeps its own stack, since a chain of steps may be long.
struct Walk<'a, P> {
    elements: &'a [Element<P>],
    edges: Vec<Vec<(usize, &'a At<P>)>>,
    visits: Vec<Visit>,
}

impl<P: Clone> Walk<'_, P> {
    fn from(&mut self, root: usize, report: &mut Report<P>) {
        if self.visits[root] != Visit::New {
            return;
        }
        let mut path = vec![(root, self.edges[root].iter())];
        while let Some((here, edges)) = path.last_mut() {
            self.visits[*here] = Visit::OnPath;
            match edges.next() {
                Some(&(to, _)) if self.visits[to] == Visit::New => {
                    path.push((to, self.edges[to].iter()))
                }
                Some(&(to, target)) if self.visits[to] == Visit::OnPath => {
                    let cycle = path.iter().map(|(i, _)| *i).skip_while(|i| *i != to);
                    let mut ids: Vec<_> =
                        cycle.map(|i| self.elements[i].id.text.as_str()).take(9).collect();
                    if let Some(ninth) = ids.get_mut(8) {
                        *ninth = "…";
                    }
                    let (cycle, id) = (ids.join(" -> "), &target.text);
                    report.error(
                        &target.at,
                        format!(
                            "this makes a cycle, {cycle} -> {id}; an element runs at most once"
                        ),
                    );
                }
                Some(_) => {}
                None => {
                    self.visits[*here] = Visit::Done;
                    path.pop();
                }
            }
        }
    }
}
