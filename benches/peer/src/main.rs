//! The `orders` example for spring-batch-rs: `peer KIND INPUT OUTPUT CHUNK`.

#[path = "../../src/records.rs"]
mod records;

use std::error::Error;

use spring_batch_rs::BatchError;
use spring_batch_rs::core::item::{ItemProcessor, ItemReader, ItemWriter};
use spring_batch_rs::core::job::{Job, JobBuilder};
use spring_batch_rs::core::step::StepBuilder;
use spring_batch_rs::item::csv::csv_reader::CsvItemReaderBuilder;
use spring_batch_rs::item::csv::csv_writer::CsvItemWriterBuilder;
use spring_batch_rs::item::json::json_writer::JsonItemWriterBuilder;
use spring_batch_rs::item::rdbc::{RdbcItemReaderBuilder, RdbcItemWriterBuilder};
use sqlx::postgres::PgRow;
use sqlx::{FromRow, PgPool, Row, SqlitePool};

use self::records::{Invoice, Order};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct AddTax;

impl ItemProcessor<Order, Invoice> for AddTax {
    fn process(&self, order: Order) -> Result<Option<Invoice>, BatchError> {
        Ok(records::invoice(order))
    }
}

struct Unchanged;

impl ItemProcessor<Invoice, Invoice> for Unchanged {
    fn process(&self, invoice: Invoice) -> Result<Option<Invoice>, BatchError> {
        Ok(Some(invoice))
    }
}

impl FromRow<'_, PgRow> for Invoice {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get(0)?,
            customer: row.try_get(1)?,
            email: row.try_get(2)?,
            country: row.try_get(3)?,
            amount_cents: row.try_get(4)?,
            created_at: row.try_get(5)?,
            note: row.try_get(6)?,
            tax_cents: row.try_get(7)?,
        })
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, input, output, chunk] = &arguments[..] else {
        return Err("usage: peer KIND INPUT OUTPUT CHUNK".into());
    };
    let chunk: u16 = chunk.parse()?;
    let csv = || CsvItemWriterBuilder::<Invoice>::new().has_headers(true).from_path(output);
    let writer: Box<dyn ItemWriter<Invoice>> = match kind.as_str() {
        "export" => return export(PgPool::connect(input).await?, &csv(), chunk),
        "load" if output.starts_with("postgres:") => {
            Box::new(table().postgres(&PgPool::connect(output).await?).build_postgres())
        }
        "load" => Box::new(table().sqlite(&SqlitePool::connect(output).await?).build_sqlite()),
        _ if output.ends_with(".json") => Box::new(JsonItemWriterBuilder::new().from_path(output)),
        _ => Box::new(csv()),
    };
    let reader = CsvItemReaderBuilder::<Order>::new().has_headers(true).from_path(input);
    run(&reader, &AddTax, &*writer, chunk)
}

fn table() -> RdbcItemWriterBuilder<Invoice> {
    RdbcItemWriterBuilder::<Invoice>::new()
        .table("invoices")
        .column("id", |invoice| invoice.id.into())
        .column("customer", |invoice| invoice.customer.clone().into())
        .column("email", |invoice| invoice.email.clone().into())
        .column("country", |invoice| invoice.country.clone().into())
        .column("amount_cents", |invoice| invoice.amount_cents.into())
        .column("created_at", |invoice| invoice.created_at.clone().into())
        .column("note", |invoice| invoice.note.clone().into())
        .column("tax_cents", |invoice| invoice.tax_cents.into())
}

fn export(
    pool: PgPool,
    writer: &dyn ItemWriter<Invoice>,
    chunk: u16,
) -> Result<(), Box<dyn Error>> {
    let reader = RdbcItemReaderBuilder::<Invoice>::new()
        .postgres(pool)
        .query("SELECT * FROM invoices")
        .with_page_size(chunk.into())
        .with_keyset("id", |invoice| invoice.id.to_string())
        .build_postgres();
    run(&reader, &Unchanged, writer, chunk)
}

fn run<I: 'static>(
    reader: &dyn ItemReader<I>,
    processor: &dyn ItemProcessor<I, Invoice>,
    writer: &dyn ItemWriter<Invoice>,
    chunk: u16,
) -> Result<(), Box<dyn Error>> {
    let step = StepBuilder::new("convert").chunk::<I, Invoice>(chunk.into());
    let step = step.reader(reader).processor(processor).writer(writer).build();
    JobBuilder::new().start(&step).build().run()?;
    Ok(())
}
