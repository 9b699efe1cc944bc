//! Jobs that turn orders into invoices.

mod database;
mod files;

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::database::{DbToCsv, FilesToDb, OrdersToDb};
pub use self::files::{OrdersByFile, OrdersToCsv, OrdersToJson};

/// One row of the input.
#[derive(Clone, Deserialize)]
pub struct Order {
    id: i64,
    customer: String,
    email: String,
    country: String,
    amount_cents: i64,
    created_at: String,
    note: String,
}

/// One row of the output.
#[derive(Serialize, Deserialize)]
pub struct Invoice {
    id: i64,
    customer: String,
    email: String,
    country: String,
    amount_cents: i64,
    created_at: String,
    note: String,
    tax_cents: i64,
}

const INVOICE_COLUMNS: [&str; 8] =
    ["id", "customer", "email", "country", "amount_cents", "created_at", "note", "tax_cents"];

/// Drops an order whose amount is a multiple of 20, and adds 8% tax to any other.
#[item_processor(pure)]
pub fn add_tax(order: Order) -> Result<Option<Invoice>> {
    let Order { id, customer, email, country, amount_cents, created_at, note } = order;
    if amount_cents % 20 == 0 {
        return Ok(None);
    }
    let tax_cents = amount_cents.checked_mul(8).context("the amount is too large")?.div_euclid(100);
    let customer = customer.to_uppercase();
    Ok(Some(Invoice { id, customer, email, country, amount_cents, created_at, note, tax_cents }))
}
