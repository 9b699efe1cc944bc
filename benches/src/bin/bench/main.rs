//! Times batch beside spring-batch-rs and hand-written loops. See `docs/performance.md`.

mod cases;
mod chart;
mod data;
mod measure;
mod report;
mod servers;
mod syncs;
mod trial;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use self::cases::{Case, Table};
use self::measure::{Bench, Measured};
use self::report::{Row, TABLES};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

/// Makes the data, runs each program in turn, checks every output and prints the tables.
#[derive(Parser)]
struct Options {
    /// Run only the cases whose name contains one of these, such as `peer/` or `large/xml`.
    filters: Vec<String>,
    /// Multiply the count of rows by this.
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// How often to run each program. With 0, only the data is made.
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Write each case's latest result to docs/performance.md, and draw its chart.
    #[arg(long)]
    publish: bool,
    /// Use the programs as they were last built.
    #[arg(long)]
    no_build: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let all = cases::all();
    let is_chosen = |case: &&Case| {
        options.filters.is_empty() || options.filters.iter().any(|part| case.name.contains(part))
    };
    let names: Vec<_> = all.iter().map(|case| &*case.name).collect();
    ensure!(all.iter().any(|case| is_chosen(&case)), "the cases are: {}", names.join(", "));
    if !options.no_build {
        build(".", "-p batch-benches -p batch-examples --features batch-benches/mongodb")?;
        build("peer", "")?;
    }

    let folder = PathBuf::from(HERE).join("target/data");
    fs::create_dir_all(&folder)?;
    let saved = folder.join("results.json");
    let mut results: BTreeMap<String, Measured> =
        fs::read(&saved).map_or(Ok(BTreeMap::new()), |json| serde_json::from_slice(&json))?;
    let mut bench = Bench { folder, servers: Default::default() };
    for case in all.iter().filter(is_chosen) {
        let rows = ((case.rows as f64 * options.scale) as usize).max(100);
        let measured = bench.measure(case, rows, options.runs).context(case.name.clone())?;
        if let Some(measured) = measured {
            eprintln!("{}: {}", case.name, report::cells((case, &measured))[1..].join(" | "));
            results.insert(case.name.clone(), measured);
            fs::write(&saved, serde_json::to_vec(&results)?)?;
        }
    }

    let rows: Vec<Row> =
        all.iter().filter_map(|case| Some((case, results.get(&case.name)?))).collect();
    let chosen: Vec<Row> = rows.iter().copied().filter(|(case, _)| is_chosen(case)).collect();
    for (table, _) in TABLES {
        if chosen.iter().any(|(case, _)| case.table == table) {
            println!("\n{}", report::table(table, &chosen));
        }
    }
    if options.publish {
        ensure!(rows.len() == all.len(), "every case must have been run before it is published");
        publish(&rows)?;
    }
    Ok(())
}

fn build(folder: &str, packages: &str) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(format!("{HERE}/{folder}"));
    cargo.args(["build", "--release", "--target-dir", "target"]).args(packages.split_whitespace());
    ensure!(cargo.status()?.success(), "the build failed");
    Ok(())
}

/// Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`, for each table.
fn publish(rows: &[Row]) -> Result<()> {
    let path = format!("{HERE}/../docs/performance.md");
    let mut page = fs::read_to_string(&path)?;
    for (table, name) in TABLES {
        let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
        let (start, end) = page.find(&open).zip(page.find(&close)).context(close)?;
        let table = format!("\n{}\n", report::table(table, rows));
        page.replace_range(start + open.len()..end, &table);
    }
    fs::write(&path, page)?;
    let rows: Vec<Row> = rows.iter().copied().filter(|row| row.0.table == Table::Peer).collect();
    Ok(fs::write(path.replace(".md", ".svg"), chart::svg(&rows))?)
}

/// Runs a command, and returns its standard output.
fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8(output.stdout)?)
}
