//! Two steps that work on tables in the chunk's transaction.

use std::sync::Arc;

use batch_core::prelude::*;
use diesel::connection::SimpleConnection;
use diesel::prelude::{ExpressionMethods, QueryDsl, RunQueryDsl};

use super::{Log, Parent};

diesel::table!(stock (units) { units -> Integer });
diesel::table!(orders (number) { number -> Integer });

/// The units in stock, and the count of orders.
pub(crate) fn inventory(connection: &mut Connection) -> Result<(i32, i64)> {
    let units = stock::table.select(stock::units).get_result(connection)?;
    Ok((units, orders::table.count().get_result(connection)?))
}

#[item_reader]
pub(crate) fn one_product() -> Vec<()> {
    vec![()]
}

#[item_processor]
pub(crate) fn quantity(_: (), #[property(name = "init.inventory.quantity")] units: i32) -> i32 {
    units
}

#[item_writer]
pub(crate) fn fill_stock(units: &[i32], #[tx] connection: &mut Connection) -> Result<()> {
    connection.batch_execute(
        "CREATE TABLE stock (units INTEGER); CREATE TABLE orders (number INTEGER PRIMARY KEY)",
    )?;
    diesel::insert_into(stock::table).values(stock::units.eq(units[0])).execute(connection)?;
    Ok(())
}

/// Numbers orders from 1, for as long as there is stock.
#[derive(Artifact)]
pub(crate) struct WhileInStock {
    #[resource]
    log: Arc<Log>,
    last: i32,
}

#[item_reader]
impl WhileInStock {
    fn open(&mut self, from: Option<i32>) {
        self.last = from.unwrap_or(0);
        self.log.push(format!("reader opens at {from:?}"));
    }

    fn read(&mut self, #[tx] connection: &mut Connection) -> Result<Option<i32>> {
        let in_stock = inventory(connection)?.0 > 0;
        self.last += i32::from(in_stock);
        Ok(in_stock.then_some(self.last))
    }

    fn checkpoint(&self) -> i32 {
        self.last
    }
}

#[item_processor]
pub(crate) fn take_unit(order: i32, #[tx] connection: &mut Connection) -> Result<i32> {
    diesel::update(stock::table).set(stock::units.eq(stock::units - 1)).execute(connection)?;
    Ok(order)
}

#[item_writer]
pub(crate) fn insert_orders(
    numbers: &[i32],
    #[tx] connection: &mut Connection,
    #[property(name = "forced.fail.count")] fail_after: Option<i32>,
) -> Result<()> {
    for &number in numbers {
        diesel::insert_into(orders::table).values(orders::number.eq(number)).execute(connection)?;
        ensure!(fail_after != Some(number), Parent);
    }
    Ok(())
}
