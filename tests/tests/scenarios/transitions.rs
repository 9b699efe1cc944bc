//! Transitions, flows and splits.

use crate::prelude::*;

scenarios! {
    tr_1_steps_run_in_the_order_of_their_transitions(
        OneStep {} => JobBatchlet1step,
        TwoSteps {} => JobBatchlet2steps,
        FourSteps {} => JobBatchlet4steps,
    );
    tr_2_fail_fails_the_job_and_not_the_step(Failing {} => JobBatchletFailElement);
    tr_3_stop_stops_the_job(Stopping {} => JobBatchletStopElement);
    tr_4_end_completes_the_job(Ending {} => JobBatchletEndElement);
    tr_5_a_flow_leads_to_a_flow(TwoFlows {} => JobFlowBatchlet4steps);
    tr_6_a_flow_leads_to_a_step(FlowThenStep {} => FlowTransitionToStep);
    tr_7_a_decision_leads_on_within_its_flow(DecisionInFlow {} => FlowTransitionWithinFlow);
    tr_9_nothing_set_in_a_split_leaks_out(SplitThenStep {} => SplitTransitionToStep);
    tr_10_a_decider_gets_the_last_step_of_each_flow(
        SplitThenDecision {} => SplitTransitionToDecision,
    );
    tr_11_a_split_runs_every_flow(
        TrackedSplit {} => SplitBatchlet4steps,
        SplitWithProperties {} => JobSplitBatchlet4steps,
    );
}

job! {
    job OneStep {
        step step1 { batchlet: Good }
    }
    job TwoSteps {
        step step1 -> step2 { batchlet: Good }
        step step2 { batchlet: Good }
    }
    pub(crate) job FourSteps {
        step step1 -> step2 { batchlet: Good }
        step step3 { batchlet: Good }
        step step2 -> step4 { batchlet: Good }
        step step4 { batchlet: Good, on "VERY * INVOCATION" => step3 }
    }
}

fn tr_1_steps_run_in_the_order_of_their_transitions(one: &Subject, two: &Subject, four: &Subject) {
    for (job, count) in [(one, 1), (two, 2), (four, 4)] {
        let order = &["step1", "step2", "step4", "step3"][..count];
        let run = job.run(&[]).is(Completed).ran(order).steps_end(Completed, GOOD);
        assert!(run.steps.is_sorted_by(|earlier, later| earlier.id < later.id));
    }
}

job! {
    job Failing {
        step step1 { batchlet: Good, on "OTHER" => step2, on "VERY*" => fail("TEST_FAIL") }
        step step2 { batchlet: Good }
    }
    job Stopping {
        step step1 { batchlet: Good, on "OTHER" => step2, on "VERY*" => stop("TEST_STOPPED") }
        step step2 { batchlet: Good }
    }
    job Ending {
        step step1 { batchlet: Good, on "VERY*" => end("TEST_ENDED"), on "*" => step2 }
        step step2 { batchlet: Good }
    }
}

fn tr_2_fail_fails_the_job_and_not_the_step(job: &Subject) {
    job.run(&[]).ends(Failed, "TEST_FAIL").ran(&["step1"]).steps_end(Completed, GOOD);
}

fn tr_3_stop_stops_the_job(job: &Subject) {
    job.run(&[]).ends(Stopped, "TEST_STOPPED").ran(&["step1"]).steps_end(Completed, GOOD);
}

fn tr_4_end_completes_the_job(job: &Subject) {
    job.run(&[]).ends(Completed, "TEST_ENDED").ran(&["step1"]);
}

job! {
    job TwoFlows {
        flow first -> second {
            step step1 -> step2 { batchlet: Good }
            step step2 { batchlet: Good }
        }
        flow second {
            step step3 -> step4 { batchlet: Good }
            step step4 { batchlet: Good }
        }
    }
    job FlowThenStep {
        flow first -> step1 {
            step flow1step1 -> flow1step2 { batchlet: Tracker }
            step flow1step2 -> flow1step3 { batchlet: Tracker }
            step flow1step3 { batchlet: Tracker }
        }
        step step1 { batchlet: Tracker }
    }
    job DecisionInFlow {
        flow only {
            step flow1step1 -> count { batchlet: Tracker }
            decision count { decider: CountSteps, on "*1" => flow1step2 }
            step flow1step2 -> flow1step3 { batchlet: Tracker }
            step flow1step3 { batchlet: Tracker }
        }
    }
}

fn tr_5_a_flow_leads_to_a_flow(job: &Subject) {
    job.run(&[]).is(Completed).ran(&["step1", "step2", "step3", "step4"]);
}

fn tr_6_a_flow_leads_to_a_step(job: &Subject) {
    let order = ["flow1step1", "flow1step2", "flow1step3", "step1"];
    job.run(&[]).ends(Completed, &order.join(", ")).ran(&order).steps_end(Completed, GOOD);
}

fn tr_7_a_decision_leads_on_within_its_flow(job: &Subject) {
    let run = job.run(&[]).ends(Completed, "flow1step1, flow1step2, flow1step3");
    assert_eq!(run.events, ["flow1step1 COMPLETED"]);
}

job! {
    job SplitThenStep {
        split both -> step1 {
            flow left { step a -> b { batchlet: Tracker } step b { batchlet: Tracker } }
            flow right { step c -> d { batchlet: Tracker } step d { batchlet: Tracker } }
        }
        step step1 { batchlet: Tracker }
    }
    job SplitThenDecision {
        split both -> count {
            flow left {
                step a -> flow1step2 { batchlet: Good }
                step flow1step2 { batchlet: Good }
            }
            flow right {
                step b -> flow1step4 { batchlet: Good }
                step flow1step4 { batchlet: Good }
            }
        }
        decision count { decider: CountSteps, on "*2" => end("ThatsAllFolks") }
    }
    job TrackedSplit {
        split both {
            flow left { step a -> b { batchlet: Tracker } step b { batchlet: Tracker } }
            flow right { step c -> d { batchlet: Tracker } step d { batchlet: Tracker } }
        }
    }
    job SplitWithProperties {
        properties: { "job.level.prop": "job.prop.value" },
        split both {
            flow left {
                step a -> b {
                    properties: { "step.level.prop": "step.prop.value" },
                    batchlet: CheckProperties,
                }
                step b { batchlet: Tracker }
            }
            flow right {
                step c -> d { batchlet: Tracker }
                step d {
                    properties: { "step.level.prop": "step.prop.value" },
                    batchlet: CheckProperties,
                }
            }
        }
    }
}

fn tr_9_nothing_set_in_a_split_leaks_out(job: &Subject) {
    assert_eq!(job.run(&[]).ends(Completed, "step1").steps.len(), 5);
}

fn tr_10_a_decider_gets_the_last_step_of_each_flow(job: &Subject) {
    let run = job.run(&[]).ends(Completed, "ThatsAllFolks");
    assert_eq!(run.events, ["flow1step2 COMPLETED", "flow1step4 COMPLETED"]);
}

fn tr_11_a_split_runs_every_flow(tracked: &Subject, with_properties: &Subject) {
    for job in [tracked, with_properties] {
        let run = job.run(&[]).ends(Completed, "COMPLETED").steps_end(Completed, GOOD);
        assert_eq!(run.steps.len(), 4);
    }
}
