//! The artifacts of the jobs in `META-INF/batch-jobs`, and those jobs.

use std::fs;
use std::path::PathBuf;

use batch_core::prelude::*;
use batch_examples::orders::{AddTax, Invoice, Order};
use serde::{Deserialize, Serialize};

batch_core::include_jobs!();

#[derive(Deserialize)]
struct Sale {
    seller: String,
    amount_cents: u32,
}

#[derive(Serialize)]
struct Commission {
    seller: String,
    cents: u64,
}

#[item_processor(pure)]
fn apply_rate(sale: Sale, #[property(name = "rate.percent")] percent: u8) -> Commission {
    let cents = u64::from(sale.amount_cents) * u64::from(percent) / 100;
    Commission { seller: sale.seller, cents }
}

/// Adds up a file's last column, and keeps the sum as the step's persistent data.
#[batchlet]
fn add_up(step: &StepContext, #[property] file: PathBuf) -> Result<()> {
    let rows = fs::read_to_string(file)?;
    let cents = rows.lines().skip(1).filter_map(|row| row.rsplit(',').next());
    step.set_data(&cents.map(str::parse::<u64>).sum::<Result<u64, _>>()?)
}

/// After a split, a decider is given the last step of each flow.
#[decider]
fn check_budget(totals: &[StepExecution], #[property] budget: u64) -> Result<&'static str> {
    for total in totals {
        if total.data::<u64>()? > Some(budget) {
            return Ok("OVER");
        }
    }
    Ok("WITHIN")
}

#[batchlet]
fn approve(job: &JobContext, #[property] file: PathBuf) -> Result<()> {
    Ok(fs::write(file, format!("approved by execution {}\n", job.execution_id()))?)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/xml.md")]
struct XmlGuide;
