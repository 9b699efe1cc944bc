//! What is written, and what a refused row costs.

use std::collections::BTreeMap;

use batch_core::io::WriteMode;
use batch_core::prelude::*;
use batch_core::testing::VecReader;
use batch_tests::{Dialect, TestDatabase, on_each_database};

use crate::support::*;

on_each_database!(
    a_duplicate_names_its_item_and_the_reason,
    only_rejected_rows_are_skipped,
    a_deferred_constraint_is_blamed_on_its_item,
    an_upsert_takes_the_last_item_of_a_key,
    an_upsert_leaves_a_row_with_another_key_alone,
    an_update_of_no_row_is_an_error,
    big_chunks_are_split_under_the_limits,
    mistakes_are_named,
);

job! {
    job Load(chunk: Option<usize>, limit: u64, mode: String) {
        step load {
            reader: TableReader<Source> { table: "source" },
            processor: Unwrap,
            writer: TableWriter<Item> { table: "items", mode: "#{jobParameters['mode']}" },
            chunk: chunk,
            skip: { on: [RejectedRow], limit: limit },
        }
    }

    job Strict {
        step load {
            reader: VecReader<Item>,
            writer: TableWriter<Item> { table: "items" },
            skip: { on: [RejectedRow::Value], limit: 9 },
        }
    }
}

#[derive(serde::Deserialize)]
struct Source {
    id: i64,
    name: Option<String>,
}

#[item_processor(pure)]
fn unwrap(Source { id, name }: Source) -> Item {
    Item { id, name }
}

fn a_duplicate_names_its_item_and_the_reason(database: &TestDatabase) {
    create(database, "items");
    let message =
        failure(jobs(database).items(items((1..=300).chain([7]).chain(301..400))).run(Strict {}));
    let reason = match database.dialect() {
        Dialect::Sqlite => "UNIQUE constraint failed: items.id",
        Dialect::Postgres => "violates unique constraint \"items_pkey\"",
        Dialect::Mysql => "Duplicate entry '7'",
    };
    assert!(message.contains("item 301") && message.contains(reason), "{message}");
}

fn only_rejected_rows_are_skipped(database: &TestDatabase) {
    create(database, "source");
    write(database, TableWriter::new("source"), &items(1..=2_000)).unwrap();
    database.execute(
        "UPDATE source SET name = NULL WHERE id = 1; UPDATE source SET name = 'n5' WHERE id = 1500;
         CREATE TABLE items (id BIGINT PRIMARY KEY CHECK (id <> 777), name VARCHAR(9) NOT NULL UNIQUE)",
    );
    for (chunk, mode) in [(None, "insert"), (Some(100), "insert"), (None, "upsert")] {
        database.execute("DELETE FROM items");
        let test = jobs(database);
        assert_completes(test.run(Load { chunk, limit: 3, mode: mode.into() }));
        let good = (1..=2_000).filter(|id| ![1, 777, 1_500].contains(id));
        assert_eq!(ids(database, "items"), Vec::from_iter(good));
        let skips = test
            .operator()
            .unwrap()
            .skips(test.step("load").unwrap().job_execution_id, 0, 9)
            .unwrap();
        assert_eq!(Vec::from_iter(skips.iter().map(|skip| skip.item)), [1, 777, 1_500]);
    }
}

fn a_deferred_constraint_is_blamed_on_its_item(database: &TestDatabase) {
    let defers = database.dialect() != Dialect::Mysql;
    let deferred = if defers { "DEFERRABLE INITIALLY DEFERRED" } else { "" };
    for table in ["source", "parents"] {
        create(database, table);
        write(database, TableWriter::new(table), &items(1..=9)).unwrap();
    }
    database.execute(&format!(
        "DELETE FROM parents WHERE id = 4; CREATE TABLE items (id BIGINT PRIMARY KEY, name TEXT,
         FOREIGN KEY (id) REFERENCES parents (id) {deferred})"
    ));
    let load = |limit| jobs(database).run(Load { chunk: None, limit, mode: "insert".into() });
    let message = failure(load(0));
    assert!(message.contains("item 4") && message.contains("foreign key"), "{message}");
    assert_completes(load(1));
    assert_eq!(ids(database, "items"), [1, 2, 3, 5, 6, 7, 8, 9]);

    if defers {
        let child_first =
            (TableWriter::new("items").defer_constraints(true), TableWriter::new("parents"));
        write(database, child_first, &items([4])).unwrap();
        assert_eq!(ids(database, "items").len(), 9);
    }
}

fn an_upsert_takes_the_last_item_of_a_key(database: &TestDatabase) {
    fill(database, [1, 9]);
    let upsert = || TableWriter::new("items").mode(WriteMode::Upsert);
    write(database, upsert(), &[(1, "a"), (2, "b"), (1, "c"), (3, "d"), (2, "e")]).unwrap();
    write(database, TableWriter::new("items").mode(WriteMode::Upsert).columns(["id"]), &[9, 9])
        .unwrap();
    assert_eq!(database.texts("SELECT name FROM items ORDER BY id"), ["c", "e", "d", "n9"]);
}

fn an_upsert_leaves_a_row_with_another_key_alone(database: &TestDatabase) {
    database.execute(
        "CREATE TABLE people (id BIGINT PRIMARY KEY, email VARCHAR(9) UNIQUE, name TEXT);
         INSERT INTO people VALUES (1, 'a@b', 'Ann')",
    );
    let upsert = || TableWriter::new("people").mode(WriteMode::Upsert);
    let error = write(database, upsert(), &[(2, "a@b", "Bob")]).unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&RejectedRow::Duplicate), "{error:#}");
    write(database, upsert().key(["email"]), &[(2, "a@b", "Bob")]).unwrap();
    assert_eq!(ids(database, "people"), [2]);
}

fn an_update_of_no_row_is_an_error(database: &TestDatabase) {
    fill(database, [1]);
    let table = || TableWriter::new("items").mode(WriteMode::Update);
    let text = || {
        SqlWriter::new("update items SET name = :prefix WHERE id = :id")
            .parameters([("prefix", "x")])
    };
    write(database, table(), &items([1])).expect("a row that stays the same matches");
    assert_fails(write(database, table(), &items([2])), "no row matches");
    assert_fails(write(database, text(), &items([2])), "no row matches");
    write(database, text().must_match(false), &items([2, 1])).unwrap();
    assert_eq!(database.texts("SELECT name FROM items"), ["x"]);
}

fn big_chunks_are_split_under_the_limits(database: &TestDatabase) {
    let columns: String = (1..300).map(|column| format!(", c{column} INTEGER")).collect();
    let long = if database.dialect() == Dialect::Mysql { "LONGTEXT" } else { "TEXT" };
    database.execute(&format!(
        "CREATE TABLE wide (c0 BIGINT PRIMARY KEY{columns});
         CREATE TABLE heavy (id BIGINT PRIMARY KEY, name {long})"
    ));
    let rows: Vec<Vec<i64>> = (0..300).map(|row| (row..row + 300).collect()).collect();
    write(database, TableWriter::new("wide").mode(WriteMode::Upsert), &rows).unwrap();
    assert_eq!(read(database, TableReader::<Vec<i64>>::new("wide")).unwrap(), rows);

    let rows: Vec<_> = (0..64).map(|id| (id, "x".repeat(300_000))).collect();
    write(database, TableWriter::new("heavy"), &rows).unwrap();
    assert!(read(database, TableReader::<(i32, String)>::new("heavy")).unwrap() == rows);
}

fn mistakes_are_named(database: &TestDatabase) {
    create(database, "items");
    let row = [BTreeMap::from([("nmae", "a")])];
    assert_fails(write(database, TableWriter::new("itmes"), &row), "no table `itmes`");
    assert_fails(
        write(database, TableWriter::new("items"), &row),
        "no column `nmae`; it has: id, name",
    );
    assert_fails(
        write(database, TableWriter::new("items"), &[(1, 2, 3)]),
        "3 values for 2 columns",
    );
    let keyless = TableWriter::new("items").mode(WriteMode::Update).columns(["name"]);
    assert_fails(write(database, keyless, &items([1])), "the key `id` is not among the fields");
    let sql = SqlWriter::new("INSERT INTO items VALUES (:id, :nmae)");
    assert_fails(write(database, sql, &items([1])), "no field `nmae`; it has: id, name");
}

#[test]
fn stated_columns_find_a_maps_keys_in_any_letter_case() -> Result<()> {
    let database = &TestDatabase::new(batch_tests::Dialect::Sqlite);
    create(database, "items");
    let item = std::collections::BTreeMap::from([("id", 7), ("name", 8)]);

    write(database, TableWriter::new("items").columns(["ID", "NAME"]), &[item])?;
    assert_eq!(database.numbers("SELECT id + name FROM items"), [15]);
    Ok(())
}
