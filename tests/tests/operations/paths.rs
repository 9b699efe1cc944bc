//! A path names one instance, however it is spelt and wherever its folder goes.

use std::fs;
use std::os::unix::fs::symlink;

use batch_tests::{Program, Ran, Started, TestDatabase, on_each_database};

use crate::support::trial;

on_each_database!(
    no_spelling_of_a_path_runs_a_completed_instance_again,
    the_same_command_stays_refused_when_its_folder_has_moved,
    relative_paths_are_not_resumed_where_they_lead_to_other_files,
);

fn program_on(database: &TestDatabase) -> Program {
    let mut program = trial();
    program.set("BATCH_DATABASE_URL", database.url());
    program
}

fn run_in(program: &Program, folder: &str, line: &str) -> Ran {
    fs::create_dir_all(program.path(folder)).unwrap();
    let mut command = program.command(line);
    command.current_dir(program.path(folder));
    Started::from(command).wait()
}

fn fail_in(program: &Program, folder: &str, line: &str) {
    fs::create_dir_all(program.path(folder)).unwrap();
    program.write(&format!("{folder}/broken"), "");
    run_in(program, folder, line).exits(1);
    fs::remove_file(program.path(&format!("{folder}/broken"))).unwrap();
}

fn no_spelling_of_a_path_runs_a_completed_instance_again(database: &TestDatabase) {
    let program = program_on(database);
    run_in(&program, "in", "run bill input=a.csv more=b.csv,*.txt").exits(0);
    // An output is not there until its job has run.
    program.write("in/a.csv", "");
    symlink("in", program.path("inbox")).unwrap();
    symlink("in/a.csv", program.path("latest.csv")).unwrap();
    let absolute = program.path("in/a.csv").display().to_string();
    for is_purged in [false, true] {
        for input in ["in/a.csv", "./in//a.csv", "in/../inbox/a.csv", "latest.csv", &absolute] {
            let again = format!("run bill input={input} more=in/b.csv,inbox/*.txt");
            program.run(&again).exits(4).says("already complete");
        }
        assert_eq!(program.json("purge --keep 0")["instances"], u64::from(!is_purged));
    }
    program.run("run bill input=in/c.csv more=in/b.csv,in/*.txt").exits(0);
}

fn the_same_command_stays_refused_when_its_folder_has_moved(database: &TestDatabase) {
    let program = program_on(database);
    run_in(&program, "old", "run bill input=a.csv").exits(0);
    fs::rename(program.path("old"), program.path("new")).unwrap();
    run_in(&program, "new", "run bill input=a.csv").exits(4).says("already complete");
    program.run("purge --keep 0").exits(0);
    run_in(&program, "new", "run bill input=a.csv").exits(4).says("already complete");
}

fn relative_paths_are_not_resumed_where_they_lead_to_other_files(database: &TestDatabase) {
    let program = program_on(database);
    fail_in(&program, "january", "run bill input=a.csv");
    for line in ["run bill input=a.csv", "restart 1", "restart 1 --dry-run"] {
        run_in(&program, "february", line).exits(4).says("give `input` again");
    }
    run_in(&program, "february", "restart 1 input=./a.csv").exits(2).says("another instance");
    fail_in(&program, "february", "restart 1 input=../january/a.csv");
    fail_in(&program, "january", "run bill input=./a.csv");

    fs::rename(program.path("january"), program.path("moved")).unwrap();
    run_in(&program, "moved", "restart 3 input=./a.csv").exits(0);
    program.run("run bill input=moved/a.csv").exits(4).says("already complete (execution 4)");
}

#[test]
fn a_folder_that_moves_with_its_repository_keeps_its_instances() {
    let program = trial();
    run_in(&program, "old", "run bill input=a.csv").exits(0);
    fail_in(&program, "old", "run bill input=b.csv");
    fs::rename(program.path("old"), program.path("new")).unwrap();
    let absolute = format!("run bill input={}", program.path("new/a.csv").display());
    run_in(&program, "new", &absolute).exits(4).says("already complete");
    run_in(&program, "new", "restart 2").exits(0);
}

#[test]
fn an_absolute_path_resumes_though_its_link_has_changed() {
    let program = trial();
    let point_at = |release: &str| {
        fs::create_dir(program.path(release)).unwrap();
        symlink(release, program.path("next")).unwrap();
        fs::rename(program.path("next"), program.path("current")).unwrap();
    };
    let line = format!("run bill input={}", program.path("current/a.csv").display());
    point_at("one");
    fail_in(&program, ".", &line);
    point_at("two");
    assert_eq!(program.json(&line)["instance_id"], 1);
    point_at("three");
    program.run(&line).exits(4).says("already complete");
}

#[test]
fn a_resume_does_not_take_the_file_that_its_link_has_moved_to() {
    let program = trial();
    let point_at = |day: &str| {
        program.write(day, "");
        symlink(day, program.path("next")).unwrap();
        fs::rename(program.path("next"), program.path("latest.csv")).unwrap();
    };
    let line = format!("run bill input={}", program.path("latest.csv").display());
    point_at("day1.csv");
    fail_in(&program, ".", &line);
    point_at("day2.csv");
    fail_in(&program, ".", &line);
    fail_in(&program, ".", "restart 2");
    assert_eq!(program.json("run bill input=day2.csv")["instance_id"], 2);

    point_at("moved.csv");
    program.run("restart 3 input=latest.csv").exits(0);
    program.run("run bill input=moved.csv").exits(4).says("already complete (execution 5)");
}

#[test]
fn a_relative_path_resumes_from_its_folder_though_a_link_has_come_or_gone() {
    let program = trial();
    program.write("real.csv", "");
    fail_in(&program, ".", "run bill input=late.csv");
    symlink("real.csv", program.path("late.csv")).unwrap();
    fail_in(&program, ".", "run bill input=late.csv");
    program.run("restart 2").exits(0);

    symlink("real.csv", program.path("archived.csv")).unwrap();
    fail_in(&program, ".", "run bill input=archived.csv");
    fs::remove_file(program.path("archived.csv")).unwrap();
    fail_in(&program, ".", "restart 4");
    assert_eq!(program.json("run bill input=archived.csv")["instance_id"], 2);
}
