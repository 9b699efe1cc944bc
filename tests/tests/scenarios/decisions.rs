//! Decisions.

use crate::prelude::*;

scenarios! {
    de_1_a_decision_ends_stops_or_fails_the_job(Verdict::default() => JobDeciderIncompleterun);
    de_2_a_decision_leads_to_a_step(Onward::default() => JobDeciderCompleterun);
    de_4_a_deciders_result_is_the_jobs_exit_status(Gates::default() => DeciderTransitionsOnRestart);
    de_5_deciders_see_the_steps_that_ran_again(Gates::default() => DeciderTransitionsOnRestart);
    de_6_deciders_run_again_when_steps_do_not(Gates::default() => DeciderTransitionsOnRestart);
}

job! {
    #[derive(Default)]
    job Verdict(
        action: String,
        #[name = "actualValue"] value: Option<String>,
        #[name = "SpecialExitStatus"] special: Option<String>,
    ) {
        step step1 -> judge { batchlet: Act { action, value } }
        decision judge {
            decider: ReadAction { special },
            on "1:EndNormal" => end("EndNormal"),
            on "?:EndSpecial" => end("EndSpecial"),
            on "*StopNormal" => stop("StopNormal"),
            on "1:Stop*" => stop("StopSpecial"),
            on "1:Fail??????" => fail("FailNormal"),
            on "1:Fail*l" => fail("FailSpecial"),
        }
    }
    #[derive(Default)]
    job Onward(action: String, #[name = "actualValue"] value: Option<String>) {
        listeners: [ExpectTwoActs],
        step step1 -> judge { batchlet: Act { action, value } }
        decision judge {
            decider: ReadAction { special: "NextSpecial" },
            on "1:NextNormal" | "1:NextSpecial" => step2,
        }
        step step2 { batchlet: Act { action: "none" } }
    }
}

fn de_1_a_decision_ends_stops_or_fails_the_job(job: &Subject) {
    for (verb, status) in [("End", Completed), ("Stop", Stopped), ("Fail", Failed)] {
        let (normal, special) = (&format!("{verb}Normal"), &format!("{verb}Special"));
        for (value, word) in [("21", normal), ("25", special)] {
            job.run(&[("action", normal), ("actualValue", value), ("SpecialExitStatus", special)])
                .ends(status, word)
                .ran(&["step1"]);
        }
    }
}

fn de_2_a_decision_leads_to_a_step(job: &Subject) {
    for (action, value) in [("NextNormal", "21"), ("FailNormal", "25")] {
        job.run(&[("action", action), ("actualValue", value)])
            .ends(Completed, "JOB:ES:Good")
            .ran(&["step1", "step2"]);
    }
}

job! {
    #[derive(Default)]
    job Gates(
        #[non_identifying] #[name = "stop.job.after.this.step"] stop_after: Option<String>,
        #[non_identifying] #[name = "is.restart"] go_on: bool,
        #[name = "fail.job.after.this.step"] fail_after: Option<String>,
        #[name = "allow.start.if.complete"] again: bool,
        #[name = "step.complete.but.force.job.stopped.status"] stop: Option<String>,
        #[name = "step.complete.but.force.job.failed.status"] fail: Option<String>,
    ) {
        step step1 -> first {
            batchlet: Gate { stop_after, fail_after, stop, fail },
            allow_start_if_complete: again,
        }
        decision first {
            decider: NumberDecisions { go_on },
            on "*_CONTINUE" => inner,
            on "?:S" => stop,
            on "?:F" => fail,
        }
        flow inner -> third {
            step flow1step1 -> second {
                batchlet: Gate { stop_after },
                allow_start_if_complete: again,
            }
            decision second {
                decider: NumberDecisions { go_on },
                on "?:S" => stop,
                on "*" => flow1step2,
            }
            step flow1step2 { batchlet: Gate { stop_after }, allow_start_if_complete: again }
        }
        decision third { decider: NumberDecisions { go_on }, on "?:S" => stop }
    }
}

const STEPS: [&str; 3] = ["step1", "flow1step1", "flow1step2"];
const STOP_AFTER: &str = "stop.job.after.this.step";

fn run_gates(job: &Subject, gate: (&str, &str), steps_run_again: bool) -> Run {
    job.run(&[
        gate,
        ("allow.start.if.complete", &steps_run_again.to_string()),
        ("step.complete.but.force.job.stopped.status", "S"),
        ("step.complete.but.force.job.failed.status", "F"),
    ])
}

fn de_4_a_deciders_result_is_the_jobs_exit_status(job: &Subject) {
    run_gates(job, ("fail.job.after.this.step", "step1"), false).ends(Failed, "1:F");
}

fn de_5_deciders_see_the_steps_that_ran_again(job: &Subject) {
    for (number, step) in (1..).zip(STEPS) {
        let first = run_gates(job, (STOP_AFTER, step), true).ends(Stopped, &format!("{number}:S"));
        job.restart(&first, &[(STOP_AFTER, "None")])
            .ends(Completed, "3:flow1step2_CONTINUE")
            .ran(&STEPS);
    }
}

fn de_6_deciders_run_again_when_steps_do_not(job: &Subject) {
    for (number, step) in (1..).zip(STEPS) {
        let first = run_gates(job, (STOP_AFTER, step), false).ends(Stopped, &format!("{number}:S"));
        job.restart(&first, &[(STOP_AFTER, "None"), ("is.restart", "true")])
            .ends(Completed, "3:flow1step2_CONTINUE")
            .ran(&STEPS[number..]);
    }
}
