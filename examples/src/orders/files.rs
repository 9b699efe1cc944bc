//! From file to file.

use std::path::PathBuf;

use batch_core::prelude::*;

use super::{AddTax, INVOICE_COLUMNS, Invoice, Order};

job! {
    /// Turns a CSV file of orders into a CSV file of invoices.
    pub job OrdersToCsv(
        /// The orders.
        input: PathBuf,
        /// Where the invoices go.
        output: PathBuf,
        /// Records in a chunk; automatic if not given.
        #[non_identifying]
        chunk: Option<usize>,
        /// The input's encoding, if it is not UTF-8.
        #[non_identifying]
        encoding: Option<String>,
        /// How many malformed rows may be skipped.
        #[non_identifying]
        skip_limit: u64 = 0,
    ) {
        step convert {
            reader: CsvReader<Order> { path: input, encoding },
            processor: AddTax,
            writer: CsvWriter<Invoice> { path: output, columns: INVOICE_COLUMNS },
            chunk: chunk,
            skip: { on: [MalformedRecord], limit: skip_limit },
        }
    }
}
