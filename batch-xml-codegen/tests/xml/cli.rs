//! The `batch-xml` program.
#![cfg(feature = "cli")]

use std::process::Command;

use crate::support::*;

/// The exit code, standard output and standard error.
fn run(folder: &Folder, arguments: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_batch-xml"));
    let output = command.current_dir(folder.path("")).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn each_command_prints_its_result_and_keeps_warnings_apart() {
    let folder = Folder::new().file("everything.xml", EVERYTHING);
    let jobs = folder.load().unwrap();
    for (arguments, expected) in [
        (&["check", "."][..], "everything: valid\n".to_owned()),
        (&["convert", "everything.xml"], jobs.source()),
        (&["stubs", "."], jobs.stubs()),
        (&["graph", "."], jobs.graphs()[0].mermaid()),
        (&["graph", "--format", "svg", "."], jobs.graphs()[0].svg()),
    ] {
        let (code, output, errors) = run(&folder, arguments);
        assert_eq!((code, output), (0, expected));
        assert_has(&errors, "warning: a launch can choose only `plainReport`");
    }
}

#[test]
fn each_command_exits_1_on_an_invalid_job() {
    let folder = Folder::step("");
    for command in ["check", "convert", "stubs", "graph"] {
        let (code, output, errors) = run(&folder, &[command, "nightly.xml"]);
        assert_eq!((code, output.as_str()), (1, ""));
        assert_has(&errors, "--> nightly.xml:1:29");
    }
}

#[test]
fn options_do_what_config_does() {
    let folder = Folder::new().file("everything.xml", EVERYTHING);
    let options = "convert . --artifact ledgerWriter=CsvWriter<Entry> --choices report=a,b \
                   --error java.io.IOException=std::io::Error --secret work.folder";
    let mut config = folder.config();
    config.artifact("ledgerWriter", "CsvWriter<Entry>").choices("report", ["a", "b"]);
    config.error("java.io.IOException", "std::io::Error").secret("work.folder");
    let (_, output, _) = run(&folder, &options.split_whitespace().collect::<Vec<_>>());
    assert_eq!(output, config.load().unwrap().source());
}

#[test]
fn bad_usage_exits_2() {
    let folder = Folder::step("<batchlet ref='b'/>").file("everything.xml", EVERYTHING);
    assert_eq!(run(&folder, &["check"]).0, 2);
    assert_eq!(run(&folder, &["check", ".", "--artifact", "b"]).0, 2);
    assert_eq!(run(&folder, &["graph", ".", "--format", "svg"]).0, 2);
}
