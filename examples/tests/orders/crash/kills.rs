//! `kill -9`, on every database.

use std::fs;
use std::time::Duration;

use batch_tests::{TestDatabase, on_each_database};

use super::traced::Call;
use super::trial::{EARLIER_OUTPUT, Pace, Site, Work};

on_each_database!(
    killed_at_every_point_from_file_to_file,
    killed_at_every_point_from_file_to_table,
    killed_at_every_point_with_two_databases,
    killed_at_every_point_when_commits_are_shared,
    killed_at_random_instants,
    pitfall_1_a_killed_job_fails_and_the_next_run_resumes_it,
    pitfall_4_eight_processes_give_one_run_and_seven_refusals,
);

fn killed_at_every_point_from_file_to_file(database: &TestDatabase) {
    kill_at_every_point(&Site::new(database, Work::FileToFile));
}

fn killed_at_every_point_from_file_to_table(database: &TestDatabase) {
    kill_at_every_point(&Site::new(database, Work::FileToTable));
}

fn killed_at_every_point_with_two_databases(database: &TestDatabase) {
    kill_at_every_point(&Site::new(database, Work::FileToOtherDatabase));
}

fn killed_at_every_point_when_commits_are_shared(database: &TestDatabase) {
    for pace in [Pace::ChunksTogether, Pace::Automatic] {
        let mut site = Site::new(database, Work::FileToFile);
        site.pace = pace;
        kill_at_every_point(&site);
    }
}

fn kill_at_every_point(site: &Site) {
    let expected = site.expected();
    for point in 0.. {
        let trial = site.trial();
        let Some(call) = trial.traced().filter(Call::is_point).nth(point) else {
            return assert!(point >= 8, "only {point} points were seen");
        };
        let output = || fs::read_to_string(trial.path.join("out/invoices.csv")).unwrap();
        let meanwhile = output();
        trial.pass_time();
        assert_eq!(trial.resume(), expected, "point {point}, {call:?}");
        assert!(meanwhile == EARLIER_OUTPUT || meanwhile == output(), "point {point}, {call:?}");
    }
}

/// `BATCH_TEST_KILLS` says how many. A restart may be killed in its turn.
fn killed_at_random_instants(database: &TestDatabase) {
    use Work::*;
    let wanted: usize =
        std::env::var("BATCH_TEST_KILLS").map_or(15, |kills| kills.parse().unwrap());
    let all = [FileToFile, FileToTable, FileToOtherDatabase, TableToFile, Partitions];
    let mut random = fastrand::Rng::with_seed(352);
    for work in all {
        let site = Site::new(database, work);
        let (expected, calls) = (site.expected(), site.trial().traced().count());
        let mut left = wanted.div_ceil(all.len());
        while left > 0 {
            let trial = site.trial();
            for _ in 0..random.usize(1..=3).min(left) {
                let mut running = trial.traced();
                if running.nth(random.usize(..calls)).is_none() {
                    break;
                }
                // It dies in that call, or somewhere before its next.
                running.go();
                std::thread::sleep(Duration::from_micros(random.u64(..200)));
                drop(running);
                trial.pass_time();
                left -= 1;
            }
            assert_eq!(trial.resume(), expected, "{work:?}\n{}", trial.log());
        }
    }
}

/// This one waits for the lease to lapse.
fn pitfall_1_a_killed_job_fails_and_the_next_run_resumes_it(database: &TestDatabase) {
    let site = Site::new(database, Work::FileToFile);
    let (expected, trial) = (site.expected(), site.trial());
    let is_output_sync =
        |call: &Call| call.name == "sync" && call.path.extension() == Some("tmp".as_ref());
    trial.traced().filter(is_output_sync).nth(1).unwrap();
    assert_eq!(trial.resume(), expected);
    let log = trial.log();
    assert!(log.contains("is marked FAILED") && log.contains("resumes after item 60"), "{log}");
}

fn pitfall_4_eight_processes_give_one_run_and_seven_refusals(database: &TestDatabase) {
    // They are also the first to use the repository.
    let site = Site::new(database, Work::FileToTable);
    let trial = site.trial();
    let processes = [(); 8].map(|()| trial.command().args(["--lease", "60"]).spawn().unwrap());
    let mut codes = processes.map(|mut process| process.wait().unwrap().code().unwrap());
    codes.sort_unstable();
    assert_eq!(codes, [0, 4, 4, 4, 4, 4, 4, 4], "{}", trial.log());
    assert_eq!(trial.outcome(), site.expected());
}
