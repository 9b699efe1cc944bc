//! Checks a transfer file against its own trailer.

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::Record;

/// A job value commits with the checkpoint, so these are right after any restart.
pub(super) const TOTALS: Key<Totals> = Key::new("totals");

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Totals {
    pub(super) title: Option<String>,
    pub(super) count: u64,
    pub(super) yen: i64,
    trailer: Option<(u64, i64)>,
}

#[item_writer]
pub(super) fn add_up(records: &[Record], step: &StepContext) -> Result<()> {
    let mut totals = step.get(TOTALS)?.unwrap_or_default();
    for record in records {
        ensure!(totals.trailer.is_none(), "a record follows the trailer");
        let is_header = matches!(record, Record::Header { .. });
        ensure!(is_header == totals.title.is_none(), "the file must begin with its only header");
        match record {
            Record::Header { file_id, payer, pay_on } => {
                totals.title = Some(format!("file {file_id} from {payer}, to be paid on {pay_on}"));
            }
            Record::Transfer(transfer) => {
                totals.count += 1;
                totals.yen += transfer.yen;
            }
            Record::Trailer { count, yen } => totals.trailer = Some((*count, *yen)),
        }
    }
    step.set(TOTALS, &totals)
}

#[listener(after_step)]
pub(super) fn check_totals(step: &StepContext) -> Result<()> {
    if step.status() != BatchStatus::Completed {
        return Ok(());
    }
    let found = step.get(TOTALS)?.unwrap_or_default();
    let (count, yen) = found.trailer.context("the file has no trailer, so it may be cut short")?;
    ensure!(
        (count, yen) == (found.count, found.yen),
        "the trailer says {count} transfers and {yen} yen, but the file has {} and {}",
        found.count,
        found.yen
    );
    Ok(())
}
