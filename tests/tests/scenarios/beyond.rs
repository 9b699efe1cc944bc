//! Rules of JSR-352 that its TCK has no test for, each under both sets of rules.

use std::assert_matches;
use std::time::Duration;

use batch_core::{Counts, OperatorError};

use crate::prelude::*;

/// Raises an error if told `error`, and else exits with what it is told.
#[batchlet]
fn obey(#[property(default)] order: String) -> Result<String> {
    ensure!(order != "error", Parent);
    Ok(order)
}

under_both_rules!(fn one_shot, job (#[non_identifying] order: String) {
    restartable: false,
    step only { batchlet: Obey { order }, on "stop" => stop }
});

#[test]
fn a_job_that_is_not_restartable_can_only_start_afresh() {
    for job in one_shot() {
        for (order, status) in [("error", Failed), ("stop", Stopped)] {
            let first = job.run(&[("order", order)]).is(status);
            let again = job.try_restart(&first, &[("order", "go")]);
            assert_matches!(again, Err(OperatorError::NotRestartable { .. }));
            assert_eq!(job.operator.executions_of(first.job.instance_id).unwrap().len(), 1);
        }
        job.run(&[("order", "go")]).is(Completed);
    }
}

under_both_rules!(fn recovering, job (
    #[non_identifying] load: String,
    #[non_identifying] mend: String,
) {
    step load -> report { batchlet: Obey { order: load }, on "FAILED" => mend }
    step mend -> report { batchlet: Obey { order: mend } }
    step report { batchlet: Good }
});

#[test]
fn a_transition_recovers_from_a_failed_step() {
    for job in recovering() {
        job.run(&[("load", "go")]).is(Completed).ran(&["load", "report"]);
        let run = job.run(&[("load", "error")]).is(Completed).ran(&["load", "mend", "report"]);
        assert_eq!(run.steps[0].status, Failed);
    }
}

#[test]
fn a_failure_that_no_transition_matches_fails_the_job_and_a_restart_tries_both_steps_again() {
    for job in recovering() {
        let first = job.run(&[("load", "error"), ("mend", "error")]);
        let first = first.ends(Failed, "FAILED").ran(&["load", "mend"]);
        let second = job.restart(&first, &[]).is(Failed).ran(&["load", "mend"]);
        job.restart(&second, &[("load", "go")]).is(Completed).ran(&["load", "report"]);
    }
}

under_both_rules!(fn guarded_flow, job () {
    flow outer {
        step inner { batchlet: Obey { order: "error" } }
        on "*" => mend,
    }
    step mend { batchlet: Good }
});

#[test]
fn a_flows_transition_cannot_catch_a_failure_inside_it() {
    for job in guarded_flow() {
        job.run(&[]).ends(Failed, "FAILED").ran(&["inner"]);
    }
}

under_both_rules!(fn deciding, job (order: String) {
    flow outer {
        step first { batchlet: Obey { order } }
        on "skip" => end("the flow's last outcome"),
        on "*" => count,
    }
    decision count { decider: CountSteps, on "*" => again }
    decision again { decider: CountSteps, on "*" => judge }
    decision judge { decider: ReadAction, on "*" => end }
});

#[test]
fn a_flow_exits_as_its_last_step_did() {
    for job in deciding() {
        job.run(&[("order", "skip")]).ends(Completed, "the flow's last outcome");
    }
}

#[test]
fn a_decision_hands_its_steps_on_and_its_error_fails_the_job() {
    for job in deciding() {
        // `ReadAction` finds no action.
        let run = job.run(&[("order", "go")]).ends(Failed, "DECIDER_EXIT_STATUS*1");
        assert_eq!(run.events, ["first COMPLETED"; 2]);
    }
}

under_both_rules!(fn two_flows, job (left: String, right: String) {
    split both -> joined {
        flow first {
            step a -> a2 {
                batchlet: Obey { order: left },
                on "end" => end("left"),
                on "stop" => stop("left", restart = joined),
                on "fail" => fail("left"),
            }
            step a2 { batchlet: Obey }
        }
        flow second {
            step b -> b2 {
                batchlet: Obey { order: right },
                on "end" => end("right"),
                on "stop" => stop("right", restart = last),
                on "fail" => fail("right"),
            }
            step b2 { batchlet: Obey }
        }
    }
    step joined -> last { batchlet: Obey }
    step last { batchlet: Obey }
});

#[test]
fn in_a_split_failure_beats_stop_which_beats_end_and_a_tie_goes_to_the_first_flow() {
    let orders = [
        (0, "go", Completed),
        (1, "end", Completed),
        (2, "stop", Stopped),
        (3, "fail", Failed),
        (3, "error", Failed),
    ];
    for job in two_flows() {
        for (left, right) in orders.iter().flat_map(|left| orders.map(|right| (*left, right))) {
            let ((rank, order, status), side) =
                if left.0 >= right.0 { (left, "left") } else { (right, "right") };
            let exit_status = if matches!(order, "go" | "error") { status.as_str() } else { side };
            let run = job.run(&[("left", left.1), ("right", right.1)]).ends(status, exit_status);

            let ran = |name| run.steps.iter().any(|step| step.name == name);
            assert_eq!(["a2", "b2", "joined"].map(ran), [left.0, right.0, rank].map(|n| n == 0));
        }
    }
}

#[test]
fn the_flow_that_wins_a_split_says_where_the_restart_begins() {
    for job in two_flows() {
        for (left, steps) in [("stop", &["joined", "last"][..]), ("end", &["last"])] {
            let first = job.run(&[("left", left), ("right", "stop")]).is(Stopped);
            job.restart(&first, &[]).is(Completed).ran(steps);
        }
    }
}

#[listener(before_process)]
fn wait_at_12(item: &u32, stop: &StopSignal, #[resource] log: &Log) -> Result<()> {
    if *item == 12 {
        log.push("at 12");
        ensure!(!stop.sleep(PATIENCE), "no stop came");
    }
    Ok(())
}

under_both_rules!(fn pausing, job () {
    step copy {
        reader: Array,
        processor: Pass,
        writer: Tally,
        chunk: 10,
        listeners: [WaitAt12],
        on "*" => last,
    }
    step last { batchlet: Good }
});

#[test]
fn a_stopped_chunk_step_commits_the_item_in_hand_and_resumes_after_it() {
    for job in pausing() {
        let running = job.start(&[]);
        job.log.wait_for("at 12");
        let first = job.stop(running).ends(Stopped, "STOPPED").steps_end(Stopped, "STOPPED");
        assert_eq!(first.data::<Seen>().items, Vec::from_iter(0..=12));
        let expected = Counts { read: 13, write: 13, commit: 2, ..Counts::default() };
        assert_eq!(first.last_step().counts, expected);

        let second = job.restart(&first, &[]).is(Completed).ran(&["copy", "last"]);
        let seen: Seen = second.steps[0].data().unwrap().unwrap();
        assert_eq!((seen.writes, seen.items), (vec![13, 23], Vec::from_iter(0..30)));
    }
}

under_both_rules!(fn retrying_twice, job (bad_calls: Vec<u32>) {
    step copy {
        reader: Array,
        processor: Pass { bad_calls },
        writer: Tally,
        chunk: 10,
        retry: { on: [Parent], limit: 2, backoff: Duration::ZERO },
    }
});

#[test]
fn a_fatal_error_counts_one_rollback_and_none_of_its_chunks_items() {
    // JSR-352 has rolled back for each of the two retries too.
    for (job, rollback) in retrying_twice().iter().zip([1, 3]) {
        let run = job.run(&[("bad_calls", "13,14,15")]).is(Failed);
        let expected = Counts { read: 10, write: 10, commit: 1, rollback, ..Counts::default() };
        assert_eq!(run.last_step().counts, expected);
    }
}

#[test]
fn a_replay_counts_a_rollback_and_no_item_twice_and_a_retry_in_place_counts_none() {
    // JSR-352 replays the first three items of the second chunk, with a commit for each.
    for (job, (rollback, commit)) in retrying_twice().iter().zip([(0, 4), (1, 6)]) {
        let run = job.run(&[("bad_calls", "13")]).is(Completed);
        let expected = Counts { read: 30, write: 30, commit, rollback, ..Counts::default() };
        assert_eq!(run.last_step().counts, expected);
    }
}
