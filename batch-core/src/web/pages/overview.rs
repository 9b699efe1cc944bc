//! What is running, what needs someone, what is due, and every job.

use std::collections::BTreeMap;

use axum::Extension;
use axum::extract::State;
use jiff::Timestamp;
use maud::{Markup, html};

use super::frame::{Refresh, page};
use super::parts::{self, badge, card, count, empty, job_link, relative, table};
use super::timeline::with_partitions_added;
use crate::BatchStatus;
use crate::operator::Seen;
use crate::operator::Total;
use crate::schedule::ScheduleStatus;
use crate::web::failure::Answer;
use crate::web::service::Service;
use crate::web::visit::Visit;

/// How many executions, or schedules, each list shows.
const SHOWN: usize = 8;

pub(super) async fn show(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
) -> Answer {
    service.call(move |service| overview(service, &visit)).await
}

fn overview(service: &Service, visit: &Visit) -> Answer {
    let (running, mut troubled): (Vec<_>, Vec<_>) =
        service.running()?.into_iter().partition(parts::is_at_work);
    let unfinished = service.operator.unfinished()?;
    let troubles = troubled.len() + unfinished.len();
    for &id in unfinished.iter().take(SHOWN) {
        troubled.push(service.execution(id)?);
    }
    troubled.truncate(SHOWN);
    let mut due = service.scheduler.list(Timestamp::now())?;
    due.retain(|it| {
        !it.paused && (it.problem.is_some() || it.overdue.is_some() || !it.next.is_empty())
    });
    due.sort_by_key(|it| (it.problem.is_none(), it.overdue.or(it.next.first().copied())));

    let more = |total: usize, path: &str| {
        html! {
            @if total > SHOWN {
                a href=(visit.link(path)) { (count((total - SHOWN) as u64)) " more" }
            }
        }
    };
    let more_troubled = more(troubles, "executions?status=FAILED,STOPPED");
    let more_running = more(running.len(), "executions?status=STARTING,STARTED,STOPPING");
    let main = html! {
        header.title { h1 { "Overview" } }
        .tiles #tiles data-region {
            @for (id, name, number, tone) in [
                ("attention", "Need attention", troubles, "bad"),
                ("running", "Running", running.len(), "busy"),
                ("due", "Scheduled", due.len(), "plain"),
            ] {
                a class={ "tile " @if number > 0 { (tone) } } href={ "#" (id) } {
                    strong { (count(number as u64)) } (name)
                }
            }
        }
        (card("attention", "Need attention", more_troubled, attention(visit, &troubled)))
        .columns {
            (card("running", "Running", more_running, at_work(service, visit, &running)?))
            (card("due", "Due next", more(due.len(), "schedules"), coming(visit, &due)))
        }
        (card("jobs", "Jobs", html! {}, jobs(service, visit)?))
    };
    Ok(page(visit, "Overview", Refresh::while_running(!running.is_empty()), main))
}

fn headline(visit: &Visit, seen: &Seen) -> Markup {
    let it = &seen.execution;
    html! {
        a.name href=(visit.execution(it.id)) { (it.launch_name) " " span.quiet { "#" (it.id) } }
    }
}

fn attention(visit: &Visit, troubled: &[Seen]) -> Markup {
    html! {
        @if troubled.is_empty() {
            (empty("All is well", html! {
                "An execution that fails or stops stays here until it is restarted or abandoned."
            }))
        }
        ul.list {
            @for seen @ Seen { execution, .. } in troubled {
                @let cause = execution.error.as_deref().and_then(|error| error.lines().last());
                li {
                    .line {
                        (headline(visit, seen)) (parts::status_of(seen))
                        span.end.quiet {
                            (relative(execution.ended_at.unwrap_or(execution.created_at)))
                        }
                    }
                    code.detail {
                        @match cause {
                            Some(cause) =>
                                (parts::excerpt(cause.trim_start_matches("caused by: "))),
                            None => (parts::parameters_of(execution)),
                        }
                    }
                }
            }
        }
    }
}

fn at_work(service: &Service, visit: &Visit, running: &[Seen]) -> Answer<Markup> {
    Ok(html! {
        @if running.is_empty() {
            (empty("Nothing is running", html! { "Pick a job below to launch it." }))
        }
        ul.list {
            @for seen in running.iter().take(SHOWN) {
                @let steps = service.operator.steps_and_partitions(seen.execution.id)?;
                @let steps = with_partitions_added(steps);
                li {
                    .line {
                        (headline(visit, seen)) (parts::status_of(seen))
                        span.end.quiet { (parts::took(seen)) }
                    }
                    @for step in steps.iter()
                        .filter(|it| it.status.is_running() && !it.is_partition())
                    {
                        .line.detail {
                            code { (step.name) } (parts::progress(step))
                            span.end { (count(step.counts.read)) " read" }
                        }
                    }
                }
            }
        }
    })
}

fn coming(visit: &Visit, due: &[ScheduleStatus]) -> Markup {
    html! {
        @if due.is_empty() {
            (empty("Nothing is due", html! {
                a href=(visit.link("schedules")) { "Schedules" } " run jobs at set times."
            }))
        }
        ul.list {
            @for it in due.iter().take(SHOWN) {
                li {
                    .line {
                        a.name href=(visit.link("schedules")) { (it.name) }
                        @if it.problem.is_some() { (badge("invalid")) }
                        @else if it.overdue.is_some() { (badge("overdue")) }
                        @if let Some(at) = it.overdue.or(it.next.first().copied()) {
                            span.end.quiet { (relative(at)) }
                        }
                    }
                    @if let Some(detail) = it.problem.as_ref().or(it.words.as_ref()) {
                        .detail { (parts::excerpt(detail)) }
                    }
                }
            }
        }
    }
}

/// This program's jobs, and those that others have run in its repository.
fn jobs(service: &Service, visit: &Visit) -> Answer<Markup> {
    let totals = service.operator.totals()?;
    let known = service.operator.jobs();
    let known = known.iter().map(|job| (job.launch_name, (job.summary(), Vec::new())));
    let mut jobs: BTreeMap<_, (String, Vec<&Total>)> = known.collect();
    for total in totals.iter().filter(|total| total.step.is_none()) {
        jobs.entry(&total.job).or_default().1.push(total);
    }
    if jobs.is_empty() {
        return Ok(empty(
            "No jobs",
            html! { "Add one with " code { "App::new().job::<Billing>()" } "." },
        ));
    }
    let rows = html! {
        @for (name, (about, totals)) in jobs {
            @let last = totals.iter().max_by_key(|total| total.last_end);
            @let success = totals.iter().find(|total| total.status == BatchStatus::Completed);
            tr {
                td.wide { (job_link(visit, name)) .detail { (about) } }
                td {
                    @if let Some(last) = last {
                        (badge(last.status))
                    } @else {
                        span.quiet { "none yet" }
                    }
                }
                td.minor {
                    @if let Some(it) = success {
                        (relative(it.last_end))
                    } @else {
                        span.quiet { "never" }
                    }
                }
                td.minor.number {
                    @if let Some(it) = success {
                        (parts::length(it.millis / it.runs.max(1)))
                    } @else {
                        "–"
                    }
                }
                td.minor.number {
                    (count(totals.iter().map(|total| total.runs.unsigned_abs()).sum()))
                }
            }
        }
    };
    Ok(table(&["Job", "Last result", "Last success?", "#Mean time?", "#Runs?"], rows))
}
