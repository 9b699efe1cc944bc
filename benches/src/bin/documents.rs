//! The hand-written loops for MongoDB: `documents load CSV URL`, `export URL CSV` or `clear URL`.

use anyhow::{Result, bail};
use batch_benches::plain::files;
use batch_benches::records::{Invoice, invoice};
use mongodb::bson::doc;
use mongodb::options::{CollectionOptions, WriteConcern};
use mongodb::sync::{Client, Collection};

const BATCH: usize = 10_000;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["load", input, url] => load(input, &invoices(url)?)?,
        ["export", url, output] => files::write_csv(output, |put| {
            let invoices = invoices(url)?;
            let all = invoices.find(doc! {}).sort(doc! { "_id": 1 }).batch_size(BATCH as u32);
            all.run()?.try_for_each(|invoice| put(&invoice?))
        })?,
        ["clear", url] => invoices(url)?.drop().run()?,
        _ => bail!("usage: documents load CSV URL | export URL CSV | clear URL"),
    }
    batch_benches::plain::sync_more()
}

/// Its writes are as durable as batch's.
fn invoices(url: &str) -> Result<Collection<Invoice>> {
    let mut durable = WriteConcern::majority();
    durable.journal = Some(true);
    let options = CollectionOptions::builder().write_concern(durable).build();
    Ok(Client::with_uri_str(url)?.database("bench").collection_with_options("invoices", options))
}

fn load(input: &str, invoices: &Collection<Invoice>) -> Result<()> {
    let mut batch = Vec::new();
    files::read(input, |order| {
        if batch.len() == BATCH {
            invoices.insert_many(batch.drain(..)).run()?;
        }
        batch.extend(invoice(order));
        Ok(())
    })?;
    Ok(invoices.insert_many(batch).run().map(drop)?)
}
