//! `orders-to-db` and `db-to-csv`.

use batch_tests::{TestDatabase, on_each_database};

use crate::support::{Data, assert_holds, orders_with};

on_each_database!(orders_come_back_as_invoices_without_the_duplicate);

fn orders_come_back_as_invoices_without_the_duplicate(database: &TestDatabase) {
    let mut data = Data::new(3_000, 5);
    let billed = data.invoices.iter().position(Option::is_some).unwrap();
    data.rows.insert(2_499, data.rows[billed].clone());
    let mut program = orders_with(&data);
    program.set("BATCH_DATABASE_URL", database.url());

    program.run("run orders-to-db input=orders.csv").exits(1).says("item 2500").says("duplicate");
    program.run("run orders-to-db input=orders.csv skip_limit=1").exits(0);
    program.run("run db-to-csv output=invoices.csv").exits(0);
    assert_holds(&program, "invoices.csv", &data.invoices());
}
