use batch_core::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn pitfall_26_values_arrive_unchanged() {
    let file = r#" [ {"name":"Ann Lee"} ,"]}\",[{", 1.5e3,null,[[]] ] "#;
    let values =
        vec![json!({"name": "Ann Lee"}), json!("]}\",[{"), json!(1500.0), json!(null), json!([[]])];
    assert_eq!(read(file, JsonReader::new), Ok(values));
}

#[test]
fn pitfall_26_an_array_that_is_cut_off_anywhere_is_fatal() {
    let file = r#"[{"a":"é"}, -12.5e1, true]"#.as_bytes();
    for length in 0..file.len() {
        let mut outcomes = outcomes(&file[..length], JsonReader::<Value>::new);
        assert_fails(outcomes.pop().unwrap(), "fatal: in line 1");
        assert!(
            outcomes
                .iter()
                .zip([json!({"a": "é"}), json!(-125.0)])
                .all(|(read, whole)| *read == Ok(whole))
        );
    }
}

#[test]
fn an_element_of_the_wrong_type_can_be_skipped_but_bad_syntax_cannot() {
    let file =
        "[\n{\"id\":\"secret\"},\n{\"id\":2,\"customer_name\":\"c2\"},\n{\"id\":3,\n \"é\" 1}]";
    assert_eq!(
        outcomes(file, JsonReader::new),
        [
            Err("in line 2, column 14: invalid type: string, expected i64".into()),
            Ok(order(2, "c2")),
            Err("fatal: in line 5, column 6: expected `:`".into()),
        ]
    );
}

#[test]
fn only_one_whole_array_is_accepted() {
    for (file, error) in [
        ("{\"a\":1}\n", "column 1: the file is not a JSON array"),
        ("[1] [2]", "column 5: text follows the end"),
        ("[1 2]", "column 4: expected `,` or `]`"),
        ("[1,]", "column 4: expected value"),
    ] {
        assert_fails(read(file, JsonReader::<u8>::new), &format!("fatal: in line 1, {error}"));
    }
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let file = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    assert_fails(
        read(&file, JsonReader::<Value>::new),
        "in line 1, column 129: recursion limit exceeded",
    );
    assert_fails(
        read(&file, JsonLinesReader::<Value>::new),
        "in line 1, column 128: recursion limit exceeded",
    );
}

#[test]
fn a_bad_line_can_be_skipped_unless_the_file_ends_inside_it() {
    assert_eq!(
        outcomes("[1]\r\n\n[2\n[3]\n[4", JsonLinesReader::new),
        [
            Ok([1]),
            Err("in line 3, column 2: EOF while parsing a list".into()),
            Ok([3]),
            Err("fatal: in line 5, column 3: the file ends inside a value".into()),
        ]
    );
}

#[test]
fn a_yen_sign_does_not_become_a_backslash_in_shift_jis() {
    let file =
        write_bytes(&["¥n ‾ 表¥"], |path| JsonLinesWriter::new(path).encoding("Shift_JIS"))
            .unwrap();
    assert_eq!(
        read(file, |path| JsonLinesReader::<String>::new(path).encoding("Shift_JIS")).unwrap(),
        ["¥n ‾ 表¥"]
    );
}

#[test]
fn writers_put_an_item_on_a_line() {
    assert_eq!(write(&[1, 2], JsonWriter::new).unwrap(), "[\n1,\n2\n]\n");
    assert_eq!(write(&[0; 0], JsonWriter::new).unwrap(), "[\n]\n");
    assert_eq!(write(&["a\nb", ""], JsonLinesWriter::new).unwrap(), "\"a\\nb\"\n\"\"\n");
}

#[test]
fn a_number_that_json_cannot_hold_is_refused_and_does_not_become_null() {
    #[derive(serde::Serialize)]
    struct Rate {
        note: Option<String>,
        history: Vec<Option<f32>>,
        ratio: f64,
    }
    let rate = |past, ratio| [Rate { note: None, history: vec![None, Some(past)], ratio }];

    let written = write(&rate(0.5, 2.0), JsonLinesWriter::new);
    assert_eq!(written.unwrap(), "{\"note\":null,\"history\":[null,0.5],\"ratio\":2.0}\n");
    for (error, cause) in [
        (write(&rate(0.5, f64::NAN), JsonLinesWriter::new), "`ratio` is NaN"),
        (write(&rate(f32::INFINITY, 2.0), JsonWriter::new), "`history` is inf"),
        (write(&[f64::NEG_INFINITY], JsonWriter::new), "a number is -inf"),
    ] {
        let error = error.unwrap_err();
        assert!(error.ends_with(&format!("{cause}, which JSON cannot hold")), "{error}");
    }

    let folder = Folder::new();
    let error = write_all(JsonWriter::new(folder.path("out")), &[f64::NAN]).unwrap_err();
    assert!(error.is::<UnwritableItem>());
    assert!(batch_core::artifact::Saved::of(&Some(f64::NAN)).is_err());
}

#[derive(Clone, Debug, Serialize)]
struct Plain {
    #[serde(rename = "a \"name\" that is long, and needs an escape")]
    text: String,
    letter: Option<char>,
    cents: Vec<Cents>,
    rates: Vec<Option<f32>>,
    day: jiff::civil::Date,
    kind: Kind,
    empty: Empty,
}

#[derive(Clone, Debug, Serialize)]
struct Cents(i64);

#[derive(Clone, Debug, Serialize)]
struct Empty {}

#[derive(Clone, Debug, Serialize)]
enum Kind {
    Unit,
    Tuple(u8, bool),
}

/// Text of any length, with perhaps one character that needs an escape, anywhere in it.
fn text() -> impl Strategy<Value = String> {
    "[a é~!#\\]\u{7f}]{0,20}[\"\\\\\n\u{0}\u{1f}]?[a é]{0,20}"
}

fn plain() -> impl Strategy<Value = Plain> {
    let kind = prop_oneof![9 => Just(Kind::Unit), 1 => Just(Kind::Tuple(1, true))];
    let lists = (vec(any::<i64>().prop_map(Cents), 0..3), vec(any::<Option<f32>>(), 0..3));
    (text(), any::<Option<char>>(), lists, kind).prop_map(|(text, letter, (cents, rates), kind)| {
        Plain {
            text,
            letter,
            cents,
            rates,
            day: jiff::civil::date(2027, 1, 4),
            kind,
            empty: Empty {},
        }
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn items_are_written_as_serde_json_writes_them(items in vec(plain(), 0..6)) {
        let lines = items.iter().map(|item| serde_json::to_string(item).unwrap() + "\n");
        prop_assert_eq!(write(&items, JsonLinesWriter::new), Ok(lines.collect()));
    }
}
