//! Foresees what a restart would do, by the rule that admits steps, and without running any.

use std::collections::HashMap;

use serde::Serialize;

use super::admission::{Admission, admit};
use super::{Action, Element, Kind, Plan, Run, StepPlan};
use crate::execution::partition_name;
use crate::repository::StepState;
use crate::{BatchStatus, Result};

/// What a restart would do with one step, or with one partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StepPreview {
    /// The step's name; `step:partitionN` for a partition.
    pub step: String,
    /// What would become of it.
    #[serde(flatten)]
    pub action: StepAction,
    /// Whether the job reaches it only on some outcomes of what runs before it.
    pub conditional: bool,
}

/// What becomes of a step in a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepAction {
    /// It completed before, and does not run.
    PassOver,
    /// It goes on from what it committed.
    Resume {
        /// How many records are behind its checkpoint.
        after_item: u64,
    },
    /// Its work is done, and its output only has to take its name.
    Publish,
    /// It runs from its beginning.
    Run,
    /// It has started as often as it may, and fails the job.
    OverStartLimit,
}

impl std::fmt::Display for StepAction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::PassOver => f.write_str("passed over: it completed before"),
            Self::Resume { after_item: 0 } => f.write_str("resumes"),
            Self::Resume { after_item } => write!(f, "resumes after item {after_item}"),
            Self::Publish => f.write_str("only publishes its output"),
            Self::Run => f.write_str("runs from its beginning"),
            Self::OverStartLimit => f.write_str("fails the job: it has reached its start limit"),
        }
    }
}

/// The steps that a restart of `instance` could reach, in the order in which it would.
pub(crate) fn preview(
    run: &Run,
    plan: &Plan,
    instance: i64,
    begin_at: Option<&str>,
) -> Result<Vec<StepPreview>> {
    Preview { run, instance }.sequence(&plan.elements, begin_at)
}

struct Preview<'a> {
    run: &'a Run,
    instance: i64,
}

/// The steps in an element, and the siblings that may follow it. `None` is an end.
type Visit<'e> = (Vec<StepPreview>, Vec<Option<&'e str>>);

impl Preview<'_> {
    fn sequence(&self, elements: &[Element], begin_at: Option<&str>) -> Result<Vec<StepPreview>> {
        let first = begin_at.or(elements.first().map(|first| first.id.as_str()));
        let (mut visits, mut order) = (HashMap::new(), Vec::new());
        self.visit(elements, first, &mut visits, &mut order)?;

        // Taken in order, an element is certain if it is the only one that the job can be at.
        let (mut steps, mut frontier) = (Vec::new(), vec![first]);
        for id in order.into_iter().rev() {
            let (inside, next) = visits.remove(id).unwrap_or_default();
            frontier.retain(|at| *at != Some(id));
            let conditional = !frontier.is_empty();
            let inside = inside.into_iter();
            steps.extend(
                inside.map(|it| StepPreview { conditional: conditional || it.conditional, ..it }),
            );
            frontier.extend(next);
        }
        Ok(steps)
    }

    /// Adds an element to `order` after all that can follow it.
    fn visit<'e>(
        &self,
        elements: &'e [Element],
        id: Option<&str>,
        visits: &mut HashMap<&'e str, Visit<'e>>,
        order: &mut Vec<&'e str>,
    ) -> Result<()> {
        let found = elements.iter().find(|element| Some(element.id.as_str()) == id);
        let Some(element) = found.filter(|element| !visits.contains_key(element.id.as_str()))
        else {
            return Ok(());
        };
        let (inside, next) = self.element(element)?;
        visits.insert(&element.id, (inside, next.clone()));
        next.into_iter().rev().try_for_each(|next| self.visit(elements, next, visits, order))?;
        order.push(&element.id);
        Ok(())
    }

    fn element<'e>(&self, element: &'e Element) -> Result<Visit<'e>> {
        let inside = match &element.kind {
            Kind::Step(step) => return self.step(element, step),
            Kind::Decision(_) => Vec::new(),
            Kind::Flow(elements) => self.sequence(elements, None)?,
            Kind::Split(flows) => {
                let flows = flows.chunks(1).map(|flow| self.sequence(flow, None));
                flows.collect::<Result<Vec<_>>>()?.concat()
            }
        };
        Ok((inside, ways_on(element)))
    }

    fn step<'e>(&self, element: &'e Element, plan: &StepPlan) -> Result<Visit<'e>> {
        let earlier = self.run.repository.earlier_step(self.instance, &element.id)?;
        let (action, partitions, next) = match admit(self.run, element, plan, earlier) {
            Admission::PassOver(earlier) => {
                let exit_status = earlier.execution.exit_status.unwrap_or_default();
                let next = element.action_on(&exit_status).map_or(element.next.as_deref(), target);
                (StepAction::PassOver, Vec::new(), vec![next])
            }
            Admission::OverLimit(_) => (StepAction::OverStartLimit, Vec::new(), vec![None]),
            Admission::Run(state) => {
                (action_of(&state), self.partitions(&element.id, &state)?, ways_on(element))
            }
        };
        let steps = [(element.id.clone(), action)].into_iter().chain(partitions);
        let steps = steps.map(|(step, action)| StepPreview { step, action, conditional: false });
        Ok((steps.collect(), next))
    }

    /// Those of the saved plan.
    fn partitions(&self, step: &str, whole: &StepState) -> Result<Vec<(String, StepAction)>> {
        let partitions = (0..whole.plan.as_ref().map_or(0, Vec::len)).map(|index| {
            let name = partition_name(step, index);
            let earlier = self.run.repository.earlier_step(self.instance, &name)?;
            let action = match earlier.filter(|part| part.state.plan_token == whole.plan_token) {
                Some(part) if part.execution.status == BatchStatus::Completed => {
                    StepAction::PassOver
                }
                Some(part) => action_of(&part.state),
                None => StepAction::Run,
            };
            Ok((name, action))
        });
        partitions.collect()
    }
}

fn action_of(state: &StepState) -> StepAction {
    match state {
        StepState { finished: Some(_), .. } => StepAction::Publish,
        StepState { position: 0, plan: None, data, .. } if *data == Default::default() => {
            StepAction::Run
        }
        StepState { position, .. } => StepAction::Resume { after_item: *position },
    }
}

/// Where an element whose outcome is not known may lead.
fn ways_on(element: &Element) -> Vec<Option<&str>> {
    let mut ways: Vec<_> = element.transitions.iter().map(|it| target(&it.action)).collect();
    if element.transitions.iter().all(|transition| transition.on != "*") {
        ways.push(element.next.as_deref());
    }
    ways
}

fn target(action: &Action) -> Option<&str> {
    match action {
        Action::Next(target) => Some(target),
        Action::End { .. } => None,
    }
}
