//! The components for diesel's typed queries.

use std::num::NonZeroUsize;

use batch_core::database::Connection;
use batch_core::io::DieselQuery;
use batch_core::prelude::*;
use batch_tests::{TestDatabase, on_each_database};
use diesel::{ExpressionMethods, Insertable, QueryDsl, QueryResult, Queryable, RunQueryDsl};

use crate::contract::check_writer;
use crate::support::{
    assert_completes, assert_fails, contract, create, failure, fill, ids, jobs, read, write,
};

on_each_database!(
    typed_components_keep_the_contract,
    typed_components_run_in_a_job,
    a_page_that_could_lose_rows_is_an_error,
    a_big_typed_insert_is_split_and_classified,
);

diesel::table!(items (id) { id -> BigInt, name -> Nullable<Text> });
diesel::table!(copies (id) { id -> BigInt, name -> Nullable<Text> });

#[derive(Debug, PartialEq, Queryable, Insertable)]
#[diesel(table_name = items, table_name = copies)]
struct Row {
    id: i64,
    name: Option<String>,
}

fn rows(ids: impl Iterator<Item = i64>) -> Vec<Row> {
    ids.map(|id| Row { id, name: Some(format!("n{id}")) }).collect()
}

fn page(connection: &mut Connection, after: Option<i64>, limit: i64) -> QueryResult<Vec<Row>> {
    items::table
        .filter(items::id.gt(after.unwrap_or(0)))
        .order(items::id)
        .limit(limit)
        .load(connection)
}

fn insert_each(connection: &mut Connection, rows: &[Row]) -> QueryResult<usize> {
    rows.iter()
        .map(|row| {
            diesel::insert_into(items::table)
                .values((items::id.eq(row.id), items::name.eq(&row.name)))
                .execute(connection)
        })
        .sum()
}

fn typed_components_keep_the_contract(database: &TestDatabase) {
    fill(database, 1..=5);
    let (size, key) = (NonZeroUsize::new(2), |row: &Row| row.id);
    contract(database).reader(|| DieselReader::new(page, key, size), &rows(1..=5)).unwrap();
    let query = DieselQuery::new(items::table.filter(items::id.ne(5)).order(items::id.desc()));
    let cursor = || DieselCursorReader::new(query.clone(), key, size);
    contract(database).reader(cursor, &rows((1..=4).rev())).unwrap();
    let (mut reader, step) = (cursor(), contract(database).step());
    reader.open(None, &step).unwrap();
    assert_eq!([(); 2].map(|()| reader.read(&step).unwrap().unwrap().id), [4, 3]);
    let after_two = reader.checkpoint().unwrap();
    reader.close(&step).unwrap();
    // The second row is still 3.
    database.execute("UPDATE items SET id = 6 WHERE id = 4");
    assert_fails(cursor().open(Some(after_two), &step), "--new");

    check_writer(database, "", &rows(1..=3), InsertWriter::<Row, items::table>::default);
    check_writer(database, "", &rows(1..=3), || DieselWriter::new(insert_each));
}

job! {
    job Typed(most: i64) {
        step copy -> delete {
            reader: DieselReader<Row, i64> {
                page: |connection, after, limit| {
                    let rows = items::table.filter(items::id.gt(after.unwrap_or(0))).filter(items::id.le(most));
                    rows.order(items::id).limit(limit).load(connection)
                },
                key: |row| row.id,
            },
            writer: InsertWriter<Row, copies::table>,
            chunk: 4,
        }
        step delete {
            reader: DieselCursorReader<Row, i64> {
                query: DieselQuery::new(copies::table.order(copies::id)),
                key: |row| row.id,
            },
            writer: DieselWriter<Row> {
                write: |connection, rows| {
                    let copied = items::id.eq_any(rows.iter().map(|row| row.id));
                    diesel::delete(items::table.filter(copied)).execute(connection)
                },
            },
        }
    }
}

fn typed_components_run_in_a_job(database: &TestDatabase) {
    fill(database, 1..=12);
    create(database, "copies");
    let test = jobs(database).fail_once_at(6);
    failure(test.run(Typed { most: 10 }));
    assert_completes(test.restart());
    assert_eq!(ids(database, "copies"), Vec::from_iter(1..=10));
    assert_eq!(ids(database, "items"), [11, 12]);
}

fn a_page_that_could_lose_rows_is_an_error(database: &TestDatabase) {
    fill(database, 1..=4);
    let size = NonZeroUsize::new(2);
    let tied = DieselReader::new(page, |row| if row.id == 3 { 2 } else { row.id }, size);
    assert_fails(read(database, tied), "a key came twice");
    let stuck =
        DieselReader::new(|connection, _, limit| page(connection, None, limit), |row| row.id, size);
    assert_fails(read(database, stuck), "a key came twice");
}

fn a_big_typed_insert_is_split_and_classified(database: &TestDatabase) {
    create(database, "items");
    let writer = InsertWriter::<Row, items::table>::default;
    write(database, writer(), &rows(1..=33_000)).unwrap();
    assert_eq!(ids(database, "items").len(), 33_000);
    let error = write(database, writer(), &rows(7..=7)).unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&RejectedRow::Duplicate));
}
