//! An execution's skipped records and its log, a part at a time.

use maud::{Markup, html};
use serde::Deserialize;

use super::parts::{self, card, count, empty, pager};
use crate::web::failure::Answer;
use crate::web::service::Service;
use crate::web::visit::Visit;
use crate::{StepExecution, text};

const SKIPS: u64 = 20;
const LINES: u64 = 100;

/// How many skips, and how many lines, come before those shown. By default the log shows its end.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Positions {
    skips: Option<u64>,
    log: Option<u64>,
}

pub(super) fn skips(
    service: &Service,
    visit: &Visit,
    id: i64,
    positions: Positions,
    steps: &[StepExecution],
) -> Answer<Markup> {
    let start = positions.skips.unwrap_or(0);
    let found = service.operator.skips(id, start, SKIPS + 1)?;
    let total: u64 =
        steps.iter().filter(|it| !it.is_partition()).map(|it| it.counts.skipped()).sum();
    let at = |start: u64| format!("{}?skips={start}#skips", visit.execution(id));
    let body = html! {
        @if found.is_empty() {
            (empty("No skipped records", html! {
                "A record that a step's " code { "skip" }
                " rule passes over is listed here, with its cause."
            }))
        }
        ul.list {
            @for skip in found.iter().take(SKIPS as usize) {
                li {
                    .line {
                        strong { "Item " (count(skip.item)) }
                        @if let Some(place) = skip.place.as_ref()
                            .filter(|it| !skip.cause.contains(*it))
                        {
                            span { (text::line(place)) }
                        }
                        span.end.quiet { code { (skip.step) } " · " (skip.phase.as_str()) }
                    }
                    pre.detail { (text::lines(&skip.cause, "")) }
                }
            }
        }
        (pager([
            ("Previous", (start > 0).then(|| at(start.saturating_sub(SKIPS)))),
            ("Next", (found.len() as u64 > SKIPS).then(|| at(start + SKIPS))),
        ]))
    };
    let aside = html! { @if total > 0 { span.quiet { (count(total)) " in all" } } };
    Ok(card("skips", "Skipped records", aside, body))
}

pub(super) fn log(
    service: &Service,
    visit: &Visit,
    id: i64,
    positions: Positions,
) -> Answer<Markup> {
    let total = service.operator.log_length(id)?;
    let last = total.saturating_sub(LINES);
    let start = positions.log.unwrap_or(last).min(last);
    let lines = service.operator.logs(id, start, LINES)?;
    let at = |start: u64| format!("{}?log={start}#log", visit.execution(id));
    let body = html! {
        @if lines.is_empty() {
            (empty("No log lines", html! {
                "The " code { "tracing" }
                " events of the job are stored here, if the program has a " code { "LogLayer" } "."
            }))
        } @else {
            ol.log {
                @for line in &lines {
                    li {
                        time datetime=(line.time) { (parts::local(line.time, "%T%.3f")) }
                        span class={ "level " (line.level.to_lowercase()) } { (line.level) }
                        pre {
                            @if let Some(step) = &line.step { span.quiet { (step) ": " } }
                            (text::lines(&line.text(), ""))
                        }
                    }
                }
            }
        }
        (pager([
            ("Earlier", (start > 0).then(|| at(start.saturating_sub(LINES)))),
            ("Later", (start < last).then(|| at(start + LINES))),
        ]))
    };
    let aside = html! {
        @if total > LINES {
            span.quiet {
                "Lines " (count(start + 1)) " to " (count(start + LINES)) " of " (count(total))
            }
        }
    };
    Ok(card("log", "Log", aside, body))
}
