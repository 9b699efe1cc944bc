//! For each case under `fail/`, the nearest program that is right. It compiles without a warning.
#![deny(warnings)]

use std::path::PathBuf;
use std::time::Duration;

use batch_core::prelude::*;

use crate::artifacts::*;

#[item_processor(pure)]
fn double(order: Order) -> Order {
    Order(order.0 * 2)
}

#[derive(Artifact)]
struct Tally {
    writes: usize,
}

#[listener]
impl Tally {
    fn before_write<T>(&mut self, items: &[T]) {
        self.writes += items.len();
    }
}

#[derive(ErrorFamily)]
#[family(Declined, std::io::Error if error.kind() == std::io::ErrorKind::TimedOut)]
struct Transient;

job! {
    job Graph {
        step load -> checks { batchlet: Work, on "LATE" => stop("WAITING", restart = publish) }
        flow checks -> both {
            step count -> route { batchlet: Work }
            decision route { decider: Pick, on "LOW" => fail }
        }
        split both -> publish {
            flow left { step a { batchlet: Work } }
            flow right { step b { batchlet: Work } }
        }
        step publish { batchlet: Work }
    }

    job ItemTypes {
        step bill {
            reader: NoOrders,
            processor: (CheckOrder, Double, Bill),
            writer: (SaveInvoices, route { |invoice| invoice.0 > 0 => SaveInvoices, _ => SaveInvoices }),
            listeners: [AuditInvoices, NoteSkipped, Tally],
        }
    }

    job Roles {
        listeners: [Announce],
        step copy -> decide { reader: NoOrders, processor: Reserve, writer: SaveOrders }
        decision decide { decider: Pick, on "*" => end }
    }

    job Properties(input: PathBuf, lines: Option<u8>, #[secret] token: String) {
        properties: { folder: "/data" },
        step a -> b { reader: Orders { path: input, header_lines: lines }, writer: SaveOrders }
        step b -> c { reader: Orders { "path": "#{jobProperties['folder']}/a.csv", header_lines: "255" }, writer: SaveOrders }
        step c -> d { batchlet: Greet { name: "#{jobParameters['input']}?:nobody;" } }
        step d { batchlet: Greet { name: format!("Bearer {token}") } }
    }

    job Outcomes {
        step count -> decide { batchlet: CountStock, on Stock::Low => fail }
        decision decide { decider: Pick, on Stock::Full | Stock::Low => end, on Stock::SoldOut => fail }
    }

    job Settings(chunk: Option<u32>) {
        step copy {
            reader: Orders { path: "#{partitionPlan['file']}" },
            processor: CheckOrder,
            writer: SaveOrders,
            chunk: chunk,
            time_limit: Duration::from_secs(1),
            concurrency: 1,
            skip: { on: [Declined], limit: 0 },
            retry: { on: [Transient], except: [Declined], backoff: "10ms" },
            partition: { partitions: 2, properties: { 0: { file: "a.csv" }, 1: { file: "b.csv" } } },
        }
    }

    #[allow(deprecated)]
    job Unreachable {
        step first { batchlet: Work }
        step second { batchlet: Work }
    }
}
