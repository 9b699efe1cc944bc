//! A nightly import of a gzipped CSV file into PostgreSQL, with rejects and a summary.
//!
//! ```sh
//! export BATCH_DATABASE_URL=postgres://localhost/shop
//! nightly run import-payments day=2027-03-01    # one day, now
//! nightly clock                                 # every night
//! ```

use std::{fs, path::PathBuf, process::ExitCode};

use batch_core::prelude::*;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
struct Payment {
    id: i64,
    customer: String,
    cents: i64,
    paid_on: Date,
}

const TABLE: &str = "CREATE TABLE IF NOT EXISTS payments (
    id BIGINT PRIMARY KEY,
    customer TEXT NOT NULL,
    cents BIGINT NOT NULL CHECK (cents > 0),
    paid_on DATE NOT NULL
)";

#[batchlet]
fn summarize(job: &JobContext, #[property] path: PathBuf) -> Result<()> {
    let load = job.totals("load")?;
    Ok(fs::write(path, format!("{} loaded, {} rejected\n", load.write, load.skipped()))?)
}

job! {
    /// Loads one day's payments.
    job ImportPayments(
        day: Date,
        /// Where `payments-DAY.csv.gz` is, and where the rejects and the summary go.
        folder: PathBuf = ".",
        /// How many rows may be rejected.
        #[non_identifying] tolerance: u32 = 10,
    ) {
        schedule: {
            cron: "0 4 * * *",
            zone: "Europe/Berlin",
            parameters: { day: "#{date - 1 day}" },
            on_crash: restart,
        },
        step prepare -> load { batchlet: SqlBatchlet { sql: TABLE } }
        step load -> summarize {
            reader: CsvReader<Payment> { path: folder.join(format!("payments-{day}.csv.gz")) },
            writer: TableWriter<Payment> { table: "payments" },
            rejects: CsvWriter<Reject> { path: folder.join(format!("rejects-{day}.csv")) },
            skip: { on: [MalformedRecord, RejectedRow], limit: tolerance },
            retry: { on: [Deadlock, ConnectionLost] },
        }
        step summarize { batchlet: Summarize { path: folder.join(format!("summary-{day}.txt")) } }
    }
}

fn main() -> ExitCode {
    App::new().job::<ImportPayments>().main()
}
