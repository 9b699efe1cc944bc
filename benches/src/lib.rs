//! What the benchmark's programs share: the records, and the hand-written readers and writers.

pub mod artifacts;
pub mod plain;
pub mod records;

/// The columns of an order in a fixed-width file, in bytes.
pub const ORDER_LAYOUT: &str = include_str!("order.layout");
/// The same for an invoice.
pub const INVOICE_LAYOUT: &str = concat!(include_str!("order.layout"), " tax_cents:8");

impl records::Order {
    /// Five orders in a row belong together.
    pub fn group(&self) -> i64 {
        self.id / 5
    }
}
