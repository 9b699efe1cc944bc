//! The workloads that have a peer, as a bar chart.

use crate::report::Row;

/// In the order of a case's commands.
const SERIES: [(&str, &str); 3] =
    [("batch", "#0b6bcb"), ("spring-batch-rs", "#d9822b"), ("plain loop", "#8b949e")];
const LEFT: usize = 200;
const LONGEST_BAR: f64 = 460.0;
const GROUP: usize = 66;

pub fn svg(rows: &[Row]) -> String {
    let rates = |(_, measured): &Row| -> Vec<f64> {
        measured.samples.iter().map(|sample| measured.rows as f64 / sample.seconds / 1e6).collect()
    };
    let fastest = rows.iter().flat_map(rates).fold(0.0, f64::max);
    let height = 72 + rows.len() * GROUP;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" width="720" font-family="sans-serif" font-size="13" role="img">"#
        ),
        "<title>Millions of input rows a second, by workload</title>".into(),
        format!(r#"<rect width="720" height="{height}" rx="6" fill="white"/>"#),
        text(LEFT as f64, 24, r#"font-weight="bold""#, "Millions of input rows a second"),
    ];
    for (x, (name, colour)) in [0, 80, 220].into_iter().zip(SERIES) {
        parts.extend(bar(LEFT + x, 36, 14.0, colour, name));
    }
    for (index, row) in rows.iter().enumerate() {
        let top = 70 + index * GROUP;
        parts.push(text(LEFT as f64 - 10.0, top + 29, r#"text-anchor="end""#, row.0.title));
        for (series, (rate, (_, colour))) in rates(row).into_iter().zip(SERIES).enumerate() {
            let length = rate / fastest * LONGEST_BAR;
            parts.extend(bar(LEFT, top + series * 17, length, colour, &format!("{rate:.2}")));
        }
    }
    parts.join("\n") + "\n</svg>\n"
}

fn bar(x: usize, y: usize, length: f64, colour: &str, label: &str) -> [String; 2] {
    let bar = format!(r#"<rect x="{x}" y="{y}" width="{length:.0}" height="14" fill="{colour}"/>"#);
    [bar, text(x as f64 + length + 6.0, y + 12, "", label)]
}

fn text(x: f64, y: usize, attributes: &str, words: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y}" {attributes}>{words}</text>"#)
}
