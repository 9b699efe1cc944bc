//! Restarts, changed files and rival writers.

use std::fs;

use batch_core::prelude::*;

use crate::support::*;

fn csv_of(orders: &[Order]) -> String {
    write(orders, CsvWriter::new).unwrap()
}

fn checkpoint_after(
    records: usize,
    mut reader: impl ItemReader<Checkpoint = InputCheckpoint>,
) -> InputCheckpoint {
    let step = contract().step();
    reader.open(None, &step).unwrap();
    (0..records).for_each(|_| drop(reader.read(&step).unwrap()));
    reader.checkpoint().unwrap()
}

fn next_after<R: ItemReader>(checkpoint: R::Checkpoint, mut reader: R) -> Result<Option<R::Item>> {
    let step = contract().step();
    reader.open(Some(checkpoint), &step)?;
    reader.read(&step)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.contains(cause), "`{message}` lacks `{cause}`");
}

/// A CSV writer to `out` that has committed orders 1 and 2.
fn begun(folder: &Folder, step: &StepContext) -> (CsvWriter<Order>, OutputCheckpoint) {
    let mut writer = CsvWriter::new(folder.path("out"));
    writer.open(None, step).unwrap();
    writer.write(&orders(1..=2), step).unwrap();
    let checkpoint = writer.checkpoint().unwrap();
    (writer, checkpoint)
}

fn resumed(
    folder: &Folder,
    checkpoint: &OutputCheckpoint,
    step: &StepContext,
) -> Result<CsvWriter<Order>> {
    let mut writer = CsvWriter::new(folder.path("out"));
    writer.open(Some(checkpoint.clone()), step).map(|()| writer)
}

#[test]
fn pitfall_13_a_restart_resumes_at_the_next_record_and_knows_the_columns() -> Result<()> {
    let folder = Folder::new();
    let rows: String = (1..=12).map(|id| format!("c{id};{id}\n")).collect();
    let path = folder.file("in", format!("Title\ncustomer_name;id\n{rows}"));
    let reader = || CsvReader::<Order>::new(&path);
    assert_eq!(next_after(checkpoint_after(10, reader()), reader())?, Some(order(11, "c11")));
    Ok(())
}

#[test]
fn a_later_line_may_be_mended_but_a_change_before_the_checkpoint_is_refused() -> Result<()> {
    let folder = Folder::new();
    let reader = |text: &str| CsvReader::<Order>::new(folder.file("in", text));
    let checkpoint = checkpoint_after(2, reader("id,customer_name\n1,c1\n2,c2\nx,c3\n"));

    assert_eq!(
        next_after(checkpoint.clone(), reader("id,customer_name\n1,c1\n2,c2\n3,c3\n"))?,
        Some(order(3, "c3"))
    );
    for changed in [
        "id,customer_name\n1,C1\n2,c2\n3,c3\n",
        "customer_name,id\n1,c1\n2,c2\n3,c3\n",
        "id,customer_name\n1,c1\n2,c22\n3,c3\n",
        "id,customer_name\n1,\"c1\n2,c2\n3,c3\n",
        "id,customer_name\n1,c1\n",
    ] {
        assert_refused(
            next_after(checkpoint.clone(), reader(changed)),
            "has changed within the 2 records that are already committed; restore them, or start afresh with `run --new`",
        );
    }
    Ok(())
}

#[test]
fn d7_a_checkpoint_that_something_else_made_is_refused() {
    let (folder, step) = (Folder::new(), contract().step());
    let path = folder.file("in", "1\n2\n");
    let of_lines = checkpoint_after(1, LineReader::<u8>::new(&path));
    assert_refused(
        next_after(of_lines, JsonLinesReader::<u8>::new(&path)),
        "made by a line reader; start afresh with `run --new`",
    );

    let of_csv = || Some(begun(&folder, &step).1);
    let out = folder.path("out");
    assert_refused(
        JsonWriter::<Order>::new(&out).open(of_csv(), &step),
        "begun as CSV in UTF-8, not JSON in UTF-8; start afresh with `run --new`",
    );
    assert_refused(CsvWriter::<Order>::new(&out).encoding("EUC-JP").open(of_csv(), &step), "--new");
    assert_refused(CsvWriter::<Order>::new(&out).columns(["id"]).open(of_csv(), &step), "--new");
    assert_refused(
        CsvWriter::<Order>::new(folder.path("elsewhere")).open(of_csv(), &step),
        "--new",
    );
}

#[test]
fn stored_checkpoints_keep_their_form() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let read = checkpoint_after(1, LineReader::<String>::new(folder.file("in", "123456789\n")));
    assert_eq!(
        serde_json::to_string(&read)?,
        r#"{"format":"line","records":1,"consumed":{"length":9,"checksum":3421780262}}"#
    );
    assert_eq!(
        serde_json::to_string(&begun(&folder, &step).1)?,
        r#"{"format":"CSV in UTF-8","columns":["id","customer_name"],"full":0,"chain":0,"records":2,"written":{"length":27,"checksum":1614245932}}"#
    );
    Ok(())
}

#[test]
fn pitfall_12_a_restart_cuts_the_output_back_to_its_checkpoint() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let (mut first, checkpoint) = begun(&folder, &step);
    first.write(&orders(3..=9), &step)?;
    first.checkpoint()?;
    drop(first);

    complete(resumed(&folder, &checkpoint, &step)?, &orders([3]), &step)?;
    assert_eq!(folder.text("out"), csv_of(&orders(1..=3)));
    assert_eq!(folder.names(), ["out"]);
    Ok(())
}

#[test]
fn pitfall_12_an_unfinished_output_that_is_short_changed_or_gone_is_refused() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let checkpoint = begun(&folder, &step).1;
    let (path, text) = (folder.temporary(), csv_of(&orders(1..=2)));
    assert!(path.to_string_lossy().contains(step.token()));
    for damaged in [&text[..text.len() - 1], &text.replace("c1", "c7")] {
        fs::write(&path, damaged)?;
        assert_refused(
            resumed(&folder, &checkpoint, &step).map(drop),
            "is missing or has changed; start afresh with `run --new`",
        );
    }
    fs::remove_file(path)?;
    assert_refused(resumed(&folder, &checkpoint, &step).map(drop), "--new");
    Ok(())
}

#[test]
fn pitfall_14_a_failure_before_the_first_commit_starts_the_file_afresh() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let mut writer = XmlWriter::new(folder.path("out"), "all", "n");
    writer.open(None, &step)?;
    writer.write(&[1], &step)?;
    writer.checkpoint()?;
    writer.close(&step)?;

    writer.open(None, &step)?;
    complete(writer, &[1], &step)?;
    assert_eq!(
        folder.text("out"),
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<all>\n<n>1</n>\n</all>\n"
    );
    Ok(())
}

#[test]
fn d9_an_earlier_output_is_untouched_until_publication() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    folder.file("out", "earlier");
    let mut writer = begun(&folder, &step).0;
    writer.finish(&step)?;
    let finished = writer.checkpoint()?;
    writer.close(&step)?;
    assert_eq!(folder.text("out"), "earlier");

    writer.publish(finished, &step)?;
    assert_eq!(folder.text("out"), csv_of(&orders(1..=2)));
    Ok(())
}

#[test]
fn d9_an_earlier_output_does_not_pass_for_a_publication_that_was_lost() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    folder.file("out", "earlier");
    let finished = begun(&folder, &step).1;
    fs::remove_file(folder.temporary())?;
    assert_refused(CsvWriter::<Order>::new(folder.path("out")).publish(finished, &step), "--new");
    Ok(())
}

#[test]
fn a_failure_that_committed_nothing_leaves_nothing() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let mut writer = CsvWriter::new(folder.path("out"));
    writer.open(None, &step)?;
    writer.write(&orders([1]), &step)?;
    writer.close(&step)?;
    assert_eq!(folder.names(), [""; 0]);
    Ok(())
}

#[test]
fn a_write_that_fails_leaves_none_of_its_items() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let mut writer = LineWriter::new(folder.path("out"));
    writer.open(None, &step)?;
    writer.write(&["a"], &step)?;
    assert!(writer.write(&["b", "c\n"], &step).unwrap_err().is::<UnwritableItem>());
    complete(writer, &["d"], &step)?;
    assert_eq!(folder.text("out"), "a\nd\n");
    Ok(())
}

#[test]
fn d10_a_gzip_output_is_whole_at_each_checkpoint() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let mut writer = LineWriter::new(folder.path("out.gz"));
    writer.open(None, &step)?;
    for (item, so_far) in [(1, "1\n"), (2, "1\n2\n")] {
        writer.write(&[item], &step)?;
        writer.checkpoint()?;
        assert_eq!(
            contents(&folder.file("copy.gz", fs::read(folder.temporary())?))?,
            so_far.as_bytes()
        );
    }
    Ok(())
}

#[test]
fn d8_a_destination_belongs_to_one_running_step_until_it_is_published() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let rival = || write_all(CsvWriter::new(folder.path("./out")), &orders([9]));
    let mut writer = begun(&folder, &step).0;
    assert_refused(rival(), "another running step is writing it");
    assert_refused(
        CsvWriter::<Order>::new(folder.path("out")).open(None, &step),
        "this step already writes it",
    );

    writer.finish(&step)?;
    let finished = writer.checkpoint()?;
    writer.close(&step)?;
    assert_refused(rival(), "another running step is writing it");
    writer.publish(finished, &step)?;
    assert_eq!(folder.text("out"), csv_of(&orders(1..=2)));
    rival()
}

#[test]
fn d8_a_step_cannot_write_its_own_input() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    LineReader::<String>::new(folder.file("data", "a\n")).open(None, &step)?;
    assert_refused(
        LineWriter::<String>::new(folder.path("./data")).open(None, &step),
        "it is this step's input",
    );
    assert_eq!(folder.names(), ["data"]);
    Ok(())
}

#[test]
fn d8_a_frozen_owner_neither_blocks_nor_harms_its_successor() -> Result<()> {
    let (folder, contract) = (Folder::new(), contract());
    let first = contract.step();
    let second = contract.restart(&first);
    let (mut frozen, checkpoint) = begun(&folder, &first);
    let mut successor = resumed(&folder, &checkpoint, &second)?;
    successor.write(&orders([3]), &second)?;
    successor.checkpoint()?;

    frozen.write(&orders(100..20_000), &first)?;
    assert_refused(frozen.checkpoint(), "taken it over");
    assert_refused(frozen.write(&orders(100..20_000), &first), "an earlier write failed");
    frozen.close(&first)?;
    assert_refused(resumed(&folder, &checkpoint, &first).map(drop), "another running step");

    complete(successor, &orders([4]), &second)?;
    assert_eq!(folder.text("out"), csv_of(&orders(1..=4)));
    assert_eq!(folder.names(), ["out"]);
    Ok(())
}

#[test]
fn d8_a_displaced_owner_cannot_publish() -> Result<()> {
    let (folder, contract) = (Folder::new(), contract());
    let first = contract.step();
    let (mut frozen, checkpoint) = begun(&folder, &first);
    frozen.finish(&first)?;
    let finished = frozen.checkpoint()?;
    let _successor = resumed(&folder, &checkpoint, &contract.restart(&first))?;

    assert_refused(frozen.publish(finished, &first), "taken it over");
    assert!(!folder.path("out").exists());
    Ok(())
}

#[test]
fn a_path_that_cannot_be_used_fails_at_open_and_is_named() {
    let folder = Folder::new();
    assert_fails(
        folder.outcomes(LineReader::<String>::new(folder.path("absent"))).remove(0),
        "fatal: cannot read absent: ",
    );
    fs::create_dir(folder.path("folder")).unwrap();
    for name in ["absent/out", "folder"] {
        let opened = LineWriter::<u8>::new(folder.path(name)).open(None, &contract().step());
        assert_fails(
            opened.map_err(|error| folder.message(&error)),
            &format!("fatal: cannot write {name}: "),
        );
    }
}

#[test]
fn the_longest_file_name_can_be_written() -> Result<()> {
    let (folder, name) = (Folder::new(), "n".repeat(255));
    write_all(LineWriter::new(folder.path(&name)), &[1])?;
    assert_eq!(folder.text(&name), "1\n");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_replaced_output_keeps_its_permissions_and_the_link_to_it() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, step) = (Folder::new(), contract().step());
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::set_permissions(folder.file("private", ""), fs::Permissions::from_mode(0o600))?;
    symlink("private", folder.path("out"))?;
    let writer = begun(&folder, &step).0;
    assert_eq!(mode(folder.temporary()), 0o600);

    complete(writer, &[], &step)?;
    assert_eq!(
        (mode(folder.path("private")), folder.text("private")),
        (0o600, csv_of(&orders(1..=2)))
    );
    assert!(folder.path("out").is_symlink());
    Ok(())
}
