//! Decides what becomes of a step that the walk reaches, given its past in the instance.

use super::{Action, Element, Rules, Run, StepPlan};
use crate::BatchStatus;
use crate::repository::{EarlierStep, StepState};

pub(super) enum Admission {
    /// It completed before, and its stored exit status counts.
    PassOver(Box<EarlierStep>),
    /// It runs from this state.
    Run(Box<StepState>),
    /// It has started as often as it may.
    OverLimit(u64),
}

pub(super) fn admit(
    run: &Run,
    element: &Element,
    step: &StepPlan,
    earlier: Option<EarlierStep>,
) -> Admission {
    let Some(earlier) = earlier else { return Admission::Run(StepState::new().into()) };
    let completed = earlier.execution.status == BatchStatus::Completed;
    let redo = run.redo.contains(&element.id);
    let exit_status = earlier.execution.exit_status.as_deref().unwrap_or_default();
    let led_to_failure = matches!(
        element.action_on(exit_status),
        Some(Action::End { status: BatchStatus::Failed, .. })
    );
    let again = redo || step.allow_start_if_complete || led_to_failure && run.rules == Rules::Safe;
    if completed && !again {
        return Admission::PassOver(earlier.into());
    }
    if let Some(limit) = step.start_limit.filter(|&limit| limit > 0 && earlier.starts >= limit) {
        return Admission::OverLimit(limit);
    }
    if !completed && !redo {
        return Admission::Run(earlier.state.into());
    }
    let mut state = StepState::new();
    if run.rules == Rules::Jsr352 {
        state.data.user = earlier.state.data.user;
    }
    Admission::Run(state.into())
}

impl Element {
    /// What the first transition that matches `exit_status` does.
    pub(super) fn action_on(&self, exit_status: &str) -> Option<&Action> {
        let mut transitions = self.transitions.iter();
        let matching = transitions.find(|t| batch_model::status_matches(&t.on, exit_status));
        matching.map(|transition| &transition.action)
    }
}
