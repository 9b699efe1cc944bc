//! The order in which JSR-352 has artifacts called, when all goes well and after each error.

use crate::artifacts::probes::*;
use crate::prelude::*;

/// Asserts the calls of a run in which those of `fail` fail. `..` in `expected` is any calls.
#[track_caller]
fn assert_calls(job: &Subject, fail: &str, status: BatchStatus, expected: &str) {
    let calls = job.run(&[("fail", fail)]).is(status).events.join(" ");
    let pattern = Vec::from_iter(expected.split_whitespace()).join(" ").replace("..", "*");
    assert!(batch_model::status_matches(&pattern, &calls), "with `{fail}` failing: {calls}");
}

under_both_rules!(fn by_two, job (fail: Option<String>) {
    listeners: [OfJob],
    step copy {
        reader: Reader,
        processor: Processor,
        writer: Writer,
        chunk: 2,
        listeners: [OfStep, OfChunk, OfErrors],
    }
});

#[test]
fn chunks_come_between_opening_and_closing() {
    let calls = "before_job before_step open_reader open_writer
                 before_chunk read1 process1 read2 process2 write[1,2] after_chunk
                 before_chunk read3 process3 read_end write[3] after_chunk
                 close_writer close_reader after_step after_job";
    by_two().iter().for_each(|job| assert_calls(job, "", Completed, calls));
}

#[test]
fn after_a_fatal_error_what_has_opened_closes_and_every_after_hook_runs() {
    let unwind = "close_writer close_reader on_chunk_error after_step after_job";
    for job in by_two() {
        for (fail, calls) in [
            ("before_job", "before_job after_job"),
            ("before_step", ".. before_step after_step after_job"),
            ("open_reader", ".. open_reader after_step after_job"),
            ("open_writer", ".. open_writer close_reader after_step after_job"),
            ("before_chunk", &format!(".. open_writer before_chunk {unwind}")),
            ("read3", &format!(".. read3 on_read_error {unwind}")),
            ("process2", &format!(".. process2 on_process_error {unwind}")),
            ("write[3]", &format!(".. write[3] on_write_error {unwind}")),
            ("after_chunk", &format!(".. write[1,2] after_chunk {unwind}")),
            ("read3;on_read_error;close_writer;on_chunk_error;after_step", &format!(".. {unwind}")),
            ("close_writer", ".. after_chunk close_writer close_reader after_step after_job"),
            ("close_reader", ".. after_chunk close_writer close_reader after_step after_job"),
            ("after_step", ".. close_reader after_step after_job"),
            ("after_job", ".. close_reader after_step after_job"),
        ] {
            assert_calls(&job, fail, Failed, calls);
        }
    }
}

job! {
    job Recovering(in_place: bool) {
        rules: jsr352,
        step copy {
            reader: Reader,
            processor: Processor,
            writer: Writer,
            chunk: 2,
            retry: { on: [AnyError], limit: 2 },
            skip: { on: [AnyError] },
            no_rollback: { on: [Parent if in_place] },
            listeners: [OfChunk, OfErrors, OfRecovery],
        }
    }
}

#[test]
fn a_replay_narrows_a_failed_write_to_its_item() {
    let job = Subject::native(Recovering { in_place: false });
    let calls = ".. write[1,2] on_write_error on_retry_write
                 close_writer close_reader on_chunk_error open_reader open_writer
                 before_chunk read1 process1 write[1] after_chunk
                 before_chunk read2 process2 write[2] on_write_error on_skip_write after_chunk
                 before_chunk read3 process3 read_end write[3] after_chunk
                 close_writer close_reader";
    assert_calls(&job, "write[1,2];write[2]", Completed, calls);
}

#[test]
fn without_rollback_the_retries_are_used_up_and_then_the_writer_gets_an_empty_list() {
    let job = Subject::native(Recovering { in_place: true });
    let calls = ".. read3 process3 on_process_error on_retry_process
                 process3 on_process_error on_retry_process
                 process3 on_process_error on_skip_process read_end write[] after_chunk ..";
    assert_calls(&job, "process3;process3;process3", Completed, calls);
}

#[test]
fn only_errors_of_reading_processing_and_writing_are_skipped_or_retried() {
    let job = Subject::native(Recovering { in_place: false });
    for fail in [
        "open_reader",
        "before_chunk",
        "after_chunk",
        "close_writer",
        "process1;on_process_error",
        "process1;on_retry_process",
        "process1;on_chunk_error",
        "process1;process1;on_skip_process",
    ] {
        job.run(&[("fail", fail)]).is(Failed);
    }
}

under_both_rules!(fn by_algorithm, job (fail: Option<String>) {
    step copy {
        reader: Reader,
        processor: Processor,
        writer: Writer,
        checkpoint: Algorithm,
        listeners: [OfStep, OfChunk],
        partition: { partitions: 1, collector: Collector },
    }
});

#[test]
fn an_algorithm_brackets_each_chunk_and_only_the_standard_collects_after_the_commit() {
    for (job, commit) in
        by_algorithm().iter().zip(["collect end_checkpoint", "end_checkpoint collect"])
    {
        let calls = format!(
            "before_step open_reader open_writer begin_checkpoint before_chunk
             read1 process1 is_ready read2 process2 is_ready read3 process3 is_ready
             read_end is_ready write[1,2,3] after_chunk {commit}
             close_writer close_reader collect after_step"
        );
        assert_calls(job, "", Completed, &calls);
        let unwind = ".. read2 close_writer close_reader on_chunk_error after_step";
        assert_calls(job, "read2", Failed, unwind);
    }
}

#[test]
fn an_error_after_a_commit_is_no_rollback() {
    let [safe, standard] = &by_algorithm();
    for (job, fail) in
        [(safe, "end_checkpoint"), (standard, "end_checkpoint"), (standard, "collect")]
    {
        let run = job.run(&[("fail", fail)]).is(Failed);
        let counts = run.last_step().counts;
        assert_eq!((counts.write, counts.commit, counts.rollback), (3, 1, 0), "{fail}");
        assert!(run.events_with("on_chunk_error").is_empty(), "{fail}");
        assert_eq!(run.events_with("close"), ["close_writer", "close_reader"]);
    }
}

under_both_rules!(fn in_turn, job (count: Option<u32>, fail: Option<String>) {
    step work {
        batchlet: Work,
        listeners: [OfStep],
        partition: {
            mapper: Mapper { count: count.unwrap_or(2) },
            threads: 1,
            collector: Collector,
            analyzer: Analyzer,
            reducer: Reducer,
        },
    }
});

#[test]
fn any_error_of_a_partitioned_step_leads_to_rollback_once_every_partition_has_run() {
    let both = "before_step begin map process collect ..process ..collect ..";
    let rollback = "rollback after_completion after_step";
    for job in in_turn() {
        let commit = "analyze_status before_completion after_completion after_step";
        assert_calls(&job, "", Completed, &format!("{both}{commit}"));
        for fail in ["process", "collect", "analyze_status", "before_completion"] {
            assert_calls(&job, fail, Failed, &format!("{both}{rollback}"));
        }
        assert_calls(&job, "begin", Failed, &format!("before_step begin {rollback}"));
        assert_calls(&job, "map", Failed, &format!("before_step begin map {rollback}"));
    }
}

#[test]
fn a_plan_of_no_partitions_completes_at_once() {
    for job in in_turn() {
        let calls = job.run(&[("count", "0")]).is(Completed).events.join(" ");
        assert_eq!(calls, "before_step begin map before_completion after_completion after_step");
    }
}
