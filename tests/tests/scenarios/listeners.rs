//! Listeners.

use crate::chunks::Custom;
use crate::prelude::*;

scenarios! {
    li_1_each_mention_of_a_listener_is_an_instance(Twins {} => UniqueInstanceTest);
    li_2_one_type_listens_to_the_job_and_its_steps(
        Watched::default() => OneArtifactIsJobAndStepListener,
    );
    li_3_a_chunk_listener_hears_of_the_error(Custom::default() => ChunkListenerTest);
    li_4_item_listeners_are_called_in_pairs(WatchedItems {} => TestListeners);
    li_5_an_error_callback_replaces_the_after_callback(Broken::default() => TestListenersOnError);
    li_6_after_step_finds_the_artifacts_own_error(
        BrokenChunk { in_reader: true } => JobChunkGetException,
        BrokenChunk { in_reader: false } => JobChunkGetExceptionListeners,
    );
}

job! {
    job Twins {
        listeners: [AroundJob { label: "jobListenerA" }, AroundJob { label: "jobListenerB" }],
        step copy {
            reader: NoInput,
            writer: NoOutput,
            listeners: [
                AroundStep { label: "stepListenerA" },
                AroundChunk { label: "chunkListenerA" },
                AroundStep { label: "stepListenerB" },
                AroundChunk { label: "chunkListenerB" },
            ],
        }
    }
    #[derive(Default)]
    pub(crate) job Watched(#[name = "app.timeinterval"] until: Option<String>) {
        listeners: [Universal],
        step first -> second { batchlet: Good, listeners: [Universal { until }] }
        step second { batchlet: Good, listeners: [Universal] }
    }
}

fn li_1_each_mention_of_a_listener_is_an_instance(job: &Subject) {
    let pair = |kind| ["A", "B"].map(|twin| format!("after {kind}Listener{twin}, before x1"));
    let run = job.run(&[]).is(Completed);
    assert_eq!(run.events_with("after"), ["chunk", "step", "job"].map(pair).concat());
}

fn li_2_one_type_listens_to_the_job_and_its_steps(job: &Subject) {
    let step = "before_step,process,after_step";
    job.run(&[]).ends(Completed, &format!("before_job,{step},{step},after_job"));
}

const PARENT_WAS_SEEN: &str = "on_chunk_error Parent,after_step Parent";

fn li_3_a_chunk_listener_hears_of_the_error(job: &Subject) {
    job.run(&[("readrecord.fail", "5")]).ends(Failed, PARENT_WAS_SEEN);
}

job! {
    job WatchedItems {
        step copy {
            reader: Array,
            processor: Pass,
            writer: Tally,
            chunk: 5,
            listeners: [WatchReads, WatchProcessing, WatchWrites],
        }
    }
    #[derive(Default)]
    job Broken(
        #[name = "read.fail.immediate"] read: bool,
        #[name = "process.fail.immediate"] process: bool,
        #[name = "write.fail.immediate"] write: bool,
    ) {
        step copy {
            reader: Nine { read_fails: read },
            processor: Pass { fails: process },
            writer: Tally { fails: write },
            listeners: [WatchReads, WatchProcessing, WatchWrites],
        }
    }
    job BrokenChunk(in_reader: bool) {
        step copy {
            reader: Nine { fails: in_reader },
            processor: Pass,
            writer: Tally,
            listeners: [WatchErrors { fails: !in_reader }],
        }
    }
}

fn li_4_item_listeners_are_called_in_pairs(job: &Subject) {
    let item = ["before_read", "after_read", "before_process", "after_process"];
    let chunk = [item.repeat(5), vec!["before_write", "after_write"]].concat();
    let all = [chunk.repeat(6), vec!["before_read", "after_read"]].concat();
    assert_eq!(job.run(&[]).is(Completed).events, all);
}

fn li_5_an_error_callback_replaces_the_after_callback(job: &Subject) {
    for phase in ["read", "process", "write"] {
        let run = job.run(&[(&format!("{phase}.fail.immediate"), "true")]).is(Failed);
        let calls = [format!("before_{phase}"), format!("on_{phase}_error Parent")];
        assert_eq!(run.events_with(phase), calls);
    }
}

fn li_6_after_step_finds_the_artifacts_own_error(in_reader: &Subject, in_listener: &Subject) {
    in_reader.run(&[]).ends(Failed, PARENT_WAS_SEEN);
    in_listener.run(&[]).ends(Failed, PARENT_WAS_SEEN);
}
