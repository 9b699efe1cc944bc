//! From file to file.

use std::path::{Path, PathBuf};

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

job! {
    /// Turns a CSV file of orders into a JSON array of invoices.
    pub job OrdersToJson(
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
            writer: JsonWriter<Invoice> { path: output },
            chunk: chunk,
            skip: { on: [MalformedRecord], limit: skip_limit },
        }
    }
}

job! {
    /// Turns many CSV files of orders into as many of invoices, several at a time.
    pub job OrdersByFile(
        /// A glob of the files of orders.
        input: PathBuf,
        /// The folder that the invoices go to, under the same file names.
        output: PathBuf,
        /// Records in a chunk; automatic if not given.
        #[non_identifying]
        chunk: Option<usize>,
        /// The inputs' encoding, if it is not UTF-8.
        #[non_identifying]
        encoding: Option<String>,
        /// How many malformed rows may be skipped in each file.
        #[non_identifying]
        skip_limit: u64 = 0,
    ) {
        step convert {
            partition: { mapper: FilePartitions { glob: input } },
            listeners: [MakeFolder { folder: output }],
            reader: CsvReader<Order> { path: partition.path, encoding },
            processor: AddTax,
            writer: CsvWriter<Invoice> { path: output.join(partition.name), columns: INVOICE_COLUMNS },
            chunk: chunk,
            skip: { on: [MalformedRecord], limit: skip_limit },
        }
    }
}

#[listener(before_step)]
fn make_folder(#[property] folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}
