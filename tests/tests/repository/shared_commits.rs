//! Changes that share a transaction are each stored once, or fail alone.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use batch_core::prelude::*;
use batch_tests::{Dialect, TestDatabase};
use diesel::connection::SimpleConnection;

use crate::support::*;

const PARTITIONS: usize = 40;

/// Waits for the other partitions and the test, and then for the test's lock.
#[batchlet]
fn meet(#[resource] barrier: &Barrier) {
    barrier.wait();
    barrier.wait();
}

job! {
    job Meeting {
        step meet { partition: { partitions: 40, threads: 40 }, batchlet: Meet }
    }

    job CopyNumbers(input: PathBuf, output: PathBuf) {
        step copy {
            reader: JsonLinesReader<i64> { path: input },
            writer: JsonLinesWriter<i64> { path: output },
            skip: { on: [MalformedRecord], limit: 1 },
        }
    }
}

#[test]
fn on_sqlite_a_change_that_fails_takes_none_of_those_queued_with_it() {
    // One undoes its statement, and the other the whole transaction.
    for how in ["ABORT", "ROLLBACK"] {
        let database = TestDatabase::new(Dialect::Sqlite);
        let barrier = Arc::new(Barrier::new(PARTITIONS + 1));
        let builder = Operator::builder().database(database.url()).shared_resource(barrier.clone());
        let operator = builder.build().unwrap();
        // By then, a partition's end has changed its row once already.
        database.execute(&format!(
            "CREATE TRIGGER refuse AFTER UPDATE OF STATUS ON BATCH_STEP_EXECUTION
             WHEN NEW.STATUS = 'COMPLETED' AND NEW.STEP_NAME LIKE '%7'
             BEGIN SELECT RAISE({how}, 'not a seven'); END"
        ));
        let job = operator.start(Meeting).unwrap();
        barrier.wait();
        let mut holder = database.connect();
        holder.batch_execute("BEGIN IMMEDIATE").unwrap();
        barrier.wait();
        std::thread::sleep(Duration::from_millis(200));
        holder.batch_execute("COMMIT").unwrap();

        assert_fails_with(&job.wait().unwrap(), "4 of 40 partitions failed");
        // Each row has been changed once: by its own end, or else by the job's.
        let rows = database.texts(
            "SELECT STATUS || ' ' || VERSION FROM BATCH_STEP_EXECUTION WHERE STEP_NAME LIKE '%:%'
             ORDER BY STEP_NAME LIKE '%7'",
        );
        assert_eq!(rows, [vec!["COMPLETED 1"; 36], vec!["FAILED 1"; 4]].concat(), "{how}");
    }
}

#[test]
fn a_last_chunk_is_kept_with_its_skips_although_the_finish_that_it_waited_for_fails() {
    let (database, folder) = (TestDatabase::new(Dialect::Sqlite), tempfile::tempdir().unwrap());
    let [input, output] = ["in", "out"].map(|name| folder.path().join(name));
    fs::write(&input, "1\ntwo\n3\n").unwrap();
    let job = || CopyNumbers { input: input.clone(), output: output.clone() };
    let operator = operator(database.url(), hooks());
    database.execute(
        "CREATE TRIGGER refuse BEFORE UPDATE ON BATCH_STEP_EXECUTION_CONTEXT
         WHEN NEW.SHORT_CONTEXT ->> 'finished' IS NOT NULL BEGIN SELECT RAISE(ABORT, 'not yet'); END",
    );
    assert_fails_with(&operator.run(job()).unwrap(), "a restart resumes after item 3");
    let (counts, skipped) = totals(&operator);
    assert_eq!((counts.write, skipped, output.exists()), (2, vec![2], false));

    database.execute("DROP TRIGGER refuse");
    assert_completes(&operator.run(job()).unwrap());
    let (counts, skipped) = totals(&operator);
    assert_eq!((counts.write, skipped), (2, vec![2]));
    assert_eq!(fs::read_to_string(&output).unwrap(), "1\n3\n");
}
