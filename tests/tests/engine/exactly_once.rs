//! Whatever goes wrong, each item is written, filtered or skipped exactly once.

use std::collections::HashMap;
use std::time::Duration;

use batch_core::prelude::*;
use batch_core::{Counts, operator::ExecutionFilter};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

job! {
    job Stormy(last: i64, chunk: Option<usize>, concurrency: usize, partitions: usize) {
        step load {
            partition: {
                mapper: RangePartitions { first: 1, last, partitions: std::num::NonZeroUsize::new(partitions).unwrap() },
            },
            reader: Numbers { first: partition.first, last: partition.last },
            processor: Sift,
            writer: Insert,
            chunk: chunk,
            concurrency: concurrency,
            skip: { on: [Bad], limit: 1000 },
            retry: { on: [Busy, Deadlock], limit: 2, backoff: Duration::ZERO },
        }
    }
}

fn faults() -> impl Strategy<Value = HashMap<(At, i64), Fault>> {
    let at = prop::sample::select(&[At::Read, At::Process, At::Write]);
    let once = prop::sample::select(&[Fault::Crash, Fault::Panic, Fault::Deadlock, Fault::Stop]);
    let fault = prop_oneof![Just(Fault::Bad), (1..5_u32).prop_map(Fault::Busy), once];
    prop::collection::hash_map((at, 1..50_i64), fault, 0..14)
}

proptest! {
    #![proptest_config(Config { cases: 120, rng_seed: RngSeed::Fixed(352), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_item_is_written_filtered_or_skipped_once(
        last in 0..50_i64,
        chunk in prop::option::of(1..9_usize),
        concurrency in 1..4_usize,
        partitions in 1..4_usize,
        faults in faults(),
    ) {
        let script = Script::of(faults.iter().map(|(&(at, item), &fault)| (at, item, fault)));
        let folder = tempfile::tempdir()?;
        let builder = Operator::builder().shared_resource(script.clone());
        let builder = builder.database(folder.path().join("batch.db").to_string_lossy());

        // Each run has an operator of its own, as a new process would.
        let mut runs = 0;
        let operator = loop {
            let operator = builder.clone().build()?;
            *script.operator.lock().unwrap() = Some(operator.clone());
            let ended = operator.run(Stormy { last, chunk, concurrency, partitions })?;
            if ended.status == BatchStatus::Completed {
                break operator;
            }
            runs += 1;
            prop_assert!(runs <= 2 * faults.len(), "it never completes: {:?}", ended.error);
        };
        script.operator.lock().unwrap().take();

        let is_bad = |at, item| faults.get(&(at, item)) == Some(&Fault::Bad);
        let (unprocessed, processed): (Vec<i64>, Vec<i64>) =
            (1..=last).partition(|&item| is_bad(At::Read, item) || is_bad(At::Process, item));
        let (filtered, kept): (Vec<i64>, Vec<i64>) = processed.iter().partition(|&item| item % 7 == 0);
        let (unwritten, written): (Vec<i64>, Vec<i64>) = kept.iter().partition(|&&item| is_bad(At::Write, item));

        let (mut counts, mut causes) = (Counts::default(), Vec::new());
        for execution in operator.executions(ExecutionFilter::default())? {
            operator.steps(execution.id)?.iter().for_each(|step| counts += step.counts);
            causes.extend(operator.skips(execution.id, 0, 1000)?.into_iter().map(|skip| skip.cause));
        }
        let mut skipped = Vec::from_iter(unprocessed.iter().chain(&unwritten).map(|&item| Bad(item).to_string()));
        let mut rows = rows(&operator);
        causes.sort();
        skipped.sort();
        rows.sort();

        let expected = [written.len(), filtered.len(), skipped.len()].map(|count| count as u64);
        prop_assert_eq!([counts.write, counts.filter, counts.skipped()], expected);
        prop_assert_eq!(rows, written);
        prop_assert_eq!(causes, skipped);
    }
}
