//! The results as Markdown tables.

use crate::cases::{Case, Table, Target, WAYS};
use crate::measure::{Measured, Sample};

pub type Row<'a> = (&'a Case, &'a Measured);

/// Each table, with its name in the docs page.
pub const TABLES: [(Table, &str); 3] =
    [(Table::Peer, "peer"), (Table::Other, "other"), (Table::Wide, "wide")];

pub fn table(table: Table, rows: &[Row]) -> String {
    let rows: Vec<Row> = rows.iter().copied().filter(|(case, _)| case.table == table).collect();
    let (head, lines): (_, Vec<_>) = match table {
        Table::Peer => (
            "Workload|Rows|batch|spring-batch-rs|Plain loop|Against spring-batch-rs|Target|Memory",
            rows.iter().copied().map(cells).collect(),
        ),
        Table::Other => ("Figure|Measured|Target", rows.iter().copied().map(cells).collect()),
        Table::Wide => (
            "Case|Rows|Memory|`job!`|XML|100 rows, `job!`|100 rows, XML",
            rows.chunk_by(|(a, _), (b, _)| a.title == b.title).map(wide_cells).collect(),
        ),
    };
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("|---|{}\n", "---:|".repeat(head.matches('|').count()));
    line(head.split('|').map(String::from).collect())
        + &rule
        + &lines.into_iter().map(line).collect::<String>()
}

/// One case, in each way that it was run.
fn wide_cells(ways: &[Row]) -> Vec<String> {
    let (case, first) = ways[0];
    let memory = format!("{:.0} MB", first.samples[0].megabytes);
    let cell = |way: &str| {
        let (case, measured) =
            ways.iter().find(|(it, _)| it.name.split('/').next() == Some(way))?;
        let (ours, plain) = (&measured.samples[0], &measured.samples[1]);
        let mark = if judge(case.target, measured).1.contains("missed") { "**" } else { "" };
        Some(format!("{}, {mark}{:.2}×{mark}", time(ours), ours.seconds / plain.seconds))
    };
    let figures = WAYS.map(|way| cell(way).unwrap_or_default());
    [case.title.to_owned(), grouped(first.rows), memory].into_iter().chain(figures).collect()
}

pub fn cells((case, measured): Row) -> Vec<String> {
    let (figure, target) = judge(case.target, measured);
    let times = measured.samples.iter().map(time);
    let mut cells = vec![case.title.to_owned()];
    if case.table != Table::Other {
        cells.push(grouped(measured.rows));
        cells.extend(times);
        cells.extend([figure, target, format!("{:.0} MB", measured.samples[0].megabytes)]);
    } else if measured.samples.len() > 1 {
        cells.extend([format!("{figure} ({})", times.collect::<Vec<_>>().join(", ")), target]);
    } else {
        cells.extend([figure, target]);
    }
    cells
}

/// The figure, and its target with the verdict.
fn judge(target: Target, Measured { rows, samples }: &Measured) -> (String, String) {
    let ours = samples[0];
    let slowdown = samples.get(1).map_or(1.0, |other| ours.seconds / other.seconds);
    let (millis, nanos) = (ours.seconds * 1e3, ours.seconds * 1e9 / *rows as f64);
    let (figure, target, is_met) = match target {
        Target::Faster(least) => (
            format!("{:.2}× the speed", 1.0 / slowdown),
            format!("{least}×"),
            1.0 / slowdown >= least,
        ),
        Target::Within(most) => {
            (format!("{slowdown:.2}× the time"), format!("{most}×"), slowdown <= most)
        }
        Target::Millis(most) => (time(&ours), format!("{most} ms"), millis <= most),
        Target::Nanos(most) => (format!("{nanos:.1} ns"), format!("{most} ns"), nanos <= most),
        Target::Memory(most) => {
            (format!("{:.0} MB", ours.megabytes), format!("{most} MB"), ours.megabytes <= most)
        }
    };
    (figure, if is_met { target } else { format!("**missed** {target}") })
}

fn time(sample: &Sample) -> String {
    match sample.seconds {
        ..0.1 => format!("{:.1} ms", sample.seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}

fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
