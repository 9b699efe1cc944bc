#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    job Times {
        schedule: [
            "0 24 * * *",
            "0 0 30 2 *",
            { fields: "* * * 0 0 0" },
            { cron: "@daily", zone: "Asia/Tokio", deadline: "soon" },
            { zone: "UTC" },
        ],
        step work { batchlet: Work }
    }

    job Policy {
        schedule: { cron: "@daily", overlap: queued },
        step work { batchlet: Work }
    }

    job Missing(day: String) {
        schedule: "@daily",
        step work { batchlet: Work }
    }

    job Given(day: String, #[secret] token: String) {
        schedule: [
            { cron: "@daily", parameters: { dya: "#{date}" } },
            { cron: "@daily", parameters: { day: "#{today}", token: "hunter2" } },
        ],
        step work { batchlet: Work }
    }
}

fn main() {}
