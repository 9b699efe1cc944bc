//! From a file to a table, and back.

use std::path::PathBuf;

use batch_core::database::Dialect;
use batch_core::prelude::*;

use super::{AddTax, INVOICE_COLUMNS, Invoice, Order};

job! {
    /// Turns a CSV file of orders into rows of the table `invoices`.
    pub job OrdersToDb(
        /// The orders.
        input: PathBuf,
        /// The URL of the table's database, if it is not the job repository.
        target: Option<String>,
        /// Records in a chunk; automatic if not given.
        #[non_identifying]
        chunk: Option<usize>,
        /// The input's encoding, if it is not UTF-8.
        #[non_identifying]
        encoding: Option<String>,
        /// How many malformed or rejected rows may be skipped.
        #[non_identifying]
        skip_limit: u64 = 0,
    ) {
        step create -> load { batchlet: CreateInvoices, database: target }
        step load {
            reader: CsvReader<Order> { path: input, encoding },
            processor: AddTax,
            writer: TableWriter<Invoice> { table: "invoices" },
            database: target,
            chunk: chunk,
            skip: { on: [MalformedRecord, RejectedRow], limit: skip_limit },
            retry: { on: [Deadlock, ConnectionLost] },
        }
    }

    /// Turns many CSV files of orders into rows of the table `invoices`, several at a time.
    pub job FilesToDb(
        /// A glob of the files of orders.
        input: PathBuf,
        /// The URL of the table's database, if it is not the job repository.
        target: Option<String>,
        /// Records in a chunk; automatic if not given.
        #[non_identifying]
        chunk: Option<usize>,
    ) {
        step create -> load { batchlet: CreateInvoices, database: target }
        step load {
            partition: { mapper: FilePartitions { glob: input } },
            reader: CsvReader<Order> { path: partition.path },
            processor: AddTax,
            writer: TableWriter<Invoice> { table: "invoices" },
            database: target,
            chunk: chunk,
            retry: { on: [Deadlock, ConnectionLost] },
        }
    }

    /// Writes the table `invoices` to a CSV file, in the order of `id`.
    pub job DbToCsv(
        /// Where the invoices go.
        output: PathBuf,
        /// Records in a chunk; automatic if not given.
        #[non_identifying]
        chunk: Option<usize>,
        /// How many rows that are not invoices may be skipped.
        #[non_identifying]
        skip_limit: u64 = 0,
    ) {
        step export {
            reader: TableReader<Invoice> { table: "invoices", key: "id" },
            writer: CsvWriter<Invoice> { path: output, columns: INVOICE_COLUMNS },
            chunk: chunk,
            skip: { on: [MalformedRecord], limit: skip_limit },
            retry: { on: [Deadlock, ConnectionLost] },
        }
    }
}

/// Creates the table if it is missing.
#[batchlet]
fn create_invoices(step: &StepContext) -> Result<()> {
    // SQLite needs no second index for an INTEGER key. MySQL's TEXT is short, and may not be UTF-8.
    let (id, text) = match step.database().dialect() {
        Dialect::Sqlite => ("INTEGER", "TEXT"),
        Dialect::Postgres => ("BIGINT", "TEXT"),
        Dialect::Mysql => ("BIGINT", "LONGTEXT CHARACTER SET utf8mb4"),
    };
    let sql = format!(
        "CREATE TABLE IF NOT EXISTS invoices (
            id {id} PRIMARY KEY,
            customer {text} NOT NULL,
            email {text} NOT NULL,
            country {text} NOT NULL,
            amount_cents BIGINT NOT NULL,
            created_at {text} NOT NULL,
            note {text} NOT NULL,
            tax_cents BIGINT NOT NULL
        )"
    );
    SqlBatchlet::new(&sql).process(step)
}
