//! The records and the rule of the `orders` example, for the programs that it is set beside.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub id: i64,
    pub customer: String,
    pub email: String,
    pub country: String,
    pub amount_cents: i64,
    pub created_at: String,
    pub note: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Invoice {
    pub id: i64,
    pub customer: String,
    pub email: String,
    pub country: String,
    pub amount_cents: i64,
    pub created_at: String,
    pub note: String,
    pub tax_cents: i64,
}

/// Drops an order whose amount is a multiple of 20, and adds 8% tax to any other.
#[inline]
pub fn invoice(order: Order) -> Option<Invoice> {
    let Order { id, customer, email, country, amount_cents, created_at, note } = order;
    (amount_cents % 20 != 0).then(|| {
        let (customer, tax_cents) = (customer.to_uppercase(), amount_cents * 8 / 100);
        Invoice { id, customer, email, country, amount_cents, created_at, note, tax_cents }
    })
}
