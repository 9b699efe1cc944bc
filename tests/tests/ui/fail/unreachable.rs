#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    #[deny(deprecated)]
    job Unreachable {
        step first { batchlet: Work }
        step second { batchlet: Work }
    }
}

fn main() {}
