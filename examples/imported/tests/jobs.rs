//! The imported jobs, run to their results.

use std::fs;
use std::process::Command;

use batch_core::prelude::*;
use batch_imported_example::{OrdersToCsv, imported_jobs};
use tempfile::TempDir;

fn operator() -> Operator {
    Operator::builder().database(":memory:").jobs(imported_jobs()).build().unwrap()
}

fn commissions(output: &TempDir) -> Launch {
    Launch::named("commissions").parameter("output", output.path().display())
}

fn read(folder: &TempDir, file: &str) -> String {
    fs::read_to_string(folder.path().join(file)).unwrap()
}

#[test]
fn each_region_gets_its_commissions_and_a_bad_row_is_skipped() {
    let (operator, output) = (operator(), TempDir::new().unwrap());
    let run = operator.run(commissions(&output).parameter("rate.percent", 10)).unwrap();

    assert_eq!(run.status, BatchStatus::Completed, "{:?}", run.error);
    assert_eq!(read(&output, "east-commissions.csv"), "seller,cents\nAiko,12000\nBruno,4505\n");
    assert_eq!(read(&output, "west-commissions.csv"), "seller,cents\nChiara,30000\nElif,990\n");
    assert_eq!(read(&output, "approved.txt"), format!("approved by execution {}\n", run.id));
    assert_eq!(operator.steps(run.id).unwrap()[0].counts.read_skip, 1);
}

#[test]
fn a_job_over_budget_stops_and_a_restart_with_more_runs_only_what_is_left() {
    let (operator, output) = (operator(), TempDir::new().unwrap());
    let held = operator.run(commissions(&output).parameter("budget", 15_494)).unwrap();
    assert_eq!(held.status, BatchStatus::Stopped, "{:?}", held.error);
    assert_eq!(held.exit_status.as_deref(), Some("OVER BUDGET"));
    assert!(!output.path().join("approved.txt").exists());

    let restart = Restart::of(held.id).parameter("budget", 15_495);
    let done = operator.restart(restart).unwrap().wait().unwrap();
    assert_eq!(done.status, BatchStatus::Completed, "{:?}", done.error);
    let steps: Vec<_> =
        operator.steps(done.id).unwrap().into_iter().map(|step| step.name).collect();
    assert_eq!(steps, ["approve"]);
}

#[test]
fn a_parameter_that_does_not_fit_its_property_is_refused_before_any_step() {
    let (operator, output) = (operator(), TempDir::new().unwrap());
    let error = operator.run(commissions(&output).parameter("budget", "plenty")).unwrap_err();

    let message = format!("{:#}", Error::from(error));
    assert!(message.contains("`budget`"), "{message}");
    assert_eq!(fs::read_dir(output.path()).unwrap().count(), 0);
}

#[test]
fn an_imported_job_is_a_type_too() {
    let folder = TempDir::new().unwrap();
    let path = |file| Some(folder.path().join(file).display().to_string());
    let columns = "id,customer,email,country,amount_cents,created_at,note";
    let orders = format!("{columns}\n1,Ada,a@x,JP,1050,today,\n2,Bo,b@x,US,40,today,\n");
    fs::write(folder.path().join("orders.csv"), orders).unwrap();

    let (input, output) = (path("orders.csv"), path("invoices.csv"));
    let job = OrdersToCsv { input, output, chunk: None, encoding: None, skip_limit: None };
    assert_eq!(operator().run(job).unwrap().status, BatchStatus::Completed);
    assert_eq!(
        read(&folder, "invoices.csv"),
        format!("{columns},tax_cents\n1,ADA,a@x,JP,1050,today,,84\n")
    );
}

#[test]
fn the_program_runs_a_job_by_its_file_name() {
    let output = TempDir::new().unwrap();
    let run = Command::new(env!("CARGO_BIN_EXE_imported"))
        .args(["--db", ":memory:", "run", "commissions"])
        .arg(format!("output={}", output.path().display()))
        .output()
        .unwrap();

    assert!(run.status.success(), "{run:?}");
    assert_eq!(read(&output, "east-commissions.csv"), "seller,cents\nAiko,6000\nBruno,2252\n");
}
