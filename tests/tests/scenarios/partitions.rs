//! Partitions. These scenarios look only at the repository, so partitions may run anywhere.

use std::time::Duration;

use crate::prelude::*;

scenarios! {
    also on workers:
    pa_1_exit_statuses_stay_in_their_partitions(TenTimes {} => JobPartitioned1step);
    pa_2_the_analyzer_sets_the_exit_statuses(Analyzed {} => JobPartitioned1stepExitStatusTest);
    pa_3_a_stop_reaches_every_partition(
        Spinners { until_stopped: true } => JobBatchletLongrunningPartitioned,
    );
    pa_4_the_reducer_brackets_the_partitions(Mapped::default() => JobPartitionedArtifacts);
    pa_5_a_failed_partition_leads_to_rollback(Mapped::default() => JobPartitionedArtifacts);
    pa_6_a_restart_keeps_the_count_and_takes_new_properties(Remapped {} => JobPartitionedArtifacts);
    pa_7_an_overriding_plan_starts_over(Mapped::default() => JobPartitionedArtifacts);
    pa_8_each_partition_resumes_at_its_checkpoint(
        ThreeArrays::default() => ChunkrestartPartitionedCheckpt10,
    );
    pa_9_partitions_have_their_parents_contexts(Reporting {} => PartitionCtxPropagation);
}

job! {
    job TenTimes {
        step work { batchlet: Good, partition: { partitions: 10 } }
    }
    job Analyzed {
        step work { batchlet: Good, partition: { partitions: 10, analyzer: CountGood } }
    }
    job Spinners(#[non_identifying] #[name = "run.indefinitely"] until_stopped: bool) {
        step spin { batchlet: Spinner { until_stopped }, partition: { partitions: 4, threads: 4 } }
    }
}

fn statuses(run: &Run) -> Vec<BatchStatus> {
    run.partitions.iter().map(|partition| partition.status).collect()
}

fn pa_1_exit_statuses_stay_in_their_partitions(job: &Subject) {
    let run = job.run(&[]).ends(Completed, "COMPLETED").steps_end(Completed, "COMPLETED");
    assert_eq!(statuses(&run), [Completed; 10]);
}

fn pa_2_the_analyzer_sets_the_exit_statuses(job: &Subject) {
    let run = job.run(&[]).ends(Completed, "JOB EXIT STATUS: 10");
    assert_eq!(run.steps_end(Completed, "STEP EXIT STATUS: 10").steps.len(), 1);
}

fn pa_3_a_stop_reaches_every_partition(job: &Subject) {
    let running = job.start(&[("run.indefinitely", "true")]);
    while job.operator.steps_and_partitions(running.id()).unwrap().len() < 1 + 4 {
        assert!(!running.ends_within(Duration::from_millis(5)), "{:#?}", job.wait(running));
    }
    let first = job.stop(running).is(Stopped).steps_end(Stopped, "STOPPED");
    assert_eq!(statuses(&first), [Stopped; 4]);

    let second = job.restart(&first, &[("run.indefinitely", "false")]).is(Completed);
    assert_eq!(statuses(&second), [Completed; 4]);
}

job! {
    #[derive(Default)]
    job Mapped(
        #[non_identifying] #[name = "numPartitionsProp"] count: usize,
        #[non_identifying] #[name = "failThisPartition"] bad: Option<usize>,
        #[non_identifying] #[name = "partitionsOverride"] start_over: bool,
    ) {
        properties: { "job.level.prop": "job.prop.value" },
        step check {
            properties: { "step.level.prop": "step.prop.value" },
            batchlet: CheckProperties { index: partition.index, fails: partition.fails },
            partition: {
                mapper: Shares { count, bad, start_over },
                collector: SendIndex,
                analyzer: TraceData,
                reducer: TraceReducer,
            },
        }
    }
    job Remapped {
        rules: jsr352,
        properties: { "job.level.prop": "job.prop.value" },
        step check {
            properties: { "step.level.prop": "step.prop.value" },
            batchlet: CheckProperties { index: partition.index, fails: partition.fails },
            partition: {
                mapper: Shares {
                    count: "#{jobParameters['numPartitionsProp']}",
                    bad: "#{jobParameters['failThisPartition']}",
                },
                collector: SendIndex,
                analyzer: TraceData,
                reducer: TraceReducer,
            },
        }
    }
}

const COUNT: &str = "numPartitionsProp";
const BAD: &str = "failThisPartition";

/// The trace of a step that completes after this many payloads.
fn committed(payloads: usize) -> String {
    format!("Begin,{}Before,After commit", "CA,".repeat(payloads))
}

fn rolled_back(payloads: usize) -> String {
    format!("Begin,{}Rollback,After rollback", "CA,".repeat(payloads))
}

fn pa_4_the_reducer_brackets_the_partitions(job: &Subject) {
    job.run(&[(COUNT, "3")]).ends(Completed, &committed(3));
}

fn pa_5_a_failed_partition_leads_to_rollback(job: &Subject) {
    let run = job.run(&[(COUNT, "3"), (BAD, "0")]).ends(Failed, &rolled_back(3));
    assert_eq!(statuses(&run), [Failed, Completed, Completed]);
}

fn pa_6_a_restart_keeps_the_count_and_takes_new_properties(job: &Subject) {
    let first = job.run(&[(COUNT, "3"), (BAD, "0")]).is(Failed);
    job.restart(&first, &[(COUNT, "7"), (BAD, "5")]).ends(Completed, &committed(1));
}

fn pa_7_an_overriding_plan_starts_over(job: &Subject) {
    let first = job.run(&[(COUNT, "2"), (BAD, "0")]).ends(Failed, &rolled_back(2));
    let second = job
        .restart(&first, &[(COUNT, "4"), (BAD, "3"), ("partitionsOverride", "true")])
        .ends(Failed, "Begin,Rollback,CA,CA,CA,CA,Rollback,After rollback");
    assert_eq!(statuses(&second), [Completed, Completed, Completed, Failed]);
}

job! {
    #[derive(Default)]
    job ThreeArrays(#[name = "readrecord.fail"] bad_read: i64) {
        step copy {
            reader: Array { bad_read: "#{partitionPlan['bad_read']}" },
            processor: Pass,
            writer: Tally,
            chunk: 10,
            partition: {
                partitions: 3,
                properties: { 1: { bad_read }, 2: { bad_read } },
                collector: SendIndex,
                analyzer: TraceData,
                reducer: TraceReducer,
            },
        }
    }
    job Reporting {
        properties: { topLevelJobProperty: "topLevelJobProperty.value" },
        step step1 {
            properties: { topLevelStepProperty: "topLevelStepProperty.value" },
            batchlet: Good,
            partition: { partitions: 3, collector: SendContexts, analyzer: GatherContexts },
        }
    }
}

fn pa_8_each_partition_resumes_at_its_checkpoint(job: &Subject) {
    let first = job.run(&[("readrecord.fail", "23")]).ends(Failed, &rolled_back(4 + 2 + 2));
    assert_eq!(statuses(&first), [Completed, Failed, Failed]);
    assert_eq!(first.last_step().counts.write, 30 + 20 + 20);

    let second = job.restart(&first, &[]).ends(Completed, &committed(2 + 2));
    assert_eq!(statuses(&second), [Completed; 2]);
    assert_eq!(second.last_step().counts.write, 10 + 10);
    for partition in second.partitions {
        let seen: Seen = partition.data().unwrap().unwrap();
        assert_eq!((seen.reader_from, seen.writer_from), (Some(20), Some(20)));
        assert_eq!(seen.items, Vec::from_iter(0..30));
    }
}

fn pa_9_partitions_have_their_parents_contexts(job: &Subject) {
    job.spread_ids();
    let run = job.run(&[]).is(Completed);
    let all: [Contexts; 3] = run.data();
    for contexts in all {
        assert_eq!(contexts.names, [job.definition.name, "step1"]);
        assert_eq!(contexts.ids, [run.job.instance_id, run.job.id, run.last_step().id]);
        assert_eq!(contexts.job_properties, ["topLevelJobProperty=topLevelJobProperty.value"]);
        assert_eq!(contexts.step_properties, ["topLevelStepProperty=topLevelStepProperty.value"]);
    }
}
