//! Values arrive unchanged, whichever way they travel.

use std::collections::BTreeMap;

use batch_core::io::{Parameters, WriteMode};
use batch_core::prelude::*;
use batch_tests::{Dialect, TestDatabase, on_each_database, on_servers};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time, date, time};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{assert_fails, read, write};

on_each_database!(
    every_type_comes_back_from_every_writer_and_reader,
    the_database_understands_what_is_written,
    random_rows_come_back,
    a_value_that_does_not_fit_its_field_is_never_rounded,
    names_and_values_stay_text,
    a_column_under_an_alias_never_fills_the_next_field,
    tuples_maps_and_lone_values_are_rows,
);
on_servers!(text_becomes_the_type_of_its_column, a_value_that_does_not_fit_its_column_is_rejected);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Colour {
    Red,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Everything {
    id: u32,
    paid: Option<bool>,
    amount: Option<String>,
    ratio: Option<f32>,
    day: Option<Date>,
    hour: Option<Time>,
    seen: Option<DateTime>,
    sent: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    bytes: Option<Vec<u8>>,
    colour: Option<Colour>,
    tags: Option<Vec<String>>,
    extra: Option<serde_json::Value>,
}

fn everything(database: &TestDatabase) -> Vec<Everything> {
    let [decimal, civil, instant, bytes, tags, json] = match database.dialect() {
        Dialect::Sqlite => ["TEXT", "DATETIME", "TIMESTAMP", "BLOB", "TEXT", "JSON"],
        Dialect::Postgres => {
            ["NUMERIC(30, 4)", "TIMESTAMP", "TIMESTAMPTZ", "BYTEA", "TEXT[]", "JSONB"]
        }
        Dialect::Mysql => ["DECIMAL(30, 4)", "DATETIME(6)", "DATETIME(6)", "BLOB", "JSON", "JSON"],
    };
    database.execute(&format!(
        "CREATE TABLE everything (id INTEGER PRIMARY KEY, paid BOOLEAN, amount {decimal},
         ratio REAL, day DATE, hour TIME, seen {civil}, sent {instant}, note TEXT, bytes {bytes},
         colour VARCHAR(9), tags {tags}, extra {json})"
    ));
    let full = Everything {
        id: 2,
        paid: Some(true),
        amount: Some("-12345678901234567890.1234".into()),
        ratio: Some(0.1),
        day: Some(date(1999, 12, 31)),
        hour: Some(time(23, 59, 58, 0)),
        seen: Some(date(2024, 2, 29).at(1, 2, 3, 456_789_000)),
        sent: "2024-03-01T08:00:00.25+09:00".parse().ok(),
        note: Some("tab\t line\r\n \\N \\. '請求' 🧾".into()),
        bytes: Some(vec![0, 255, b'\\', b'\n']),
        colour: Some(Colour::Red),
        tags: Some(vec!["a,\"b\"\\".into(), "NULL".into()]),
        extra: Some(json!({ "a": [1, null] })),
    };
    let empty = Everything {
        id: 3,
        paid: Some(false),
        note: Some(String::new()),
        bytes: Some(Vec::new()),
        tags: Some(Vec::new()),
        ..Everything::default()
    };
    vec![Everything { id: 1, ..Everything::default() }, full, empty]
}

fn every_type_comes_back_from_every_writer_and_reader(database: &TestDatabase) {
    let (rows, table) = (everything(database), || TableWriter::new("everything"));
    let check = |written: Result<()>| {
        written.unwrap();
        assert_eq!(read(database, TableReader::<Everything>::new("everything")).unwrap(), rows);
        let large_pages =
            TableReader::new("everything").page_size(std::num::NonZeroUsize::new(999));
        assert_eq!(read::<TableReader<Everything>>(database, large_pages).unwrap(), rows);
        let cursor = CursorReader::<Everything>::new("SELECT * FROM everything ORDER BY id");
        assert_eq!(read(database, cursor).unwrap(), rows);
        database.execute("DELETE FROM everything");
    };
    check(write(database, table(), &rows));
    check(write(database, table().mode(WriteMode::Upsert), &rows));
    let sql = "INSERT INTO everything VALUES (:id, :paid, :amount, :ratio, :day, :hour, :seen,
        :sent, :note, :bytes, :colour, :tags, :extra)";
    check(write(database, SqlWriter::new(sql), &rows));
    database.execute("INSERT INTO everything (id) VALUES (1), (2), (3)");
    check(write(database, table().mode(WriteMode::Update), &rows));
}

fn a_column_under_an_alias_never_fills_the_next_field(database: &TestDatabase) {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Renamed {
        #[serde(alias = "b")]
        a: i64,
        c: i64,
    }
    let rows = |list| read(database, CursorReader::<Renamed>::new(format!("SELECT {list}")));
    assert_eq!(rows("3 AS c, 2 AS b").unwrap(), [Renamed { a: 2, c: 3 }]);
    assert_fails(rows("1 AS a, 2 AS b, 3 AS c"), "`a` is repeated");
}

fn the_database_understands_what_is_written(database: &TestDatabase) {
    let rows = everything(database);
    write(database, TableWriter::new("everything"), &rows).unwrap();
    let sent = match database.dialect() {
        Dialect::Sqlite => "datetime(sent) = '2024-02-29 23:00:00'",
        _ => "sent = '2024-02-29 23:00:00.25'",
    };
    let matching =
        format!("SELECT COUNT(*) FROM everything WHERE paid AND day = '1999-12-31' AND {sent}");
    assert_eq!(database.numbers(&matching), [1]);
    assert_eq!(database.numbers("SELECT COUNT(*) FROM everything WHERE note IS NULL"), [1]);

    let Everything { paid, amount, day, sent, .. } = &rows[1];
    let parameters = Parameters::new()
        .with("paid", paid)
        .with("amount", amount)
        .with("day", day)
        .with("at", sent);
    let query = "SELECT id FROM everything
        WHERE paid = :paid AND amount = :amount AND day >= :day AND sent = :at";
    let found = read(database, PagingReader::<i64>::new(query, "id").parameters(parameters));
    assert_eq!(found.unwrap(), [2]);
}

fn random_rows_come_back(database: &TestDatabase) {
    let bytes = if database.dialect() == Dialect::Postgres { "BYTEA" } else { "BLOB" };
    let columns = format!("a BIGINT, b SMALLINT, c DOUBLE PRECISION, d TEXT, e BOOLEAN, f {bytes}");
    // On PostgreSQL the first takes binary COPY, and the second text.
    database.execute(&format!("CREATE TABLE plain (id INTEGER PRIMARY KEY, {columns})"));
    database.execute(&format!("CREATE TABLE dated (id NUMERIC(9) PRIMARY KEY, {columns})"));
    let text = proptest::option::of("[^\0]{0,9}|[\\\\\t\n\rN.']{0,4}");
    let row = (
        any::<i64>(),
        any::<i16>(),
        prop::num::f64::NORMAL,
        text,
        any::<Option<bool>>(),
        any::<Vec<u8>>(),
    );
    let config = Config { cases: 8, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let check = |rows: Vec<_>| {
        let rows: Vec<_> =
            (0..).zip(rows).map(|(id, (a, b, c, d, e, f))| (id, a, b, c, d, e, f)).collect();
        for table in ["plain", "dated"] {
            database.execute(&format!("DELETE FROM {table}"));
            write(database, TableWriter::new(table), &rows).unwrap();
            prop_assert_eq!(
                &rows,
                &read(
                    database,
                    TableReader::<(i32, i64, i16, f64, Option<String>, Option<bool>, Vec<u8>)>::new(
                        table
                    )
                )
                .unwrap()
            );
        }
        Ok(())
    };
    runner.run(&prop::collection::vec(row, 1..300), check).unwrap();
}

fn a_value_that_does_not_fit_its_field_is_never_rounded(database: &TestDatabase) {
    fn one<T: serde::de::DeserializeOwned + 'static>(
        database: &TestDatabase,
        value: &str,
    ) -> Result<T> {
        Ok(read(database, CursorReader::new(format!("SELECT {value} AS amount")))?.remove(0))
    }
    assert_eq!(one::<i64>(database, "12.00").unwrap(), 12);
    assert_eq!(one::<f64>(database, "12.5").unwrap(), 12.5);
    assert_fails(one::<i64>(database, "12.5"), "row 1: `amount`: the value does not fit `i64`");
    assert_fails(one::<u8>(database, "256"), "expected u8");
    assert_fails(one::<bool>(database, "2"), "not true, false");
    assert_fails(one::<String>(database, "NULLIF(1, 1)"), "NULL");
    assert_eq!(one::<Option<i64>>(database, "NULL").unwrap(), None);
    let instant = one::<Timestamp>(database, "'2024-01-02 03:04:05'").unwrap();
    assert_eq!(instant.to_string(), "2024-01-02T03:04:05Z");
}

#[test]
fn sqlite_is_not_left_to_round_a_decimal_or_drop_a_nan() {
    let database = &TestDatabase::new(Dialect::Sqlite);
    database.execute("CREATE TABLE money (amount DECIMAL(30, 4))");
    let write_text = |text: &'static str| write(database, TableWriter::new("money"), &[text]);
    assert_fails(write_text("12345678901234.5678"), "declare the column TEXT");
    assert_fails(write(database, TableWriter::new("money"), &[f64::NAN]), "NaN");
    write_text("1234567890123.4500").unwrap();
    let found = read(database, CursorReader::<String>::new("SELECT * FROM money"));
    assert_eq!(found.unwrap(), ["1234567890123.45"]);
}

fn text_becomes_the_type_of_its_column(database: &TestDatabase) {
    let civil = if database.dialect() == Dialect::Postgres { "TIMESTAMP" } else { "DATETIME" };
    database.execute(&format!(
        "CREATE TABLE plain (id BIGINT PRIMARY KEY, paid BOOLEAN, ratio REAL, code TEXT);
         CREATE TABLE dated (id BIGINT PRIMARY KEY, seen {civil}, note TEXT)"
    ));
    write(database, TableWriter::new("plain"), &[("7", "1", "0.5", 8)]).unwrap();
    let found = read(database, TableReader::<(i64, bool, f64, String)>::new("plain"));
    assert_eq!(found.unwrap(), [(7, true, 0.5, "8".into())]);

    let at = "2024-03-01T08:00:00+09:00";
    write(database, TableWriter::new("dated"), &[(1, at, at)]).unwrap();
    let found = read(database, TableReader::<(i64, String, String)>::new("dated"));
    assert_eq!(found.unwrap(), [(1, "2024-02-29T23:00:00".into(), at.into())]);
}

fn a_value_that_does_not_fit_its_column_is_rejected(database: &TestDatabase) {
    database.execute("CREATE TABLE narrow (id SMALLINT PRIMARY KEY, code VARCHAR(2), day DATE)");
    let bad = [
        ("70000", "ab", None),
        ("x", "ab", None),
        ("1", "abc", None),
        ("1", "ab", Some("2023-02-29")),
    ];
    for row in bad {
        let results = [
            write(database, TableWriter::new("narrow"), &[row]),
            write(database, TableWriter::new("narrow").mode(WriteMode::Upsert), &[row]),
            write(database, SqlWriter::new("INSERT INTO narrow VALUES (:1, :2, :3)"), &[row]),
        ];
        let binary = TableWriter::new("narrow").columns(["id", "code"]);
        let binary = row.2.is_none().then(|| write(database, binary, &[(row.0, row.1)]));
        for error in results.into_iter().chain(binary).map(Result::unwrap_err) {
            assert_eq!(error.downcast_ref(), Some(&RejectedRow::Value), "{row:?}: {error:#}");
        }
    }
}

fn names_and_values_stay_text(database: &TestDatabase) {
    let (table, column) = match database.dialect() {
        Dialect::Mysql => ("`a\"; ``:b?`", "`order by`"),
        _ => ("\"a\"\"; `:b?\"", "\"order by\""),
    };
    database.execute(&format!("CREATE TABLE {table} ({column} VARCHAR(50) PRIMARY KEY)"));
    let row = |text: &str| BTreeMap::from([("order by".to_owned(), text.to_owned())]);
    let rows = [row("'); DROP TABLE x; --"), row("z\\' :name $1 ?")];
    write(database, TableWriter::new("a\"; `:b?"), &rows).unwrap();
    let reader =
        TableReader::<BTreeMap<_, _>>::new("a\"; `:b?").page_size(std::num::NonZeroUsize::MIN);
    assert_eq!(read(database, reader).unwrap(), rows);

    let query = format!(
        "SELECT ':a;''' AS one /* :b; */ FROM {table} -- :c;\n WHERE {column} = :text; -- the end"
    );
    let reader = CursorReader::<String>::new(&query).parameters([("text", &rows[1]["order by"])]);
    assert_eq!(read(database, reader).unwrap(), [":a;'"]);
}

fn tuples_maps_and_lone_values_are_rows(database: &TestDatabase) {
    crate::support::create(database, "items");
    write(database, TableWriter::new("items").columns(["name", "id"]), &[("a", 1)]).unwrap();
    write(database, TableWriter::new("items").columns(["id"]), &[2]).unwrap();
    let maps = [json!({ "ID": 3, "name": "[1]" }), json!({ "ID": 4 })];
    write(database, TableWriter::new("items"), &maps).unwrap();
    let expected = [(1, Some("a")), (2, None), (3, Some("[1]")), (4, None)];
    let expected = expected.map(|(id, name)| json!({ "id": id, "name": name }));
    assert_eq!(read(database, TableReader::<serde_json::Value>::new("items")).unwrap(), expected);

    let growing = [json!({ "id": 5 }), json!({ "id": 6, "name": "lost" })];
    assert_fails(
        write(database, TableWriter::new("items"), &growing),
        "a field `name` that the first had not",
    );
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs BATCH_TEST_POSTGRES_URL, from scripts/servers"]
fn postgres_own_types_views_and_schemas() {
    let database = &TestDatabase::new(Dialect::Postgres);
    database.execute(
        "CREATE SCHEMA other; CREATE TYPE mood AS ENUM ('sad', 'glad');
         CREATE DOMAIN code AS VARCHAR(2);
         CREATE TABLE other.moods (mood mood, id UUID PRIMARY KEY, code code, until DATE);
         CREATE VIEW seen AS SELECT * FROM other.moods",
    );
    let row = |mood: &str, id: u8, code: &str| {
        let id = format!("00000000-0000-0000-0000-00000000000{id}");
        (mood.to_owned(), id, code.to_owned(), "infinity".to_owned())
    };
    let rows = [row("sad", 2, "a"), row("glad", 1, "b"), row("glad", 3, "c")];
    write(database, TableWriter::new("other.moods"), &rows[..1]).unwrap();
    write(database, TableWriter::new("seen"), &rows[1..]).unwrap();
    assert_fails(write(database, TableWriter::new("seen"), &[row("sad", 4, "abc")]), "too long");
    let reader = || TableReader::new("other.moods").key(["mood"]);
    crate::support::contract(database).reader(reader, &rows).unwrap();

    let query = "SELECT ($x$:a;$x$ || E'\\':b' || (ARRAY[:n::int])[1:1]::text) AS text";
    let found = read(database, CursorReader::<String>::new(query).parameters([("n", 5)]));
    assert_eq!(found.unwrap(), [":a;':b{5}"]);
}

#[cfg(feature = "mysql")]
#[test]
#[ignore = "needs BATCH_TEST_MYSQL_URL, from scripts/servers"]
fn mysql_own_types_and_engines() {
    let database = &TestDatabase::new(Dialect::Mysql);
    database.execute(
        "CREATE TABLE own (id BIGINT UNSIGNED PRIMARY KEY, paid BIT, code CHAR(2) COLLATE utf8mb4_bin,
           mood ENUM('sad', 'glad'));
         CREATE TABLE fragile (id INT) ENGINE=MyISAM",
    );
    let rows = [2, 1, 0].map(|less| (u64::MAX - less, less == 1, "é".to_owned(), "sad".to_owned()));
    write(database, TableWriter::new("own"), &rows).unwrap();
    crate::support::contract(database).reader(|| TableReader::new("own"), &rows).unwrap();
    assert_fails(
        read(database, TableReader::<serde_json::Value>::new("own").key(["mood"])),
        "ENUM",
    );
    assert_fails(write(database, TableWriter::new("fragile"), &[1]), "cannot roll back");
}
