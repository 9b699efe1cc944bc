//! The pieces that several pages have.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, PreEscaped, html};

use crate::definition::Graph;
use crate::operator::Seen;
use crate::web::visit::Visit;
use crate::{JobExecution, StepExecution, text};

/// How many characters of a text a list shows.
const EXCERPT: usize = 300;

/// A titled box, which a refresh swaps as a whole.
pub(super) fn card(id: &str, title: &str, aside: Markup, body: Markup) -> Markup {
    html! {
        section.card id=(id) data-region aria-labelledby={ (id) "-title" } {
            header { h2 id={ (id) "-title" } { (title) } (aside) }
            (body)
        }
    }
}

/// A table that scrolls sideways if it must. A title that starts with `#` is of numbers, and one
/// that ends in `?` is left out on a narrow screen, as are the cells of class `minor`.
pub(super) fn table(titles: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll {
            table {
                thead { tr {
                    @for title in titles {
                        th.number[title.starts_with('#')].minor[title.ends_with('?')] scope="col" {
                            (title.trim_matches(['#', '?']))
                        }
                    }
                } }
                tbody { (rows) }
            }
        }
    }
}

pub(super) fn empty(what: &str, advice: Markup) -> Markup {
    html! { .empty { strong { (what) } p { (advice) } } }
}

pub(super) fn problem(message: &str) -> Markup {
    html! { p.problem role="alert" { (text::lines(message, "")) } }
}

/// A status or an outcome, in words as well as colour.
pub(super) fn badge(status: impl ToString) -> Markup {
    let word = status.to_string().to_lowercase();
    html! { span class={ "badge " (word) } { (word) } }
}

pub(super) fn status_of(seen: &Seen) -> Markup {
    match seen.process_died {
        true => html! { span.badge.failed { "process died" } },
        false => badge(seen.execution.status),
    }
}

pub(super) fn is_at_work(seen: &Seen) -> bool {
    seen.execution.status.is_running() && !seen.process_died
}

/// With a separator between thousands.
pub(super) fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// In the server's zone, which the footer names.
pub(super) fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

pub(super) fn time(time: Timestamp) -> Markup {
    html! { time datetime=(time) { (local(time, "%F %T")) } }
}

/// How long ago, or how soon, with the time itself as a tooltip.
pub(super) fn relative(time: Timestamp) -> Markup {
    let ago = Timestamp::now().duration_since(time).as_secs();
    let rough = match ago.unsigned_abs() {
        ..60 => None,
        seconds @ ..7200 => Some(format!("{} min", seconds / 60)),
        seconds @ ..172_800 => Some(format!("{} h", seconds / 3600)),
        seconds => Some(format!("{} days", seconds / 86_400)),
    };
    html! {
        time datetime=(time) title=(local(time, "%F %T")) {
            @match (rough, ago < 0) {
                (None, true) => "within a minute",
                (None, false) => "just now",
                (Some(rough), true) => { "in " (rough) },
                (Some(rough), false) => { (rough) " ago" },
            }
        }
    }
}

pub(super) fn took(seen: &Seen) -> String {
    let JobExecution { created_at, ended_at, .. } = seen.execution;
    if seen.process_died { "–".into() } else { text::duration(created_at, ended_at) }
}

pub(super) fn length(millis: i64) -> String {
    let start = Timestamp::UNIX_EPOCH;
    text::duration(start, start.checked_add(SignedDuration::from_millis(millis)).ok())
}

/// The start of a text, on one line.
pub(super) fn excerpt(whole: &str) -> String {
    let end = whole.char_indices().nth(EXCERPT).map_or(whole.len(), |(at, _)| at);
    text::line(&whole[..end]) + if end < whole.len() { "…" } else { "" }
}

pub(super) fn execution_link(visit: &Visit, id: i64) -> Markup {
    html! { a href=(visit.execution(id)) { "#" (id) } }
}

pub(super) fn job_link(visit: &Visit, job: &str) -> Markup {
    html! { a.name href=(visit.job(job)) { (job) } }
}

pub(super) fn pairs<'a>(pairs: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    excerpt(&pairs.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" "))
}

pub(super) fn parameters_of(execution: &JobExecution) -> String {
    let mut all: Vec<_> = execution.parameters.iter().collect();
    all.sort_by_key(|it| !it.identifying);
    pairs(all.into_iter().map(|it| (&it.name, &it.value)))
}

pub(super) fn executions(visit: &Visit, executions: &[Seen], with_job: bool) -> Markup {
    let mut titles = vec!["Id", "Job", "Status", "Started?", "#Took", "Parameters?"];
    titles.retain(|title| with_job || *title != "Job");
    let rows = html! {
        @for seen @ Seen { execution, .. } in executions {
            tr {
                td { (execution_link(visit, execution.id)) }
                @if with_job { td { (job_link(visit, &execution.launch_name)) } }
                td { (status_of(seen)) }
                td.minor { (time(execution.created_at)) }
                td.number { (took(seen)) }
                td.minor.rest { code { (parameters_of(execution)) } }
            }
        }
    };
    table(&titles, rows)
}

/// How far a running step is. Without a known share, the bar only shows that it is busy.
pub(super) fn progress(step: &StepExecution) -> Markup {
    html! {
        span.progress {
            progress value=[step.progress] aria-label={ "Progress of " (step.name) } {}
            @if let Some(done) = step.progress { ((done * 100.0).floor()) "%" }
        }
    }
}

pub(super) fn graph(graph: &Graph) -> Markup {
    html! { .scroll.graph { (PreEscaped(graph.svg_element())) } }
}

/// Links to the parts of a list on either side of this one.
pub(super) fn pager(links: [(&str, Option<String>); 2]) -> Markup {
    html! {
        @if links.iter().any(|(_, address)| address.is_some()) {
            nav.pager aria-label="Pages" {
                @for (name, address) in links {
                    @if let Some(address) = address { a.button href=(address) { (name) } }
                }
            }
        }
    }
}
