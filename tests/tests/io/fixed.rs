use std::path::PathBuf;

use batch_core::io::WidthUnit;
use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

const LAYOUT: &str = "customer_name:10 id:3";

fn fixed(path: PathBuf) -> FixedWidthReader<Order> {
    FixedWidthReader::new(path, LAYOUT)
}

#[test]
fn pitfall_25_widths_count_bytes_or_characters_and_line_ends_are_optional() {
    let items = vec![order(1, "佐藤"), order(22, "a")];
    for (encoding, unit, first) in [
        ("UTF-8", WidthUnit::Bytes, "佐藤      1"),
        ("Shift_JIS", WidthUnit::Bytes, "佐藤        1"),
        ("Shift_JIS", WidthUnit::Chars, "佐藤          1"),
    ] {
        for (line_ends, end) in [(true, "\n"), (false, "")] {
            let file = encode(&format!("{first}{end}a          22{end}"), encoding);
            let writer = |path| {
                FixedWidthWriter::new(path, LAYOUT)
                    .encoding(encoding)
                    .unit(unit)
                    .line_ends(line_ends)
            };
            assert_eq!(write_bytes(&items, writer).as_ref(), Ok(&file));
            assert_eq!(
                read(file, |path| fixed(path).encoding(encoding).unit(unit).line_ends(line_ends)),
                Ok(items.clone())
            );
        }
    }
}

#[test]
fn header_and_trailer_records_are_variants() {
    #[derive(Debug, Deserialize, PartialEq, Serialize)]
    enum Record {
        Header { bank: String, fee: Option<u8> },
        Payment(Order),
        Trailer(u32, i64),
        End,
    }
    let layout = "Header(1) bank:04 fee:02 _:2; Payment(2) id:04 customer_name:>4; Trailer(8) count:02 sum:06; End(9) _:08";
    let file = "10009    \r\n2-012 Ito\r\n801-00012\r\n900000000\r\n";
    let records = vec![
        Record::Header { bank: "0009".into(), fee: None },
        Record::Payment(order(-12, "Ito")),
        Record::Trailer(1, -12),
        Record::End,
    ];
    assert_eq!(
        write(&records, |path| FixedWidthWriter::new(path, layout).crlf(true)).unwrap(),
        file
    );
    let reader = |path| FixedWidthReader::<Record>::new(path, layout);
    assert_eq!(read(format!("{file}\x1a"), reader), Ok(records));
    assert_fails(
        read("5        ", reader),
        "in line 1, column 1: the record starts with none of the prefixes",
    );
}

#[test]
fn a_record_of_the_wrong_width_is_never_read_with_shifted_fields() {
    assert_fails(
        read("a         12\n", fixed),
        "in line 1, column 13: the record has 12 bytes, but `layout` has 13",
    );
    assert_fails(
        read("é         12 \n", fixed),
        "in line 1, column 14: the record has 14 bytes, but `layout` has 13; check `encoding` and `unit`",
    );
    assert_fails(
        read("aaaaaaaaaé12\n", fixed),
        "in line 1, column 1: `customer_name`: the bytes are not UTF-8",
    );
    assert_fails(
        read("a         x12\n", fixed),
        "in line 1, column 11: `id`: the value is not a whole number",
    );
    assert_eq!(
        read("c1        1\nc2          2  \n", |path| fixed(path).ragged(true)),
        Ok(orders([1, 2]))
    );
}

#[test]
fn without_line_ends_a_record_that_is_cut_short_is_fatal() {
    let unbroken = |path| fixed(path).line_ends(false);
    assert_eq!(read("c1          1\r\n", unbroken), Ok(orders([1])));
    assert_fails(
        read("c1          1c2", unbroken),
        "fatal: in line 1, column 16: the file ends inside a record",
    );
    assert_fails(
        read("c1         1\nc2          2", unbroken),
        "fatal: in line 1, column 13: a line ends inside the record",
    );
}

#[test]
fn a_value_is_never_cut_short_or_left_out() {
    let writer = |layout| move |path| FixedWidthWriter::new(path, layout);
    assert_fails(
        write(&[order(1000, "")], writer(LAYOUT)),
        "out: `id`: the value is 4 wide, but its field is 3",
    );
    assert_fails(
        write(&orders([1]), writer("id:3")),
        "out: `customer_name`: `layout` has no place",
    );
    assert_fails(
        write(&orders([1]), writer("id:3 customer_name:3 total:3")),
        "out: `total`: the item has no such field",
    );
}

#[test]
fn a_layout_that_is_wrong_or_does_not_suit_the_type_fails_the_step() {
    for (layout, error) in [
        ("id:x", "`layout` is not valid: `id:x` is not like"),
        ("", "`layout` has a record with no fields"),
        ("A(1) id:1; B(12) id:1", "in `layout`, the prefix of record 2"),
        ("id:1 _:2", "in line 1: there is no column `customer_name`"),
        ("id:1 client:2", "in line 1, column 2: `client`: the item has no such field"),
    ] {
        assert_fails(
            read("1c1", |path| FixedWidthReader::<Order>::new(path, layout)),
            &format!("fatal: {error}"),
        );
    }
}
