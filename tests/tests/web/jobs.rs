//! The jobs that the tests serve.

use std::path::PathBuf;
use std::time::Duration;

use batch_core::prelude::*;
use batch_core::tracing;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
struct Order {
    id: i64,
    amount_cents: i64,
}

/// A file of orders, in which those with the `bad` ids have no number for an amount.
pub(crate) fn orders(count: u64, bad: &[u64]) -> String {
    let row = |id| format!("{id},{}\n", if bad.contains(&id) { "twelve" } else { "1200" });
    format!("id,amount_cents\n{}", (1..=count).map(row).collect::<String>())
}

#[batchlet]
fn announce(#[property] text: &str) -> Result<()> {
    tracing::info!("{text}");
    Ok(())
}

job! {
    /// Bills one day's orders, and tells accounting.
    pub(crate) job Billing(
        /// The orders, as CSV.
        input: PathBuf,
        /// Where the invoices go.
        output: PathBuf,
        /// How many malformed rows may be skipped.
        #[non_identifying]
        skip_limit: u64 = 0,
        /// Whether the invoices are only drafts.
        #[non_identifying]
        draft: bool = false,
    ) {
        step prepare -> bill {
            batchlet: Announce { text: format!("billing begins, draft={draft}") },
        }
        step bill -> notify {
            reader: CsvReader<Order> { path: input },
            writer: CsvWriter<Order> { path: output },
            chunk: 100,
            skip: { on: [MalformedRecord], limit: skip_limit },
        }
        step notify { batchlet: Announce { text: "accounting has been told" } }
    }
}

job! {
    /// Copies each region's orders, several at a time.
    pub(crate) job Regions(input: PathBuf) {
        step copy {
            partition: { mapper: FilePartitions { glob: input } },
            reader: CsvReader<Order> { path: partition.path },
            writer: CsvWriter<Order> { path: partition.path.with_extension("copy") },
        }
    }
}

#[item_processor]
fn dawdle(order: Order) -> Result<Option<Order>> {
    std::thread::sleep(Duration::from_millis(20));
    Ok(Some(order))
}

job! {
    /// Checks every order against the ledger, slowly.
    pub(crate) job Audit(input: PathBuf, output: PathBuf) {
        step check {
            reader: CsvReader<Order> { path: input },
            processor: Dawdle,
            writer: CsvWriter<Order> { path: output },
            chunk: 5,
        }
    }
}

#[batchlet]
fn refuse(#[property] text: &str) -> Result<()> {
    tracing::warn!("{text}");
    bail!("{text}")
}

job! {
    /// Sends the invoices to the bank.
    pub(crate) job Upload(url: String, #[secret] key: String) {
        step send { batchlet: Refuse { text: format!("{url} refused the key {key}") } }
    }
}
