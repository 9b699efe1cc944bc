//! Loads a bank's transfer file.
//!
//! ```text
//! cargo run --bin bank -- run load-transfers input=examples/data/transfers.txt rejects=rejects.csv report=report.txt
//! ```

use std::process::ExitCode;

use batch_core::prelude::*;

fn main() -> ExitCode {
    App::new().job::<batch_examples::bank::LoadTransfers>().main()
}
