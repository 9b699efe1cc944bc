#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

struct Underived;

#[batchlet]
impl Underived {
    fn process(&self) {}
}

job! {
    job Roles {
        listeners: [AuditInvoices],
        step a -> b { reader: Work, processor: Bill, writer: SaveInvoices }
        step b -> c { reader: NoOrders, processor: SaveOrders, writer: SaveInvoices }
        step c -> d { reader: NoOrders, writer: Bill }
        step d -> e { batchlet: NoOrders }
        step e -> f { batchlet: Work, listeners: [Work, Announce] }
        step f -> g { batchlet: Work, partition: { mapper: Work } }
        step g -> h { batchlet: Underived }
        step h -> i { reader: NoOrders, writer: SaveOrders, skip: { on: [Order], limit: 1 } }
        decision i { decider: Work }
    }
}

fn main() {}
