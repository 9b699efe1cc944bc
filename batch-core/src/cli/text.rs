//! Results as text. Whatever a job or its data said stays text: nothing in it can move the
//! cursor, change colours or pass for a line of ours.

use std::fmt::Write;

use console::{Alignment, Style, measure_text_width, pad_str};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::logs::LogLine;
use crate::text::escape;
pub(super) use crate::text::{duration, line, lines};
use crate::{BatchStatus, Parameter, Result};

/// One line of JSON.
pub(super) fn json(value: &impl Serialize) -> Result<String> {
    Ok(escape(&serde_json::to_string(value)?, |c| format!("\\u{:04x}", u32::from(c))) + "\n")
}

/// An event, with where it comes from. What continues it is indented.
pub(super) fn log_line(event: &LogLine) -> String {
    let LogLine { time, level, job, execution, step, .. } = event;
    let place = [
        ("job", job.clone()),
        ("execution", execution.map(|id| id.to_string())),
        ("step", step.clone()),
    ];
    let place = place.into_iter().filter_map(|(name, it)| Some(format!("{name}={}", it?)));
    let place = line(&place.collect::<Vec<_>>().join(" "));
    let colon = if place.is_empty() { "" } else { ": " };
    format!("{time:.3} {level:>5} {place}{colon}{}\n", lines(&event.text(), "    "))
}

/// In the local zone, with its offset.
pub(super) fn time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %T %:z").to_string()
}

pub(super) fn parameters(all: &[Parameter]) -> String {
    let pairs: Vec<_> = all.iter().map(|it| format!("{}={}", it.name, it.value)).collect();
    pairs.join(" ")
}

/// Coloured if standard output is a terminal.
pub(super) fn status(status: BatchStatus) -> String {
    let style = match status {
        BatchStatus::Completed => Style::new().green(),
        BatchStatus::Failed => Style::new().red(),
        BatchStatus::Stopping | BatchStatus::Stopped => Style::new().yellow(),
        BatchStatus::Starting | BatchStatus::Started => Style::new().cyan(),
        BatchStatus::Abandoned => Style::new().dim(),
    };
    style.apply_to(status).to_string()
}

/// One cell of a [`table`].
pub(super) struct Cell(String, Alignment);

impl Cell {
    pub(super) fn right(text: String) -> Self {
        Self(line(&text), Alignment::Right)
    }
}

macro_rules! cells {
    ($($type:ty: |$value:ident| $cell:expr;)*) => {$(
        impl From<$type> for Cell {
            fn from($value: $type) -> Self {
                $cell
            }
        }
    )*};
}

cells! {
    &str: |text| Self(line(text), Alignment::Left);
    String: |text| text.as_str().into();
    i64: |number| Self::right(number.to_string());
    u64: |number| Self::right(number.to_string());
    BatchStatus: |value| Self(status(value), Alignment::Left);
    Timestamp: |value| time(value).into();
}

/// Aligned columns, or nothing if there are no rows.
pub(super) fn table<const N: usize>(
    titles: [&str; N],
    rows: impl IntoIterator<Item = [Cell; N]>,
) -> String {
    let mut rows: Vec<_> = rows.into_iter().collect();
    let Some(first) = rows.first() else { return String::new() };
    let title = |at: usize| Cell(console::style(titles[at]).bold().to_string(), first[at].1);
    rows.insert(0, std::array::from_fn(title));
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter().map(|row| measure_text_width(&row[at].0)).max().unwrap_or(0)
    });
    rows.iter().fold(String::new(), |mut table, row| {
        let cells = row.iter().zip(widths).map(|(it, width)| pad_str(&it.0, width, it.1, None));
        writeln!(table, "{}", cells.collect::<Vec<_>>().join("  ").trim_end()).unwrap_or_default();
        table
    })
}
