//! Skip and retry.
//!
//! Only JSR-352's rules skip a whole list, so some scenarios take a second job for their writes.

use crate::prelude::*;

scenarios! {
    sr_1_the_skip_listener_gets_each_skipped_error(
        skipping(3, 1000) => ChunkSkipInitialTest,
        skipping_lists(3, 1000) => ChunkSkipInitialTest,
    );
    sr_2_the_error_callback_runs_for_a_skipped_error(
        skipping(3, 1000) => ChunkSkipOnErrorTest,
        skipping_lists(3, 1000) => ChunkSkipOnErrorTest,
    );
    sr_3_one_skip_past_the_limit_fails_the_step(
        skipping(2, 1) => ChunkSkipExceededTest,
        skipping_lists(2, 1) => ChunkSkipExceededTest,
    );
    sr_4_an_excluded_child_is_not_skipped(ExceptChild::default() => ChunkSkipNoSkipChildExTest);
    sr_5_the_nearest_class_decides(ButGrandchild::default() => ChunkSkipMultipleExceptions);
    sr_6_a_retry_without_rollback_reads_on(Retrying::default() => ChunkRetryInitialTest);
    sr_7_one_retry_past_the_limit_fails_the_step(RetryingOnce {} => JobRetryListenerTest);
    sr_8_an_error_is_retried_and_then_skipped_on_replay(Replaying {} => JobChunkRetryskipRollback);
}

job! {
    pub(crate) job Skipping(
        size: u32,
        limit: u32,
        #[name = "readrecord.fail"] bad: Option<Vec<u32>>,
        #[name = "processrecord.fail"] bad_calls: Option<Vec<u32>>,
    ) {
        step copy {
            reader: Faulty<Child> { bad },
            processor: Pass { bad_calls },
            writer: Tally,
            chunk: size,
            skip: { on: [Parent], limit: limit },
            listeners: [SkipRead, SkipProcess, SkipWrite, WatchReads, WatchProcessing, WatchCounts],
        }
    }
    pub(crate) job SkippingLists(size: u32, limit: u32) {
        rules: jsr352,
        step copy {
            reader: Faulty<Child>,
            processor: Pass,
            writer: Tally { bad_calls: "#{jobParameters['writerecord.fail']}" },
            chunk: size,
            skip: { on: [Parent], limit: limit },
            listeners: [SkipRead, SkipProcess, SkipWrite, WatchWrites],
        }
    }
}

pub(crate) fn skipping(size: u32, limit: u32) -> Skipping {
    Skipping { size, limit, bad: None, bad_calls: None }
}

pub(crate) fn skipping_lists(size: u32, limit: u32) -> SkippingLists {
    SkippingLists { size, limit }
}

pub(crate) const READS: &str = "readrecord.fail";
const CALLS: &str = "processrecord.fail";
pub(crate) const WRITES: (&str, &str) = ("writerecord.fail", "2,5,8");

/// Asserts that the job completed and wrote all of `items` but the `lost`.
#[track_caller]
fn wrote(run: Run, items: std::ops::Range<u32>, lost: &[u32]) -> Run {
    let run = run.is(Completed);
    assert_eq!(run.data::<Seen>().items, Vec::from_iter(items.filter(|item| !lost.contains(item))));
    run
}

fn sr_1_the_skip_listener_gets_each_skipped_error(items: &Subject, lists: &Subject) {
    let run = wrote(items.run(&[(READS, "1,3")]), 0..30, &[1, 3]);
    assert_eq!(run.events_with("skip"), ["skip read: Parent", "skip read: Child"]);

    let run = wrote(items.run(&[(CALLS, "7,13")]), 0..30, &[6, 12]);
    assert_eq!(run.events_with("skip"), ["skip 6: Parent", "skip 12: Parent"]);

    let run = wrote(lists.run(&[WRITES]), 0..30, &[3, 4, 5, 12, 13, 14, 21, 22, 23]);
    let lists = ["[3, 4, 5]", "[12, 13, 14]", "[21, 22, 23]"];
    assert_eq!(run.events_with("skip"), lists.map(|list| format!("skip {list}: Parent")));
}

fn sr_2_the_error_callback_runs_for_a_skipped_error(items: &Subject, lists: &Subject) {
    let run = items.run(&[(READS, "1,3")]).is(Completed);
    assert_eq!(run.events_with("error"), ["on_read_error Parent", "on_read_error Child"]);

    let run = items.run(&[(CALLS, "7,13")]).is(Completed);
    assert_eq!(run.events_with("error"), ["on_process_error Parent"; 2]);

    let run = lists.run(&[WRITES]).is(Completed);
    assert_eq!(run.events_with("error"), ["on_write_error Parent"; 3]);
}

fn sr_3_one_skip_past_the_limit_fails_the_step(items: &Subject, lists: &Subject) {
    assert_eq!(items.run(&[(READS, "1,2")]).is(Failed).events_with("skip"), ["skip read: Parent"]);
    assert_eq!(items.run(&[(CALLS, "5,7")]).is(Failed).events_with("skip"), ["skip 4: Parent"]);
    assert_eq!(lists.run(&[WRITES]).is(Failed).events_with("skip"), ["skip [2, 3]: Parent"]);
}

job! {
    #[derive(Default)]
    job ExceptChild(#[name = "readrecord.fail"] bad: Vec<u32>) {
        step copy {
            reader: Faulty<Child> { bad },
            processor: Pass,
            writer: Tally,
            skip: { on: [Parent], except: [Child], limit: 10 },
            listeners: [SkipRead],
        }
    }
    #[derive(Default)]
    job ButGrandchild(#[name = "readrecord.fail"] bad: Vec<u32>) {
        step copy {
            reader: Faulty<Grandchild> { bad },
            processor: Pass,
            writer: Tally,
            skip: { on: [Parent, Grandchild], except: [Child], limit: 10 },
            listeners: [SkipRead],
        }
    }
}

fn sr_4_an_excluded_child_is_not_skipped(job: &Subject) {
    assert_eq!(job.run(&[(READS, "1,2,3")]).is(Failed).events, ["skip read: Parent"]);
}

fn sr_5_the_nearest_class_decides(job: &Subject) {
    let run = wrote(job.run(&[(READS, "1,3")]), 0..30, &[1, 3]);
    assert_eq!(run.events, ["skip read: Parent", "skip read: Grandchild"]);
}

job! {
    #[derive(Default)]
    job Retrying(#[name = "readrecord.fail"] bad: Vec<u32>) {
        rules: jsr352,
        step copy {
            reader: Faulty<Child> { bad },
            processor: Pass,
            writer: Tally,
            retry: { on: [Parent], limit: 4 },
            no_rollback: { on: [Parent] },
            listeners: [WatchErrors],
        }
    }
    job RetryingOnce {
        rules: jsr352,
        step copy {
            reader: Faulty<Child> { bad: "#{jobParameters['readrecord.fail']}" },
            processor: Pass { bad_calls: "#{jobParameters['processrecord.fail']}" },
            writer: Tally { bad_calls: "#{jobParameters['writerecord.fail']}" },
            chunk: 5,
            retry: { on: [Parent], limit: 1 },
            no_rollback: { on: [Parent] },
            listeners: [RetryRead, RetryProcess, RetryWrite],
        }
    }
    job Replaying {
        rules: jsr352,
        step copy {
            reader: Twenty { bad: "#{jobParameters['forced.fail.count.read']}" },
            processor: Pass { bad_calls: "#{jobParameters['forced.fail.count.process']}" },
            writer: Tally,
            chunk: 5,
            retry: { on: [Parent], limit: 2 },
            skip: { on: [Parent], limit: 2 },
            listeners: [RetryRead, RetryProcess, SkipRead, SkipProcess],
        }
    }
}

fn sr_6_a_retry_without_rollback_reads_on(job: &Subject) {
    // This reader has moved past the record that it failed on.
    let run = wrote(job.run(&[(READS, "8,13,22")]), 0..30, &[8, 13, 22]);
    assert_eq!(run.ends(Completed, "COMPLETED").last_step().counts.rollback, 0);
}

fn sr_7_one_retry_past_the_limit_fails_the_step(job: &Subject) {
    assert_eq!(job.run(&[(READS, "8,13,22")]).is(Failed).events, ["retry read: Parent"]);
    assert_eq!(job.run(&[(CALLS, "8,13,22")]).is(Failed).events, ["retry 7: Parent"]);
    assert_eq!(job.run(&[WRITES]).is(Failed).events, ["retry [5, 6, 7, 8, 9]: Parent"]);
}

fn sr_8_an_error_is_retried_and_then_skipped_on_replay(job: &Subject) {
    for (fault, lost, events) in [
        (("forced.fail.count.read", "8"), 8, ["retry read: Parent", "skip read: Parent"]),
        (("forced.fail.count.process", "8,10"), 7, ["retry 8: Parent", "skip 7: Parent"]),
    ] {
        let run = wrote(job.run(&[fault]), 1..21, &[lost]);
        assert_eq!(run.events, events);
        assert_eq!(run.data::<Seen>().writer_from, Some(5));
        // Items 1 to 5; 6, 7 and 8 alone; then 9 to 13, 14 to 18, and the rest.
        let counts = run.last_step().counts;
        assert_eq!((counts.rollback, counts.commit, counts.write), (1, 7, 19));
    }
}
