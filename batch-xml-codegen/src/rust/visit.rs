//! Walks every place where a job names a type.

use batch_model::{Artifact, At, Choice, Element, Flow, Job, Kind, Property, Split, Step, Writer};

use crate::source::Span;

/// What a type is used as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// A batchlet that is one of the services of a PEXA task.
    Service,
    /// A batchlet that is the plugin of a PEXA task.
    Plugin,
    Batchlet,
    Reader,
    Processor,
    Writer,
    CheckpointAlgorithm,
    Decider,
    JobListener,
    StepListener,
    Mapper,
    Collector,
    Analyzer,
    Reducer,
    Error,
}

/// One mention of a type.
pub(super) struct Mention<'a> {
    /// The id of the step or decision; empty for a job's listener.
    pub(super) element: &'a str,
    pub(super) role: Role,
    pub(super) name: &'a mut At<Span>,
    pub(super) properties: &'a [Property<Span>],
}

pub(super) fn mentions(job: &mut Job<Span>) -> Vec<Mention<'_>> {
    let mut walk = Walk { found: Vec::new(), element: "" };
    walk.artifacts(Role::JobListener, options(&mut job.listeners));
    walk.elements(&mut job.elements);
    walk.found
}

struct Walk<'a> {
    found: Vec<Mention<'a>>,
    element: &'a str,
}

impl<'a> Walk<'a> {
    fn elements(&mut self, elements: &'a mut [Element<Span>]) {
        for Element { id, kind, .. } in elements {
            self.element = &id.text;
            match kind {
                Kind::Step(step) => self.step(step),
                Kind::Decision(decision) => {
                    self.artifacts(Role::Decider, options(&mut decision.decider))
                }
                Kind::Flow(Flow { elements }) | Kind::Split(Split { flows: elements }) => {
                    self.elements(elements);
                }
            }
        }
    }

    fn step(&mut self, step: &'a mut Step<Span>) {
        self.artifacts(Role::Batchlet, options(&mut step.batchlet));
        self.artifacts(Role::Reader, &mut step.reader);
        self.artifacts(Role::Processor, &mut step.processors);
        if let Some(Writer::One(writer)) = &mut step.writer {
            self.artifacts(Role::Writer, [writer]);
        }
        self.artifacts(Role::CheckpointAlgorithm, &mut step.checkpoint);
        self.artifacts(Role::StepListener, options(&mut step.listeners));
        if let Some(partition) = &mut step.partition {
            self.artifacts(Role::Mapper, &mut partition.mapper);
            self.artifacts(Role::Collector, &mut partition.collector);
            self.artifacts(Role::Analyzer, &mut partition.analyzer);
            self.artifacts(Role::Reducer, &mut partition.reducer);
        }
        for filter in [&mut step.skip, &mut step.retry, &mut step.no_rollback].into_iter().flatten()
        {
            for name in options(filter.on.iter_mut().chain(&mut filter.except)) {
                let (element, role) = (self.element, Role::Error);
                self.found.push(Mention { element, role, name, properties: &[] });
            }
        }
    }

    fn artifacts(
        &mut self,
        role: Role,
        artifacts: impl IntoIterator<Item = &'a mut Artifact<Span>>,
    ) {
        for Artifact { name, properties } in artifacts {
            self.found.push(Mention { element: self.element, role, name, properties });
        }
    }
}

fn options<'a, T: 'a>(
    choices: impl IntoIterator<Item = &'a mut Choice<T, Span>>,
) -> Vec<&'a mut T> {
    let options = choices.into_iter().flat_map(|choice| match choice {
        Choice::Fixed(only) => vec![only],
        Choice::Match { arms, .. } => arms.iter_mut().map(|(_, option)| option).collect(),
    });
    options.collect()
}
