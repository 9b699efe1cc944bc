//! What commits with a chunk, and how large a chunk may grow.

use std::assert_matches;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use batch_core::prelude::*;
use batch_tests::{TestDatabase, on_each_database, wait_until};

use crate::support::*;

on_each_database!(
    d5_data_and_the_skip_limit_commit_and_roll_back_with_the_rows,
    d6_sql_writers_of_a_tuple_share_one_transaction_and_are_undone_together,
);

fn d5_data_and_the_skip_limit_commit_and_roll_back_with_the_rows(database: &TestDatabase) {
    create_items(database);
    let save = |data: i64| move |_: &mut Connection, step: &StepContext| step.set_data(&data);
    let saving = hooks().bad(3, "wet").once(11, save(11)).once(21, save(21)).bad(25, "torn");
    let operator = operator(database.url(), saving);
    for _ in 0..2 {
        let failed = operator.run(Load { skips: 1, ..load() }).unwrap();
        assert_fails_with(&failed, "item 25 exceeded the skip limit of 1");
        assert_eq!(operator.steps(failed.id).unwrap()[0].data().unwrap(), Some(11));
        assert_eq!(items(database).len(), 19);
    }
}

#[item_writer]
fn reject_17(items: &[i64], #[tx] _connection: &mut Connection) -> Result<()> {
    ensure!(!items.contains(&17), "not 17");
    Ok(())
}

#[item_writer]
fn announce(_items: &[i64]) {}

job! {
    job Undoable() {
        step load {
            reader: Numbers,
            writer: (Insert, Reject17),
            chunk: 10,
            skip: { on: [AnyError], limit: 1 },
        }
    }
    job Announced() {
        step load {
            reader: Numbers,
            writer: (Insert, Announce, Reject17),
            chunk: 10,
            skip: { on: [AnyError], limit: 1 },
        }
    }
}

fn d6_sql_writers_of_a_tuple_share_one_transaction_and_are_undone_together(
    database: &TestDatabase,
) {
    create_items(database);
    let operator = operator(database.url(), hooks());
    assert_completes(&operator.run(Undoable {}).unwrap());
    assert_eq!(items(database), all_but(&[17]));
    database.execute("DELETE FROM items");
    assert_fails_with(&operator.run(Announced {}).unwrap(), "cannot be undone");
    assert_eq!(items(database).len(), 10);
}

#[derive(Default)]
struct Seen {
    processed: AtomicUsize,
    numbers: Mutex<Vec<usize>>,
}

#[item_writer]
fn note_size(items: &[String], #[resource] seen: &Seen) {
    seen.numbers.lock().unwrap().push(items.len());
}

#[item_processor(pure)]
fn count(line: String, #[resource] seen: &Seen) -> Result<Option<String>> {
    seen.processed.fetch_add(1, Ordering::SeqCst);
    ensure!(line != "bad", "a bad line");
    Ok(Some(line))
}

/// Holds up the committer, and notes how far the workers have run ahead of it.
#[listener(on_skip_process)]
fn dawdle(#[resource] seen: &Seen) {
    wait_until("workers run ahead", || seen.processed.load(Ordering::SeqCst) >= 200);
    std::thread::sleep(Duration::from_millis(300));
    seen.numbers.lock().unwrap().push(seen.processed.load(Ordering::SeqCst));
}

job! {
    job Sizes(input: PathBuf) {
        step read { reader: LineReader { path: input }, writer: NoteSize }
    }
    job Ahead(input: PathBuf) {
        step copy {
            reader: LineReader { path: input.clone() },
            processor: Count,
            writer: LineWriter<String> { path: input.with_extension("out") },
            listeners: [Dawdle],
            chunk: 100,
            skip: { on: [AnyError], limit: 1 },
        }
    }
}

fn numbers_seen<J: Into<Launch>>(text: &str, job: impl Fn(PathBuf) -> J) -> Vec<usize> {
    let (folder, seen) = (tempfile::tempdir().unwrap(), Arc::new(Seen::default()));
    let input = folder.path().join("in");
    std::fs::write(&input, text).unwrap();
    let operator = builder(":memory:", hooks()).shared_resource(seen.clone()).build().unwrap();
    assert_completes(&operator.run(job(input)).unwrap());
    std::mem::take(&mut seen.numbers.lock().unwrap())
}

#[test]
fn d13_an_automatic_chunk_of_large_items_ends_on_bytes() {
    let sizes =
        numbers_seen(&format!("{}\n", "x".repeat(512 << 10)).repeat(64), |input| Sizes { input });
    assert!(sizes.iter().sum::<usize>() == 64 && sizes.iter().all(|&size| size <= 32), "{sizes:?}");
}

#[test]
fn d13_only_the_committer_skips_and_workers_wait_for_it() {
    let ahead = numbers_seen(&format!("bad\n{}", "good\n".repeat(50_000)), |input| Ahead { input });
    assert_matches!(ahead[..], [200..10_000]);
}
