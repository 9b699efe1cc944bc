//! Skips and retries.

use std::time::Duration;

use batch_core::Phase;
use batch_core::prelude::*;
use batch_core::testing::CollectingWriter;

use crate::chunks::RunningTotal;
use crate::support::*;

job! {
    job Loading(last: i64, #[non_identifying] limit: u64, #[non_identifying] backoff: Duration) {
        step load {
            reader: Numbers { last },
            processor: Sift,
            writer: Insert,
            rejects: CollectingWriter<Reject>,
            chunk: 5,
            skip: { on: [Bad], limit: limit },
            retry: { on: [Busy, Deadlock], limit: 2, backoff: backoff },
        }
    }
}

fn loading(last: i64, limit: u64) -> Loading {
    Loading { last, limit, backoff: Duration::ZERO }
}

#[test]
fn only_the_bad_items_of_a_failed_write_are_lost_and_none_is_processed_again() -> Result<()> {
    let script = Script::of([(At::Write, 2, Fault::Bad), (At::Write, 4, Fault::Bad)]);
    let test = script.test(0);

    assert_completes(&test.run(loading(6, 2))?);
    assert_eq!(rows(test.operator()?), [1, 3, 5, 6]);
    assert_eq!(script.calls(At::Process), [1, 2, 3, 4, 5, 6]);
    let counts = test.step("load")?.counts;
    assert_eq!((counts.write, counts.write_skip, counts.rollback), (4, 2, 0));
    Ok(())
}

#[test]
fn each_skip_is_stored_and_rejected_once_with_its_position_and_cause() -> Result<()> {
    let bad = [(At::Read, 1), (At::Process, 3), (At::Write, 6)].map(|(at, n)| (at, n, Fault::Bad));
    let test = Script::of(bad.into_iter().chain([(At::Write, 9, Fault::Crash)])).test(0);

    let (first, second) = (test.run(loading(10, 3))?, test.restart()?);
    assert_completes(&second);
    let mut skips = test.operator()?.skips(first.id, 0, 10)?;
    skips.extend(test.operator()?.skips(second.id, 0, 10)?);

    let expected = [(1, Phase::Read), (3, Phase::Process), (6, Phase::Write)];
    let expected = expected.map(|(item, phase)| (item, phase, format!("item {item} is bad")));
    assert_eq!(Vec::from_iter(skips.into_iter().map(|s| (s.item, s.phase, s.cause))), expected);
    let rejects = test.written::<Reject>().into_iter().map(|r| (r.item, r.phase, r.cause));
    assert_eq!(Vec::from_iter(rejects), expected);
    Ok(())
}

#[test]
fn a_restart_does_not_reset_the_skip_limit() -> Result<()> {
    let test = Script::of([(At::Read, 2, Fault::Bad), (At::Write, 9, Fault::Bad)]).test(0);
    let exceeded = "item 9 exceeded the skip limit of 1; a restart resumes after item 5";

    assert_fails_with(&test.run(loading(10, 1))?, exceeded);
    assert_fails_with(&test.restart()?, exceeded);
    assert_completes(&test.run(loading(10, 2))?);
    assert_eq!(rows(test.operator()?), [1, 3, 4, 5, 6, 8, 10]);
    Ok(())
}

#[test]
fn a_fatal_write_error_names_its_item() -> Result<()> {
    job! { job Strict { step load { reader: Numbers { last: 12 }, processor: Sift, writer: Insert, chunk: 20 } } }
    let test = Script::of([(At::Write, 9, Fault::Bad)]).test(0);

    assert_fails_with(&test.run(Strict {})?, "item 9 could not be written; a restart begins with");
    assert!(rows(test.operator()?).is_empty());
    Ok(())
}

#[item_writer]
fn mail(items: &[i64], step: &StepContext, #[resource] script: &Script) -> Result<()> {
    items.iter().try_for_each(|&item| script.meet(At::Write, item, step))
}

#[test]
fn a_write_that_cannot_be_undone_is_not_skipped() -> Result<()> {
    job! {
        job Sending {
            step send { reader: Numbers { last: 5 }, writer: (Insert, Mail), chunk: 10, skip: { on: [Bad], limit: 9 } }
        }
    }
    let test = Script::of([(At::Write, 3, Fault::Bad)]).test(0);

    let why = "items 1 to 5 could not be written, nor skipped, as the failed call cannot be undone";
    assert_fails_with(&test.run(Sending {})?, why);
    Ok(())
}

const SEEN: Key<i64> = Key::new("seen");

#[item_processor]
fn reserve(
    item: i64,
    step: &StepContext,
    #[tx] connection: &mut Connection,
    #[resource] script: &Script,
) -> Result<i64> {
    add_row(connection, item)?;
    step.set(SEEN, &(step.get(SEEN)?.unwrap_or(0) + 1))?;
    script.meet(At::Process, item, step).map(|()| item)
}

#[batchlet]
fn report_seen(step: &StepContext) -> Result<Option<String>> {
    Ok(step.get(SEEN)?.map(|seen| seen.to_string()))
}

#[test]
fn a_skipped_or_retried_call_leaves_no_rows_and_no_values_behind() -> Result<()> {
    job! {
        job Reserving {
            step reserve -> report {
                reader: Numbers { last: 5 },
                processor: Reserve,
                writer: CollectingWriter<i64>,
                chunk: 2,
                skip: { on: [Bad], limit: 1 },
                retry: { on: [Busy], backoff: Duration::ZERO },
            }
            step report { batchlet: ReportSeen }
        }
    }
    let faults = [(1, Fault::Busy(1)), (2, Fault::Bad), (4, Fault::Crash)];
    let test = Script::of(faults.map(|(item, fault)| (At::Process, item, fault))).test(0);

    test.run(Reserving {})?;
    assert_completes(&test.restart()?);
    assert_eq!(rows(test.operator()?), [1, 3, 4, 5]);
    assert_eq!(test.step("report")?.exit_status.as_deref(), Some("4"));
    Ok(())
}

#[test]
fn a_retry_repeats_one_call_and_each_item_has_its_own_limit() -> Result<()> {
    let busy = [(At::Read, 1), (At::Process, 2), (At::Process, 3), (At::Write, 4)];
    let script = Script::of(busy.map(|(at, item)| (at, item, Fault::Busy(2))));
    let test = script.test(0);

    assert_completes(&test.run(loading(4, 0))?);
    assert_eq!(script.calls(At::Read), [1, 1, 1, 2, 3, 4]);
    assert_eq!(script.calls(At::Process), [1, 2, 2, 2, 3, 3, 3, 4]);
    assert_eq!(rows(test.operator()?), [1, 2, 3, 4]);

    let test = Script::of([(At::Process, 2, Fault::Busy(3))]).test(0);
    assert_fails_with(&test.run(loading(4, 0))?, "item 2 exceeded the retry limit of 2");
    Ok(())
}

#[test]
fn a_lost_transaction_replays_its_chunk() -> Result<()> {
    let script = Script::of([(At::Write, 8, Fault::Deadlock)]);
    let test = script.test(0);

    assert_completes(&test.run(loading(8, 0))?);
    assert_eq!(script.calls(At::Process), [1, 2, 3, 4, 5, 6, 7, 8, 6, 7, 8]);
    assert_eq!(rows(test.operator()?), [1, 2, 3, 4, 5, 6, 8]);
    assert_eq!(test.step("load")?.counts.rollback, 1);
    Ok(())
}

#[test]
fn a_lost_transaction_never_skips_an_item() -> Result<()> {
    job! {
        job Lenient {
            step load { reader: Numbers { last: 3 }, writer: Insert, skip: { on: [AnyError], limit: 9 } }
        }
    }
    for fault in [Fault::Deadlock, Fault::Panic] {
        let test = Script::of([(At::Write, 2, fault)]).test(0);
        assert_eq!(test.run(Lenient {})?.status, BatchStatus::Failed);
        assert_completes(&test.restart()?);
        assert_eq!(rows(test.operator()?), [1, 2, 3]);
    }
    Ok(())
}

#[item_reader]
fn stream(step: &StepContext, #[resource] script: &Script) -> Vec<Result<i64>> {
    (1..=4).map(|item| script.meet(At::Read, item, step).map(|()| item)).collect()
}

#[test]
fn a_reader_that_has_moved_past_its_error_is_retried_from_the_checkpoint() -> Result<()> {
    job! {
        job Streaming {
            step copy { reader: Stream, writer: Insert, chunk: 2, retry: { on: [Busy], backoff: Duration::ZERO } }
        }
    }
    let test = Script::of([(At::Read, 4, Fault::Busy(1))]).test(0);

    assert_completes(&test.run(Streaming {})?);
    assert_eq!(rows(test.operator()?), [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_stop_interrupts_the_wait_before_a_retry() -> Result<()> {
    let script = Script::of([(At::Process, 6, Fault::Busy(1))]);
    let test = script.test(0);
    let operator = test.operator()?;

    let job = operator.launch(Loading { backoff: Duration::from_secs(3600), ..loading(8, 0) })?;
    while !script.calls(At::Process).contains(&6) {
        assert!(!job.ends_within(Duration::from_millis(1)));
    }
    operator.stop(job.id())?;
    assert_eq!(job.wait()?.status, BatchStatus::Stopped);

    assert_completes(&test.restart()?);
    assert_eq!(rows(operator), [1, 2, 3, 4, 5, 6, 8]);
    Ok(())
}

#[test]
fn a_retried_write_does_not_repeat_items_in_a_file_beside_a_plain_writer() -> Result<()> {
    job! {
        job Both(path: std::path::PathBuf) {
            step copy {
                reader: Numbers { last: 3 },
                writer: (LineWriter<i64> { path }, Mail),
                retry: { on: [Busy], backoff: Duration::ZERO },
            }
        }
    }
    let folder = tempfile::tempdir()?;
    let (test, path) =
        (Script::of([(At::Write, 2, Fault::Busy(1))]).test(0), folder.path().join("out"));

    assert_completes(&test.run(Both { path: path.clone() })?);
    assert_eq!(std::fs::read_to_string(path)?, "1\n2\n3\n");
    Ok(())
}

/// Moves on before it can fail.
#[derive(Artifact)]
struct Eager {
    #[resource]
    script: std::sync::Arc<Script>,
    count: i64,
}

#[item_reader]
impl Eager {
    fn open(&mut self, from: Option<i64>) {
        self.count = from.unwrap_or(0);
    }

    fn read(&mut self, step: &StepContext) -> Result<Option<i64>> {
        self.count += 1;
        self.script.meet(At::Read, self.count, step)?;
        Ok((self.count <= 4).then_some(self.count))
    }

    fn checkpoint(&self) -> i64 {
        self.count
    }
}

#[test]
fn a_retry_neither_loses_a_record_nor_counts_it_twice_in_an_artifacts_state() -> Result<()> {
    job! {
        job Counting {
            step count {
                reader: Eager,
                processor: (RunningTotal, Sift),
                writer: Insert,
                retry: { on: [Busy], backoff: Duration::ZERO },
            }
        }
    }
    let test =
        Script::of([(At::Read, 2, Fault::Busy(1)), (At::Process, 6, Fault::Busy(1))]).test(0);

    assert_completes(&test.run(Counting {})?);
    assert_eq!(rows(test.operator()?), [1, 3, 6, 10]);
    Ok(())
}

#[test]
fn a_processor_gets_the_item_as_read_and_not_the_copy_kept_for_a_retry() -> Result<()> {
    #[derive(serde::Serialize)]
    struct Ticket(Option<i64>);
    impl Clone for Ticket {
        fn clone(&self) -> Self {
            Self(None)
        }
    }
    #[item_reader]
    fn tickets() -> impl Iterator<Item = Ticket> {
        (1..=3).map(|number| Ticket(Some(number)))
    }
    #[item_processor]
    fn punch(ticket: Ticket) -> Option<i64> {
        ticket.0
    }
    job! {
        job Punching {
            step punch { reader: Tickets, processor: Punch, writer: Insert, retry: { on: [Busy], limit: 1 } }
        }
    }
    let test = Script::of([]).test(0);

    assert_completes(&test.run(Punching)?);
    assert_eq!(rows(test.operator()?), [1, 2, 3]);
    Ok(())
}
