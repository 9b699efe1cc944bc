//! Secret parameters, and the passwords in URLs.

use batch_tests::{Program, Ran};

use crate::support::trial;

/// `{:?}` and JSON spell it differently.
const TOKEN: &str = "hunter\"2xyzzy";

/// Neither what was printed, nor what the commands print, nor the repository's files hold `part`.
#[track_caller]
fn assert_nowhere(program: &Program, ran: Ran, part: &str) {
    let commands =
        ["history", "show 1", "logs 1", "show 1 --json", "logs 1 --json", "jobs", "--help"];
    let printed = commands.map(|command| program.run(command).exits(0)).into_iter().chain([ran]);
    let files = ["batch.db", "batch.db-wal"].map(|name| std::fs::read(program.path(name)));
    let stored = files.iter().flatten().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    for text in printed.map(|ran| ran.out + &ran.err).chain(stored) {
        assert_eq!(text.lines().find(|line| line.contains(part)), None);
    }
}

#[test]
fn a_secret_that_a_job_logs_throws_or_panics_with_is_masked() {
    for trouble in ["broken", "panic"] {
        let program = trial();
        program.write(trouble, "");
        let ran = program
            .run(&format!("run upload token={TOKEN}"))
            .exits(1)
            .says("the server spurned ***");
        assert_eq!(program.read("seen"), TOKEN);
        program
            .run("logs 1")
            .prints("step=send: from the step: *** quoted=\"***\" token=***")
            .prints("execution=1: from a thread: ***")
            .prints("execution=1: from a task: ***");
        assert_nowhere(&program, ran, "xyzzy");
    }
}

#[test]
fn a_restart_takes_a_secret_from_the_environment_and_refuses_without_it() {
    let mut program = trial();
    program.write("broken", "");
    program.run("run upload token=first").exits(1);
    std::fs::remove_file(program.path("broken")).unwrap();

    program.run("restart 1").exits(2).says("BATCH_SECRET_TOKEN");
    assert_eq!(program.statuses(), ["FAILED"]);

    program.set("BATCH_SECRET_TOKEN", TOKEN);
    let ran = program.run("restart 1").exits(0);
    assert_eq!(program.read("seen"), TOKEN);
    assert_nowhere(&program, ran, "xyzzy");
    program.run("run upload day=2").exits(0);
}

#[test]
fn the_password_in_a_url_is_masked() {
    let program = trial();
    let ran = program.run("run upload token=t0ken url=postgres://ann:xyzzy@db/sales").exits(0);
    program.run("show 1").prints("url=postgres://ann:***@db/sales");
    assert_nowhere(&program, ran, "xyzzy");
}

#[test]
fn a_mistyped_command_does_not_repeat_a_secret() {
    let mut program = trial();
    let mistakes = [
        "run upload tokn=xyzzy",
        "run upload token xyzzy",
        "run upload --token=xyzzy",
        "run token=xyzzy",
        "restart token=xyzzy",
        "history token=xyzzy",
        "token=xyzzy",
        "postgres://ann:xyzzy@db/sales history",
        "--db redis://ann:xyzzy@db history",
    ];
    for command in mistakes {
        let said = program.run(command).exits(2).err;
        assert!(!said.contains("xyzzy"), "{said}");
    }
    program.set("BATCH_DATABASE_URL", "postgres://ann:xyzzy@db/sales");
    assert!(!program.run("--help").exits(0).out.contains("xyzzy"));
}

#[test]
fn a_restart_needs_no_variable_for_an_empty_secret() {
    let program = trial();
    program.write("broken", "");
    program.run("run upload token=").exits(1);
    std::fs::remove_file(program.path("broken")).unwrap();
    program.run("restart 1").exits(0);
    assert_eq!(program.read("seen"), "");
}
