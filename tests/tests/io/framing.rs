//! Seeded properties of each parser that cuts records.

use std::fmt::Debug;
use std::path::PathBuf;

use batch_core::artifact::BlockSize;
use batch_core::io::WidthUnit;
use batch_core::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

/// The source reads this much at a time, so a record that lies across it arrives in two parts.
const STRIDE: usize = 256 << 10;

fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

/// Text of any length with one character that needs quotes, anywhere in it.
fn one_awkward_character() -> impl Strategy<Value = String> {
    (0..16usize, select(&[",", "\"", "\r", "\n"][..]), 0..24usize)
        .prop_map(|(before, awkward, after)| "a".repeat(before) + awkward + &"b".repeat(after))
}

fn awkward_text() -> impl Strategy<Value = String> {
    soup(
        &[
            "a", " ", ",", "|", "\t", "\"", "\n", "\r", "é", "§", "\\", "]", "}", "<", "&", ">",
            "\u{feff}",
        ],
        5,
    )
}

fn json_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(json!(null)),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        awkward_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((awkward_text(), inner), 0..3).prop_map(Value::from_iter)
        ]
    })
}

type Trace<T> = Vec<(Result<T, String>, Option<String>, InputCheckpoint)>;

/// Each read's outcome, origin and checkpoint, taken from blocks where there are any.
fn trace<R: ItemReader<Checkpoint = InputCheckpoint>>(
    mut reader: R,
    size: Option<BlockSize>,
) -> Trace<R::Item> {
    let (step, mut trace) = (contract().step(), Vec::new());
    let read = |reader: &mut dyn ItemReader<Item = R::Item, Checkpoint = InputCheckpoint>,
                trace: &mut Trace<R::Item>| {
        let Some(outcome) = reader.read(&step).transpose() else { return false };
        let goes_on = !outcome.as_ref().is_err_and(|error| error.is::<Fatal>());
        trace.push((
            outcome.map_err(|error| error.to_string()),
            reader.origin().place,
            reader.checkpoint().unwrap(),
        ));
        goes_on
    };
    if reader.open(None, &step).is_err() {
        return trace;
    }
    loop {
        if let Some(mut block) = size.and_then(|size| reader.block(size)) {
            block.open(None, &step).unwrap();
            while read(&mut *block, &mut trace) {}
            if block.read(&step).is_err() {
                return trace;
            }
        } else if !read(&mut reader, &mut trace) {
            return trace;
        }
    }
}

/// Whatever the bytes, blocks read as the file does, and so does a restart from any checkpoint.
fn blocks_and_restarts_agree<R>(file: &str, unit: usize, reader: impl Fn(PathBuf) -> R)
where
    R: ItemReader<Checkpoint = InputCheckpoint, Item: PartialEq + Debug>,
{
    let folder = Folder::new();
    let path = folder.file("in", file);
    agree(unit, || reader(path.clone()));
}

fn agree<R>(unit: usize, reader: impl Fn() -> R)
where
    R: ItemReader<Checkpoint = InputCheckpoint, Item: PartialEq + Debug>,
{
    let serial = trace(reader(), None);
    assert_eq!(trace(reader(), Some(BlockSize { records: 3 * unit, unit, bytes: 8 })), serial);
    let step = contract().step();
    for pair in serial.windows(2) {
        let mut resumed = reader();
        resumed.open(Some(pair[0].2.clone()), &step).unwrap();
        assert_eq!(
            resumed.read(&step).map(Option::unwrap).map_err(|error| error.to_string()),
            pair[1].0
        );
    }
}

/// Whatever the bytes, it makes no difference where in them a read from the file ends.
fn reads_agree_at_any_edge<R>(file: &str, edge: usize, blank: &str, reader: impl Fn(PathBuf) -> R)
where
    R: ItemReader<Item: PartialEq + Debug>,
{
    let padded = |length: usize| {
        format!("{}{file}", blank.replace("{}", &" ".repeat(length + 2 - blank.len())))
    };
    assert_eq!(
        outcomes(padded(STRIDE - edge % (file.len() + 1)), &reader),
        outcomes(padded(20), &reader)
    );
}

const CSV: &[&str] = &[
    "a", "1", " ", ",", ",", "|", "||", "\"", "\"\"", ",\"", "\",", "\n", "\n", "\r\n", "\r", "é",
    "#",
];
const JSON: &[&str] = &[
    "[", "]", ",", ",", ",", "1", "-", ".5", "e2", "\"", "\"é\"", "\\", "{}", "true", " ", "\n",
    "\r\n",
];
const XML: &[&str] = &[
    "<r>",
    "</r>",
    "<r>é</r>",
    "<r>1</r>",
    "<r/>",
    "<b c='>'>",
    "</b>",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<?p ?>",
    "<",
    "\"",
    "x",
    "\r\n",
];
const FIXED: &[&str] = &["a", "a", "1", "1", " ", "é", "佐", "\n", "\r\n"];

/// Text is searched in pieces of up to 128 bytes, so each length and place is a case of its own.
fn at_every_place(character: char, longest: usize) -> impl Iterator<Item = String> {
    (0..longest).flat_map(move |length| {
        (0..=length)
            .map(move |at| format!("{}{character}{}", "a".repeat(at), "b".repeat(length - at)))
    })
}

#[test]
fn a_character_that_needs_care_is_seen_wherever_it_is() {
    let texts = [',', '"', '\r', '\n', '\\', '\u{1f}', 'é'].map(|it| at_every_place(it, 66));
    let rows: Vec<[String; 1]> = texts.into_iter().flatten().map(|text| [text]).collect();
    let mut peer = csv::Writer::from_writer(Vec::new());
    rows.iter().for_each(|row| peer.write_record(row).unwrap());
    let file = write_bytes(&rows, CsvWriter::new).unwrap();
    assert!(file == peer.into_inner().unwrap());
    assert!(read(file, |path| CsvReader::new(path).header(false)).as_ref() == Ok(&rows));

    let texts: Vec<String> = rows.into_iter().flatten().collect();
    let lines = texts.iter().map(|text| format!("{}\n", json!(text))).collect();
    assert!(write(&texts, JsonLinesWriter::new) == Ok(lines));
}

#[test]
fn a_delimiter_is_found_wherever_it_is() {
    let lines: Vec<String> =
        at_every_place(',', 140).map(|cells| format!("x{cells},,{cells}")).collect();
    let rows: Vec<Vec<String>> =
        read(lines.join("\n"), |path| CsvReader::new(path).header(false)).unwrap();
    assert_eq!(rows.len(), lines.len());
    for (row, line) in rows.iter().zip(&lines) {
        assert_eq!(*row, Vec::from_iter(line.split(',')));
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn csv_reads_back_what_it_wrote(rows in vec(vec(awkward_text(), 1..4), 0..6), delimiter in select(&[",", "\t", " ", "||", "§", "a|a"][..]), crlf: bool) {
        let file = write(&rows, |path| CsvWriter::new(path).delimiter(delimiter).crlf(crlf)).unwrap();
        prop_assert_eq!(read(file, |path| CsvReader::new(path).delimiter(delimiter).header(false)), Ok(rows));
    }

    #[test]
    fn csv_is_written_as_the_csv_crate_writes_it(row in vec(one_awkward_character(), 1..20)) {
        let mut peer = csv::Writer::from_writer(Vec::new());
        peer.write_record(&row).unwrap();
        let file = write_bytes(std::slice::from_ref(&row), CsvWriter::new).unwrap();
        prop_assert_eq!(&file, &peer.into_inner().unwrap());
        prop_assert_eq!(read(file, |path| CsvReader::new(path).header(false)), Ok(vec![row]));
    }

    #[test]
    fn csv_that_is_accepted_reads_as_the_csv_crate_reads_it(file in soup(&["a", "a", "é", ",a", ",\"", "a\"", "\"\"", "\",", "\n", "\r\n", "\r"], 12)) {
        if let Ok(ours) = read(&file, |path| CsvReader::<Vec<String>>::new(path).header(false)) {
            let mut peer = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file.as_bytes());
            let filled = |row: &Vec<String>| row.iter().any(|cell| !cell.is_empty());
            let theirs: Vec<Vec<String>> = peer.deserialize().map(Result::unwrap).filter(filled).collect();
            prop_assert_eq!(ours.into_iter().filter(filled).collect::<Vec<_>>(), theirs);
        }
    }

    #[test]
    fn d12_any_csv_reads_the_same_in_blocks(file in soup(CSV, 40), unit in 1..4usize, edge: usize, delimiter in select(&[",", "||"][..]), footer in 0..3usize) {
        let reader = |path| CsvReader::<Vec<String>>::new(path).header(false).delimiter(delimiter).footer_lines(footer).comment("#");
        blocks_and_restarts_agree(&file, unit, reader);
        reads_agree_at_any_edge(&file, edge, "#{}\n", reader);
    }

    #[test]
    fn lines_are_split_at_any_end(file in soup(&["a", " ", "\"", "é", "\n", "\r"], 16), unit in 1..4usize, edge: usize) {
        let expected: Vec<_> = file.replace("\r\n", "\n").replace('\r', "\n").lines().map(String::from).collect();
        let reader = |path| LineReader::<String>::new(path).comment("#");
        prop_assert_eq!(read(&file, reader), Ok(expected));
        blocks_and_restarts_agree(&file, unit, reader);
        reads_agree_at_any_edge(&file, edge, "#{}\n", reader);
    }

    #[test]
    fn a_json_array_reads_as_its_elements(values in vec(json_value(), 0..5), pretty: bool, edge: usize) {
        let file = if pretty { format!("{:#}", json!(values)) } else { json!(values).to_string() };
        prop_assert_eq!(read(&file, JsonReader::new), Ok(values));
        reads_agree_at_any_edge(&file, edge, "{}\n", JsonReader::<Value>::new);
    }

    #[test]
    fn any_json_is_accepted_only_if_serde_json_accepts_it(inside in soup(JSON, 7), unit in 1..4usize, edge: usize) {
        let file = format!("[{inside}]");
        prop_assert_eq!(read(&file, JsonReader::<Value>::new).ok(), serde_json::from_str(&file).ok());
        blocks_and_restarts_agree(&file, unit, JsonReader::<u8>::new);
        blocks_and_restarts_agree(&inside, unit, JsonLinesReader::<u8>::new);
        reads_agree_at_any_edge(&file, edge, "{}\n", JsonReader::<Value>::new);
    }

    #[test]
    fn xml_reads_back_what_it_wrote(names in vec(awkward_text(), 0..5)) {
        let items: Vec<_> = names.iter().map(|name| order(1, name)).collect();
        let file = write(&items, |path| XmlWriter::new(path, "all", "order")).unwrap();
        prop_assert_eq!(read(file, |path| XmlReader::new(path, "order")), Ok(items));
    }

    #[test]
    fn any_xml_reads_the_same_in_blocks(inside in soup(XML, 10), unit in 1..4usize, edge: usize) {
        let (file, reader) = (format!("<a>{inside}</a>"), |path| XmlReader::<String>::new(path, "r"));
        blocks_and_restarts_agree(&file, unit, reader);
        reads_agree_at_any_edge(&file, edge, "<!--{}-->\n", reader);
    }

    #[test]
    fn fixed_width_reads_back_what_it_wrote(
        rows in vec((-99..999i64, soup(&["a", " a", "佐", "ｱ", "表"], 3)), 0..5),
        encoding in select(&["UTF-8", "Shift_JIS", "EUC-JP"][..]),
        unit in select(&[WidthUnit::Bytes, WidthUnit::Chars][..]),
        line_ends: bool,
    ) {
        let (items, layout) = (rows.iter().map(|(id, name)| order(*id, name)).collect::<Vec<_>>(), "customer_name:6 id:03");
        let file = write_bytes(&items, |path| FixedWidthWriter::new(path, layout).encoding(encoding).unit(unit).line_ends(line_ends)).unwrap();
        prop_assert_eq!(read(file, |path| FixedWidthReader::new(path, layout).encoding(encoding).unit(unit).line_ends(line_ends)), Ok(items));
    }

    #[test]
    fn any_files_of_a_glob_read_the_same_in_blocks(files in vec(soup(CSV, 8), 1..5), unit in 1..6usize) {
        let folder = Folder::new();
        for (index, file) in files.iter().enumerate() {
            folder.file(&format!("{index}.csv"), file);
        }
        agree(unit, || CsvReader::<Vec<String>>::new(folder.path("*.csv")).glob(true).header(false));
    }

    #[test]
    fn any_fixed_width_file_reads_the_same_in_blocks(file in soup(FIXED, 20), size in 1..4usize, unit in select(&[WidthUnit::Bytes, WidthUnit::Chars][..]), line_ends: bool) {
        blocks_and_restarts_agree(&file, size, |path| FixedWidthReader::<(String, u8)>::new(path, "a:2 b:1").unit(unit).line_ends(line_ends));
    }
}

#[test]
fn blocks_are_whole_units_across_reads_from_the_file() {
    let (folder, step) = (Folder::new(), contract().step());
    let text: String = (0..1000).map(|line| format!("{line:01000}\r\n")).collect();
    let reader = || LineReader::<u32>::new(folder.path("in"));
    folder.file("in", text);
    let size = BlockSize { records: 7000, unit: 7, bytes: 300_000 };
    assert_eq!(trace(reader(), Some(size)), trace(reader(), None));

    let mut reader = reader();
    reader.open(None, &step).unwrap();
    let blocks = std::iter::from_fn(|| reader.block(size));
    let lengths: Vec<_> =
        blocks.map(|mut block| std::iter::from_fn(|| block.read(&step).unwrap()).count()).collect();
    assert_eq!(lengths, [301, 301, 301, 97]);
}

#[test]
fn blocks_are_whole_units_across_files() {
    let (folder, step) = (Folder::new(), contract().step());
    for name in 0..10 {
        folder.file(&name.to_string(), "1\n2\n3\n");
    }
    let mut reader = LineReader::<u8>::new(folder.path("*")).glob(true);
    reader.open(None, &step).unwrap();
    let blocks = std::iter::from_fn(|| reader.block(BlockSize { records: 70, unit: 7, bytes: 1 }));
    let lengths: Vec<_> =
        blocks.map(|mut block| std::iter::from_fn(|| block.read(&step).unwrap()).count()).collect();
    assert_eq!(lengths, [7, 7, 7, 7, 2]);
}
