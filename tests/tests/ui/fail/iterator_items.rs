use batch_core::prelude::*;

struct Debt(u32);

#[item_reader]
fn debts() -> Vec<Debt> {
    vec![Debt(1)]
}

fn main() {}
