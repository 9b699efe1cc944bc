#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

#[derive(ExitStatus)]
enum Weather {
    Rain,
}

job! {
    job Outcomes {
        step uncovered { batchlet: CountStock, on Stock::Full => foreign }
        step foreign -> chunks { batchlet: CountStock, on Weather::Rain => fail }
        step chunks -> decide { reader: NoOrders, writer: SaveOrders, on Stock::Low => fail }
        decision decide { decider: Pick, on Stock::Full => end, on "LOW" => fail }
    }
}

#[derive(ExitStatus)]
enum ReturnCode {
    #[exit_status("RC4")]
    Warning,
    #[exit_status = 8]
    Error,
}

fn main() {}
