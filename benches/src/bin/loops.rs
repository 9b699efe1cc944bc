//! The hand-written loops: `loops KIND INPUT OUTPUT`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use batch_benches::plain::tables::{self, Sent};
use batch_benches::plain::{CHUNK, files, sync_more};
use batch_benches::records::{Invoice, invoice};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, input, output] = &arguments[..] else { bail!("usage: loops KIND INPUT OUTPUT") };
    let load = |sent| tables::write(output, sent, |put| invoices(input, put));
    match kind.as_str() {
        "convert" => convert(input, output),
        "hundreds" => {
            CHUNK.get_or_init(|| 100);
            convert(input, output)
        }
        "load" => load(Sent::Fastest),
        "insert" => load(Sent::Inserts),
        "upsert" => load(Sent::Upserts),
        "insert-singly" => load(Sent::Singly),
        "export" => files::write_csv(output, |put| tables::read(input, put)),
        "by-file" => by_file(input, output),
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
