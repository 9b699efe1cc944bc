//! `imported run commissions`, in this package's folder, runs a job on the sample sales.

use std::process::ExitCode;

fn main() -> ExitCode {
    batch_core::App::new().jobs(batch_imported_example::imported_jobs()).main()
}
