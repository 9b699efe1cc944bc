#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    job UnknownTarget {
        step load { batchlet: Work, on "COMPLETED" => sned_invoices }
        step send_invoices { batchlet: Work }
    }

    job TargetOutOfScope {
        step load -> inner { batchlet: Work }
        flow checks { step inner { batchlet: Work } }
    }

    job TargetFromParameter(next: String) {
        step load -> "#{jobParameters['next']}" { batchlet: Work }
    }

    job RepeatedId {
        step load -> checks { batchlet: Work }
        flow checks { step load { batchlet: Work } }
    }

    job Cycle {
        step load -> check { batchlet: Work }
        step check { batchlet: Work, on "AGAIN" => load }
    }

    job DecisionFirst {
        decision route { decider: Pick, on "*" => end }
    }

    job BadRestartTargets {
        step load -> route { batchlet: Work, on "A" => stop(restart = route), on "B" => stop(restart = inner) }
        decision route { decider: Pick, on "*" => checks }
        flow checks { step inner { batchlet: Work } }
    }

    job NextInsideSplit {
        split both {
            flow left -> right { step a { batchlet: Work } }
            flow right { step b { batchlet: Work } }
        }
    }

    job Empty {}
}

fn main() {}
