//! A bar for each running step, on a terminal. It reads the repository, so a job pays nothing.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressStyle};

use super::{console, text};
use crate::execution::split_partition_name;
use crate::operator::JobHandle;
use crate::{Operator, StepExecution};

const REDRAW_EVERY: Duration = Duration::from_millis(150);
const LENGTH: u64 = 10_000;

/// Whatever else writes to standard error suspends them first.
pub(super) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Draws until the job ends. It returns at once if standard error is no terminal.
pub(super) fn show(operator: &Operator, job: &JobHandle) {
    let mut bars = HashMap::new();
    while console::draws_bars() && !job.ends_within(REDRAW_EVERY) {
        let Ok(steps) = operator.steps_and_partitions(job.id()) else { continue };
        let running: Vec<_> = steps.iter().filter(|step| step.status.is_running()).collect();
        bars.retain(|id, _| running.iter().any(|step| step.id == *id));
        for step in running {
            bars.entry(step.id).or_insert_with(|| Bar::new(step)).draw(step, items(step, &steps));
        }
    }
}

/// What a step has read. One with partitions learns of their counts only as they end.
fn items(step: &StepExecution, all: &[StepExecution]) -> u64 {
    let parts = all.iter().filter(|part| {
        split_partition_name(&part.name).is_some_and(|(whole, _)| whole == step.name)
    });
    step.counts.read.max(parts.map(|part| part.counts.read).sum())
}

struct Bar {
    bar: ProgressBar,
    /// The first progress seen, and when. A restart does not begin at 0.
    first: Option<(f64, Instant)>,
}

impl Bar {
    fn new(step: &StepExecution) -> Self {
        let bar = BARS.add(ProgressBar::new(LENGTH).with_prefix(text::line(&step.name)));
        Self { bar: bar.with_style(style("{spinner} {prefix:.bold} {wide_msg}")), first: None }
    }

    fn draw(&mut self, step: &StepExecution, items: u64) {
        let mut message = text::duration(step.started_at, None);
        if items > 0 {
            let seconds = jiff::Timestamp::now().duration_since(step.started_at).as_secs_f64();
            let rate = (items as f64 / seconds) as u64;
            message = format!("{} items, {}/s", HumanCount(items), HumanCount(rate));
        }
        if let Some(done) = step.progress {
            let (first, since) = *self.first.get_or_insert_with(|| {
                self.bar.set_style(style("{prefix:.bold} {bar:24.cyan} {percent:>3}% {wide_msg}"));
                (done, Instant::now())
            });
            let left = since.elapsed().as_secs_f64() * (1.0 - done) / (done - first);
            if let Ok(left) = Duration::try_from_secs_f64(left) {
                message += &format!(", {} left", HumanDuration(left));
            }
            self.bar.set_position((done * LENGTH as f64) as u64);
        }
        self.bar.set_message(message);
        self.bar.tick();
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        BARS.remove(&self.bar);
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are constant")
}
