//! The artifacts that the cases share.
#![allow(dead_code, missing_docs, unreachable_pub)]

use std::path::PathBuf;

use batch_core::prelude::*;

#[derive(serde::Serialize)]
pub struct Order(pub i64);
pub struct Invoice(pub i64);

#[derive(Debug, thiserror::Error)]
#[error("declined")]
pub struct Declined;

#[derive(ExitStatus)]
pub enum Stock {
    Full,
    Low,
    SoldOut,
}

#[item_reader]
pub fn orders(#[property] path: PathBuf, #[property(default = 0)] header_lines: u8) -> Vec<Order> {
    vec![Order(path.as_os_str().len() as i64 + i64::from(header_lines))]
}

#[item_reader]
pub fn no_orders() -> Vec<Order> {
    Vec::new()
}

#[item_processor]
pub fn bill(order: Order) -> Invoice {
    Invoice(order.0)
}

#[item_processor]
pub fn check_order(order: &Order) -> Order {
    Order(order.0)
}

#[item_processor]
pub fn reserve(order: Order, #[tx] _connection: &mut Connection) -> Order {
    order
}

#[item_writer]
pub fn save_orders(_orders: &[Order]) {}

#[item_writer]
pub fn save_invoices(_invoices: &[Invoice]) {}

#[batchlet]
pub fn work() {}

#[batchlet]
pub fn greet(#[property] name: &str) -> String {
    name.to_owned()
}

#[batchlet]
pub fn count_stock() -> Stock {
    Stock::Low
}

#[decider]
pub fn pick() -> Stock {
    Stock::Full
}

#[listener(after_write)]
pub fn audit_invoices(_invoices: &[Invoice]) {}

#[listener(on_skip_process)]
pub fn note_skipped(_order: &Order) {}

#[listener(after_job)]
pub fn announce() {}
