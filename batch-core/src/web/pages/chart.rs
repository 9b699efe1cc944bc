//! A bar for each of a job's last executions, which leads to it.

use maud::{Markup, html};

use super::parts::{empty, length, local};
use crate::operator::Seen;
use crate::web::visit::Visit;

pub(super) const BARS: u64 = 40;

/// `recent` is newest first.
pub(super) fn durations(visit: &Visit, recent: &[Seen]) -> Markup {
    let ended = recent.iter().rev().filter_map(|Seen { execution, .. }| {
        Some((
            execution,
            execution.ended_at?.as_millisecond() - execution.created_at.as_millisecond(),
        ))
    });
    let ended: Vec<_> = ended.collect();
    let (Some((first, _)), Some((last, _))) = (ended.first(), ended.last()) else {
        return empty("Nothing to chart yet", html! { "Each execution that ends adds a bar." });
    };
    let longest = ended.iter().map(|(_, millis)| *millis).max().unwrap_or(0).max(2);
    html! {
        .chart {
            .scale aria-hidden="true" {
                span { (length(longest)) } span { (length(longest / 2)) } span { "0" }
            }
            .bars {
                @for (execution, millis) in &ended {
                    @let status = execution.status.as_str().to_lowercase();
                    @let about = format!("#{}: {status} after {}", execution.id, length(*millis));
                    // The table of executions is the way for the keyboard.
                    a class=(status) href=(visit.execution(execution.id)) title=(about)
                        aria-label=(about)
                        tabindex="-1" style={ "height:" (100 * millis.max(&0) / longest) "%" } {}
                }
            }
            .span {
                span { (local(first.created_at, "%F %R")) }
                @if ended.len() > 1 { span { (local(last.created_at, "%F %R")) } }
            }
        }
    }
}
