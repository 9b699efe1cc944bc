//! The checks that every reader and writer passes.

use std::num::NonZeroUsize;

use batch_core::io::WriteMode;
use batch_core::prelude::*;
use batch_core::testing::Contract;
use batch_tests::{TestDatabase, on_each_database};
use diesel::connection::SimpleConnection;

use crate::support::{Item, contract, create, fill, items, read};

on_each_database!(readers_resume_anywhere, writers_write_once);

fn check_readers(contract: &Contract) {
    let expected = items(1..=5);
    for size in [None, NonZeroUsize::new(2)] {
        let query = "SELECT * FROM items ORDER BY id";
        contract.reader(|| TableReader::new("items").page_size(size), &expected).unwrap();
        contract
            .reader(|| PagingReader::new(query, "name, id").page_size(size), &expected)
            .unwrap();
        contract.reader(|| CursorReader::new(query).page_size(size), &expected).unwrap();
    }
}

fn readers_resume_anywhere(database: &TestDatabase) {
    fill(database, 1..=5);
    check_readers(&contract(database));
}

#[test]
fn readers_resume_anywhere_in_memory() {
    let contract = Contract::new().unwrap();
    let rows = "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO items VALUES (1, 'n1'), (2, 'n2'), (3, 'n3'), (4, 'n4'), (5, 'n5')";
    contract.step().connection().unwrap().batch_execute(rows).unwrap();
    check_readers(&contract);
}

/// Checks a writer of the table `items`, which holds `before` when each run begins.
pub(crate) fn check_writer<W: ItemWriter>(
    database: &TestDatabase,
    before: &str,
    written: &[W::Item],
    writer: impl Fn() -> W,
) {
    let reset = || database.execute(&format!("DELETE FROM items; {before}"));
    reset();
    let output = |_| {
        let rows = read(database, TableReader::<Item>::new("items"))?;
        assert_eq!(rows, items(1..=3));
        reset();
        Ok(rows)
    };
    contract(database).writer(written, |_| writer(), output).unwrap();
}

fn writers_write_once(database: &TestDatabase) {
    create(database, "items");
    let (written, table) = (items(1..=3), || TableWriter::new("items"));
    let (some, all) =
        ("INSERT INTO items (id) VALUES (2)", "INSERT INTO items (id) VALUES (1), (2), (3)");
    check_writer(database, "", &written, table);
    check_writer(database, some, &written, || table().mode(WriteMode::Upsert));
    check_writer(database, all, &written, || table().mode(WriteMode::Update));
    check_writer(database, "", &written, || {
        SqlWriter::new("INSERT INTO items VALUES (:id, :name)")
    });
}
