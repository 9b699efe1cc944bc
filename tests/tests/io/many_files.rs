//! Globs and series.

use batch_core::prelude::*;

use crate::support::*;

#[test]
fn a_glob_reads_files_in_name_order_each_under_its_own_header() -> Result<()> {
    let folder = Folder::new();
    folder.file("c.csv.gz", gzip("customer_name;id\nc3;3\nc4;4"));
    folder.file("a.csv", "id,customer_name\n1,c1\n2,c2");
    folder.file("b.csv", "id,customer_name\n");
    folder.file(".hidden.csv", "unfinished");
    std::fs::create_dir(folder.path("d.csv"))?;
    contract().reader(|| CsvReader::new(folder.path("*.csv*")).glob(true), &orders(1..=4))
}

#[test]
fn an_error_names_the_file_among_many_and_its_own_line() {
    let folder = Folder::new();
    folder.file("a", "1\n2\n");
    folder.file("b", "3\nx\n");
    let outcomes = folder.outcomes(LineReader::new(folder.path("*")).glob(true));
    assert_eq!(
        outcomes,
        [Ok(1), Ok(2), Ok(3), Err("b line 2: invalid digit found in string".into())]
    );
}

#[test]
fn an_empty_glob_is_an_error_unless_allowed() {
    let folder = Folder::new();
    let reader = || LineReader::<String>::new(folder.path("*.csv"));
    assert_fails(folder.outcomes(reader().glob(true)).remove(0), "fatal: no file matches *.csv");
    assert_eq!(folder.outcomes(reader().glob(true).allow_empty(true)), []);
    assert!(folder.outcomes(reader()).remove(0).unwrap_err().contains("set `glob`"));
}

#[test]
fn a_restart_takes_new_files_only_after_the_checkpoint() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    folder.file("b", "1\n");
    folder.file("d", "2\n");
    let mut reader = LineReader::<u8>::new(folder.path("*")).glob(true);
    reader.open(None, &step)?;
    assert_eq!((reader.read(&step)?, reader.read(&step)?), (Some(1), Some(2)));
    let checkpoint = reader.checkpoint()?;

    folder.file("e", "3\n");
    reader.open(Some(checkpoint.clone()), &step)?;
    assert_eq!(reader.read(&step)?, Some(3));

    folder.file("c", "9\n");
    assert!(reader.open(Some(checkpoint), &step).unwrap_err().to_string().contains("--new"));
    Ok(())
}

#[test]
fn a_series_is_whole_files_and_replaces_all_of_an_earlier_longer_one() -> Result<()> {
    let folder = Folder::new();
    let writer = || JsonWriter::new(folder.path("part-{n}.json")).records_per_file(2);
    write_all(writer(), &[9; 7])?;
    // A gap does not hide the files after it.
    std::fs::remove_file(folder.path("part-00003.json"))?;
    assert!(folder.path("part-00004.json").exists());

    write_all(writer(), &[1, 2, 3, 4])?;
    assert_eq!(folder.names(), [".part-{n}.json.series", "part-00001.json", "part-00002.json"]);
    assert_eq!(folder.text("part-00002.json"), "[\n3,\n4\n]\n");
    Ok(())
}

#[test]
fn a_series_leaves_alone_a_file_that_no_series_wrote_or_that_has_changed() -> Result<()> {
    for name in ["part-00001", "part-00002", "part-00003", "part-20270"] {
        let folder = Folder::new();
        let writer = || LineWriter::new(folder.path("part-{n}")).records_per_file(1);
        folder.file("part-7", "not of the pattern");
        write_all(writer(), &[1, 2])?;
        folder.file(name, "by hand");
        let before = folder.names();

        let error = folder.message(&writer().open(None, &contract().step()).unwrap_err());
        assert!(error.contains(&format!("{name} would pass for part of this series")), "{error}");
        assert_eq!((folder.names(), folder.text(name)), (before, "by hand".into()));
    }
    Ok(())
}

#[test]
fn a_file_that_comes_in_the_way_stops_the_publication_until_it_is_moved() -> Result<()> {
    let (folder, contract) = (Folder::new(), contract());
    let (writer, step) =
        (|| LineWriter::new(folder.path("{n}")).records_per_file(1), contract.step());
    write_all(writer(), &[8, 9])?;
    let mut first = writer();
    first.open(None, &step)?;
    first.write(&[1], &step)?;
    first.finish(&step)?;
    let finished = first.checkpoint()?;
    folder.file("00005", "by hand");

    assert!(first.publish(finished.clone(), &step).is_err());
    assert_eq!([folder.text("00001"), folder.text("00002")], ["8\n", "9\n"]);

    std::fs::rename(folder.path("00005"), folder.path("kept"))?;
    writer().publish(finished, &contract.restart(&step))?;
    assert_eq!(folder.names(), [".{n}.series", "00001", "kept"]);
    assert_eq!(folder.text("00001"), "1\n");
    Ok(())
}

#[test]
fn a_series_cannot_remove_the_input_of_its_step() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let writer = || LineWriter::new(folder.path("{n}")).records_per_file(1);
    write_all(writer(), &[1, 2])?;
    LineReader::<u8>::new(folder.path("00002")).open(None, &step)?;
    let error = folder.message(&writer().open(None, &step).unwrap_err());
    assert!(error.ends_with("it is this step's input"), "{error}");
    Ok(())
}

#[test]
fn a_series_that_was_half_published_is_finished() -> Result<()> {
    let (folder, contract) = (Folder::new(), contract());
    let (writer, step) =
        (|| LineWriter::new(folder.path("{n}")).records_per_file(1), contract.step());
    let mut first = writer();
    first.open(None, &step)?;
    first.write(&[1, 2], &step)?;
    first.finish(&step)?;
    let finished = first.checkpoint()?;
    drop(first);
    assert!(folder.names().iter().all(|name| name.starts_with('.')));
    std::fs::rename(folder.temporary(), folder.path("00001"))?;

    writer().publish(finished, &contract.restart(&step))?;
    assert_eq!(folder.names(), [".{n}.series", "00001", "00002"]);
    assert_eq!([folder.text("00001"), folder.text("00002")], ["1\n", "2\n"]);
    Ok(())
}

#[test]
fn a_series_needs_a_place_for_its_numbers() {
    assert_fails(
        write(&[1], |path| LineWriter::new(path).records_per_file(1)),
        "fatal: cannot write out: with `records_per_file`",
    );
}
