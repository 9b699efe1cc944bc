#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

job! {
    job Properties(count: u32) {
        step misspelt -> unknown { reader: Orders { paht: "a.csv" }, writer: SaveOrders }
        step unknown -> missing { reader: Orders { path: "a.csv", "skip": "1" }, writer: SaveOrders }
        step missing -> expression { reader: Orders, writer: SaveOrders }
        step expression -> constant { reader: Orders { path: count }, writer: SaveOrders }
        step constant -> twice { reader: Orders { path: "a.csv", header_lines: "256" }, writer: SaveOrders }
        step twice { batchlet: Greet { name: "a", name: "b" } }
    }

    #[deny(deprecated)]
    job Imported {
        rules: jsr352,
        step ignored { batchlet: Work { "colour": "red" } }
    }
}

fn main() {}
