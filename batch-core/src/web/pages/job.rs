//! A job: its graph, its durations, its last executions, and the form that launches it.

use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::{Extension, Form};
use maud::{Markup, html};

use super::chart;
use super::form::{Entered, field};
use super::frame::{Refresh, page, see_other, unless_allowed};
use super::parts::{self, card, empty, problem};
use crate::Launch;
use crate::definition::JobDefinition;
use crate::operator::ExecutionFilter;
use crate::web::failure::Answer;
use crate::web::service::Service;
use crate::web::visit::{Visit, encode};

const LISTED: usize = 10;

pub(super) async fn show(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
) -> Answer {
    service.call(move |service| job(service, &visit, &name, &Entered::default())).await
}

pub(super) async fn launch(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
    Form(fields): Form<Vec<(String, String)>>,
) -> Answer {
    let answer = service.call(move |service| {
        let mut entered = Entered::from(fields);
        let launch = Launch::named(&name).parameters(entered.parameters());
        let launch = if entered.all("new").next().is_some() { launch.afresh() } else { launch };
        match service.start(|operator| operator.launch(launch)) {
            Ok(id) => Ok(see_other(&visit.execution(id))),
            Err(failure) => {
                entered.refusal = Some(failure.message);
                Ok((failure.status, job(service, &visit, &name, &entered)?).into_response())
            }
        }
    });
    answer.await
}

fn job(service: &Service, visit: &Visit, name: &str, entered: &Entered) -> Answer {
    let recent = service.executions(ExecutionFilter::default().job(name).limit(chart::BARS))?;
    // Another program's job has a history, and nothing else.
    let job = match service.operator.job(name) {
        Err(unknown) if recent.is_empty() => return Err(unknown.into()),
        job => job.ok(),
    };
    let all = html! {
        @if recent.len() > LISTED {
            a href={ (visit.link("executions")) "?job=" (encode(name)) } { "All executions" }
        }
    };
    let listed = match recent.is_empty() {
        true => empty(
            "It has not run yet",
            html! { "Launch it here, or with " code { "run " (name) } "." },
        ),
        false => parts::executions(visit, &recent[..recent.len().min(LISTED)], false),
    };
    let durations = card("durations", "Durations", html! {}, chart::durations(visit, &recent));
    let main = html! {
        header.title {
            div {
                h1 { (name) }
                p.quiet {
                    (job.as_ref().map_or("Another program runs this job.", |job| job.about.trim()))
                }
            }
        }
        @if let Some(job) = &job {
            .columns {
                (launch_form(visit, job, entered))
                .stack {
                    (card("graph", "Graph", html! {}, parts::graph(&(job.graph)()))) (durations)
                }
            }
        } @else {
            (durations)
        }
        (card("executions", "Last executions", all, listed))
    };
    Ok(page(visit, name, Refresh::while_running(recent.iter().any(parts::is_at_work)), main))
}

fn launch_form(visit: &Visit, job: &JobDefinition, entered: &Entered) -> Markup {
    html! {
        section.card #launch {
            header { h2 { "Launch" } }
            form.body method="post" action=(visit.job(job.launch_name)) {
                @if let Some(refusal) = &entered.refusal { (problem(refusal)) }
                fieldset disabled[!visit.may_act()] {
                    @if job.parameters.is_empty() { p.quiet { "This job takes no parameters." } }
                    @for parameter in &job.parameters { (field(parameter, entered, None)) }
                    label.check {
                        input type="checkbox" name="new"
                            checked[entered.all("new").next().is_some()];
                        span {
                            "Start afresh" small {
                                "Even if it has run with these parameters before."
                            }
                        }
                    }
                    .buttons { button.primary { "Launch" } (unless_allowed(visit, "launch it")) }
                }
            }
        }
    }
}
