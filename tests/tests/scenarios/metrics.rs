//! Metrics.

use batch_core::Counts;

use crate::chunks::NineBy;
use crate::prelude::*;
use crate::skip_retry::{READS, WRITES, skipping, skipping_lists};

scenarios! {
    me_1_after_step_sees_the_counts(skipping(7, 1) => TestChunkMetrics);
    me_2_reads_and_writes_are_counted(NineBy { size: Some(10) } => TestMetricCount);
    me_3_the_empty_last_chunk_commits_too(NineBy { size: Some(3) } => TestMetricsCommitCount);
    me_4_skipped_reads_are_counted(skipping(30, 1000) => TestMetricsSkipCount);
    me_5_a_skipped_write_counts_once(skipping_lists(3, 1000) => TestMetricsSkipWriteCount);
}

fn counts(run: Run) -> Counts {
    run.is(Completed).last_step().counts
}

fn me_1_after_step_sees_the_counts(job: &Subject) {
    job.run(&[]).ends(Completed, "read 30, skipped 0");
}

fn me_2_reads_and_writes_are_counted(job: &Subject) {
    assert_eq!(counts(job.run(&[])), Counts { read: 9, write: 9, commit: 1, ..Counts::default() });
}

fn me_3_the_empty_last_chunk_commits_too(job: &Subject) {
    let run = job.run(&[]);
    let (job, step) = (&run.job, run.last_step());
    let (started, ended) = (job.started_at.unwrap(), job.ended_at.unwrap());
    assert!([job.created_at, started, step.started_at, step.ended_at.unwrap(), ended].is_sorted());
    assert!(started <= job.updated_at.unwrap());
    assert_eq!(counts(run).commit, 4);
}

fn me_4_skipped_reads_are_counted(job: &Subject) {
    let run = job.run(&[(READS, "1,3,4,12")]).ends(Completed, "read 26, skipped 4");
    let expected = Counts { read: 26, write: 26, read_skip: 4, commit: 2, ..Counts::default() };
    assert_eq!(counts(run), expected);
}

fn me_5_a_skipped_write_counts_once(job: &Subject) {
    let expected = Counts { read: 30, write: 21, write_skip: 3, commit: 11, ..Counts::default() };
    assert_eq!(counts(job.run(&[WRITES])), expected);
}
