//! Running a job, and what a mistake or a bad file gets.

use std::process::Stdio;

use batch_tests::{Program, Started};
use serde_json::json;

use crate::support::{Data, ORDER_COLUMNS, TO_CSV, assert_holds, orders, orders_with};

const EARLIER: &str = "an earlier output";

fn with_an_earlier_output(data: &Data) -> Program {
    let program = orders_with(data);
    program.write("invoices.csv", EARLIER);
    program
}

#[test]
fn a_run_writes_the_invoices_and_springs_tables_hold_the_counts() {
    let data = Data::new(2_500, 1);
    let program = orders_with(&data);
    let (written, filtered) = (data.written(), 2_500 - data.written());

    program
        .run(&format!("{TO_CSV} chunk=1000"))
        .exits(0)
        .prints(&format!("convert COMPLETED 2500 {written} {filtered} 0"))
        .prints("orders-to-csv (execution 1): COMPLETED")
        .says("INFO job=orders-to-csv execution=1 step=convert: step started");

    assert_holds(&program, "invoices.csv", &data.invoices());
    let counts = ["READ", "WRITE", "FILTER", "ROLLBACK", "READ_SKIP"].map(|counter| {
        program.numbers(&format!(
            "SELECT S.{counter}_COUNT FROM BATCH_JOB_INSTANCE I
             JOIN BATCH_JOB_EXECUTION E ON E.JOB_INSTANCE_ID = I.JOB_INSTANCE_ID
             JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
             WHERE I.JOB_NAME = 'orders-to-csv' AND E.STATUS = 'COMPLETED' AND S.STEP_NAME = 'convert'"
        ))
    });
    assert_eq!(counts, [[2_500], [written], [filtered], [0], [0]]);
    let chunk = "SELECT LONG_VAL FROM BATCH_JOB_EXECUTION_PARAMS WHERE KEY_NAME = 'chunk' AND IDENTIFYING = 'N'";
    assert_eq!(program.numbers(chunk), [1000]);
}

#[test]
fn no_orders_give_a_header() {
    let program = orders_with(&Data::new(0, 1));
    program.run(TO_CSV).exits(0);
    assert_eq!(program.read("invoices.csv"), format!("{ORDER_COLUMNS},tax_cents\n"));
}

#[test]
fn help_lists_each_jobs_parameters_with_their_doc_comments() {
    let program = orders();
    for command in ["--help", "run orders-to-csv --help", "jobs"] {
        program
            .run(command)
            .exits(0)
            .prints("Turns a CSV file of orders into a CSV file of invoices.")
            .prints("input=<PathBuf> The orders. [required]")
            .prints("skip_limit=<u64> How many malformed rows may be skipped. [default: 0]");
    }
    assert!(program.files().is_empty());
}

#[test]
fn a_mistake_is_refused_with_a_hint_before_anything_is_stored() {
    let program = orders();
    let mistakes = [
        ("run order-to-csv input=a output=b", "did you mean `orders-to-csv`?"),
        ("run orders-to-csv inptu=a output=b", "no parameter `inptu`; did you mean `input`?"),
        ("run orders-to-csv input=a", "needs the parameter `output`"),
        ("run orders-to-csv input=a output=b chunk=many", "parameter `chunk` cannot be `many`"),
        ("run orders-to-csv input=a output=b chunk=0", "chunk"),
        ("run orders-to-csv input=a b.csv", "parameter 2 is not written as name=value"),
        ("run orders-to-csv input=a output=b input=c", "`input` is given twice"),
        ("run", "Usage"),
        ("", "Usage"),
        ("histroy", "history"),
        ("history --status broken", "the statuses are"),
        ("history --since yesterdayish", "a time is written as"),
        ("history --job order-to-csv", "did you mean `orders-to-csv`?"),
        ("restart 7", "there is no execution 7"),
        ("show seven", "seven"),
        ("purge", "--older-than"),
        ("--db redis://localhost/0 history", "`redis`"),
    ];
    for (command, hint) in mistakes {
        assert_eq!(program.run(command).exits(2).says(hint).out, "", "{command}");
        assert!(program.files().is_empty(), "{command}");
    }
}

#[test]
fn the_repository_is_where_the_option_or_else_the_environment_says() {
    let mut program = orders_with(&Data::new(10, 1));
    program.set("BATCH_DATABASE_URL", "sqlite:first.db");
    program.run(TO_CSV).exits(0);
    program.run(&format!("--db second.db {TO_CSV}")).exits(0);
    program.run(TO_CSV).exits(4);

    let mut repositories = program.files();
    repositories.retain(|name| name.ends_with(".db"));
    assert_eq!(repositories, ["first.db", "second.db"]);
    assert_eq!(program.json("--db third.db history"), json!([]));
    assert!(!program.path("third.db").exists());
}

#[test]
fn a_bad_row_is_named_and_once_it_is_mended_a_restart_resumes() {
    let mut data = Data::new(1_000, 2);
    let line = data.spoil(735);
    let program = with_an_earlier_output(&data);

    program
        .run(&format!("{TO_CSV} chunk=100"))
        .exits(1)
        .says(&format!("orders.csv line {line}, column 5: `amount_cents`"))
        .says("not a whole number")
        .says("a restart resumes after item 700");
    assert_eq!(program.read("invoices.csv"), EARLIER);
    program.run("show 1").exits(0).prints("FAILED").prints(&format!("orders.csv line {line}"));

    let mended = Data::new(1_000, 2);
    program.write("orders.csv", mended.orders());
    let restarted = program.json("restart 1");
    assert_eq!(restarted["steps"][0]["counts"]["read"], 300);
    assert_eq!(restarted["parameters"], program.json("show 1")["parameters"]);
    assert_holds(&program, "invoices.csv", &mended.invoices());
}

#[test]
fn skipped_rows_are_listed_with_their_place_and_cause() {
    let mut data = Data::new(1_000, 3);
    let lines = [data.spoil(10), data.spoil(900)];
    let program = orders_with(&data);

    program.run(&format!("{TO_CSV} skip_limit=1 chunk=100")).exits(1).says("skip limit of 1");
    program.run("restart 1 skip_limit=2").exits(0);

    assert_holds(&program, "invoices.csv", &data.invoices());
    program.run("skips 1").prints(&format!("convert 10 read orders.csv line {}", lines[0]));
    let skips = program.json("skips 2");
    assert_eq!((&skips[0]["item"], &skips[1]), (&json!(900), &json!(null)));
    assert!(skips[0]["cause"].as_str().unwrap().contains("amount_cents"));
}

#[test]
fn a_change_before_the_checkpoint_is_refused_and_new_starts_afresh() {
    let mut data = Data::new(1_000, 4);
    data.spoil(735);
    let program = with_an_earlier_output(&data);
    program.run(&format!("{TO_CSV} chunk=100")).exits(1);

    let other = Data::new(1_000, 5);
    program.write("orders.csv", other.orders());
    program.run(TO_CSV).exits(1).says("orders.csv").says("--new");
    assert_eq!(program.read("invoices.csv"), EARLIER);

    program.run(&format!("{TO_CSV} --new")).exits(0);
    assert_holds(&program, "invoices.csv", &other.invoices());
}

#[test]
fn a_completed_instance_is_refused_unless_it_is_started_afresh() {
    let program = orders_with(&Data::new(10, 1));
    program.run(TO_CSV).exits(0);
    for again in [TO_CSV, &format!("{TO_CSV} chunk=3"), "restart 1"] {
        program.run(again).exits(4).says("already complete").says("--new");
    }
    program.run("run --new orders-to-csv input=orders.csv output=invoices.csv").exits(0);
    program.run("run orders-to-csv input=orders.csv output=other.csv").exits(0);
    assert_eq!(
        program.numbers("SELECT JOB_INSTANCE_ID FROM BATCH_JOB_EXECUTION ORDER BY 1"),
        [1, 2, 3]
    );
}

#[test]
fn a_missing_input_fails_with_its_path_and_the_same_command_works_once_it_is_there() {
    let program = orders();
    program.write("invoices.csv", EARLIER);
    program.run(TO_CSV).exits(1).says("orders.csv").says("No such file");
    assert_eq!(program.read("invoices.csv"), EARLIER);
    program.run("restart 1 input=other.csv").exits(2).says("identifying");

    let data = Data::new(10, 1);
    program.write("orders.csv", data.orders());
    program.run(TO_CSV).exits(0);
    assert_holds(&program, "invoices.csv", &data.invoices());
    program.run("restart 1").exits(4).says("not the newest");
}

#[test]
fn an_output_that_cannot_be_created_fails_with_its_path() {
    let program = orders_with(&Data::new(10, 1));
    // Unlike a folder without permission, these hold for root too.
    for output in ["missing/invoices.csv", "orders.csv/invoices.csv"] {
        let command = format!("run orders-to-csv input=orders.csv output={output}");
        program.run(&command).exits(1).says(output);
    }
}

#[test]
fn a_disk_that_fills_fails_the_step_wherever_in_the_output_that_happens() {
    let data = Data::new(30_000, 6);
    let last_block = (data.invoices().len() - 1) / 512;
    for blocks in [last_block / 2, last_block] {
        let program = with_an_earlier_output(&data);
        // A limit on the size of files fails a write as a full disk does.
        let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {TO_CSV} chunk=4000");
        Started::from(program.shell(&limited))
            .wait()
            .exits(1)
            .says("invoices.csv")
            .says("too large");
        assert_eq!(program.read("invoices.csv"), EARLIER);
        assert_eq!(program.statuses(), ["FAILED"]);

        program.run(TO_CSV).exits(0);
        assert_holds(&program, "invoices.csv", &data.invoices());
    }
}

#[test]
fn closed_streams_change_no_exit_code() {
    let program = orders_with(&Data::new(10, 1));
    let missing = "run orders-to-csv input=missing.csv output=x.csv";
    let commands = [
        (TO_CSV, 0),
        (missing, 1),
        (TO_CSV, 4),
        ("history", 0),
        ("logs 1", 0),
        ("--help", 0),
        ("oops", 2),
    ];
    for (command, code) in commands {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let status = program.command(command).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{command}");
    }
}

#[test]
fn a_parameter_written_as_an_option_gets_its_right_form() {
    orders().run("run orders-to-csv --input a.csv").exits(2).says("written as `input=VALUE`");
}
