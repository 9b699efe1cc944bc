//! Loads a Japanese bank's transfer file: Shift_JIS, fixed width, with a header and a trailer.
//!
//! The whole file is checked against its trailer before any row is loaded.

#[cfg(test)]
mod tests;
mod totals;

use std::path::PathBuf;

use batch_core::io::{RejectedRow, SqlBatchlet, TableWriter};
use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use self::totals::{AddUp, CheckTotals, TOTALS};

const LAYOUT: &str = "Header(1) file_id:010 payer:40 pay_on:8 _:21; \
                      Transfer(2) reference:010 bank:4 branch:3 account:7 payee:30 yen:010 _:15; \
                      Trailer(8) count:06 yen:012 _:61";

#[derive(Deserialize)]
enum Record {
    Header { file_id: u64, payer: String, pay_on: String },
    Transfer(Transfer),
    Trailer { count: u64, yen: i64 },
}

#[derive(Deserialize, Serialize)]
struct Transfer {
    reference: i64,
    bank: String,
    branch: String,
    account: String,
    payee: String,
    yen: i64,
}

#[derive(Debug, thiserror::Error)]
#[error("the account number is not seven digits")]
struct BadAccount;

job! {
    /// Loads a file of bank transfers into the table `transfers`.
    pub job LoadTransfers(
        /// The bank's file.
        input: PathBuf,
        /// Where the transfers that were refused go, as CSV.
        rejects: PathBuf,
        /// Where the report goes.
        report: PathBuf,
    ) {
        step check -> create {
            reader: FixedWidthReader<Record> { path: input, layout: LAYOUT, encoding: "Shift_JIS" },
            writer: AddUp,
            listeners: [CheckTotals],
        }
        step create -> load {
            batchlet: SqlBatchlet {
                sql: "CREATE TABLE IF NOT EXISTS transfers (
                    reference BIGINT PRIMARY KEY,
                    bank CHAR(4) NOT NULL,
                    branch CHAR(3) NOT NULL,
                    account CHAR(7) NOT NULL,
                    payee VARCHAR(30) NOT NULL,
                    yen BIGINT NOT NULL CHECK (yen > 0)
                )",
            },
        }
        step load -> report {
            reader: FixedWidthReader<Record> { path: input, layout: LAYOUT, encoding: "Shift_JIS" },
            processor: Validate,
            writer: (TableWriter<Transfer> { table: "transfers" }, CountLoaded),
            rejects: CsvWriter<Reject> { path: rejects, spreadsheet: true },
            skip: { on: [BadAccount, RejectedRow], limit: 100 },
        }
        step report { batchlet: WriteReport { path: report } }
    }
}

#[item_processor(pure)]
fn validate(record: Record) -> Result<Option<Transfer>> {
    let Record::Transfer(transfer) = record else { return Ok(None) };
    let account = transfer.account.as_bytes();
    ensure!(account.len() == 7 && account.iter().all(u8::is_ascii_digit), BadAccount);
    Ok(Some(transfer))
}

/// The number of transfers loaded, and their sum.
const LOADED: Key<(u64, i64)> = Key::new("loaded");

/// Job values roll back with a failed write, so this writer has nothing of its own to undo.
#[item_writer(atomic)]
fn count_loaded(transfers: &[Transfer], step: &StepContext) -> Result<()> {
    let (count, yen) = step.get(LOADED)?.unwrap_or_default();
    let more: i64 = transfers.iter().map(|transfer| transfer.yen).sum();
    step.set(LOADED, &(count + transfers.len() as u64, yen + more))
}

#[batchlet]
fn write_report(step: &StepContext, #[property] path: PathBuf) -> Result<()> {
    let file = step.get(TOTALS)?.context("the file was not checked")?;
    let (count, yen) = step.get(LOADED)?.unwrap_or_default();
    let report = format!(
        "{}\nreceived: {} transfers, {} yen\nloaded:   {count} transfers, {yen} yen\n\
         rejected: {} transfers, {} yen\n",
        file.title.unwrap_or_default(),
        file.count,
        file.yen,
        file.count - count,
        file.yen - yen,
    );
    std::fs::write(&path, report).with_context(|| format!("cannot write {}", path.display()))
}
