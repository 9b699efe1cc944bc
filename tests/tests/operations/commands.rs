//! The commands that look at executions and steer them.

use batch_tests::{Program, Started, wait_until};
use serde_json::{Value, json};

use crate::support::trial;

fn after_a_failure_of(job: &str) -> Program {
    let program = trial();
    program.write("broken", "");
    program.run(&format!("run {job}")).exits(1).says("8 is unwelcome");
    std::fs::remove_file(program.path("broken")).unwrap();
    program
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_dry_run_says_what_the_restart_then_does() {
    let program = after_a_failure_of("nightly");
    program.run("restart 1 --dry-run").exits(0).prints(
        "fetch   passed over: it completed before
         load    resumes after item 6
         review  runs from its beginning
         alert   runs from its beginning, if the job gets there",
    );
    assert_eq!(
        program.json("restart 1 --dry-run")[1],
        json!({ "step": "load", "action": "resume", "after_item": 6, "conditional": false })
    );
    assert_eq!(program.statuses(), ["FAILED"]);

    let steps = &program.json("restart 1")["steps"];
    assert_eq!(column(steps, "name"), json!(["load", "review"]));
    assert_eq!(steps[0]["counts"]["read"], 4);
    program.run("restart 2 --dry-run").exits(4).says("already complete");
}

#[test]
fn redo_runs_steps_from_their_beginning() {
    let program = after_a_failure_of("nightly");
    program.run("restart 1 --redo fech").exits(2).says("did you mean `fetch`?");
    let foreseen = program.json("restart 1 --redo fetch --redo load --dry-run");
    assert_eq!(column(&foreseen, "step"), json!(["fetch", "load", "review", "alert", "shrug"]));
    assert_eq!(column(&foreseen, "action"), json!(vec!["run"; 5]));
    assert_eq!(column(&foreseen, "conditional"), json!([false, true, true, true, true]));

    let steps = &program.json("restart 1 --redo fetch --redo load")["steps"];
    assert_eq!(column(steps, "name"), json!(["fetch", "load", "review"]));
    assert_eq!(steps[1]["counts"]["read"], 10);
}

#[test]
fn show_and_a_dry_run_list_partitions() {
    let program = after_a_failure_of("shards");
    program
        .run("show 1")
        .prints("load:partition0 COMPLETED 5 5")
        .prints("load:partition1 FAILED 2 2")
        .prints("1 of 3 partitions failed");
    program.run("restart 1 --dry-run").prints(
        "load:partition0  passed over: it completed before
         load:partition1  resumes after item 2
         load:partition2  passed over: it completed before",
    );
}

#[test]
fn a_job_without_identifying_parameters_runs_again_unless_work_would_be_repeated() {
    let program = after_a_failure_of("nightly");
    program.run("run nightly").exits(4).says("`restart 1`").says("--new");
    program.run("abandon 1").exits(0).prints("nightly (execution 1): ABANDONED");
    program.run("restart 1").exits(4).says("abandoned");
    program.run("run nightly").exits(0);
    program.run("run nightly").exits(0);
    assert_eq!(column(&program.json("history"), "instance_id"), json!([3, 2, 1]));
}

#[test]
fn history_is_filtered_and_paged() {
    let mut program = after_a_failure_of("nightly");
    for job in ["idle", "nightly --new", "idle"] {
        program.run(&format!("run {job}")).exits(0);
    }
    program.numbers("UPDATE BATCH_JOB_EXECUTION SET CREATE_TIME = '2020-01-01 20:00:00' WHERE JOB_EXECUTION_ID = 1 RETURNING 1");
    program.set("TZ", "JST-9");
    let filters = [
        ("--job nightly", json!([3, 1])),
        ("--status abandoned,stopped", json!([1])),
        ("--job nightly --status COMPLETED", json!([3])),
        ("--since 7d", json!([4, 3, 2])),
        ("--since 2020-01-02 --until 2020-01-02T06:00", json!([1])),
        ("--since 2020-01-02T00:00Z --until 1h", json!([])),
        ("--limit 2 --before 4", json!([3, 2])),
    ];
    for (filter, ids) in filters {
        assert_eq!(column(&program.json(&format!("history {filter}")), "id"), ids, "{filter}");
    }
    program.run("history --limit 3").says("`--before 2` lists older ones");
    program.run("history").prints("1 nightly ABANDONED 2020-01-02 05:00:00 +09:00");
}

#[test]
fn once_a_run_has_ended_a_copy_of_the_one_file_is_a_backup() {
    let program = trial();
    program.run("run idle").exits(0);
    std::fs::copy(program.path("batch.db"), program.path("copy.db")).unwrap();
    program.run("--db copy.db show 1").exits(0).prints("COMPLETED");
}

#[test]
fn a_system_property_reaches_the_job() {
    trial().run("-D region=north -D other=1 run region").exits(0).prints("north");
}

#[test]
fn a_second_signal_exits_at_once() {
    let program = trial();
    let mut job = program.start("run wait");
    job.await_text("waiting");
    job.signal("INT");
    job.await_text("a second signal exits at once");
    // One that follows the first at once does not count.
    wait_until("it exits", || {
        job.has_ended() || {
            job.signal("TERM");
            false
        }
    });
    job.wait().exits(143);
    assert_eq!(program.json("history")[0]["process_died"], true);
}

#[test]
fn jobs_and_graph_describe_the_program() {
    let program = after_a_failure_of("nightly");
    let upload = &program.json("jobs")[2];
    assert_eq!(column(&upload["parameters"], "name"), json!(["token", "url", "day"]));
    assert_eq!(column(&upload["parameters"], "secret"), json!([true, false, false]));
    program.run("jobs").prints("token=<String> [required; secret, or BATCH_SECRET_TOKEN]");

    program.run("graph nightly").exits(0).prints("flowchart").prints("NEWS");
    program.run("graph nightly --format svg --execution 1").prints("<svg").prints("FAILED");
    program.run("graph nigthly").exits(2).says("did you mean `nightly`?");
}

#[test]
fn bash_completes_a_jobs_name() {
    let program = trial();
    program.write("completions", program.run("completions bash").exits(0).out);
    let script = "source ./completions; COMP_WORDS=(trial run nig); COMP_CWORD=2; _trial trial nig run; echo $COMPREPLY";
    Started::from(program.shell(&format!("bash -c '{script}'"))).wait().exits(0).prints("nightly");
}
