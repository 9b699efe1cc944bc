//! What becomes of unfinished outputs.

use std::path::PathBuf;

use batch_core::prelude::*;

use crate::support::*;

job! {
    job Copying(input: PathBuf, output: PathBuf, per_file: Option<u64>) {
        step copy {
            reader: LineReader<u8> { path: input },
            writer: LineWriter<u8> { path: output, records_per_file: per_file },
            chunk: 1,
        }
    }
}

const BROKEN: &str = "1\n2\nx\n";

fn operator() -> Result<Operator> {
    Ok(Operator::builder().database(":memory:").job::<Copying>().build()?)
}

fn copying(folder: &Folder, input: &str, text: &str) -> Copying {
    Copying { input: folder.file(input, text), output: folder.path("out"), per_file: None }
}

fn unfinished(folder: &Folder) -> usize {
    folder.names().iter().filter(|name| name.ends_with(".tmp")).count()
}

#[test]
fn starting_afresh_removes_the_unfinished_output() -> Result<()> {
    let (folder, operator) = (Folder::new(), operator()?);
    operator.run(copying(&folder, "in", BROKEN))?;
    assert_eq!(unfinished(&folder), 1);

    operator.run(Launch::from(copying(&folder, "in", "3\n")).afresh())?;
    assert_eq!(folder.names(), ["in", "out"]);
    Ok(())
}

#[test]
fn the_next_run_in_the_folder_removes_an_abandoned_series() -> Result<()> {
    let (folder, operator) = (Folder::new(), operator()?);
    let output = folder.path("part-{n}");
    let series = Copying { output, per_file: Some(1), ..copying(&folder, "monday", BROKEN) };
    operator.abandon(operator.run(series)?.id)?;
    assert_eq!(unfinished(&folder), 2);

    operator.run(copying(&folder, "tuesday", "3\n"))?;
    assert_eq!(folder.names(), ["monday", "out", "tuesday"]);
    Ok(())
}

#[test]
fn what_a_restart_can_use_stays_in_this_repository_or_another() -> Result<()> {
    let (folder, operator, other) = (Folder::new(), operator()?, operator()?);
    operator.run(copying(&folder, "monday", BROKEN))?;
    other.run(copying(&folder, "sunday", BROKEN))?;

    operator.run(copying(&folder, "tuesday", "9\n"))?;
    assert_eq!((folder.text("out"), unfinished(&folder)), ("9\n".into(), 2));

    operator.run(copying(&folder, "monday", "1\n2\n3\n"))?;
    assert_eq!(folder.text("out"), "1\n2\n3\n");
    other.run(copying(&folder, "sunday", "1\n2\n4\n"))?;
    assert_eq!(folder.text("out"), "1\n2\n4\n");
    Ok(())
}
