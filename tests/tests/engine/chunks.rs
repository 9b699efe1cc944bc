//! Chunk steps that meet no error, or one that ends them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use batch_core::Counts;
use batch_core::prelude::*;
use batch_core::testing::{CollectingWriter, JobTest, VecReader};

use crate::support::*;

job! {
    job Sifting(#[non_identifying] chunk: Option<usize>) {
        step sift { reader: VecReader<i64>, processor: Sift, writer: CollectingWriter<i64>, chunk: chunk }
    }
}

#[test]
fn counts_are_those_of_the_committed_chunks() -> Result<()> {
    let test = Script::of([(At::Process, 25, Fault::Crash)]).test(30);

    let failed = test.run(Sifting { chunk: Some(10) })?;
    assert_eq!(
        failed.error.as_deref(),
        Some(
            "job `sifting` (execution 1), step `sift`: item 25 could not be processed; a restart \
             resumes after item 20\ncaused by: it crashed"
        )
    );
    let counts =
        Counts { read: 20, filter: 2, write: 18, commit: 2, rollback: 1, ..Counts::default() };
    assert_eq!(test.step("sift")?.counts, counts);

    assert_completes(&test.restart()?);
    let counts = Counts { read: 10, filter: 2, write: 8, commit: 2, ..Counts::default() };
    assert_eq!(test.step("sift")?.counts, counts);
    assert_eq!(test.written::<i64>(), Vec::from_iter((1..=30).filter(|n| n % 7 != 0)));
    Ok(())
}

#[item_writer]
fn note_sizes(items: &[i64], #[resource] sizes: &Mutex<Vec<usize>>) {
    sizes.lock().unwrap().push(items.len());
}

job! {
    job Sizing(#[non_identifying] time_limit: Option<Duration>) {
        step size { reader: VecReader<i64>, writer: NoteSizes, time_limit: time_limit }
    }
}

fn sizes(items: i64, time_limit: Option<Duration>) -> Result<Vec<usize>> {
    let sizes = Arc::new(Mutex::new(Vec::<usize>::new()));
    let test = JobTest::new().items(0..items).shared_resource(sizes.clone());
    assert_completes(&test.run(Sizing { time_limit })?);
    let sizes = sizes.lock().unwrap().clone();
    assert!(test.step("size")?.counts.commit >= sizes.len() as u64, "each write has its commit");
    Ok(sizes)
}

#[test]
fn an_automatic_chunk_starts_small_and_grows_up_to_a_cap() -> Result<()> {
    let sizes = sizes(100_000, None)?;
    assert!(sizes[0] <= 16);
    assert!((1_000..=16_384).contains(sizes.iter().max().unwrap()), "{sizes:?}");
    assert_eq!(sizes.iter().sum::<usize>(), 100_000);
    Ok(())
}

#[test]
fn a_time_limit_ends_a_chunk() -> Result<()> {
    assert_eq!(sizes(3, Some(Duration::from_nanos(1)))?, [1, 1, 1]);
    Ok(())
}

#[item_processor]
fn describe(item: &i64) -> String {
    format!("#{item}")
}

#[item_writer]
fn note_lengths(items: &[String], #[resource] sizes: &Mutex<Vec<usize>>) {
    sizes.lock().unwrap().extend(items.iter().map(String::len));
}

#[test]
fn processors_chain_and_writers_fan_out() -> Result<()> {
    job! {
        job Chained {
            step both {
                reader: VecReader<i64>,
                processor: (Sift, Describe),
                writer: (CollectingWriter<String>, NoteLengths),
            }
        }
    }
    let lengths = Arc::new(Mutex::new(Vec::<usize>::new()));
    let test = JobTest::new().items([6_i64, 7, 10]).shared_resource(Script::of([]));
    let test = test.shared_resource(lengths.clone());

    assert_completes(&test.run(Chained {})?);
    assert_eq!(test.written::<String>(), ["#6", "#10"]);
    assert_eq!(*lengths.lock().unwrap(), [2, 3]);
    Ok(())
}

#[test]
fn a_route_gives_each_item_to_one_writer_across_a_restart() -> Result<()> {
    job! {
        job Routed {
            step route {
                reader: VecReader<i64>,
                writer: route { |item| item % 2 == 0 => Insert, _ => CollectingWriter<i64> },
                chunk: 3,
            }
        }
    }
    let test = Script::of([(At::Write, 6, Fault::Crash)]).test(8);

    assert_fails_with(&test.run(Routed {})?, "it crashed");
    assert_completes(&test.restart()?);
    assert_eq!(rows(test.operator()?), [2, 4, 6, 8]);
    assert_eq!(test.written::<i64>(), [1, 3, 5, 7]);
    Ok(())
}

#[derive(Artifact)]
pub(crate) struct RunningTotal {
    total: i64,
}

#[item_processor]
impl RunningTotal {
    fn open(&mut self, from: Option<i64>) {
        self.total = from.unwrap_or(0);
    }

    fn process(&mut self, item: i64) -> i64 {
        self.total += item;
        self.total
    }

    fn checkpoint(&self) -> i64 {
        self.total
    }
}

#[test]
fn a_processors_state_goes_back_with_the_checkpoint() -> Result<()> {
    job! {
        job Totals {
            step add { reader: VecReader<i64>, processor: RunningTotal, writer: CollectingWriter<i64>, chunk: 2 }
        }
    }
    let test = JobTest::new().items(1..=5_i64).fail_once_at(4);

    assert_eq!(test.run(Totals {})?.status, BatchStatus::Failed);
    assert_completes(&test.restart()?);
    assert_eq!(test.written::<i64>(), [1, 3, 6, 10, 15]);
    Ok(())
}

#[derive(Artifact)]
struct Forgetful {
    count: i64,
}

#[item_reader]
impl Forgetful {
    fn read(&mut self) -> Option<i64> {
        self.count += 1;
        (self.count <= 5).then_some(self.count)
    }
}

job! {
    job Forgetting as "copy" {
        name: "copy",
        step copy { reader: Forgetful, writer: CollectingWriter<i64>, chunk: 2 }
    }

    job Remembering as "copy" {
        name: "copy",
        step copy { reader: VecReader<i64>, writer: CollectingWriter<i64>, chunk: 2 }
    }
}

#[test]
fn a_reader_without_a_checkpoint_is_not_restarted_over_committed_items() -> Result<()> {
    let test = JobTest::new().fail_once_at(4);

    test.run(Forgetting {})?;
    assert_fails_with(&test.restart()?, "`Forgetful` keeps no checkpoint");
    assert_eq!(test.written::<i64>(), [1, 2]);
    Ok(())
}

#[test]
fn under_the_standard_a_reader_repeats_items_only_if_it_has_an_empty_checkpoint() -> Result<()> {
    #[derive(Artifact)]
    struct Repeating {
        count: i64,
    }
    #[item_reader]
    impl Repeating {
        fn read(&mut self) -> Option<i64> {
            self.count += 1;
            (self.count <= 4).then_some(self.count)
        }

        fn checkpoint(&self) {}
    }
    job! {
        job Silent { rules: jsr352, step copy { reader: Forgetful, writer: CollectingWriter<i64>, chunk: 2 } }
        job Stated { rules: jsr352, step copy { reader: Repeating, writer: CollectingWriter<i64>, chunk: 2 } }
    }

    let test = JobTest::new().fail_once_at(4);
    test.run(Silent {})?;
    assert_fails_with(&test.restart()?, "`Forgetful` keeps no checkpoint");

    let test = JobTest::new().fail_once_at(4);
    test.run(Stated {})?;
    assert_completes(&test.restart()?);
    assert_eq!(test.written::<i64>(), [1, 2, 1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_checkpoint_that_another_reader_made_is_never_a_fresh_start() -> Result<()> {
    job! {
        job Changed as "copy" {
            name: "copy",
            step copy { reader: Numbers { last: 5 }, writer: CollectingWriter<i64>, chunk: 2 }
        }
    }
    let test = JobTest::new().items(1..=5_i64).shared_resource(Script::of([])).fail_once_at(4);
    let failed = test.run(Remembering {})?;

    // A refused launch still tells the operator of the new definition.
    assert!(test.run(Changed {}).is_err());
    let restarted = test.operator()?.restart(failed.id)?.wait()?;
    assert_fails_with(&restarted, "made by `VecReader`, and `Numbers` cannot resume from it");
    assert_fails_with(&restarted, "--new");
    Ok(())
}

#[item_processor]
async fn call_service(
    item: i64,
    step: &StepContext,
    #[resource] turnstile: &Turnstile,
    #[resource] script: &Script,
) -> Result<i64> {
    turnstile.pass(4);
    tokio::time::sleep(Duration::from_millis((item as u64 * 7) % 5)).await;
    script.meet(At::Process, item, step)?;
    Ok(item)
}

#[test]
fn overlapping_calls_commit_in_order_and_restart_like_serial_ones() -> Result<()> {
    job! {
        job Overlapping {
            step call {
                reader: VecReader<i64>,
                processor: CallService,
                writer: CollectingWriter<i64>,
                chunk: 10,
                concurrency: 4,
                skip: { on: [Bad], limit: 1 },
                retry: { on: [Busy], backoff: Duration::ZERO },
            }
        }
    }
    let faults = [(3, Fault::Busy(2)), (12, Fault::Bad), (25, Fault::Panic)];
    let script = Script::of(faults.map(|(item, fault)| (At::Process, item, fault)));
    let test =
        JobTest::new().items(1..=40_i64).resource(Turnstile::default()).shared_resource(script);

    assert_fails_with(
        &test.run(Overlapping {})?,
        "item 25 could not be processed; a restart resumes after item 20",
    );
    assert_completes(&test.restart()?);
    assert_eq!(test.written::<i64>(), Vec::from_iter((1..=40).filter(|&n| n != 12)));
    Ok(())
}

#[derive(Artifact)]
struct Unflushable {
    #[property]
    fails_in: String,
}

#[item_writer]
impl Unflushable {
    fn open(&mut self, _from: Option<u8>) -> Result<()> {
        self.try_to("open")
    }

    fn write(&mut self, _items: &[i64]) {}

    fn checkpoint(&self) -> Result<u8> {
        self.try_to("checkpoint").map(|()| 0)
    }

    fn finish(&mut self) -> Result<()> {
        self.try_to("finish")
    }

    fn close(&mut self) -> Result<()> {
        self.try_to("close")
    }

    fn publish(&mut self, _finished: u8) -> Result<()> {
        self.try_to("publish")
    }
}

impl Unflushable {
    fn try_to(&self, hook: &str) -> Result<()> {
        ensure!(self.fails_in != hook, "the disk is full in {hook}");
        Ok(())
    }
}

job! {
    job Flushing(#[non_identifying] fails_in: String) {
        step flush {
            reader: Numbers { last: 3 },
            writer: Unflushable { fails_in },
            skip: { on: [AnyError], limit: 100 },
        }
    }
}

#[test]
fn an_error_outside_a_write_fails_the_step_whatever_it_may_skip() -> Result<()> {
    for hook in ["open", "checkpoint", "finish", "close", "publish"] {
        let test = Script::of([]).test(0);
        let failed = test.run(Flushing { fails_in: hook.into() })?;
        assert_fails_with(&failed, &format!("the disk is full in {hook}"));
        assert_eq!(test.step("flush")?.status, BatchStatus::Failed);
    }
    Ok(())
}

#[test]
fn a_restart_after_a_failed_publication_only_publishes() -> Result<()> {
    let test = Script::of([]).test(0);
    let failed = test.run(Flushing { fails_in: "publish".into() })?;
    assert_fails_with(&failed, "a restart only publishes the output");

    let restart = Restart::of(failed.id).parameter("fails_in", "open");
    assert_completes(&test.operator()?.restart(restart)?.wait()?);
    Ok(())
}

#[test]
fn a_writer_that_had_no_checkpoint_cannot_be_swapped_for_one_that_would_lack_its_items()
-> Result<()> {
    job! {
        job Inserting as "copy" { name: "copy", step copy { reader: VecReader<i64>, writer: Insert, chunk: 2 } }
    }
    let test = JobTest::new().items(1..=5_i64).shared_resource(Script::of([])).fail_once_at(4);
    test.run(Inserting {})?;

    assert!(test.run(Remembering {}).is_err());
    assert_fails_with(&test.restart()?, "made by `Insert`, and `CollectingWriter` cannot resume");
    Ok(())
}

#[item_processor]
fn audit(item: i64, step: &StepContext) -> Result<i64> {
    add_row(&mut *step.database().connect()?, -item).map(|()| item)
}

#[test]
fn a_processor_can_write_beside_the_steps_transaction_on_sqlite() -> Result<()> {
    job! { job Auditing { step load { reader: VecReader<i64>, processor: Audit, writer: Insert } } }
    let test = Script::of([]).test(40);

    assert_completes(&test.run(Auditing {})?);
    assert_eq!(rows(test.operator()?).len(), 80);
    Ok(())
}

#[item_reader]
fn pending(#[resource] work: &Mutex<Vec<i64>>) -> Vec<i64> {
    work.lock().unwrap().clone()
}

#[test]
fn a_list_that_has_shrunk_is_not_resumed_by_count() -> Result<()> {
    job! { job Paying { step pay { reader: Pending, writer: CollectingWriter<i64>, chunk: 2 } } }
    let work = Arc::new(Mutex::new(Vec::from_iter(1..=6_i64)));
    let test = JobTest::new().shared_resource(work.clone()).fail_once_at(3);
    test.run(Paying {})?;

    work.lock().unwrap().drain(..2);
    assert_fails_with(&test.restart()?, "the reader now has 4 items and had 6");
    Ok(())
}
