//! An execution's steps and partitions, with their counts, along its time.

use std::collections::HashMap;

use jiff::Timestamp;
use maud::{Markup, html};

use super::parts::{self, badge, count, empty, table};
use crate::execution::split_partition_name;
use crate::operator::Seen;
use crate::{BatchStatus, Counts, StepExecution, text};

/// How many partitions of a step are listed: first those that have not completed.
const PARTITIONS: usize = 50;

/// Gives each partitioned step the counts of its partitions, which it stores only at its end.
pub(super) fn with_partitions_added(mut steps: Vec<StepExecution>) -> Vec<StepExecution> {
    let mut sums = HashMap::<String, Counts>::new();
    for step in &steps {
        if let Some((parent, _)) = split_partition_name(&step.name) {
            *sums.entry(parent.to_owned()).or_default() += step.counts;
        }
    }
    steps.iter_mut().for_each(|step| step.counts = sums.remove(&step.name).unwrap_or(step.counts));
    steps
}

pub(super) fn steps(seen: &Seen, all: &[StepExecution]) -> Markup {
    if all.is_empty() {
        return empty(
            "No step has started",
            html! { "Steps that a restart passes over are not listed." },
        );
    }
    let start = seen.execution.created_at;
    let end = seen.execution.ended_at.unwrap_or_else(Timestamp::now);
    let whole = end.duration_since(start).as_secs_f64().max(1e-6);
    let share = |time: Timestamp| {
        (time.duration_since(start).as_secs_f64() / whole * 100.0).clamp(0.0, 100.0)
    };
    let row = |step: &StepExecution, name: &str| {
        let (from, to) = (share(step.started_at), share(step.ended_at.unwrap_or(end)));
        let is_lost = seen.process_died && step.ended_at.is_none();
        let status = if is_lost { BatchStatus::Failed } else { step.status };
        let Counts { read, write, filter, commit, rollback, .. } = step.counts;
        let items = ["read", "written", "filtered", "skipped"];
        let items = items.into_iter().zip([read, write, filter, step.counts.skipped()]);
        html! {
            tr.partition[step.is_partition()] {
                td title={ (commit) " commits, " (rollback) " rollbacks" } {
                    code { (name) }
                    @if let Some(worker) = &step.worker { " " span.quiet { "on " (parts::excerpt(worker)) } }
                }
                td {
                    @if status == BatchStatus::Started && step.progress.is_some() {
                        (parts::progress(step))
                    }
                    @else { (badge(status)) }
                    @if let Some(exit) = step.exit_status.as_ref()
                        .filter(|it| *it != status.as_str())
                    {
                        " " code.quiet { (parts::excerpt(exit)) }
                    }
                }
                @for (label, number) in items {
                    td.number.quiet[number == 0] data-label=(label) { (count(number)) }
                }
                td.number.took {
                    @if is_lost { "–" } @else { (text::duration(step.started_at, step.ended_at)) }
                }
                td.track {
                    div title={ "From " (parts::local(step.started_at, "%T")) } {
                        span class=(status.as_str().to_lowercase())
                            style=(format!("left:{:.1}%;width:{:.1}%", from.min(99.0),
                                to - from)) {}
                    }
                }
            }
        }
    };
    let rows = html! {
        @for step in all.iter().filter(|step| !step.is_partition()) {
            (row(step, &step.name))
            @let (listed, left_out) = partitions(all, &step.name);
            @for (index, partition) in listed { (row(partition, &format!("partition{index}"))) }
            @if left_out > 0 {
                tr.partition {
                    td.quiet colspan="8" { "and " (count(left_out as u64)) " more partitions" }
                }
            }
        }
    };
    let titles =
        ["Step", "Status", "#Read", "#Written", "#Filtered", "#Skipped", "#Took", "Timeline"];
    html! { .timeline { (table(&titles, rows)) } }
}

/// The partitions of a step that are listed, by index, and how many are not.
fn partitions<'a>(
    all: &'a [StepExecution],
    step: &str,
) -> (Vec<(usize, &'a StepExecution)>, usize) {
    let index = |it: &StepExecution| {
        split_partition_name(&it.name).filter(|it| it.0 == step).map(|it| it.1)
    };
    let mut found: Vec<_> = all.iter().filter_map(|it| Some((index(it)?, it))).collect();
    found.sort_by_key(|(index, it)| (it.status == BatchStatus::Completed, *index));
    let left_out = found.len().saturating_sub(PARTITIONS);
    found.truncate(PARTITIONS);
    found.sort_by_key(|(index, _)| *index);
    (found, left_out)
}
