//! Numbers, dates and the like in cells.

use std::fmt;
use std::path::PathBuf;

use batch_core::prelude::*;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, date};
use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};

use crate::support::*;

type Reader<T> = CsvReader<(u8, T)>;

fn cell<T: DeserializeOwned + 'static>(
    text: &str,
    with: fn(Reader<T>) -> Reader<T>,
) -> Result<T, String> {
    let reader = |path: PathBuf| with(CsvReader::new(path).header(false).delimiter("|"));
    read(format!("1|{text}"), reader).map(|mut rows| rows.remove(0).1)
}

fn plain<T>(reader: Reader<T>) -> Reader<T> {
    reader
}

fn german<T>(reader: Reader<T>) -> Reader<T> {
    reader
        .decimal_separator(',')
        .thousands_separator('.')
        .date_format("%d.%m.%Y")
        .timestamp_format("%d.%m.%Y %H:%M")
}

#[track_caller]
fn assert_names<T: fmt::Debug>(result: Result<T, String>, setting: &str) {
    let message = result.unwrap_err();
    assert!(message.starts_with("in line ") && message.contains(setting), "{message}");
}

#[test]
fn numbers_are_read_under_a_stated_format() {
    assert_eq!(cell("-1.234.567,5", german), Ok(-1_234_567.5));
    assert_eq!(cell("1.234", german), Ok(1234.0));
    assert_eq!(cell("1.234,00", german), Ok(1234));
    assert_eq!(
        cell("1\u{202f}234,5", |reader| reader.decimal_separator(',').thousands_separator(' ')),
        Ok(1234.5)
    );
    assert_eq!(cell("12,34,567", |reader| reader.thousands_separator(',')), Ok(1_234_567));
    assert_eq!(cell("1.234", german), Ok("1.234".to_owned()));
}

#[test]
fn full_width_digits_and_the_typographic_minus_are_read() {
    assert_eq!(cell("−１２．５", plain), Ok(-12.5));
    assert_eq!(cell("－１２", plain), Ok(Decimal("-12".into())));
}

#[test]
fn a_number_that_could_be_read_two_ways_names_the_setting() {
    assert_names(cell::<f64>("1,234", plain), "`decimal_separator`");
    assert_names(cell::<i64>("1,234", plain), "`thousands_separator`");
    assert_names(cell::<i64>("1.000", plain), "`thousands_separator`");
    assert_names(cell::<i64>("1.5", plain), "not a whole number");
    assert_names(cell::<f64>("1.5", german), "`decimal_separator`");
    assert_names(
        cell::<f64>("1,5", |reader| reader.thousands_separator(',')),
        "`decimal_separator`",
    );
}

#[test]
fn a_point_before_three_digits_is_doubted_where_semicolons_were_found() {
    let pairs = CsvReader::<(f64, f64)>::new;
    assert_eq!(read("a,b\n1.234,0.125\n", pairs), Ok(vec![(1.234, 0.125)]));
    assert_eq!(read("a;b\n1.25;0.125\n", pairs), Ok(vec![(1.25, 0.125)]));
    assert_names(read("a;b\n1.234;0\n", pairs), "`decimal_separator`");
    assert_eq!(
        read("a;b\n1.234;0\n", |path| pairs(path).decimal_separator('.')),
        Ok(vec![(1.234, 0.0)])
    );
}

/// Parses its own text, as the decimal crates do.
#[derive(Debug, PartialEq)]
struct Decimal(String);

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(String::new()))
    }
}

impl Visitor<'_> for Decimal {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a Decimal type representing a fixed-point number")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(text.into()))
    }
}

#[test]
fn a_decimal_type_gets_every_digit() {
    assert_eq!(
        cell(" 0.10000000000000000001 ", plain),
        Ok(Decimal("0.10000000000000000001".into()))
    );
    assert_eq!(cell("1.234,50", german), Ok(Decimal("1234.50".into())));
}

#[test]
fn dates_are_iso_unless_a_format_is_stated() {
    assert_eq!(cell(" 2027-02-01 ", plain), Ok(date(2027, 2, 1)));
    assert_eq!(cell("1.2.2027", german), Ok(date(2027, 2, 1)));
    assert_eq!(cell::<DateTime>("01.02.2027 13:05", german), Ok(date(2027, 2, 1).at(13, 5, 0, 0)));
    assert_eq!(
        cell("01/02/2027 09:00 +0900", |reader| reader.timestamp_format("%d/%m/%Y %H:%M %z")),
        Ok("2027-02-01T00:00Z".parse::<Timestamp>().unwrap())
    );
    assert_eq!(cell("1.2.2027", german), Ok("1.2.2027".to_owned()));
    assert_names(cell::<Date>("01/02/2027", plain), "`date_format`");
}

#[test]
fn spaces_are_a_value_only_for_text() {
    assert_eq!(cell::<Option<u8>>("  ", plain), Ok(None));
    assert_eq!(cell::<Option<Date>>(" ", plain), Ok(None));
    assert_eq!(cell::<Option<String>>("", plain), Ok(None));
    assert_eq!(cell(" ", plain), Ok(Some(" ".to_owned())));
    assert_names(cell::<u8>(" ", plain), "the value is empty");
}

#[test]
fn booleans_and_variants_are_read_and_errors_leave_the_value_out() {
    #[derive(Debug, Deserialize, PartialEq)]
    enum Plan {
        Basic,
    }
    assert_eq!(["TRUE", " no", "1"].map(|text| cell(text, plain)), [Ok(true), Ok(false), Ok(true)]);
    assert_eq!(cell("Basic ", plain), Ok(Plan::Basic));
    assert_eq!(
        cell::<Plan>("secret", plain),
        Err("in line 1, column 2: unknown variant, expected `Basic`".into())
    );
}
