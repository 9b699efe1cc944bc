//! An execution: where it stands, what went wrong, and what can be done about it.

use axum::Extension;
use axum::extract::{Path, Query, State};
use maud::{Markup, html};

use super::form::Entered;
use super::frame::{Refresh, page, see_other, unless_allowed};
use super::parts::{self, card, empty, execution_link, time};
use super::records::{self, Positions};
use super::{restart, timeline};
use crate::operator::{ExecutionFilter, Seen};
use crate::web::failure::Answer;
use crate::web::service::{Id, Service};
use crate::web::visit::Visit;
use crate::{BatchStatus, JobExecution, StepExecution, text};

/// How many of an instance's executions are linked.
const ATTEMPTS: u64 = 12;

pub(super) async fn show(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(Id { id }): Path<Id>,
    Query(positions): Query<Positions>,
) -> Answer {
    service.call(move |it| execution(it, &visit, id, positions, &Entered::default())).await
}

pub(super) async fn stop(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(Id { id }): Path<Id>,
) -> Answer {
    service.call(move |it| Ok(it.operator.stop(id)?)).await?;
    Ok(see_other(&visit.execution(id)))
}

pub(super) async fn abandon(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(Id { id }): Path<Id>,
) -> Answer {
    service.call(move |it| Ok(it.operator.abandon(id)?)).await?;
    Ok(see_other(&visit.execution(id)))
}

pub(super) fn execution(
    service: &Service,
    visit: &Visit,
    id: i64,
    positions: Positions,
    entered: &Entered,
) -> Answer {
    let (operator, seen) = (&service.operator, service.execution(id)?);
    let (execution, at_work) = (&seen.execution, parts::is_at_work(&seen));
    let steps = timeline::with_partitions_added(operator.steps_and_partitions(id)?);
    let attempts = ExecutionFilter::default().instance(execution.instance_id).limit(ATTEMPTS);
    let attempts = operator.executions(attempts)?;
    let newer = attempts.first().filter(|newest| newest.id != id);
    let is_unfinished = newer.is_none()
        && (seen.process_died
            || matches!(execution.status, BatchStatus::Failed | BatchStatus::Stopped));
    let job = operator.job(&execution.launch_name).ok();
    let status_of =
        |name: &str| steps.iter().find(|it| it.name == name).map(|it| it.status.to_string());
    let graph = job.as_ref().map(|job| (job.graph)().with_statuses(status_of));

    let main = html! {
        header.title #title data-region {
            h1 { (parts::job_link(visit, &execution.launch_name)) " " span.quiet { "#" (id) } }
            span #status { (parts::status_of(&seen)) }
            @if at_work {
                form.buttons.end method="post" action={ (visit.execution(id)) "/stop" } {
                    (unless_allowed(visit, "stop it"))
                    button #stop
                        disabled[!visit.may_act() || execution.status == BatchStatus::Stopping] {
                        "Stop"
                    }
                }
            }
            @if let Some(newer) = newer {
                span.end {
                    "Restarted as " (execution_link(visit, newer.id)) " "
                    (parts::badge(newer.status))
                }
            }
        }
        (facts(visit, &seen, &attempts))
        #error data-region { (errors(&seen, &steps)) }
        #recovery data-region {
            @if is_unfinished { (restart::form(service, visit, execution, job.as_ref(), entered)) }
            @else if let Some(refusal) = &entered.refusal { (parts::problem(refusal)) }
        }
        (card("steps", "Steps", html! {}, timeline::steps(&seen, &steps)))
        .columns {
            @if let Some(graph) = graph { (card("graph", "Graph", html! {}, parts::graph(&graph))) }
            (card("parameters", "Parameters", html! {}, parameters(execution)))
        }
        (records::skips(service, visit, id, positions, &steps)?)
        (records::log(service, visit, id, positions)?)
    };
    let title = format!("{} #{id}: {}", execution.launch_name, execution.status);
    Ok(page(visit, &title, if at_work { Refresh::Quickly } else { Refresh::Never }, main))
}

fn facts(visit: &Visit, seen: &Seen, attempts: &[JobExecution]) -> Markup {
    let it = &seen.execution;
    html! {
        dl.facts #facts data-region {
            div { dt { "Started" } dd { (time(it.created_at)) } }
            @if let Some(ended) = it.ended_at { div { dt { "Ended" } dd { (time(ended)) } } }
            div {
                dt { @if parts::is_at_work(seen) { "Running for" } @else { "Took" } }
                dd { (parts::took(seen)) }
            }
            @if let Some(exit) = it.exit_status.as_ref()
                .filter(|exit| exit.parse().ok() != Some(it.status))
            {
                div { dt { "Exit status" } dd { (parts::excerpt(exit)) } }
            }
            div { dt { "Instance" } dd { (it.instance_id) } }
            @if attempts.len() > 1 {
                div {
                    dt { "Attempts" }
                    dd {
                        @for other in attempts.iter().rev() {
                            @if other.id == it.id {
                                "#" (it.id)
                            } @else {
                                (execution_link(visit, other.id))
                            }
                            " "
                        }
                    }
                }
            }
        }
    }
}

/// The execution's error, and those of the first few steps that it does not repeat.
fn errors(seen: &Seen, steps: &[StepExecution]) -> Markup {
    let whole = seen.execution.error.as_deref().unwrap_or_default();
    let of_steps = steps.iter().filter_map(|step| step.error_beyond(whole)).take(10);
    let died = "the process that ran this execution has died; what it committed is safe";
    let mut errors: Vec<_> = seen.execution.error.iter().cloned().chain(of_steps).collect();
    errors.extend(seen.process_died.then(|| died.to_owned()));
    html! {
        @if !errors.is_empty() {
            section.card.error {
                header { h2 { "What went wrong" } }
                @for error in errors { pre { (text::lines(&error, "")) } }
            }
        }
    }
}

fn parameters(execution: &JobExecution) -> Markup {
    if execution.parameters.is_empty() {
        return empty("No parameters", html! { "It was launched without any." });
    }
    html! {
        dl.pairs {
            @for parameter in &execution.parameters {
                div {
                    dt { (text::line(&parameter.name)) }
                    dd { code { (text::lines(&parameter.value, "")) } }
                    dd.quiet { @if parameter.identifying { "identifying" } }
                }
            }
        }
    }
}
