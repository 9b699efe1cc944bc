#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    job Settings(name: String) {
        step zero -> text { reader: NoOrders, writer: SaveOrders, chunk: 0 }
        step text -> unlimited { reader: NoOrders, writer: SaveOrders, chunk: name }
        step unlimited -> index { reader: NoOrders, writer: SaveOrders, skip: { on: [Declined] } }
        step index -> no_partitions { batchlet: Work, partition: { partitions: 2, properties: { 2: { a: 1 } } } }
        step no_partitions -> both { batchlet: Work, partition: { partitions: 0 } }
        step both -> half { batchlet: Work, chunk: 10 }
        step half -> concurrent { reader: NoOrders }
        step concurrent { reader: NoOrders, processor: Reserve, writer: SaveOrders, concurrency: 4 }
    }
}

fn main() {}
