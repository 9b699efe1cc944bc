#[path = "../artifacts.rs"]
mod artifacts;

use artifacts::*;
use batch_core::prelude::*;

#[item_processor(pure)]
fn pure_with_transaction(order: Order, #[tx] _connection: &mut Connection) -> Order {
    order
}

#[item_processor(prue)]
fn unknown_option(order: Order) -> Order {
    order
}

#[batchlet]
fn unmarked_argument(_name: String) {}

#[listener]
fn unnamed_hook() {}

#[derive(Artifact)]
struct Tally;

#[listener]
impl Tally {
    fn befor_step(&self) {}
}

#[item_reader]
impl Tally {
    fn read(&mut self) -> Option<Order> {
        None
    }

    fn checkpoint(&self) -> u64 {
        0
    }
}

#[derive(Artifact)]
struct Fields {
    #[property(defualt)]
    _size: u8,
    #[resource]
    _name: String,
}

fn main() {}
