//! The schedules, and their last fires.

use axum::Extension;
use axum::extract::{Path, Query, State};
use jiff::Timestamp;
use maud::{Markup, html};

use super::frame::{Refresh, page, see_other, unless_allowed};
use super::parts::{
    self, badge, card, empty, execution_link, job_link, pager, relative, table, time,
};
use crate::schedule::{Fire, ScheduleStatus};
use crate::text;
use crate::web::failure::Answer;
use crate::web::service::{Paging, Service};
use crate::web::visit::{Visit, encode};

const FIRES: u64 = 20;

pub(super) async fn show(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Query(paging): Query<Paging>,
) -> Answer {
    service.call(move |service| schedules(service, &visit, &paging)).await
}

pub(super) async fn pause(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
) -> Answer {
    service.call(move |it| Ok(it.scheduler.pause(&name, Timestamp::now())?)).await?;
    Ok(see_other(&visit.link("schedules")))
}

pub(super) async fn resume(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Path(name): Path<String>,
) -> Answer {
    service.call(move |it| Ok(it.scheduler.resume(&name, Timestamp::now())?)).await?;
    Ok(see_other(&visit.link("schedules")))
}

fn schedules(service: &Service, visit: &Visit, paging: &Paging) -> Answer {
    let found = paging.of_all(service.scheduler.list(Timestamp::now())?)?;
    let first = visit.link("schedules");
    let main = html! {
        header.title {
            h1 { "Schedules" }
            @if !found.items.is_empty() {
                span.end { (unless_allowed(visit, "pause or resume them")) }
            }
        }
        #clock data-region {
            @if found.items.iter().any(|it| it.overdue.is_some() && it.problem.is_none()) {
                p.problem.held {
                    "A time has passed and its job has not started. Is a clock running? "
                    code { "clock" } " and " code { "serve --clock" } " each have one."
                }
            }
        }
        section.card #schedules data-region {
            @if found.items.is_empty() {
                (empty("No schedules", html! {
                    "Add one with " code { "schedule add JOB --cron '0 2 * * *'" } ", or with "
                    code { "schedule:" } " in a job."
                }))
            }
            ul.list { @for it in &found.items { (schedule(visit, it)) } }
            (pager([
                ("First", (paging.cursor > 0).then(|| first.clone())),
                ("Next", found.next.map(|cursor| format!("{first}?cursor={cursor}"))),
            ]))
        }
        (card("fires", "Last fires", html! {},
            fires(visit, &service.scheduler.fires(None, 0, FIRES)?)))
    };
    Ok(page(visit, "Schedules", Refresh::Slowly, main))
}

fn schedule(visit: &Visit, it: &ScheduleStatus) -> Markup {
    let (action, label) = if it.paused { ("resume", "Resume") } else { ("pause", "Pause") };
    let state = match it {
        ScheduleStatus { paused: true, .. } => "paused",
        ScheduleStatus { problem: Some(_), .. } => "invalid",
        ScheduleStatus { overdue: Some(_), .. } => "overdue",
        _ if it.next.is_empty() => "finished",
        _ => "active",
    };
    html! {
        li.schedule {
            div {
                .line { strong { (text::line(&it.name)) } (badge(state)) }
                @if let Some(words) = &it.words {
                    .detail { (job_link(visit, &it.task)) " · " (words) }
                }
                @if let Some(schedule) = &it.schedule {
                    code.detail { (parts::pairs(schedule.parameters.iter())) }
                }
                @if let Some(problem) = &it.problem { (parts::problem(problem)) }
            }
            dl.facts {
                div {
                    dt { "Next" }
                    dd { @if let Some(next) = it.next.first() { (relative(*next)) } @else { "–" } }
                }
                div {
                    dt { "Last" }
                    dd { @if let Some(last) = &it.last { (badge(last.outcome)) } @else { "–" } }
                }
            }
            form method="post"
                action=(visit.link(&format!("schedules/{}/{action}", encode(&it.name)))) {
                button disabled[!visit.may_act()] aria-label={ (label) " " (it.name) } { (label) }
            }
        }
    }
}

fn fires(visit: &Visit, fires: &[Fire]) -> Markup {
    if fires.is_empty() {
        return empty(
            "Nothing has fired yet",
            html! { "Each time that comes due is listed here as run, skipped or missed." },
        );
    }
    let rows = html! {
        @for fire in fires {
            tr {
                td.minor { (time(fire.scheduled_at)) }
                td { (text::line(&fire.schedule)) }
                td { (badge(fire.outcome)) }
                td { @if let Some(id) = fire.execution { (execution_link(visit, id)) } }
                td.minor.rest.quiet { (parts::excerpt(fire.reason.as_deref().unwrap_or_default())) }
            }
        }
    };
    table(&["Due at?", "Schedule", "Outcome", "Execution", "Reason?"], rows)
}
