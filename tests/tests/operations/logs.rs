//! Stored logs, and how they are printed.

use batch_core::logs::LogLine;
use batch_core::prelude::*;
use batch_core::tracing::info;
use batch_tests::{Started, TestDatabase, on_each_database};
use serde_json::{Value, json};

use crate::support::{operator, trial};

on_each_database!(
    a_host_stores_each_jobs_events_with_their_step_from_any_thread,
    past_the_cap_the_first_and_the_last_lines_are_kept,
);

#[item_reader]
fn digits() -> impl Iterator<Item = u64> {
    0..10
}

#[item_processor]
fn mention(digit: u64, #[property] name: String) -> u64 {
    info!(digit, "{name}");
    digit
}

#[item_writer]
fn discard(_: &[u64]) {}

#[batchlet]
fn flood() {
    info!("{}\0{}", "é".repeat(10), "é".repeat(10_000));
    (1..=12_000).for_each(|number| info!("line {number}"));
}

job! {
    job Busy(name: String) {
        step work {
            reader: Digits,
            processor: Mention { name },
            writer: Discard,
            concurrency: 3,
            partition: { partitions: 2 },
        }
    }
}

job! {
    job Chatter { step talk { batchlet: Flood } }
}

fn a_host_stores_each_jobs_events_with_their_step_from_any_thread(database: &TestDatabase) {
    let operator = operator(database);
    let jobs =
        ["east", "west"].map(|name| (name, operator.launch(Busy { name: name.into() }).unwrap()));
    info!("east, says the host");

    for (name, job) in jobs {
        let id = job.wait().unwrap().id;
        let lines = operator.logs(id, 0, 100).unwrap();
        assert!(
            lines
                .iter()
                .all(|line| line.execution == Some(id) && line.job.as_deref() == Some("busy"))
        );
        let own = lines.iter().filter(|line| !line.target.starts_with("batch_core"));
        let mut own: Vec<_> =
            own.map(|line| format!("{} {}", line.step.as_ref().unwrap(), line.text())).collect();
        own.sort();
        let expected = (0..20).map(|n| format!("work:partition{} {name} digit={}", n / 10, n % 10));
        assert_eq!(own, expected.collect::<Vec<_>>());
        assert_eq!(operator.logs(id, 3, 2).unwrap(), lines[3..5]);
    }
}

fn past_the_cap_the_first_and_the_last_lines_are_kept(database: &TestDatabase) {
    let operator = operator(database);
    let id = operator.run(Chatter {}).unwrap().id;
    let lines: Vec<_> = operator.logs(id, 0, u64::MAX).unwrap().iter().map(LogLine::text).collect();

    assert_eq!(lines.len(), 11_001);
    assert_eq!(lines[2], format!("{}\u{fffd}{}…", "é".repeat(10), "é".repeat(4_084)));
    assert_eq!(lines[9_999..10_002], ["line 9997", "1005 lines are left out here", "line 11003"]);
    assert_eq!(lines[11_000], "job ended status=COMPLETED");
}

#[test]
fn logs_prints_what_the_run_printed() {
    let program = trial();
    let run = program.run("run speak text=hello").exits(0);
    let run = run.says("INFO job=speak execution=1 step=speak: hello length=5");
    assert_eq!(program.run("logs 1").exits(0).out, run.err);
    assert!(!run.err.contains("about to speak"));
}

#[test]
fn a_quiet_run_still_stores_its_log_and_a_verbose_one_stores_more() {
    let program = trial();
    assert_eq!(program.run("--log-level warn run speak text=hush").exits(0).err, "");
    program.run("logs 1").prints("hush");
    program.run("--log-level debug run speak text=loud").says("about to speak");
    program.run("logs 2").prints("DEBUG job=speak execution=2 step=speak: about to speak");
}

#[test]
fn in_the_json_format_every_line_is_an_object() {
    let mut program = trial();
    program.set("BATCH_LOG_FORMAT", "json");
    program.write("broken", "");
    let printed = program.run("run speak text=hello").exits(1).err;
    for text in [printed, program.run("logs 1 --json").out] {
        let lines: Vec<Value> =
            text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let found =
            ["level", "job", "execution", "step", "message", "fields"].map(|key| &lines[2][key]);
        assert_eq!(json!(found), json!(["INFO", "speak", 1, "speak", "hello", { "length": 5 }]));
    }
}

#[test]
fn follow_prints_lines_as_they_come_and_ends_with_the_execution() {
    let program = trial();
    let job = program.start("run wait");
    job.await_text("waiting");
    let mut follower = program.start("logs 1 --follow");
    follower.await_text("waiting");
    assert!(!follower.has_ended());

    program.write("go", "");
    assert_eq!(follower.wait().exits(0).out, job.wait().exits(0).err);
}

#[test]
fn a_jobs_text_cannot_steer_a_terminal_or_forge_a_line() {
    const TEXT: &str = "a\u{1b}[2Jb\rc\u{9b}d\u{202e}e\nforged";
    let program = trial();
    program.write("broken", "");
    let mut command = program.command("run speak");
    command.arg(format!("text={TEXT}"));
    let mut printed = vec![Started::from(command).wait().exits(1)];
    let commands =
        ["history", "show 1", "logs 1", "history --json", "show 1 --json", "logs 1 --json"];
    printed.extend(commands.map(|command| program.run(command).exits(0).prints("forged")));

    for text in printed.into_iter().map(|ran| ran.out + &ran.err) {
        assert!(!text.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}']), "{text:?}");
        assert!(!text.contains("\nforged"), "{text}");
    }
    assert_eq!(program.json("show 1")["parameters"][0]["value"], TEXT);
}
