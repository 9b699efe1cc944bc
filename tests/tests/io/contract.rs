//! The one contract, on every reader and writer: plain, compressed, encoded and in a series.

use std::cell::RefCell;
use std::rc::Rc;

use batch_core::prelude::*;

use crate::support::*;

macro_rules! keeps_the_contract {
    ($($name:ident: $items:expr, |$path:ident| $writer:expr, $reader:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let (contract, items) = (contract(), $items);
            let writer = |$path| $writer;
            let reader = |$path| $reader;
            for (name, encoding, count) in [("out", "UTF-8", 3), ("out.gz", "Shift_JIS", 3), ("out", "UTF-8", 0), ("out.gz", "UTF-8", 0)] {
                let (folder, items) = (Folder::new(), &items[..count]);
                let path = |run| folder.path(&format!("{run}-{name}"));
                contract.writer(items, |run| writer(path(run)).encoding(encoding), |run| contents(&path(run)))?;
                contract.reader(|| reader(path(0)).encoding(encoding), items)?;
                assert!(folder.names().iter().all(|name| !name.starts_with('.')), "{:?}", folder.names());
            }
            let folder = Folder::new();
            contract.round_trip(
                &items,
                |run| writer(folder.path(&format!("{run}-{{n}}"))).records_per_file(2),
                |run| reader(folder.path(&format!("{run}-*"))).glob(true),
            )
        }
    )*};
}

fn items() -> Vec<Order> {
    vec![
        order(1, "Ito, \"Ken\""),
        order(-2, "佐藤 表|ソ"),
        order(3, ""),
        order(4, "<a> & ]}"),
        order(5, "e"),
    ]
}

const LAYOUT: &str = "id:04 _:1 customer_name:14";

keeps_the_contract! {
    csv: items(), |path| CsvWriter::new(path).columns(["id", "customer_name"]), CsvReader::<Order>::new(path);
    csv_that_learns_its_header: items(), |path| CsvWriter::new(path), CsvReader::<Order>::new(path).allow_empty(true);
    delimited_text_with_header_and_footer_lines: items(),
        |path| CsvWriter::new(path).delimiter("||").header(false).crlf(true).header_text("表題\n\"").footer_text("{count} rows"),
        CsvReader::<Order>::new(path).delimiter("||").header(false).skip_lines(2).footer_lines(1);
    lines: ["", "佐藤", " ", "d", ""].map(String::from), |path| LineWriter::new(path), LineReader::<String>::new(path);
    fixed_width: items(), |path| FixedWidthWriter::new(path, LAYOUT), FixedWidthReader::<Order>::new(path, LAYOUT);
    fixed_width_without_line_ends: items(),
        |path| FixedWidthWriter::new(path, LAYOUT).line_ends(false).unit(batch_core::io::WidthUnit::Chars),
        FixedWidthReader::<Order>::new(path, LAYOUT).line_ends(false).unit(batch_core::io::WidthUnit::Chars);
    json: items(), |path| JsonWriter::new(path), JsonReader::<Order>::new(path);
    json_lines: items(), |path| JsonLinesWriter::new(path), JsonLinesReader::<Order>::new(path);
    xml: items(), |path| XmlWriter::new(path, "orders", "order"), XmlReader::<Order>::new(path, "order");
}

#[test]
fn a_pair_of_file_writers_keeps_the_contract() -> Result<()> {
    let folder = Folder::new();
    let path = |run, kind| folder.path(&format!("{run}.{kind}"));
    contract().writer(
        &items(),
        |run| (CsvWriter::new(path(run, "csv")), JsonWriter::new(path(run, "json"))),
        |run| Ok((contents(&path(run, "csv"))?, contents(&path(run, "json"))?)),
    )
}

/// Resumes one item early.
struct Repeating(u32);

impl ItemReader for Repeating {
    type Item = u32;
    type Checkpoint = u32;

    fn open(&mut self, from: Option<u32>, _: &StepContext) -> Result<()> {
        self.0 = from.unwrap_or(0).saturating_sub(1);
        Ok(())
    }

    fn read(&mut self, _: &StepContext) -> Result<Option<u32>> {
        self.0 += 1;
        Ok(Some(self.0).filter(|item| *item < 3))
    }

    fn checkpoint(&mut self) -> Result<u32> {
        Ok(self.0)
    }
}

#[test]
fn the_contract_catches_a_reader_that_repeats_an_item() {
    let error = contract().reader(|| Repeating(0), &[1, 2]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "read item by item and restarted after 1 items, it read [1, 2], not [2]"
    );
}

/// Never drops what it wrote after its checkpoint.
struct Appending(Rc<RefCell<Vec<u32>>>);

impl ItemWriter for Appending {
    type Item = u32;
    type Checkpoint = ();

    fn open(&mut self, _: Option<()>, _: &StepContext) -> Result<()> {
        Ok(())
    }

    fn write(&mut self, items: &[u32], _: &StepContext) -> Result<()> {
        self.0.borrow_mut().extend(items);
        Ok(())
    }

    fn checkpoint(&mut self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn the_contract_catches_a_writer_that_keeps_uncommitted_items() {
    let outputs: [Rc<RefCell<Vec<u32>>>; 2] = Default::default();
    let checked = contract().writer(
        &[7],
        |run| Appending(outputs[run].clone()),
        |run| Ok(outputs[run].take()),
    );
    assert_eq!(
        checked.unwrap_err().to_string(),
        "interrupted before the first commit (Failure), the output is [7, 7], not [7]"
    );
}
