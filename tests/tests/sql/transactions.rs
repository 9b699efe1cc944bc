//! `#[tx]` and the batchlet work in the transaction that commits with the step.

use batch_core::prelude::*;
use batch_core::testing::VecReader;
use batch_tests::{TestDatabase, on_each_database};
use diesel::prelude::*;

use crate::support::{assert_completes, create, failure, fill, ids, jobs};

on_each_database!(
    a_skipped_item_leaves_nothing_behind,
    a_batchlet_commits_all_of_its_statements_or_none,
);

diesel::table!(audit (id) { id -> BigInt });
diesel::table!(items (id) { id -> BigInt });

#[derive(Debug, thiserror::Error)]
#[error("unlucky")]
struct Unlucky;

#[item_processor]
fn note(id: i64, #[tx] connection: &mut batch_core::database::Connection) -> Result<i64> {
    diesel::insert_into(audit::table).values(audit::id.eq(id)).execute(connection)?;
    if id == 3 { Err(Unlucky.into()) } else { Ok(id) }
}

#[item_writer]
fn store(ids: &[i64], #[tx] connection: &mut batch_core::database::Connection) -> Result<()> {
    for id in ids {
        let insert = diesel::insert_into(items::table).values(items::id.eq(id));
        insert.execute(connection).map_err(RejectedRow::classify)?;
    }
    Ok(())
}

job! {
    job Audited {
        step store {
            reader: VecReader<i64>,
            processor: Note,
            writer: Store,
            chunk: 4,
            skip: { on: [Unlucky, RejectedRow], limit: 2 },
        }
    }

    job Tidy(below: i64, add: i64) {
        step tidy {
            batchlet: SqlBatchlet {
                sql: "DELETE FROM items WHERE id < :below; INSERT INTO items VALUES (:add, 'a;b');",
                parameters: [("below", below), ("add", add)],
            },
        }
    }
}

fn a_skipped_item_leaves_nothing_behind(database: &TestDatabase) {
    create(database, "audit");
    fill(database, [6]);
    let test = jobs(database).items(1..=8_i64).fail_once_at(7);
    failure(test.run(Audited {}));
    assert_eq!(ids(database, "audit"), [1, 2, 4]);
    assert_completes(test.restart());
    assert_eq!(ids(database, "audit"), [1, 2, 4, 5, 6, 7, 8]);
    assert_eq!(ids(database, "items"), [1, 2, 4, 5, 6, 7, 8]);
}

fn a_batchlet_commits_all_of_its_statements_or_none(database: &TestDatabase) {
    fill(database, 1..=4);
    assert!(
        failure(jobs(database).run(Tidy { below: 3, add: 4 })).contains("statement 2 (INSERT)")
    );
    assert_eq!(ids(database, "items"), [1, 2, 3, 4]);
    assert_completes(jobs(database).run(Tidy { below: 3, add: 5 }));
    assert_eq!(ids(database, "items"), [3, 4, 5]);
}
