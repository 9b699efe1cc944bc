use std::process::Command;

use batch_tests::{Program, Ran, Started, TestDatabase};
use serde_json::Value;

pub(crate) const TASKS: &str = env!("CARGO_BIN_EXE_tasks");
pub(crate) const CLOCK: &str = "clock|--interval|250ms";

/// `line` is split at `|`, since a cron expression has spaces.
pub(crate) fn tasks(db: &TestDatabase, line: &str) -> Command {
    let mut command = Program::new(TASKS).command("--lease 2 --db");
    command.current_dir(".").arg(db.url()).args(line.split('|'));
    command
}

pub(crate) fn attempt(db: &TestDatabase, line: &str) -> Ran {
    Started::from(tasks(db, line)).wait()
}

/// The standard output of a command that must succeed.
#[track_caller]
pub(crate) fn run(db: &TestDatabase, line: &str) -> String {
    attempt(db, line).exits(0).out
}

/// One schedule's fires, oldest first.
pub(crate) fn fires(db: &TestDatabase, name: &str) -> Vec<Value> {
    let fires = run(db, &format!("schedule|fires|{name}|--json"));
    serde_json::from_str::<Vec<_>>(&fires).unwrap().into_iter().rev().collect()
}

pub(crate) fn has_outcome(db: &TestDatabase, name: &str, outcome: &str) -> bool {
    fires(db, name).iter().any(|fire| fire["outcome"] == outcome)
}

pub(crate) fn ledger(db: &TestDatabase) -> Vec<String> {
    db.texts("SELECT entry FROM ledger ORDER BY entry")
}

/// Dropping it is `kill -9`.
pub(crate) fn clock(db: &TestDatabase) -> Started {
    tasks(db, CLOCK).into()
}
