//! The results as Markdown tables.

use crate::cases::{Case, Table, Target};
use crate::measure::{Measured, Sample};

pub type Row<'a> = (&'a Case, &'a Measured);

/// Each table, with its name in the docs page.
pub const TABLES: [(Table, &str); 4] = [
    (Table::Peer, "peer"),
    (Table::Other, "other"),
    (Table::Wide, "wide"),
    (Table::Small, "small"),
];

pub fn table(table: Table, rows: &[Row]) -> String {
    let head = match table {
        Table::Peer => {
            "Workload|Rows|batch|spring-batch-rs|Plain loop|Against spring-batch-rs|Target|Memory"
        }
        Table::Wide | Table::Small => "Case|Rows|batch|Plain loop|Against the loop|Target|Memory",
        Table::Other => "Figure|Measured|Target",
    };
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("|---|{}\n", "---:|".repeat(head.matches('|').count()));
    let rows = rows.iter().filter(|(case, _)| case.table == table).map(|row| line(cells(*row)));
    line(head.split('|').map(String::from).collect()) + &rule + &rows.collect::<String>()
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
