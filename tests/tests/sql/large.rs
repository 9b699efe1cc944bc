//! The ways that only many rows take.

use std::path::PathBuf;
use std::time::Duration;

use batch_core::prelude::*;
use batch_tests::{Dialect, TestDatabase, on_each_database, wait_until};
use diesel::connection::SimpleConnection;

use crate::support::*;

on_each_database!(
    large_pages_follow_a_key_of_any_text,
    a_large_table_is_exported_in_order_across_a_restart,
    each_of_many_tables_gets_its_own_rows,
);

fn large_pages_follow_a_key_of_any_text(database: &TestDatabase) {
    create(database, "items");
    let named = |id| Item { id, name: Some(format!("{}'); \\ $1 ?", id % 3)) };
    let mut rows: Vec<_> = (0..1000).map(named).collect();
    write(database, TableWriter::new("items"), &rows).unwrap();
    rows.sort_by_key(|row| (-(row.id % 3), row.id));
    let reader = TableReader::<Item>::new("items").key(["name desc"]);
    assert_eq!(read(database, reader.page_size(std::num::NonZeroUsize::new(300))).unwrap(), rows);
}

#[item_processor(pure)]
fn refuse(item: Item, #[property] id: i64) -> Result<Item> {
    ensure!(item.id != id, "it is refused");
    Ok(item)
}

job! {
    job Export(path: PathBuf, filter: String, #[non_identifying] refused: i64) {
        step export {
            reader: TableReader<Item> { table: "items", filter },
            processor: Refuse { id: refused },
            writer: CsvWriter<Item> { path },
            retry: { on: [ConnectionLost] },
        }
    }
}

/// Fills the table, and returns the file that it must become.
fn fill_large(database: &TestDatabase) -> String {
    let ids = 1..=100_000;
    fill(database, ids.clone());
    ids.fold("id,name\n".to_owned(), |text, id| text + &format!("{id},n{id}\n"))
}

fn a_large_table_is_exported_in_order_across_a_restart(database: &TestDatabase) {
    let (expected, folder) = (fill_large(database), tempfile::tempdir().unwrap());
    let (test, path) = (jobs(database), folder.path().join("items.csv"));
    let export = |refused| Export { path: path.clone(), filter: "id > 0".into(), refused };
    assert!(failure(test.run(export(30_000))).contains("item 30000"));
    assert_completes(test.run(export(0)));
    assert!(std::fs::read_to_string(&path).unwrap() == expected);
}

#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn a_page_that_breaks_off_is_never_taken_for_the_last() {
    let database = &TestDatabase::new(Dialect::Postgres);
    let (expected, folder) = (fill_large(database), tempfile::tempdir().unwrap());
    let (test, path) = (jobs(database), folder.path().join("items.csv"));
    let export = |filter: &str| Export { path: path.clone(), filter: filter.into(), refused: 0 };
    assert!(failure(test.run(export("9 / (id - 60000) < 99"))).contains("division by zero"));

    database.execute("CREATE SEQUENCE cuts");
    let cuts_once = "CASE WHEN id <> 60000 THEN TRUE WHEN nextval('cuts') > 1 THEN TRUE
                     ELSE pg_terminate_backend(pg_backend_pid()) END";
    assert_completes(test.run(export(cuts_once)));
    assert_eq!(test.step("export").unwrap().counts.rollback, 1);
    assert!(std::fs::read_to_string(&path).unwrap() == expected);
}

fn each_of_many_tables_gets_its_own_rows(database: &TestDatabase) {
    let (step, tables) = (contract(database).step(), Vec::from_iter(0..10));
    tables.iter().for_each(|table| create(database, &format!("t{table}")));
    let range = |table: i64| table..table + 1_100;
    for &table in &tables {
        let mut writer = TableWriter::new(format!("t{table}"));
        writer.open(None, &step).unwrap();
        writer.write(&items(range(table)), &step).unwrap();
    }
    step.transaction().unwrap().batch_execute("COMMIT").unwrap();
    for table in tables {
        assert_eq!(ids(database, &format!("t{table}")), Vec::from_iter(range(table)));
    }
}

/// Each round is a long transaction of 8 MB.
#[batchlet]
fn add_blobs(step: &StepContext, #[property] file: PathBuf) -> Result<Repeat> {
    let rounds: u64 = step.data()?.unwrap_or(0);
    let size = |path: &PathBuf| path.metadata().map_or(0, |file| file.len());
    wait_until("the log is moved into the file", || size(&file) >= rounds * 8_000_000);
    ensure!(size(&file.with_extension("db-wal")) < 70_000_000, "the log grows");
    step.transaction()?.batch_execute("INSERT INTO blobs VALUES (zeroblob(8000000))")?;
    std::thread::sleep(Duration::from_millis(100));
    step.set_data(&(rounds + 1))?;
    Ok(if rounds < 11 { Repeat::Again } else { Repeat::Done })
}

#[test]
fn long_sqlite_transactions_reach_the_file_and_keep_the_log_short() {
    job! { job Blobs(file: PathBuf) { step add { batchlet: AddBlobs { file } } } }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("blobs.db");
    let test =
        batch_core::testing::JobTest::with(Operator::builder().database(file.to_str().unwrap()));
    let database = test.operator().unwrap().database();
    database.connect().unwrap().batch_execute("CREATE TABLE blobs (bytes BLOB)").unwrap();
    assert_completes(test.run(Blobs { file }));
}
