#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    job UnknownKeys {
        step copy { raeder: NoOrders, writer: SaveOrders, skip: { on: [Declined], limt: 1 }, chunk: 1, chunk: 2 }
    }

    job UnknownParameters(input: String) {
        step a -> b { batchlet: Greet { name: inptu } }
        step b -> c { batchlet: Greet { name: "#{jobParameters['inptu']}" } }
        step c -> d { batchlet: Greet { name: "#{jobProperties['folder']}" } }
        step d { batchlet: Greet { name: "#{partitionPlan['file']}" } }
    }

    job MalformedTemplates(input: String) {
        step a -> b { batchlet: Greet { name: "#{jobParameters[input]}" } }
        step b { batchlet: Greet { name: "#{jobParameter['input']}" } }
    }

    job FunctionName {
        step a { batchlet: count_stock }
    }

    job RepeatedParameter(day: u8, day: u8) {
        step a { batchlet: Work }
    }

    job StoredSecret(#[secret] token: String) {
        properties: { header: "Bearer #{jobParameters['token']}" },
        step a { batchlet: Work, on "FAILED" => fail("#{jobProperties['header']}") }
    }

    job SecretInPlan(#[secret] #[name = "api.key"] key: String) {
        step a { batchlet: Work, partition: { properties: { 0: { url: format!("/v1?key={key}") } } } }
    }

    job ForgottenFormat(day: String) {
        step a -> b { batchlet: Greet { name: "out-{day}.csv" } }
        step b { batchlet: Greet { name: ("out-{day}.csv") } }
    }
}

fn main() {}
