//! Chunks and checkpoints.

use std::assert_matches;
use std::time::Duration;

use crate::prelude::*;

scenarios! {
    ch_1_chunks_carry_every_item_to_the_writer(
        NineBy { size: Some(1) } => JobChunkSimple,
        array_by(7) => JobChunkCheckpoint,
        NineBy { size: None } => JobChunkFullAttributes,
    );
    ch_2_a_chunk_is_ten_items_and_an_empty_one_is_not_written(
        StandardSize {} => ChunksizeDefaulTcommitIntervalDefault,
        NoProcessor {} => ChunkNoProcessorDefined,
    );
    ch_3_reader_then_writer_open_without_a_checkpoint(Empty {} => NullChkPtInfo);
    ch_4_a_restart_reopens_at_the_last_checkpoint(array_by(7) => ChunkStopOnEndOn);
    ch_5_persistent_data_commits_with_the_checkpoint(array_by(10) => ChunkrestartCheckpt10);
    ch_6_a_custom_algorithm_ends_the_chunks(Custom::default() => ChunkCustomCheckpoint);
    ch_7_without_a_time_limit_slow_reads_stay_in_one_chunk(
        array_by(40) => ChunkTimeBasedDefaultCheckpoint,
        ArrayBy { limit: Some(Duration::ZERO), ..array_by(40) } => ChunkTimeLimit0,
    );
    ch_8_a_time_limit_ends_a_chunk(
        ArrayBy { limit: Some(SHORT_LIMIT), ..array_by(40) } => ChunkTimeBasedCheckpoint,
    );
    ch_9_reader_processor_and_writer_share_a_transaction(
        SellOut::default() => JobChunkGlobaltran,
        SellOut::default() => JobChunkGlobaltranDefault,
    );
    ch_10_a_failed_chunk_rolls_its_tables_back(SellOut::default() => JobChunkGlobaltran);
}

job! {
    pub(crate) job NineBy(size: Option<u32>) {
        step copy { reader: Nine, processor: Pass, writer: Tally, chunk: size }
    }
    #[derive(Default)]
    pub(crate) job ArrayBy(
        size: u32,
        limit: Option<Duration>,
        #[name = "readrecord.fail"] bad_read: Option<i64>,
        #[non_identifying] #[name = "app.sleeptime"] pause: Option<Duration>,
        #[non_identifying] note: Option<String>,
    ) {
        step copy {
            reader: Array { bad_read, pause },
            processor: Pass,
            writer: Tally,
            chunk: size,
            time_limit: limit,
        }
    }
}

pub(crate) fn array_by(size: u32) -> ArrayBy {
    ArrayBy { size, ..ArrayBy::default() }
}

/// Asserts that the job completed with every item of [`Array`] written once, and gives where the
/// writes of this run began.
#[track_caller]
fn writes(run: Run) -> Vec<u32> {
    let seen: Seen = run.is(Completed).data();
    assert_eq!(seen.items, Vec::from_iter(0..30));
    seen.writes
}

fn ch_1_chunks_carry_every_item_to_the_writer(by_1: &Subject, by_7: &Subject, by_any: &Subject) {
    for nine in [by_1, by_any] {
        assert_eq!(nine.run(&[]).is(Completed).data::<Seen>().items, Vec::from_iter(1..=9));
    }
    assert_eq!(writes(by_7.run(&[])), [0, 7, 14, 21, 28]);
}

job! {
    job StandardSize {
        rules: jsr352,
        step copy { reader: Array, processor: Pass, writer: Tally }
    }
    job NoProcessor {
        step copy { reader: Array, writer: Tally, chunk: 10 }
    }
    job Empty {
        step copy { reader: NoInput, writer: NoOutput }
    }
}

fn ch_2_a_chunk_is_ten_items_and_an_empty_one_is_not_written(with: &Subject, without: &Subject) {
    assert_eq!(writes(with.run(&[])), [0, 10, 20]);
    assert_eq!(writes(without.run(&[])), [0, 10, 20]);
}

fn ch_3_reader_then_writer_open_without_a_checkpoint(job: &Subject) {
    assert_eq!(job.run(&[]).is(Completed).events, ["reader opens at None", "writer opens at None"]);
}

pub(crate) const READ_12_FAILS: (&str, &str) = ("readrecord.fail", "12");

fn ch_4_a_restart_reopens_at_the_last_checkpoint(job: &Subject) {
    let first = job.run(&[READ_12_FAILS]).ends(Failed, "FAILED");
    let second = job.restart(&first, &[]);
    assert_eq!(second.job.instance_id, first.job.instance_id);
    let seen: Seen = second.data();
    assert_eq!((seen.reader_from, seen.writer_from), (Some(7), Some(7)));
    assert_eq!(writes(second), [7, 14, 21, 28]);
}

fn ch_5_persistent_data_commits_with_the_checkpoint(job: &Subject) {
    let first = job.run(&[READ_12_FAILS]).is(Failed);
    assert_eq!(first.data::<Seen>().runs, 1);
    let second = job.restart(&first, &[]);
    assert_eq!(second.data::<Seen>().runs, 2);
    assert_eq!(writes(second), [10, 20]);
}

job! {
    #[derive(Default)]
    pub(crate) job Custom(
        #[name = "app.writepoints"] points: Vec<usize>,
        #[name = "readrecord.fail"] bad_read: Option<i64>,
    ) {
        step copy {
            reader: Array { bad_read },
            processor: Pass,
            writer: Tally,
            checkpoint: AtPoints { points },
            listeners: [WatchErrors],
        }
    }
}

fn ch_6_a_custom_algorithm_ends_the_chunks(job: &Subject) {
    let first = job.run(&[READ_12_FAILS, ("app.writepoints", "4,9,13,15,20,22,27,30")]).is(Failed);
    assert_eq!(first.data::<Seen>().writes, [0, 4]);
    assert_eq!(writes(job.restart(&first, &[])), [9, 13, 15, 20, 22, 27]);
}

fn ch_7_without_a_time_limit_slow_reads_stay_in_one_chunk(absent: &Subject, zero: &Subject) {
    // Together they take longer than an automatic chunk may.
    for job in [absent, zero] {
        assert_eq!(writes(job.run(&[("app.sleeptime", "8ms")])), [0]);
    }
}

const SHORT_LIMIT: Duration = Duration::from_millis(100);

fn ch_8_a_time_limit_ends_a_chunk(job: &Subject) {
    // The TCK's file has no parameter for its limit.
    let is_tck = job.definition.launch_name == "chunkTimeBasedCheckpoint";
    let limit = if is_tck { Duration::from_secs(10) } else { SHORT_LIMIT };
    let run = job.run(&[("app.sleeptime", &format!("{}ms", limit.as_millis() / 20))]);

    // Only the first chunk is slow, and a slow machine can only make it longer and smaller.
    let step = run.last_step();
    let took = step.ended_at.unwrap().duration_since(step.started_at).unsigned_abs();
    assert!(took >= limit, "the chunk ended after {took:?}");
    let writes = writes(run);
    assert_matches!(writes[..], [0, 1..=20, ..]);
}

job! {
    #[derive(Default)]
    job SellOut(
        #[name = "init.inventory.quantity"] units: i32,
        #[name = "commit.interval"] size: u32,
        #[non_identifying] #[name = "forced.fail.count"] fail_after: Option<i32>,
    ) {
        step fill -> sell { reader: OneProduct, processor: Quantity { units }, writer: FillStock }
        step sell {
            reader: WhileInStock,
            processor: TakeUnit,
            writer: InsertOrders { fail_after },
            chunk: size,
        }
    }
}

const STOCK: (&str, &str) = ("init.inventory.quantity", "99");

fn stock_and_orders(job: &Subject) -> (i32, i64) {
    inventory(&mut job.operator.database().connect().unwrap()).unwrap()
}

fn ch_9_reader_processor_and_writer_share_a_transaction(one: &Subject, other: &Subject) {
    for (job, size) in [(one, "5"), (other, "9")] {
        job.run(&[STOCK, ("commit.interval", size)]).is(Completed);
        assert_eq!(stock_and_orders(job), (0, 99));
    }
}

fn ch_10_a_failed_chunk_rolls_its_tables_back(job: &Subject) {
    let first = job.run(&[STOCK, ("commit.interval", "9"), ("forced.fail.count", "20")]).is(Failed);
    assert_eq!(stock_and_orders(job), (81, 18));

    let second = job.restart(&first, &[("forced.fail.count", "0")]).is(Completed);
    assert_eq!(second.events_with("opens"), ["reader opens at Some(18)"]);
    assert_eq!(stock_and_orders(job), (0, 99));
}
