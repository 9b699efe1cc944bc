//! The hand-written loops: `loops KIND INPUT OUTPUT [RECORDS BETWEEN SYNCS]`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use batch_benches::plain::tables::{self, Sent};
use batch_benches::plain::{CHUNK, files, recorded, sync_more};
use batch_benches::records::{Invoice, Order, invoice};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, input, output, chunk @ ..] = &arguments[..] else {
        bail!("usage: loops KIND INPUT OUTPUT [CHUNK]")
    };
    if let Some(chunk) = chunk.first().map(|it| it.parse()).transpose()? {
        CHUNK.get_or_init(|| chunk);
    }
    let load = |sent| tables::write(output, sent, |put| invoices(input, put));
    match kind.as_str() {
        "convert" => convert(input, output),
        "recorded" => recorded::run(output, |hidden| {
            files::write_csv(hidden, |put| invoices(input, |invoice| put(&invoice)))
        }),
        "load" => load(Sent::Fastest),
        "insert" => load(Sent::Inserts),
        "upsert" => load(Sent::Upserts),
        "insert-singly" => load(Sent::Singly),
        "update" => load(Sent::Updates),
        "export" => files::write_csv(output, |put| tables::read(input, put)),
        "by-file" => by_file(input, output),
        "series" => series(input, output),
        "groups" => groups(input, output),
        "cells" => cells(input, output),
        "lines" => lines(input, output),
        _ => bail!("no loop is called {kind}"),
    }?;
    sync_more()
}

fn invoices(input: &str, mut put: impl FnMut(Invoice) -> Result<()>) -> Result<()> {
    let mut each = |order| invoice(order).map_or(Ok(()), &mut put);
    files::list(input)?.iter().try_for_each(|file| files::read(file, &mut each))
}

fn convert(input: &str, output: &str) -> Result<()> {
    files::write(output, |put| invoices(input, |invoice| put(&invoice)))
}

fn by_file(input: &str, output: &str) -> Result<()> {
    std::fs::create_dir_all(output)?;
    files::list(input)?.iter().try_for_each(|file| {
        let name = Path::new(file).file_name().context("it has no name")?;
        convert(file, &format!("{output}/{}", name.display()))
    })
}

fn series(input: &str, output: &str) -> Result<()> {
    std::fs::create_dir_all(output)?;
    let mut orders = csv::Reader::from_reader(files::open(input)?);
    let mut invoices = orders.deserialize().flatten().filter_map(invoice).peekable();
    let mut number = 0;
    while invoices.peek().is_some() {
        number += 1;
        files::write_csv(&format!("{output}/{number:05}.csv"), |put| {
            invoices.by_ref().take(10_000).try_for_each(|invoice| put(&invoice))
        })?;
    }
    Ok(())
}

fn groups(input: &str, output: &str) -> Result<()> {
    let (mut output, mut bytes) = files::Output::create(output)?;
    let mut orders = csv::Reader::from_reader(files::open(input)?);
    let mut orders = orders.deserialize::<Order>().flatten().peekable();
    while let Some(group) = orders.peek().map(Order::group) {
        let members = std::iter::from_fn(|| orders.next_if(|order| order.group() == group));
        serde_json::to_writer(&mut bytes, &Vec::from_iter(members.filter_map(invoice)))?;
        bytes.write_all(b"\n")?;
        output.wrote_record(|| bytes.flush())?;
    }
    output.publish(bytes)
}

fn cells(input: &str, output: &str) -> Result<()> {
    let mut rows = csv::ReaderBuilder::new().has_headers(false).from_reader(files::open(input)?);
    files::write_csv::<Vec<String>>(output, |put| rows.deserialize().try_for_each(|row| put(&row?)))
}

fn lines(input: &str, output: &str) -> Result<()> {
    let (mut output, mut bytes) = files::Output::create(output)?;
    files::lines(input, |line| {
        writeln!(bytes, "{line}")?;
        output.wrote_record(|| bytes.flush())
    })?;
    output.publish(bytes)
}
