//! The timed jobs that use the database components which the `orders` example does not.

use std::path::PathBuf;
use std::process::ExitCode;

use batch_benches::artifacts::AddTax;
use batch_benches::plain::tables::{Row, invoices};
use batch_benches::records::{self, Invoice, Order};
use batch_core::database::Connection;
use batch_core::io::DieselQuery;
use batch_core::prelude::*;
use diesel::{ExpressionMethods, QueryDsl, RunQueryDsl};

const INSERT: &str = include_str!("../insert.sql");

#[item_processor(pure)]
fn add_tax_to_row(order: Order) -> Option<Row> {
    records::invoice(order).map(Row::from)
}

#[item_processor(pure)]
fn from_row(row: Row) -> Invoice {
    row.into()
}

job! {
    job Upsert(input: PathBuf) {
        step load {
            reader: CsvReader<Order> { path: input },
            processor: AddTax,
            writer: TableWriter<Invoice> { table: "invoices", mode: "upsert" },
        }
    }

    job Update(input: PathBuf) {
        step load {
            reader: CsvReader<Order> { path: input },
            processor: AddTax,
            writer: TableWriter<Invoice> { table: "invoices", mode: "update" },
        }
    }

    job Statements(input: PathBuf) {
        step load {
            reader: CsvReader<Order> { path: input },
            processor: AddTax,
            writer: SqlWriter<Invoice> { sql: INSERT },
        }
    }

    job TypedLoad(input: PathBuf) {
        step load {
            reader: CsvReader<Order> { path: input },
            processor: AddTaxToRow,
            writer: InsertWriter<Row, invoices::table>,
        }
    }

    job TypedClosure(input: PathBuf) {
        step load {
            reader: CsvReader<Order> { path: input },
            processor: AddTaxToRow,
            writer: DieselWriter<Row> {
                write: |connection, rows| match connection {
                    Connection::Postgres(server) => {
                        diesel::insert_into(invoices::table).values(rows).execute(server)
                    }
                    _ => Err(diesel::result::Error::RollbackTransaction),
                },
            },
        }
    }

    job Paging(output: PathBuf) {
        step export {
            reader: PagingReader<Invoice> { query: "SELECT * FROM invoices", key: "id" },
            writer: CsvWriter<Invoice> { path: output },
        }
    }

    job TypedCursor(output: PathBuf) {
        step export {
            reader: DieselCursorReader<Row, i64> {
                query: DieselQuery::new(invoices::table.order(invoices::id)),
                key: |row| row.id,
            },
            processor: FromRow,
            writer: CsvWriter<Invoice> { path: output },
        }
    }

    job Cursor(output: PathBuf) {
        step export {
            reader: CursorReader<Invoice> { query: "SELECT * FROM invoices ORDER BY id" },
            writer: CsvWriter<Invoice> { path: output },
        }
    }

    job TypedExport(output: PathBuf) {
        step export {
            reader: DieselReader<Row, i64> {
                page: |connection, after, limit| {
                    let rest = invoices::table.filter(invoices::id.gt(after.unwrap_or(0)));
                    rest.order(invoices::id).limit(limit).load(connection)
                },
                key: |row| row.id,
            },
            processor: FromRow,
            writer: CsvWriter<Invoice> { path: output },
        }
    }
}

#[cfg(feature = "mongodb")]
job! {
    job ToMongo(input: PathBuf, url: String) {
        step load {
            reader: CsvReader<Order> { path: input },
            processor: AddTax,
            writer: batch_core::io::MongoWriter<Invoice> { url, collection: "invoices" },
        }
    }

    job FromMongo(url: String, output: PathBuf) {
        step export {
            reader: batch_core::io::MongoReader<Invoice> { url, collection: "invoices" },
            writer: CsvWriter<Invoice> { path: output },
        }
    }
}

fn main() -> ExitCode {
    let loads = App::new().job::<Upsert>().job::<Update>().job::<Statements>();
    let exports = loads.job::<Paging>().job::<Cursor>();
    let typed_loads = exports.job::<TypedLoad>().job::<TypedClosure>();
    let app = typed_loads.job::<TypedExport>().job::<TypedCursor>();
    #[cfg(feature = "mongodb")]
    let app = app.job::<ToMongo>().job::<FromMongo>();
    app.main()
}
