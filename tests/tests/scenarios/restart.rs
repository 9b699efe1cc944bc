//! Restart.

use std::assert_matches;

use batch_core::OperatorError;

use crate::prelude::*;

scenarios! {
    re_1_a_stopped_batchlet_runs_again(Spinning { until_stopped: true } => JobBatchletLongrunning);
    re_2_only_the_newest_execution_restarts(SecondTry::default() => JobAttributesRestartTrueTest);
    re_3_persistent_data_survives_a_failure(Counting {} => JobBatchletPersistedData);
    re_4_stored_exit_statuses_meet_the_new_patterns(
        Patterns {} => OverrideOnAttributeValuesUponRestartBatchlet,
    );
    re_5_a_restart_target_holds_for_one_execution(Moves { run: 1 } => BatchletRestartStateMachine);
    re_6_a_step_past_its_start_limit_fails_the_job(Scripted::default() => StartLimitTests);
    re_7_only_steps_that_allow_it_run_again(Scripted::default() => StartLimitTests);
}

pub(crate) const RUN: &str = "execution.number";

job! {
    job Spinning(#[non_identifying] #[name = "run.indefinitely"] until_stopped: bool) {
        step step1 -> step2 { batchlet: Spinner { until_stopped } }
        step step2 { batchlet: Spinner }
    }
    #[derive(Default)]
    pub(crate) job SecondTry(
        #[non_identifying] #[name = "execution.number"] run: u32,
        #[non_identifying] #[name = "sleep.time"] until: Option<String>,
    ) {
        step work { batchlet: FailFirst { run, until } }
    }
    job Counting {
        rules: jsr352,
        step count { batchlet: KeepCount }
    }
}

fn re_1_a_stopped_batchlet_runs_again(job: &Subject) {
    let running = job.start(&[("run.indefinitely", "true")]);
    job.log.wait_for("spinning");
    let first = job.stop(running).ends(Stopped, "HEARD THE STOP").ran(&["step1"]);
    assert_eq!(first.last_step().status, Stopped);

    job.restart(&first, &[("run.indefinitely", "false")])
        .ends(Completed, "COMPLETED")
        .ran(&["step1", "step2"]);
}

fn re_2_only_the_newest_execution_restarts(job: &Subject) {
    let first = job.run(&[(RUN, "1")]).is(Failed);
    job.restart(&first, &[(RUN, "2")]).is(Completed);
    let again = job.try_restart(&first, &[(RUN, "2")]);
    assert_matches!(again, Err(OperatorError::NotMostRecent { .. }));
}

fn re_3_persistent_data_survives_a_failure(job: &Subject) {
    let first = job.run(&[]).steps_end(Failed, "FAILED");
    assert_eq!(first.data::<u32>(), 4);
    assert_eq!(job.restart(&first, &[]).steps_end(Completed, "COMPLETED").data::<u32>(), 5);
}

job! {
    job Patterns {
        rules: jsr352,
        step step1 {
            batchlet: NameStep,
            on "#{jobParameters['step1.stop']}" => stop,
            on "#{jobParameters['step1.next']}" => step2,
        }
        step step2 {
            batchlet: NameStep,
            on "#{jobParameters['step2.fail']}" => fail("EXPECTED_FAILURE"),
            on "#{jobParameters['step2.next']}" => step3,
        }
        step step3 { batchlet: NameStep }
    }
    job Moves(#[non_identifying] #[name = "execution.number"] run: u32) {
        step step1 {
            batchlet: PlayMoves { run },
            allow_start_if_complete: true,
            on Move::Go => step2,
            on Move::Stop1 => stop("EXECUTION.1"),
            on Move::Stop2 => stop("EXECUTION.2", restart = step2),
            on Move::Stop5 => stop("EXECUTION.5", restart = step3),
            on Move::Stop3 | Move::Stop4 => fail,
        }
        step step2 -> step3 { batchlet: PlayMoves { run } }
        step step3 -> step4 {
            batchlet: PlayMoves { run },
            allow_start_if_complete: true,
            on Move::Stop3 => stop("EXECUTION.3"),
            on Move::Stop4 => stop("EXECUTION.4"),
        }
        step step4 { batchlet: PlayMoves { run }, on "GO" => end("EXECUTION.6") }
    }
}

fn re_4_stored_exit_statuses_meet_the_new_patterns(job: &Subject) {
    let patterns = ["step1.stop", "step1.next", "step2.fail", "step2.next"];
    let mut parameters = patterns.map(|name| (name, "ES.NONE"));
    parameters[0].1 = "ES.STEP1";
    let first = job.run(&parameters).ends(Stopped, "STOPPED").ran(&["step1"]);

    let changes = [
        ("step1.stop", "ES.NONE"),
        ("step1.next", "ES.STEP1"),
        ("step2.fail", "ES.STEP2"),
        ("step2.next", "ES.STEP2"),
    ];
    let second = job.restart(&first, &changes).ends(Failed, "EXPECTED_FAILURE").ran(&["step2"]);

    job.restart(&second, &[("step2.fail", "ES.FAIL")]).ends(Completed, "COMPLETED").ran(&["step3"]);
}

fn re_5_a_restart_target_holds_for_one_execution(job: &Subject) {
    let mut run = job.run(&[(RUN, "1")]).ends(Stopped, "EXECUTION.1").ran(&["step1"]);
    for (number, status, steps) in [
        ("2", Stopped, &["step1"][..]),
        ("3", Stopped, &["step2", "step3"]),
        ("4", Stopped, &["step1", "step3"]),
        ("5", Stopped, &["step1"]),
        ("6", Completed, &["step3", "step4"]),
    ] {
        let exit_status = format!("EXECUTION.{number}");
        run = job.restart(&run, &[(RUN, number)]).ends(status, &exit_status).ran(steps);
    }
}

job! {
    #[derive(Default)]
    job Scripted(
        #[name = "batchlet.ref"] script: String,
        #[non_identifying] #[name = "execution.number"] run: u32,
    ) {
        step step1 -> step2 { batchlet: FifthWavers, allow_start_if_complete: true }
        step step2 -> step3 { batchlet: FifthWavers, allow_start_if_complete: true }
        step step3 -> step4 {
            batchlet: match script { "thirdFails" => ThirdFails, _ => FifthWavers },
            start_limit: 3,
        }
        step step4 -> step5 { batchlet: FifthWavers, allow_start_if_complete: true, start_limit: 2 }
        step step5 {
            batchlet: FifthWavers { run: format!("runNumber.{run}") },
            allow_start_if_complete: true,
            on "JSL.STOP" => stop(restart = step5),
            on "JSL.FAIL" => fail,
        }
    }
}

fn re_6_a_step_past_its_start_limit_fails_the_job(job: &Subject) {
    let mut run = job.run(&[("batchlet.ref", "thirdFails")]).ends(Failed, "c1,c2,x3");
    for _ in 2..=3 {
        run = job.restart(&run, &[]).ends(Failed, "c1,c2,x3");
    }
    job.restart(&run, &[]).ends(Failed, "c1,c2").ran(&["step1", "step2"]);
}

fn re_7_only_steps_that_allow_it_run_again(job: &Subject) {
    let first = job.run(&[("batchlet.ref", "fifthWavers"), (RUN, "1")]);
    let first = first.ends(Stopped, "c1,c2,c3,c4,s5");
    let second = job.restart(&first, &[(RUN, "2")]).ends(Failed, "f5");
    let third = job.restart(&second, &[(RUN, "3")]).ends(Completed, "c1,c2,c4,c5");
    for step in [first, second, third].iter().flat_map(|run| &run.steps) {
        assert_eq!(step.status, Completed);
    }
}
