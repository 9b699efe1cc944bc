//! What a restart would do, and the form that restarts or abandons.

use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::{Extension, Form};
use maud::{Markup, html};

use super::execution::execution;
use super::form::{Entered, field};
use super::frame::{see_other, unless_allowed};
use super::parts::{count, problem};
use super::records::Positions;
use crate::definition::JobDefinition;
use crate::execution::split_partition_name;
use crate::operator::{StepAction, StepPreview, secrets};
use crate::web::failure::{Answer, Failure};
use crate::web::service::{Id, Service};
use crate::web::visit::Visit;
use crate::{JobExecution, OperatorError, Restart};

/// How many partitions the preview lists.
const PARTITIONS: usize = 10;

pub(super) async fn submit(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(Id { id }): Path<Id>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Answer {
    let answer = service.call(move |service| {
        let mut entered = Entered::from(fields);
        let restart = Restart::of(id).parameters(entered.parameters());
        let restart = entered.all("redo").fold(restart, Restart::redo);
        match service.start(|operator| operator.restart(restart)) {
            Ok(id) => Ok(see_other(&visit.execution(id))),
            Err(failure) => {
                entered.refusal = Some(failure.message);
                let page = execution(service, &visit, id, Positions::default(), &entered)?;
                Ok((failure.status, page).into_response())
            }
        }
    });
    answer.await
}

pub(super) fn form(
    service: &Service,
    visit: &Visit,
    execution: &JobExecution,
    job: Option<&JobDefinition>,
    entered: &Entered,
) -> Markup {
    let preview = service.operator.preview_restart(execution.id);
    let to_confirm = match &preview {
        Err(OperatorError::Elsewhere { parameters, .. }) => parameters.clone(),
        _ => Vec::new(),
    };
    // A parameter that is missing, such as a secret, or a path that has moved, can be given here.
    let needs_parameters =
        matches!(preview, Err(OperatorError::Invalid(_) | OperatorError::Elsewhere { .. }));
    let can_restart = job.is_some() && (preview.is_ok() || needs_parameters);
    let to_confirm = &to_confirm;
    let changeable = job.into_iter().flat_map(|job| {
        job.parameters.iter().filter(move |it| {
            !it.identifying
                || it.secret
                || to_confirm.iter().any(|name| name == it.name)
                || secrets::is_masked(
                    job,
                    it.name,
                    execution.parameter(it.name).unwrap_or_default(),
                )
        })
    });
    let changeable: Vec<_> = changeable.filter(|_| can_restart).collect();
    let address = visit.execution(execution.id);
    html! {
        section.card {
            header { h2 { "What a restart will do" } }
            form.body method="post" action=(address) {
                @if let Some(refusal) = &entered.refusal { (problem(refusal)) }
                fieldset disabled[!visit.may_act()] {
                    @match preview {
                        _ if job.is_none() => p.quiet {
                            "Only a program that has this job can restart it."
                        },
                        Ok(steps) => (plan(&steps, entered)),
                        Err(error) => p.quiet { (Failure::from(error).message) },
                    }
                    @if !changeable.is_empty() {
                        details open[needs_parameters || entered.refusal.is_some()] {
                            summary { "Change parameters" }
                            .fields {
                                @for it in changeable {
                                    (field(it, entered, execution.parameter(it.name)))
                                }
                            }
                        }
                    }
                    .buttons {
                        @if can_restart { button.primary #restart { "Restart" } }
                        button.danger #abandon form="abandon-form" { "Abandon" }
                        (unless_allowed(visit, "restart or abandon it"))
                    }
                }
            }
            form #abandon-form method="post" action={ (address) "/abandon" }
                data-confirm="Abandon this execution? It can never be restarted." {}
        }
    }
}

fn plan(steps: &[StepPreview], entered: &Entered) -> Markup {
    let is_partition = |it: &StepPreview| split_partition_name(&it.step).is_some();
    let mut partitions = 0;
    let listed = steps.iter().filter(|it| {
        partitions += usize::from(is_partition(it));
        !is_partition(it) || partitions <= PARTITIONS
    });
    let listed: Vec<_> = listed.collect();
    html! {
        ul.plan {
            @for it in &listed {
                li.line {
                    code { (it.step) }
                    span { (it.action) @if it.conditional { ", if the job gets there" } }
                    @if !is_partition(it)
                        && !matches!(it.action, StepAction::Run | StepAction::OverStartLimit)
                    {
                        label.check.end {
                            input type="checkbox" name="redo" value=(it.step)
                                checked[entered.all("redo").any(|step| step == it.step)];
                            "Redo from the start"
                        }
                    }
                }
            }
            @if listed.len() < steps.len() {
                li.quiet { "and " (count((steps.len() - listed.len()) as u64)) " more partitions" }
            }
        }
    }
}
