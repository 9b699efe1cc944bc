use std::collections::BTreeMap;
use std::path::PathBuf;

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

fn csv(path: PathBuf) -> CsvReader<Order> {
    CsvReader::new(path)
}

#[test]
fn ordinary_files_read_as_the_clean_one_does() {
    for file in [
        "id,customer_name\n1,c1\n2,c2\n",
        "id,customer_name\r\n1,c1\r\n2,c2",
        "id,customer_name\r1,c1\r2,c2\r",
        "id,customer_name\r\r\n1,c1\n2,c2\r\n\x1a",
        "id;customer_name\n1;c1\n2;c2\n",
        "id\tcustomer_name\n1\tc1\n\t\n2\tc2\n",
        "customer_name|id\nc1|1\nc2|2\n",
        " ID ,Customer Name\n 1,c1\n+002\u{a0},c2\n",
        "\"Id\",\"customerName\"\n\"1\" ,\"c1\"\n\"2.00\",\"c2\"\n",
        "sep=;\n\"Orders of 5 May\n\nid\nid;customer-name\n1;c1\n;\n  \n2;c2\n;\n\n",
        ",note,id,\"two\nlines\",note,customer_name,\n0,x,1,,,c1,\n1,\"y,\",2,,,c2,\n",
    ] {
        assert_eq!(read(file, csv), Ok(orders(1..=2)), "{file:?}");
    }
}

#[test]
fn a_record_above_the_header_is_not_taken_for_a_title() {
    let file = "1,c1\nid,customer_name\n2,c2\n";
    assert_fails(read(file, csv), "fatal: in line 2");
    assert!(read(file, csv).unwrap_err().contains("set `skip_lines`"));
    assert_eq!(read(file, |path| csv(path).skip_lines(1_usize)), Ok(orders([2])));
    assert_eq!(read("2027,\nMade,today\nid,customer_name\n2,c2\n", csv), Ok(orders([2])));
}

#[test]
fn text_arrives_unchanged() {
    for name in [" padded ", "#1", "007", "NULL", "=1+2", "it's", "\\n"] {
        assert_eq!(read(format!("customer_name,id\n{name},1\n"), csv), Ok(vec![order(1, name)]));
    }
}

#[test]
fn comments_are_passed_over_only_when_asked() {
    let file = "# id,customer_name\nid,customer_name\n# a,\"quote\n1,c1\n";
    assert_eq!(read(file, |path| csv(path).comment("#")), Ok(orders([1])));
    assert_fails(read(file, csv), "fatal: in line 3, column 5: the quote");
}

#[test]
fn pitfall_22_quotes_are_doubled_and_read_back() {
    let items = [order(1, "Ito, \"Ken\""), order(2, "a\r\nb")];
    let text = write(&items, CsvWriter::new).unwrap();
    assert_eq!(text, "id,customer_name\n1,\"Ito, \"\"Ken\"\"\"\n2,\"a\r\nb\"\n");
    assert_eq!(read(text, csv), Ok(items.into()));
}

#[test]
fn pitfall_23_a_quoted_line_break_is_kept_and_a_bare_quote_is_data() {
    let rows = |path| CsvReader::<(u8, String, u8)>::new(path).header(false).delimiter(";");
    assert_eq!(
        outcomes("6;\"a\nb\";2\n7;12\" pipe;3\n8;x;y\n", rows),
        [
            Ok((6, "a\nb".into(), 2)),
            Ok((7, "12\" pipe".into(), 3)),
            Err("in line 4, column 3: the value is not a whole number that fits `u8`".into()),
        ]
    );
    assert_eq!(
        read("7;\"big;3\n", |path| rows(path).quoting(false)),
        Ok(vec![(7, "\"big".into(), 3)])
    );
}

#[test]
fn a_bad_row_names_its_line_and_column_and_the_next_is_read() {
    assert_eq!(
        outcomes(b"id,customer_name\nx,a\n1\n1,a,b\n,a\n1,\"a\"b\n1,\xC3\xA9\xFF\nid,customer_name\n2,c2\n", csv),
        [
            "in line 2, column 1: `id`: the value is not a whole number that fits `i64`",
            "in line 3, column 2: the row has too few fields: 1 of 2",
            "in line 4, column 3: the row has too many fields: more than 2",
            "in line 5, column 1: `id`: the value is empty",
            "in line 6, column 2: text follows the closing quote; double the quotes inside a value, or set `quoting` to false",
            "in line 7, column 4: the bytes are not UTF-8; set `encoding` to the file's",
            "in line 8: the row repeats the header",
        ]
        .map(|error| Err(error.to_owned()))
        .into_iter()
        .chain([Ok(order(2, "c2"))])
        .collect::<Vec<_>>()
    );
}

#[test]
fn a_bad_header_fails_the_step() {
    assert_fails(
        read("Title\nid,client\n", csv),
        "fatal: in line 2: there is no column `customer_name`",
    );
    assert_fails(
        read("id,customer_name,ID\n", csv),
        "fatal: in line 1, column 3: the column `id` is repeated",
    );
    assert_fails(
        read("1,c1\n2,c2\n", csv),
        "fatal: in line 1: there is no header with the columns `id`, `customer_name`",
    );
    assert_fails(read("\n", csv), "fatal: in line 1: the file is empty");
    assert_eq!(read("", |path| csv(path).allow_empty(true)), Ok(vec![]));
    assert_eq!(read("id,customer_name", csv), Ok(vec![]));
}

#[test]
fn a_column_that_is_missing_beside_a_date_fails_the_step_at_the_first_row() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Visit {
        day: jiff::civil::Date,
        id: u8,
    }
    assert_fails(
        read("day\n2027-01-04\n", CsvReader::<Visit>::new),
        "fatal: in line 2: there is no column `id`",
    );
}

#[test]
fn columns_with_defaults_may_be_absent_and_aliases_match() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Row {
        #[serde(alias = "number")]
        id: u8,
        #[serde(default)]
        note: Option<String>,
        #[serde(default)]
        count: u8,
    }
    assert_eq!(
        read("Report\nNumber;x\n1;2\n", CsvReader::new),
        Ok(vec![Row { id: 1, note: None, count: 0 }])
    );
    assert_fails(
        read("id,number\n1,2\n", CsvReader::<Row>::new),
        "fatal: in line 1: the column `id` is repeated",
    );
}

#[test]
fn an_option_needs_its_column_under_one_of_its_names() {
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Sale {
        #[serde(alias = "date")]
        day: jiff::civil::Date,
        #[serde(default)]
        note: Option<String>,
        #[serde(alias = "rebate")]
        discount: Option<u8>,
        cents: u8,
    }
    let sale =
        |discount| Sale { day: jiff::civil::date(2027, 1, 4), note: None, discount, cents: 9 };
    let sales = |header| read(format!("{header}\n2027-01-04,5,9\n2027-01-04,,9\n"), CsvReader::new);
    for header in ["day,discount,cents", "Date,Rebate,Cents"] {
        assert_eq!(sales(header), Ok(vec![sale(Some(5)), sale(None)]));
    }
    assert_fails(
        sales("day,discuont,cents"),
        "fatal: in line 2: there is no column `discount`; if it may be absent, give its field `#[serde(default)]`",
    );
}

#[test]
fn an_unclosed_quote_is_fatal_even_when_a_later_quote_seems_to_close_it() {
    for rest in ["3,c3\n", "3,c3\n4,\"d, e\"\n5,c5\n"] {
        assert_eq!(
            outcomes(format!("id,customer_name\n1,c1\n2,\"c2\n{rest}"), csv),
            [
                Ok(order(1, "c1")),
                Err("fatal: in line 3, column 3: the quote that opens here is never closed".into())
            ]
        );
    }
}

#[test]
fn columns_name_the_fields_of_a_file_without_a_header_or_replace_its_own() {
    let named = |path| csv(path).columns(["customer_name", "other", "id"]);
    assert_eq!(read("c1,x,1\n", |path| named(path).header(false)), Ok(orders([1])));
    assert_eq!(read("名前;他;番号\nc1;x;1\n", named), Ok(orders([1])));
    assert_eq!(read("1,c1\n", |path| csv(path).header(false)), Ok(orders([1])));
    assert_fails(
        read("1,c1,x\n", |path| csv(path).header(false)),
        "in line 1: the row has 3 fields, but the item takes 2",
    );
}

#[test]
fn maps_lists_and_flattened_structs_take_every_column() {
    #[derive(Debug, Deserialize, Serialize, PartialEq)]
    struct Tagged {
        tag: String,
        #[serde(flatten)]
        order: Order,
    }
    let file = "tag;id;customer_name\n12;1;007\n";
    let map = [("tag", "12"), ("id", "1"), ("customer_name", "007")]
        .map(|(key, value)| (key.to_owned(), value.to_owned()));
    assert_eq!(read(file, CsvReader::new), Ok(vec![BTreeMap::from(map)]));
    assert_eq!(read(file, CsvReader::new), Ok(vec![vec![12, 1, 7]]));
    let tagged = vec![Tagged { tag: "12".into(), order: order(1, "007") }];
    assert_eq!(write(&tagged, |path| CsvWriter::new(path).delimiter(";")).unwrap(), file);
    assert_eq!(read(file, CsvReader::new), Ok(tagged));
}

#[test]
fn the_writers_columns_choose_and_order_fields_and_give_a_header_to_no_items() {
    let reversed = |path| CsvWriter::new(path).columns(["customer_name", "id"]);
    assert_eq!(write(&orders([1]), reversed).unwrap(), "customer_name,id\nc1,1\n");
    assert_eq!(write(&orders([]), reversed).unwrap(), "customer_name,id\n");
    assert_eq!(
        write(&orders([1]), |path| CsvWriter::new(path).columns(["id"])).unwrap(),
        "id\n1\n"
    );
    assert_fails(
        write(&orders([1]), |path| CsvWriter::new(path).columns(["id", "total"])),
        "out: `total`: the item has no such field",
    );
}

#[test]
fn no_value_lands_under_another_column() {
    #[derive(Serialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "Option::is_none")]
        a: Option<u8>,
        b: u8,
    }
    assert_eq!(
        write(&[Sparse { a: None, b: 1 }, Sparse { a: Some(2), b: 3 }], CsvWriter::new).unwrap(),
        "a,b\n,1\n2,3\n"
    );
    let maps = [BTreeMap::from([("a", 1)]), BTreeMap::from([("b", 2)])];
    assert_fails(write(&maps, CsvWriter::new), "out: `b`: the first item had no such field");
    assert_fails(
        write(&[(1, vec![2])], CsvWriter::new),
        "out: a list, map or struct does not fit in one cell",
    );
}

#[test]
fn a_row_of_empty_values_is_not_written_as_an_empty_row() {
    assert_eq!(write(&[("", ""), (" ", "")], CsvWriter::new).unwrap(), "\"\",\n\" \",\n");
}

#[test]
fn without_quoting_a_value_that_would_split_is_an_error() {
    let bare = |path| CsvWriter::new(path).quoting(false).delimiter("\\t");
    assert_eq!(write(&[("12\"", "a,b")], bare).unwrap(), "12\"\ta,b\n");
    assert_fails(write(&[("a\tb", "")], bare), "out: the value holds the delimiter");
}

#[test]
fn formulas_stay_text_only_for_spreadsheets() {
    let row = [("=1+2", " @a", "-1.5", -3, "a;=b", "+1,2")];
    assert_eq!(write(&row, CsvWriter::new).unwrap(), "=1+2, @a,-1.5,-3,a;=b,\"+1,2\"\n");
    assert_eq!(
        write(&row, |path| CsvWriter::new(path).spreadsheet(true)).unwrap(),
        "\u{feff}'=1+2,' @a,-1.5,-3,\"a;=b\",\"'+1,2\"\n"
    );
}

#[test]
fn rejects_stay_text_in_a_spreadsheet_unless_told_otherwise() -> Result<()> {
    job! {
        job Rejecting(input: PathBuf, rejects: PathBuf, spreadsheet: Option<bool>) {
            step copy {
                reader: CsvReader<Order> { path: input },
                writer: batch_core::testing::CollectingWriter<Order>,
                skip: { on: [MalformedRecord], limit: 1 },
                rejects: CsvWriter<Reject> { path: rejects, spreadsheet },
            }
        }
    }
    let folder = Folder::new();
    for (spreadsheet, record) in [(None, ",\"'=1+2,c1\"\n"), (Some(false), ",\"=1+2,c1\"\n")] {
        let input = folder.file("in", "id,customer_name\n=1+2,c1\n");
        let job = Rejecting { input, rejects: folder.path("rejects"), spreadsheet };
        batch_core::testing::JobTest::new().run(job)?;
        let rejects = folder.text("rejects");
        assert!(rejects.starts_with("item,") && rejects.ends_with(record), "{rejects}");
    }
    Ok(())
}
