//! What the benchmark's programs share: the records, and the hand-written readers and writers.

pub mod plain;
pub mod records;

/// The columns of an order in a fixed-width file, in bytes.
pub const ORDER_LAYOUT: &str =
    "id:10 customer:24 email:24 country:2 amount_cents:8 created_at:20 note:28";
/// The same for an invoice.
pub const INVOICE_LAYOUT: &str =
    "id:10 customer:24 email:24 country:2 amount_cents:8 created_at:20 note:28 tax_cents:8";
