//! The tasks of `task/task.entry`, and a job that declares its own schedule.
//!
//! ```text
//! tasks run set-up
//! tasks schedule add CloseLedger --fields '* * * 23 30 2,3,4,5,6' --zone Asia/Tokyo
//! tasks schedule add Announce --in 5s
//! tasks clock
//! ```

use std::process::ExitCode;
use std::time::Duration;

use batch_core::prelude::*;
use diesel::connection::SimpleConnection;
use diesel::{ExpressionMethods, RunQueryDsl};
use jiff::Timestamp;

diesel::table! {
    /// What the tasks have done.
    ledger (entry) {
        /// One line.
        entry -> Text,
    }
}

/// Adds a line to the ledger.
fn post(transaction: &mut Connection, entry: &str) -> Result<()> {
    diesel::insert_into(ledger::table).values(ledger::entry.eq(entry)).execute(transaction)?;
    Ok(())
}

/// The service `ledger.OpenDay`.
#[batchlet]
fn open_day(#[tx] transaction: &mut Connection) -> Result<()> {
    post(transaction, "day opened")
}

/// The service `ledger.PostInterest`.
#[batchlet]
fn post_interest(#[tx] transaction: &mut Connection) -> Result<()> {
    post(transaction, "interest posted")
}

/// The plugin `ops.PrintEntry`.
#[batchlet]
fn print_entry(step: &StepContext) -> Result<()> {
    println!("{}: {:?}", step.job().name(), step.properties());
    Ok(())
}

batch_core::include_jobs!();

#[batchlet]
fn create_ledger(step: &StepContext) -> Result<()> {
    Ok(step
        .connection()?
        .batch_execute("CREATE TABLE IF NOT EXISTS ledger (entry VARCHAR(100) NOT NULL)")?)
}

#[batchlet]
fn take_statement(
    step: &StepContext,
    #[property] entry: String,
    #[property] takes: Duration,
) -> Result<()> {
    if step.stop().sleep(takes) {
        post(&mut *step.transaction()?, &entry)?;
    }
    Ok(())
}

job! {
    /// Makes the ledger's table. Run it first.
    job SetUp {
        step create { batchlet: CreateLedger }
    }

    /// Notes a statement in the ledger.
    job Statement(
        as_of: Timestamp,
        title: String = "statement",
        /// How long the work is to take.
        takes: Duration = Duration::ZERO,
        #[secret] signed_with: Option<String>,
    ) {
        schedule: {
            cron: "0 6 1 1 *",
            zone: "Asia/Tokyo",
            parameters: { as_of: "#{timestamp}" },
            on_crash: restart,
        },
        step take {
            batchlet: TakeStatement {
                entry: format!("{title} as of {as_of}{}", signed_with.map_or("", |_| ", signed")),
                takes,
            },
        }
    }
}

fn main() -> ExitCode {
    App::new()
        .jobs(imported_jobs())
        .clock(imported_clock())
        .job::<SetUp>()
        .job::<Statement>()
        .main()
}
