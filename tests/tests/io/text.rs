//! Encodings, gzip, lines and limits, which every format shares.

use batch_core::prelude::*;

use crate::support::*;

const LINES: fn(std::path::PathBuf) -> LineReader = LineReader::new;

#[test]
fn every_encoding_reads_as_utf8_does() {
    // The second bytes of ポ and 表 in Shift_JIS are `|` and `\`.
    for (label, name) in [
        ("Shift_JIS", "ポ表"),
        ("EUC-JP", "佐藤"),
        ("windows-1252", "Müller €"),
        ("UTF-16LE", "𠮷\u{a0a}"),
        ("UTF-16BE", "𠮷"),
    ] {
        let file = encode(&format!("id|customer_name\r\n1|{name}\r\n"), label);
        assert_eq!(
            read(file, |path| CsvReader::new(path).encoding(label)),
            Ok(vec![order(1, name)]),
            "{label}"
        );
    }
}

#[test]
fn pitfall_24_a_byte_order_mark_is_dropped_from_each_file_and_restarts_stay_right() -> Result<()> {
    let folder = Folder::new();
    for (id, label) in [(1, "UTF-8"), (2, "UTF-16LE"), (3, "UTF-16BE")] {
        folder.file(&format!("{id}.csv"), encode(&format!("\u{feff}{id},c{id}\n{id},é\n"), label));
    }
    let expected: Vec<_> =
        (1..=3).flat_map(|id| [order(id, &format!("c{id}")), order(id, "é")]).collect();
    contract().reader(
        || CsvReader::new(folder.path("*.csv")).glob(true).header(false).encoding("Shift_JIS"),
        &expected,
    )
}

#[test]
fn nothing_but_a_byte_order_mark_is_guessed() {
    assert_fails(
        read(encode("é\n", "windows-1252"), LINES),
        "in line 1, column 1: the bytes are not UTF-8; set `encoding`",
    );
    assert_fails(read(encode("a\n", "UTF-16LE"), LINES), "fatal: in line 1: it starts like UTF-16");
    assert_fails(
        read(encode("番号,名前\n", "Shift_JIS"), CsvReader::<Order>::new),
        "fatal: in line 1, column 1: the bytes are not UTF-8",
    );
    assert_fails(
        read("", |path| LINES(path).encoding("ebcdic")),
        "fatal: `encoding`: `ebcdic` is unknown",
    );
}

#[test]
fn bytes_outside_the_encoding_spoil_only_their_record() {
    let bad = |line, column| {
        Err(format!(
            "in line {line}, column {column}: the bytes are not Shift_JIS; set `encoding` to the file's"
        ))
    };
    assert_eq!(
        outcomes(b"\x88\xA4\x88\nb\n\x88", |path| LINES(path).encoding("Shift_JIS")),
        [bad(1, 2), Ok("b".into()), bad(3, 1)]
    );
}

#[test]
fn a_character_that_the_output_encoding_lacks_is_an_error() {
    let latin = |path| LineWriter::new(path).encoding("windows-1252");
    assert_eq!(write_bytes(&["é€"], latin), Ok(b"\xE9\x80\n".into()));
    assert_eq!(
        write_bytes(&["é佐"], latin),
        Err("out: windows-1252 lacks the character U+4F50".into())
    );
    assert_fails(
        write(&["a"], |path| LineWriter::new(path).encoding("UTF-16")),
        "fatal: `encoding`: UTF-16LE cannot be written",
    );
}

#[test]
fn a_truncated_or_corrupt_gzip_stream_is_fatal_and_yields_no_partial_record() {
    let lines: Vec<_> = (0..400).map(|line| format!("line {line} of many")).collect();
    let (folder, whole) = (Folder::new(), gzip(lines.join("\n")));
    let mut corrupt = whole.clone();
    corrupt[whole.len() - 6] ^= 1;
    for bytes in
        [&whole[..0], &whole[..5], &whole[..whole.len() / 2], &whole[..whole.len() - 1], &corrupt]
    {
        let mut outcomes = folder.outcomes(LINES(folder.file("in.gz", bytes)));
        let error = outcomes.pop().unwrap().unwrap_err();
        assert!(error.starts_with("fatal: ") && error.contains("in.gz"), "{error}");
        assert!(outcomes.iter().zip(&lines).all(|(read, line)| read.as_ref() == Ok(line)));
    }
}

#[test]
fn lines_keep_their_spaces_and_lose_any_end() {
    assert_eq!(read("a \r\n\n b\rc", LINES).unwrap(), ["a ", "", " b", "c"]);
    assert_eq!(
        read("h\n#x\n1\n2\nf\n", |path| LineReader::new(path)
            .skip_lines(1)
            .footer_lines(1)
            .comment("#")),
        Ok(vec![1, 2])
    );
    assert_fails(write(&["a\nb"], LineWriter::new), "out: the item holds a line end");
}

#[test]
fn a_record_past_the_limit_is_fatal_and_one_within_it_is_read() {
    let file = format!("a\n{}\nb\n", "x".repeat(600_000));
    assert_eq!(read(&file, LINES).unwrap()[1].len(), 600_000);
    for limit in [10, 599_999] {
        let error =
            format!("fatal: in line 2: the record is longer than `max_record_bytes` ({limit})");
        assert_fails(read(&file, |path| LINES(path).max_record_bytes(limit)), &error);
    }
}

#[cfg(unix)]
#[test]
fn a_record_without_end_is_refused() {
    assert_fails(
        Folder::new().outcomes(LINES("/dev/zero".into())).remove(0),
        "fatal: /dev/zero line 1: the record is longer",
    );
}

#[test]
fn origin_gives_the_line_and_the_record() -> Result<()> {
    let (folder, step) = (Folder::new(), contract().step());
    let path = folder.file("in", "id,customer_name\r\n1,\"a\nb\"\r\n\r\nx,c\r\n");
    let mut reader = CsvReader::<Order>::new(&path);
    reader.open(None, &step)?;
    reader.read(&step)?;
    assert!(reader.read(&step).is_err());
    assert_eq!(reader.origin().place, Some(format!("{} line 5", path.display())));
    assert_eq!(reader.origin().record.as_deref(), Some("x,c"));
    assert_eq!(reader.progress().fraction, Some(1.0));
    Ok(())
}

#[test]
fn a_packed_file_is_named_for_what_it_is_and_not_blamed_on_its_encoding() {
    assert_fails(
        read(gzip("1\n"), LineReader::<String>::new),
        "fatal: cannot read in: it holds gzip",
    );
    let workbook = read(b"PK\x03\x04\x14\0\x9c", CsvReader::<Order>::new);
    assert_fails(workbook, "fatal: cannot read in: it is a ZIP archive or an .xlsx workbook");
}

#[test]
fn an_output_keeps_to_its_stated_encoding_and_not_to_a_wider_code_page() {
    let under = |label| move |path| LineWriter::new(path).encoding(label);
    assert_eq!(write_bytes(&["é"], under("ISO-8859-1")), Ok(b"\xE9\n".into()));
    assert_eq!(write_bytes(&["€"], under("cp1252")), Ok(b"\x80\n".into()));
    assert_fails(write_bytes(&["é€"], under("latin1")), "out: latin1 lacks the character U+20AC");
    assert_fails(
        write_bytes(&["é"], under("US-ASCII")),
        "out: US-ASCII lacks the character U+00E9",
    );
}
