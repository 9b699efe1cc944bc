//! Every execution, by job and status.

use axum::Extension;
use axum::extract::{Query, State};
use maud::{Markup, html};

use super::frame::{Refresh, page};
use super::parts::{self, empty, pager};
use crate::BatchStatus;
use crate::web::failure::Answer;
use crate::web::service::{Search, Service};
use crate::web::visit::{Visit, encode};

pub(super) async fn show(
    State(service): State<Service>,
    Extension(visit): Extension<Visit>,
    Query(search): Query<Search>,
) -> Answer {
    service.call(move |service| history(service, &visit, &search)).await
}

fn history(service: &Service, visit: &Visit, search: &Search) -> Answer {
    let found = service.search(search)?;
    let Search { job, status, .. } = search;
    let newest = visit.link(&format!("executions?job={}&status={}", encode(job), encode(status)));
    let older = found.next.map(|cursor| format!("{newest}&cursor={cursor}"));
    let mut jobs = service.operator.job_names()?;
    jobs.extend(service.operator.jobs().iter().map(|job| job.launch_name.to_owned()));
    jobs.sort();
    jobs.dedup();
    let statuses = BatchStatus::ALL.map(|status| status.as_str().to_lowercase());
    let main = html! {
        header.title {
            h1 { "Executions" }
            form.filters action=(visit.link("executions")) {
                (choice("job", "Job", &jobs, job))
                (choice("status", "Status", &statuses, &status.to_lowercase()))
                button { "Filter" }
            }
        }
        section.card #executions data-region {
            @if !found.items.is_empty() {
                (parts::executions(visit, &found.items, true))
            } @else if job.is_empty() && status.is_empty() {
                (empty("Nothing has run yet", html! {
                    "Launch a job from the " a href=(visit.link("")) { "overview" } "."
                }))
            } @else {
                (empty("No execution matches", html! {
                    a href=(visit.link("executions")) { "Show all executions" }
                }))
            }
            (pager([("Newest", search.cursor.map(|_| newest)), ("Older", older)]))
        }
    };
    let refresh = Refresh::while_running(found.items.iter().any(parts::is_at_work));
    Ok(page(visit, "Executions", refresh, main))
}

fn choice(name: &str, label: &str, options: &[String], chosen: &str) -> Markup {
    html! {
        select name=(name) aria-label=(label) {
            option value="" { "Any " (name) }
            @for option in options { option selected[option == chosen] { (option) } }
            @if !chosen.is_empty() && !options.iter().any(|it| it == chosen) {
                option selected { (chosen) }
            }
        }
    }
}
