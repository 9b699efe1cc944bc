//! The artifacts that jobs in `job!` share with their twins in XML.

use std::path::Path;

use batch_core::io::GroupKey;
use batch_core::prelude::*;

use crate::records::{self, Invoice, Order};

#[item_processor(pure)]
pub fn add_tax(order: Order) -> Option<Invoice> {
    records::invoice(order)
}

#[item_processor]
pub fn add_tax_in_order(order: Order) -> Option<Invoice> {
    records::invoice(order)
}

impl GroupKey for Order {
    fn same_group(&self, next: &Self) -> bool {
        self.group() == next.group()
    }
}

#[item_processor(pure)]
pub fn add_tax_to_group(orders: Vec<Order>) -> Vec<Invoice> {
    orders.into_iter().filter_map(records::invoice).collect()
}

#[listener(before_step)]
pub fn make_folder(#[property] folder: &Path) -> Result<()> {
    Ok(std::fs::create_dir_all(folder)?)
}

#[derive(Artifact)]
pub struct Watch {
    reads: u64,
    chunks: u64,
}

#[listener]
impl Watch {
    fn before_read(&mut self) {
        self.reads += 1;
    }

    fn after_chunk(&mut self) {
        self.chunks += 1;
    }

    fn after_step(&mut self) -> Result<()> {
        ensure!(self.reads > 0 && self.chunks > 0, "the listener heard nothing");
        Ok(())
    }
}
