//! No row is missed or read twice.

use std::num::NonZeroUsize;

use batch_core::prelude::*;
use batch_core::testing::{CollectingWriter, JobTest};
use batch_tests::{Dialect, TestDatabase, on_each_database, on_servers};
use serde::Deserialize;

use crate::support::*;

on_each_database!(
    rows_that_leave_the_query_hide_no_others,
    a_tie_in_a_table_is_broken_by_its_primary_key,
    a_tie_in_a_query_is_an_error,
    keys_that_only_the_database_finds_equal_are_a_tie,
    composite_keys_page_in_any_direction,
    a_null_key_is_an_error,
    a_cursor_keeps_its_order_and_its_moment,
    a_cursor_refuses_to_resume_over_changed_rows,
    a_bad_row_is_skipped_by_its_key,
    mistakes_are_named,
    a_checkpoint_by_another_key_is_refused,
    text_configures_a_reader_of_another_database,
);
on_servers!(a_reader_whose_connection_is_lost_is_replayed);

#[derive(Debug, PartialEq, Deserialize)]
struct Id {
    id: i64,
}

fn pages_of(rows: usize) -> Option<NonZeroUsize> {
    NonZeroUsize::new(rows)
}

job! {
    job MarkDone {
        step create -> mark {
            batchlet: SqlBatchlet {
                sql: "CREATE TABLE work (id BIGINT PRIMARY KEY, done INTEGER DEFAULT 0);
                    INSERT INTO work (id) WITH RECURSIVE ids (id) AS
                      (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 40) SELECT id FROM ids",
            },
        }
        step mark -> again {
            reader: TableReader<Item> { table: "work", filter: "done = 0", page_size: "10" },
            writer: SqlWriter<Item> { sql: "UPDATE work SET done = done + 1 WHERE id = :id" },
            chunk: 7,
        }
        step again -> list {
            reader: CursorReader<Item> { query: "SELECT * FROM work ORDER BY id", page_size: "3" },
            writer: SqlWriter<Item> { sql: "UPDATE work SET done = done + 10 WHERE id = :id" },
        }
        step list {
            reader: CursorReader<i64> { query: "SELECT done FROM work" },
            writer: CollectingWriter<i64>,
        }
    }
}

fn check_mark_done(test: JobTest) {
    let test = test.fail_once_at(25);
    failure(test.run(MarkDone {}));
    assert_completes(test.restart());
    assert_eq!(test.written::<i64>(), [11; 40]);
}

fn rows_that_leave_the_query_hide_no_others(database: &TestDatabase) {
    check_mark_done(jobs(database));
}

#[test]
fn readers_and_their_own_step_do_not_block_each_other_in_memory() {
    check_mark_done(JobTest::new());
}

fn ties(database: &TestDatabase) {
    database.execute(
        "CREATE TABLE ties (id BIGINT PRIMARY KEY, size INTEGER);
         INSERT INTO ties VALUES (1, 9), (2, 7), (3, 7), (4, 5)",
    );
}

fn a_tie_in_a_table_is_broken_by_its_primary_key(database: &TestDatabase) {
    ties(database);
    let reader = || TableReader::new("ties").key(["size"]).page_size(pages_of(2));
    contract(database).reader(reader, &[4, 2, 3, 1].map(|id| Id { id })).unwrap();
}

fn a_tie_in_a_query_is_an_error(database: &TestDatabase) {
    ties(database);
    for rows in 1..=5 {
        let reader =
            PagingReader::<Id>::new("SELECT * FROM ties", "size").page_size(pages_of(rows));
        assert_fails(read(database, reader), "several rows with the key (size) = (7)");
    }
}

fn keys_that_only_the_database_finds_equal_are_a_tie(database: &TestDatabase) {
    let (column, values) = match database.dialect() {
        Dialect::Sqlite => ("TEXT COLLATE NOCASE", "('a'), ('A')"),
        Dialect::Postgres => ("NUMERIC", "(1.0), (1.00)"),
        Dialect::Mysql => ("CHAR(1) COLLATE utf8mb4_general_ci", "('a'), ('A')"),
    };
    database
        .execute(&format!("CREATE TABLE codes (code {column}); INSERT INTO codes VALUES {values}"));
    let reader = TableReader::<String>::new("codes").key(["code"]).page_size(pages_of(1));
    assert_fails(read(database, reader), "several rows with the key");
}

fn composite_keys_page_in_any_direction(database: &TestDatabase) {
    database.execute(
        "CREATE TABLE grid (day DATE, code VARCHAR(5), id BIGINT, PRIMARY KEY (code, day))",
    );
    let rows: Vec<_> =
        (0..9).map(|id| (format!("2024-01-0{}", id % 3 + 1), format!("c{}", id / 3), id)).collect();
    write(database, TableWriter::new("grid"), &rows).unwrap();
    for key in
        ["code, day", "day, code", "day desc, code", "code ASC, day DESC", "day desc, code desc"]
    {
        let expected = database.numbers(&format!("SELECT id FROM grid ORDER BY {key}"));
        let reader = PagingReader::<Id>::new("SELECT * FROM grid", key).page_size(pages_of(2));
        let found: Vec<_> = read(database, reader).unwrap().iter().map(|row| row.id).collect();
        assert_eq!(found, expected, "{key}");
    }
    contract(database).reader(|| TableReader::new("grid").page_size(pages_of(4)), &rows).unwrap();
}

fn a_null_key_is_an_error(database: &TestDatabase) {
    fill(database, 1..=3);
    database.execute("UPDATE items SET name = NULL WHERE id = 2");
    for key in ["name", "name desc"] {
        let reader = TableReader::<Item>::new("items").key([key]).page_size(pages_of(1));
        assert_fails(read(database, reader), "the key `name` of table `items` is NULL");
    }
}

fn a_cursor_keeps_its_order_and_its_moment(database: &TestDatabase) {
    fill(database, 1..=50);
    let query = "SELECT id FROM items WHERE id > :least ORDER BY id % 7, id DESC";
    let expected = database.numbers(&query.replace(":least", "3"));
    let mut reader =
        CursorReader::<i64>::new(query).parameters([("least", 3)]).page_size(pages_of(4));
    let step = contract(database).step();
    reader.open(None, &step).unwrap();
    database.execute("DELETE FROM items");
    let found: Vec<_> = std::iter::from_fn(|| reader.read(&step).unwrap()).collect();
    assert_eq!(found, expected);
}

job! {
    job Stream(key: Option<Vec<String>>) {
        step stream {
            reader: CursorReader<Item> { query: "SELECT * FROM items ORDER BY id", key },
            writer: CollectingWriter<Item>,
            chunk: 2,
        }
    }
}

fn a_cursor_refuses_to_resume_over_changed_rows(database: &TestDatabase) {
    fill(database, 1..=6);
    let interrupted = |key, change| {
        let test = jobs(database).fail_once_at(5);
        failure(test.run(Stream { key }));
        database.execute(change);
        test
    };
    let whole = interrupted(None, "UPDATE items SET name = 'changed' WHERE id = 1");
    assert!(failure(whole.restart()).contains("first 4 rows are not those that were read"));

    database.execute("UPDATE items SET name = 'n1' WHERE id = 1");
    let by_id = interrupted(Some(vec!["id".into()]), "UPDATE items SET name = NULL WHERE id = 2");
    assert_completes(by_id.restart());
    assert_eq!(by_id.written::<Item>(), items(1..=6));
}

#[derive(Deserialize, serde::Serialize)]
struct Named {
    id: i64,
    name: String,
}

job! {
    job CopyNamed {
        step copy {
            reader: TableReader<Named> { table: "items" },
            writer: TableWriter<Named> { table: "copies" },
            skip: { on: [MalformedRecord], limit: 1 },
        }
    }
}

fn a_bad_row_is_skipped_by_its_key(database: &TestDatabase) {
    fill(database, 101..=3_100);
    create(database, "copies");
    database.execute("UPDATE items SET name = NULL WHERE id = 2100");
    let test = jobs(database);
    assert_completes(test.run(CopyNamed {}));
    assert_eq!(ids(database, "copies"), Vec::from_iter((101..=3_100).filter(|&id| id != 2_100)));
    let skips =
        test.operator().unwrap().skips(test.step("copy").unwrap().job_execution_id, 0, 9).unwrap();
    let skips = format!("{skips:?}");
    assert!(
        skips.contains("table `items` row 2000 (key 2100): `name`: the value is NULL"),
        "{skips}"
    );
}

fn mistakes_are_named(database: &TestDatabase) {
    fill(database, 1..=2);
    database.execute("CREATE TABLE loose (id BIGINT)");
    let table = |name| TableReader::<Item>::new(name);
    assert_fails(read(database, table("itmes")), "the database has no table `itmes`");
    assert_fails(read(database, table("loose")), "has no primary key");
    assert_fails(read(database, table("items").key(["di"])), "no column `di`; it has: id, name");
    assert_fails(read(database, table("items").filter("id > :least")), "`:least` has no value");
    assert_fails(read(database, table("items").filter("di > 1")), "cannot read table `items`");
    assert_fails(
        read(database, table("items").filter("1 = 1; DELETE FROM items")),
        "one statement",
    );
    assert_fails(
        read(database, CursorReader::<Item>::new("SELECT name FROM items")),
        "no column `id`",
    );
    assert_eq!(read(database, table("loose").key(["id"])).unwrap(), []);
}

fn a_checkpoint_by_another_key_is_refused(database: &TestDatabase) {
    fill(database, 1..=2);
    let (step, mut reader) = (contract(database).step(), TableReader::<Item>::new("items"));
    reader.open(None, &step).unwrap();
    reader.read(&step).unwrap();
    let mut other = TableReader::<Item>::new("items").key(["id desc"]);
    assert_fails(other.open(reader.checkpoint().ok(), &step), "--new");
}

job! {
    job Imported {
        rules: jsr352,
        step list {
            reader: PagingReader<Item> {
                "database": "#{jobParameters['source']}",
                "query": "SELECT * FROM items WHERE id + 0 >= :least AND name <> :name",
                "parameters": "least as integer, name",
                "key": "name desc, id",
                "page_size": "2",
            },
            writer: CollectingWriter<Item>,
        }
    }
}

fn text_configures_a_reader_of_another_database(database: &TestDatabase) {
    fill(database, 1..=6);
    let launch = Launch::from(Imported {})
        .parameter("source", database.url())
        .parameter("least", "3")
        .parameter("name", "n5");
    let test = JobTest::new();
    assert_completes(test.run(launch));
    assert_eq!(test.written::<Item>(), items([6, 4, 3]));
}

/// Ends every other connection to the database, once.
#[item_processor]
fn cut_at_5(item: &Item, step: &StepContext, #[resource] database: &String) -> Result<Item> {
    use diesel::connection::SimpleConnection;
    use diesel::{RunQueryDsl, dsl::sql, sql_types::Text};
    if item.id == 5 && !step.job().transient(|done: &mut bool| std::mem::replace(done, true)) {
        let own = &mut *batch_core::database::Database::open(database)?.connect()?;
        let cuts = match own.dialect() {
            Dialect::Postgres => {
                "SELECT format('SELECT pg_terminate_backend(%s, 5000)', pid) FROM pg_stat_activity
                 WHERE datname = current_database() AND pid <> pg_backend_pid()"
            }
            _ => {
                "SELECT CONCAT('KILL ', id) FROM information_schema.processlist
                 WHERE db = DATABASE() AND id <> CONNECTION_ID()"
            }
        };
        for cut in sql::<Text>(cuts).load::<String>(own)? {
            // MySQL refuses to end one that has closed meanwhile.
            drop(own.batch_execute(&cut));
        }
    }
    Ok(item.clone())
}

job! {
    job CutReading(url: String) {
        step read {
            reader: TableReader<Item> { table: "items", page_size: "3", database: url },
            processor: CutAt5,
            writer: CollectingWriter<Item>,
            chunk: 2,
            retry: { on: [ConnectionLost] },
        }
    }

    job CutWriting(url: String) {
        step write {
            reader: CursorReader<Item> { query: "SELECT * FROM items ORDER BY id", page_size: "3" },
            processor: CutAt5,
            writer: TableWriter<Item> { table: "copies" },
            database: url,
            chunk: 2,
            retry: { on: [ConnectionLost] },
        }
    }
}

fn a_reader_whose_connection_is_lost_is_replayed(database: &TestDatabase) {
    fill(database, 1..=9);
    create(database, "copies");
    let url = database.url().to_owned();
    let test = JobTest::new().resource(url.clone());
    assert_completes(test.run(CutReading { url: url.clone() }));
    assert_eq!(test.written::<Item>(), items(1..=9));
    assert_eq!(test.step("read").unwrap().counts.rollback, 1);

    assert_completes(test.run(CutWriting { url }));
    assert_eq!(test.step("write").unwrap().counts.rollback, 1);
    assert_eq!(read(database, TableReader::<Item>::new("copies")).unwrap(), items(1..=9));
}

#[test]
fn a_sqlite_source_is_neither_made_nor_changed() -> Result<()> {
    use diesel::connection::SimpleConnection;
    let (database, folder) =
        (&TestDatabase::new(batch_tests::Dialect::Sqlite), tempfile::tempdir()?);
    let path = folder.path().join("source.db").display().to_string();
    let read = || read(database, TableReader::<Item>::new("items").database(path.as_str()));
    assert!(format!("{:#}", read().unwrap_err()).contains("there is no database"));

    <diesel::SqliteConnection as diesel::Connection>::establish(&path)?.batch_execute(
        "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO items VALUES (1, 'n1')",
    )?;
    let before = std::fs::read(&path)?;
    assert_eq!(read()?, items([1]));
    assert!(std::fs::read(&path)? == before);
    Ok(())
}
