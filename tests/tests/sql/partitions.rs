//! Ranges of a key share a table's rows among partitions.

use std::num::NonZeroUsize;

use batch_core::artifact::PartitionMapper;
use batch_core::prelude::*;
use batch_tests::{TestDatabase, on_each_database};

use crate::support::*;

on_each_database!(ranges_are_even_whatever_the_keys, partitions_handle_each_row_once);

fn ranges<K: serde::de::DeserializeOwned>(
    database: &TestDatabase,
    mapper: KeyRangeMapper,
) -> Result<Vec<(K, K)>> {
    let plan = mapper.partitions(NonZeroUsize::new(3)).map(&contract(database).step())?;
    plan.partitions.iter().map(|range| range.bounds()).collect()
}

fn ranges_are_even_whatever_the_keys(database: &TestDatabase) {
    fill(database, [i64::MIN, 1, 2, 3, 4, 5, 1_000, i64::MAX]);
    let mapper = || KeyRangeMapper::new("items");
    let numbers = |mapper| ranges::<i64>(database, mapper).unwrap();
    assert_eq!(numbers(mapper()), [(i64::MIN, 2), (3, 5), (1_000, i64::MAX)]);
    assert_eq!(numbers(mapper().filter("id = :id").parameters([("id", 4)])), [(4, 4)]);
    assert_eq!(numbers(mapper().filter("id = 0")), []);

    database.execute("UPDATE items SET name = CASE WHEN id < 5 THEN 'a' ELSE 'b' END");
    let names = ranges::<char>(database, mapper().column("name"));
    assert_eq!(names.unwrap(), [('a', 'a'), ('b', 'b')]);
    database.execute("UPDATE items SET name = NULL WHERE id = 1");
    assert_fails(ranges::<char>(database, mapper().column("name")), "is NULL");
}

job! {
    job Shared {
        step copy -> rename {
            reader: TableReader<Item> { table: "items" },
            writer: TableWriter<Item> { table: "copies" },
            chunk: 10,
            partition: { mapper: KeyRangeMapper { table: "items", partitions: "4" } },
        }
        step rename -> careless {
            batchlet: SqlBatchlet { sql: "UPDATE copies SET name = 'x' WHERE id BETWEEN :first AND :last" },
            partition: { mapper: KeyRangeMapper { table: "copies", filter: "id <= 50" } },
        }
        step careless {
            reader: CursorReader<Item> { query: "SELECT * FROM items ORDER BY id" },
            writer: TableWriter<Item> { table: "copies", mode: "upsert" },
            partition: { mapper: KeyRangeMapper { table: "items" } },
        }
    }
}

fn partitions_handle_each_row_once(database: &TestDatabase) {
    fill(database, 1..=200);
    create(database, "copies");
    let test = jobs(database).fail_once_at(95);
    failure(test.run(Shared {}));
    let message = failure(test.restart());
    assert!(message.contains("every partition would read every row"), "{message}");
    assert_eq!(ids(database, "copies"), Vec::from_iter(1..=200));
    assert_eq!(database.numbers("SELECT COUNT(*) FROM copies WHERE name = 'x'"), [50]);
}
