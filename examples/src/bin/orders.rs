//! Turns orders into invoices. `orders --help` lists the jobs.

use std::process::ExitCode;

use batch_core::prelude::*;
use batch_examples::orders;

fn main() -> ExitCode {
    App::new()
        .job::<orders::OrdersToCsv>()
        .job::<orders::OrdersToJson>()
        .job::<orders::OrdersByFile>()
        .job::<orders::OrdersToDb>()
        .job::<orders::FilesToDb>()
        .job::<orders::DbToCsv>()
        .main()
}
