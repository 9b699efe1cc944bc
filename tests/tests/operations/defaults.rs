//! What is kept private, stored once and shown, without anybody asking for it.

use std::os::unix::fs::PermissionsExt;

use batch_core::database::Database;
use batch_core::prelude::*;
use batch_tests::{Cut, Proxy, Started, TestDatabase, on_each_database, on_servers};
use serde_json::json;

use crate::support::{Billing, operator, trial};

on_each_database!(the_history_shows_which_worker_has_each_partition);
on_servers!(whichever_commit_is_cut_each_log_line_is_stored_once, another_host_needs_verified_tls);

#[test]
fn a_new_repository_is_for_its_owner_alone() {
    let program = trial();
    let running = Started::from(program.shell(r#"umask 0; exec "$0" run wait"#));
    running.await_text("waiting");
    let mode = |name| program.path(name).metadata().unwrap().permissions().mode() & 0o777;
    let modes = ["batch.db", "batch.db-wal", "batch.db-shm", "batch.db-locks"].map(mode);
    assert_eq!(modes, [0o600, 0o600, 0o600, 0o700]);
}

#[test]
fn a_repository_that_was_made_for_a_group_stays_so() {
    let program = trial();
    let script = r#"umask 0; touch batch.db; chmod 660 batch.db; exec "$0" run idle"#;
    Started::from(program.shell(script)).wait().exits(0);
    let mode = |name| program.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["batch.db", "batch.db-locks"].map(mode), [0o660, 0o770]);
}

#[test]
fn a_password_that_a_job_has_not_declared_is_not_stored() {
    let program = trial();
    let ran = program.json("run legacy db.password=hunter2 db.user=batch");
    let values = [0, 1].map(|at| &ran["parameters"][at]["value"]);
    assert_eq!(values, ["***", "batch"]);
}

#[test]
fn an_empty_variable_is_no_secret() {
    let mut program = trial();
    program.set("BATCH_SECRET_TOKEN", "");
    program.run("run upload").exits(2).says("needs the parameter `token`");
    program.write("broken", "");
    program.run("run upload token=hunter2").exits(1);
    program.run("restart 1").exits(2).says("BATCH_SECRET_TOKEN");
}

#[batchlet]
fn pass() {}

#[test]
fn a_database_that_is_given_as_empty_text_is_not_taken_for_the_repository() {
    job! {
        job Fixed(url: String) { step load { batchlet: Pass, database: url } }
        job Optional(url: Option<String>) { step load { batchlet: Pass, database: url } }
    }
    let operator = Operator::builder().database(":memory:").job::<Optional>().build().unwrap();
    for launch in [
        Launch::from(Fixed { url: String::new() }),
        Optional { url: Some(String::new()) }.into(),
        Launch::named("optional").parameter("url", ""),
    ] {
        let refusal = operator.run(launch).unwrap_err().to_string();
        assert!(refusal.contains("`database` is empty: `url` gives nothing"), "{refusal}");
    }
    assert_eq!(operator.run(Optional { url: None }).unwrap().status, BatchStatus::Completed);
}

#[test]
fn an_embedded_operator_names_no_command() {
    let operator = Operator::builder().database(":memory:").build().unwrap();
    operator.run(Billing { day: 1, fails: false }).unwrap();
    assert_eq!(
        operator.run(Billing { day: 1, fails: false }).unwrap_err().to_string(),
        "this instance is already complete (execution 1), and can only start afresh"
    );
}

fn the_history_shows_which_worker_has_each_partition(database: &TestDatabase) {
    let mut program = trial();
    program.set("BATCH_DATABASE_URL", database.url());
    program.run("run shards").exits(0);
    program.run("run idle").exits(0);
    database.execute(
        "INSERT INTO BATCH_WORKER SELECT STEP_EXECUTION_ID, 'ann' FROM BATCH_STEP_EXECUTION
         WHERE STEP_NAME = 'load:partition1'",
    );
    let history = program.json("history");
    assert_eq!(history[0]["workers"], json!({}));
    assert_eq!(history[1]["workers"], json!({ "load:partition1": "ann" }));
    program.run("history").prints("on ann");
}

fn whichever_commit_is_cut_each_log_line_is_stored_once(database: &TestDatabase) {
    let (direct, proxy) = (operator(database), Proxy::to(database));
    let cut_off = Operator::builder().database(proxy.url()).build().unwrap();
    let undisturbed = direct.run(Billing { day: 1, fails: false }).unwrap();
    let expected = direct.logs(undisturbed.id, 0, 100).unwrap().len();
    assert!(expected > 0);
    for how in [Cut::Request, Cut::Answer] {
        for commit in 0.. {
            proxy.cut_commit(commit, how);
            let id = cut_off.start(Billing { day: 1, fails: false }).unwrap().wait().unwrap().id;
            let mut lines = direct.logs(id, 0, 100).unwrap();
            // A lost connection has warnings of its own.
            lines.retain(|line| line.level == "INFO");
            assert_eq!(lines.len(), expected, "commit {commit}, {how:?}: {lines:#?}");
            if !proxy.has_cut() {
                break;
            }
        }
    }
}

fn another_host_needs_verified_tls(database: &TestDatabase) {
    // The test's own server, under a name that only a resolver knows for loopback.
    let elsewhere = |url: &str| Database::open(&url.replace("127.0.0.1", "127.1"))?.connect();
    let refusal = format!("{:#}", elsewhere(database.url()).err().unwrap());
    assert!(refusal.contains("certificate") && refusal.contains("TLS is verified"), "{refusal}");
    elsewhere(&database.plain_url()).unwrap();
}
