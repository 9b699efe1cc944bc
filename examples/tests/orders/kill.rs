//! Crashes, signals, stops, and processes that compete.

use std::time::{Duration, Instant};

use batch_tests::{Program, Started, wait_until};

use crate::endless::Endless;
use crate::support::{Data, TO_CSV, assert_holds, orders, orders_with};

/// The binary, with an input that goes on until the test ends it.
fn with_endless() -> (Program, Endless) {
    let program = orders();
    let input = Endless::new(program.path("orders.csv"), 1, 40_000.0);
    (program, input)
}

fn start(program: &Program) -> Started {
    let started = program.start(TO_CSV);
    program.await_progress(1);
    started
}

/// How many records all executions have committed.
fn committed(program: &Program) -> u64 {
    let history = program.json("history");
    let shown =
        history.as_array().unwrap().iter().map(|it| program.json(&format!("show {}", it["id"])));
    shown.filter_map(|it| it["steps"][0]["counts"]["read"].as_u64()).sum()
}

/// Every record was committed once, however many executions it took.
#[track_caller]
fn assert_done_once(program: &Program, data: &Data) {
    assert_holds(program, "invoices.csv", &data.invoices());
    let sum = |column| program.numbers(&format!("SELECT SUM({column}) FROM BATCH_STEP_EXECUTION"));
    assert_eq!(sum("READ_COUNT"), [data.rows.len() as i64]);
    assert_eq!(sum("WRITE_COUNT"), [data.written()]);
    assert_eq!(program.numbers("SELECT COUNT(*) FROM BATCH_JOB_INSTANCE"), [1]);
    let mut left = program.files();
    left.retain(|name| !name.starts_with("batch.db"));
    assert_eq!(left, ["invoices.csv", "orders.csv"]);
}

#[test]
fn a_job_that_is_killed_at_random_instants_gives_the_output_of_one_run() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (program, input) = with_endless();
        program.write("invoices.csv", "earlier");
        let start = |random: &mut fastrand::Rng| {
            let chunk = random.choice(["", "chunk=97", "chunk=500"]).unwrap();
            program.start(&format!("{TO_CSV} {chunk}"))
        };

        // The input has no end yet, so each of these is a crash. The second leaves a checkpoint.
        for attempt in 1..=4 {
            let (before, started) = (committed(&program), start(&mut random));
            match attempt {
                2 => wait_until("records are committed", || committed(&program) > before),
                3 => started.await_text(&format!("resumes after item {before}")),
                _ => {}
            }
            std::thread::sleep(Duration::from_millis(250).mul_f64(random.f64().powi(2)));
            assert_eq!(started.kill().code, None, "seed {seed}");
            assert!(program.read("invoices.csv") == "earlier", "seed {seed}: a partial output");
        }

        let data = input.end();
        let invoices = data.invoices();
        for attempt in 1.. {
            let (mut started, began) = (start(&mut random), Instant::now());
            // Ever later, so that it ends on a machine of any speed.
            let delay = Duration::from_millis(20).mul_f64(1.5_f64.powi(attempt) * random.f64());
            wait_until("it is time", || began.elapsed() >= delay || started.has_ended());
            let ran = started.kill();
            let output = program.read("invoices.csv");
            assert!(output == "earlier" || output == invoices, "seed {seed}: a partial output");
            match ran.code {
                None => {}
                Some(0) => break,
                // It was killed between its last commit and its exit.
                Some(_) => {
                    ran.exits(4).says("already complete");
                    break;
                }
            }
        }
        assert_done_once(&program, &data);
        let statuses = program.statuses();
        let (last, earlier) = statuses.split_last().unwrap();
        assert!(last == "COMPLETED" && earlier.iter().all(|it| it == "FAILED"), "{statuses:?}");
    }
}

#[test]
fn a_dead_process_shows_at_once_and_the_same_command_resumes_its_work() {
    let (program, input) = with_endless();
    let started = start(&program);
    assert_eq!(program.json("show 1")["process_died"], false);
    started.kill();

    program.run("history").prints("STARTED (process died)");
    program.run("show 1").prints("its process has died; `restart 1` resumes it");
    program.run("logs 1 --follow").exits(0);
    let position = &program.json("show 1")["steps"][0]["position"];
    let resumes = format!("resumes after item {position}");
    program.run("restart 1 --dry-run").exits(0).prints(&resumes);
    assert_eq!(program.statuses(), ["STARTED"], "looking changes nothing");

    let data = input.end();
    program.run(TO_CSV).exits(0).says(&resumes);
    assert_eq!(program.statuses(), ["FAILED", "COMPLETED"]);
    assert_done_once(&program, &data);
}

#[test]
fn an_owner_that_is_alive_is_never_displaced_even_when_it_is_paused() {
    let (program, _input) = with_endless();
    let started = start(&program);
    let commands = [TO_CSV, &format!("{TO_CSV} --new"), "restart 1", "abandon 1"];
    for command in commands {
        program.run(command).exits(4).says("execution 1 is already running");
    }
    started.signal("STOP");
    program.run("restart 1").exits(4).says("execution 1 is already running");
    assert_eq!(program.json("show 1")["process_died"], false);
    assert_eq!(program.statuses(), ["STARTED"]);
}

#[test]
fn sigterm_and_sigint_stop_at_a_checkpoint_and_a_restart_goes_on() {
    for signal in ["TERM", "INT"] {
        let (program, input) = with_endless();
        let started = start(&program);
        started.signal(signal);
        started.wait().exits(3).prints("STOPPED").says("`restart 1` resumes it");
        assert!(!program.path("invoices.csv").exists());

        let data = input.end();
        program.run("restart 1").exits(0).says("resumes after item");
        assert_eq!(program.statuses(), ["STOPPED", "COMPLETED"]);
        assert_done_once(&program, &data);
    }
}

#[test]
fn a_stop_from_another_process_always_ends_as_stopped() {
    let (program, input) = with_endless();
    let mut random = fastrand::Rng::with_seed(5);
    for id in 1..=6 {
        let started = program.start(TO_CSV);
        std::thread::sleep(Duration::from_millis(random.u64(..40)));
        // It is asked from before the execution exists, so the request meets it at any stage.
        wait_until("the stop is taken", || {
            program.run(&format!("stop {id} --wait")).code == Some(0)
        });
        assert_eq!(program.statuses().last().unwrap(), "STOPPED");
        started.wait().exits(3);
    }
    program.run("stop 6").exits(4).says("execution 6 is not running");
    let data = input.end();
    program.run(TO_CSV).exits(0);
    assert_done_once(&program, &data);
}

#[test]
fn eight_processes_that_start_at_once_on_a_new_repository_all_finish() {
    let data = Data::new(300, 6);
    let program = orders_with(&data);
    let command = |n| format!("run orders-to-csv input=orders.csv output={n}.csv chunk=10");
    let all: Vec<_> = (0..8).map(|n| program.start(&command(n))).collect();
    for (n, started) in all.into_iter().enumerate() {
        started.wait().exits(0);
        assert_holds(&program, &format!("{n}.csv"), &data.invoices());
    }
    assert_eq!(program.statuses(), ["COMPLETED"; 8]);
}

#[test]
fn of_eight_processes_that_want_one_instance_seven_are_refused() {
    let data = Data::new(30_000, 7);
    let program = orders_with(&data);
    let all: Vec<_> = (0..8).map(|_| program.start(TO_CSV)).collect();
    let (won, lost): (Vec<_>, Vec<_>) =
        all.into_iter().map(Started::wait).partition(|it| it.code == Some(0));
    assert_eq!(won.len(), 1);
    for ran in lost {
        ran.exits(4).says("already");
    }
    assert_eq!(program.statuses(), ["COMPLETED"]);
    assert_done_once(&program, &data);
}
