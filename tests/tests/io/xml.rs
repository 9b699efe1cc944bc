use std::path::PathBuf;

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

fn xml(path: PathBuf) -> XmlReader<Order> {
    XmlReader::new(path, "order")
}

const ONE: &str = "<order><id>1</id><customer_name>c1</customer_name></order>";

#[test]
fn records_are_found_at_any_depth_and_under_any_prefix() {
    let file = format!(
        "<?xml version='1.0'?>\n<!DOCTYPE a [<!-- it's --><!ENTITY e '<order>'>]>\n<a xmlns:p='urn:p' b='>'><!-- {ONE} --><![CDATA[{ONE}]]>\
         <reorder/><day>{ONE}</day>\r\n<p:order>\n  <p:id> 2 </p:id>\n  <extra/><p:customer_name><![CDATA[c]]>&#50;</p:customer_name>\n</p:order ></a>\n<!-- end -->"
    );
    assert_eq!(read(file, xml), Ok(orders(1..=2)));
}

#[test]
fn text_and_attributes_read_back_as_written() {
    #[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
    struct Note {
        #[serde(rename = "@title")]
        title: String,
        body: String,
    }
    for text in [" a & b ", "<\"'>]]>", "a\r\nb\tc\r", " ", "", "\u{85}\u{2028}"] {
        let notes = vec![Note { title: text.into(), body: text.into() }];
        let file = write(&notes, |path| XmlWriter::new(path, "notes", "note")).unwrap();
        assert_eq!(read(&file, |path| XmlReader::new(path, "note")), Ok(notes), "{file}");
    }
}

#[test]
fn absent_values_read_back_as_absent() {
    #[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
    struct Sparse {
        #[serde(rename = "@rank")]
        rank: Option<u8>,
        count: Option<u8>,
        note: Option<String>,
        #[serde(default)]
        tag: Vec<String>,
        #[serde(default)]
        part: Vec<Sparse>,
    }
    let absent = Sparse { rank: None, count: None, note: None, tag: vec![], part: vec![] };
    let items = vec![
        absent.clone(),
        Sparse {
            rank: Some(1),
            count: Some(2),
            note: Some("a".into()),
            tag: vec!["b".into(), "c".into()],
            part: vec![absent.clone()],
        },
    ];
    let file = write(&items, |path| XmlWriter::new(path, "a", "b")).unwrap();
    assert_eq!(read(&file, |path| XmlReader::new(path, "b")), Ok(items), "{file}");
    let nil = "<a xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><b><count i:nil='true'/><note i:nil='true'></note></b></a>";
    assert_eq!(read(nil, |path| XmlReader::new(path, "b")), Ok(vec![absent]));
}

#[test]
fn an_empty_element_is_also_empty_text_an_empty_map_or_a_struct_of_defaults() {
    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Inner {
        a: Option<u8>,
    }
    #[derive(Debug, Default, Deserialize, PartialEq)]
    struct Outer {
        text: String,
        map: std::collections::BTreeMap<String, String>,
        inner: Inner,
        unit: (),
        list: Vec<String>,
    }
    let file = "<r><list/><text></text><map/><inner /><unit/><other/><list>a</list></r>";
    let expected = Outer { list: vec![String::new(), "a".into()], ..Outer::default() };
    assert_eq!(read(file, |path| XmlReader::new(path, "r")), Ok(vec![expected]));
}

#[test]
fn the_writer_makes_one_well_formed_document_or_fails() {
    assert_eq!(
        write(&orders([1]), |path| XmlWriter::new(path, "orders", "order").namespace("urn:a&b"))
            .unwrap(),
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<orders xmlns=\"urn:a&amp;b\">\n{ONE}\n</orders>\n"
        )
    );
    assert_fails(
        write(&[order(1, "\u{1}")], |path| XmlWriter::new(path, "a", "b")),
        "out: XML cannot hold the character U+0001",
    );
    assert_fails(
        write(&orders([]), |path| XmlWriter::new(path, "a><", "b")),
        "fatal: `a><` is not an XML name",
    );
}

#[test]
fn the_declared_encoding_is_honoured() {
    let file = "<?xml version=\"1.0\" encoding=\"Shift_JIS\"?><a><order><id>1</id><customer_name>表</customer_name></order></a>";
    assert_eq!(read(encode(file, "Shift_JIS"), xml), Ok(vec![order(1, "表")]));
    assert_eq!(read(file, |path| xml(path).encoding("UTF-8")), Ok(vec![order(1, "表")]));
}

#[test]
fn pitfall_17_a_document_that_is_cut_off_anywhere_is_fatal() {
    let file = format!("<?xml version='1.0'?><a b='c'>{ONE}<!-- d -->{ONE}</a>");
    for length in 0..file.len() {
        let mut outcomes = outcomes(&file[..length], xml);
        assert_fails(outcomes.pop().unwrap(), "fatal: in line 1");
        assert!(outcomes.iter().all(|outcome| *outcome == Ok(order(1, "c1"))));
    }
}

#[test]
fn a_record_of_the_wrong_type_can_be_skipped_but_bad_markup_cannot() {
    let outcomes = outcomes(
        format!("<a>\n<order><id>secret</id></order>\n{ONE}\n<order><id></order></a>"),
        xml,
    );
    assert_eq!(outcomes[0], Err("in line 2: invalid type: string, expected i64".into()));
    assert_eq!(
        outcomes[1..],
        [
            Ok(order(1, "c1")),
            Err("fatal: in line 4, column 12: expected `</id>`, not `</order>`".into())
        ]
    );
    assert_fails(read("<a/><a/>", xml), "fatal: in line 1, column 5: an element follows the end");
    assert_fails(read("id,name", xml), "fatal: in line 1, column 1: there is text outside");
}

#[test]
fn a_misspelt_element_name_is_not_an_empty_input() {
    assert_fails(
        read("<a><Order/></a>", xml),
        "fatal: in line 1, column 16: the document has elements, but no `order`",
    );
    assert_eq!(read("<a><head/></a>", |path| xml(path).allow_empty(true)), Ok(vec![]));
    assert_eq!(read("<a>\n</a>", xml), Ok(vec![]));
}

#[test]
fn entities_are_never_fetched_or_expanded() {
    let folder = Folder::new();
    let secret = folder.file("secret", "hidden");
    for definition in [format!("SYSTEM 'file://{}'", secret.display()), "'inline'".into()] {
        let file = format!(
            "<!DOCTYPE a [<!ENTITY e {definition}>]><a><order><id>1</id><customer_name>&e;</customer_name></order></a>"
        );
        let error = read(file, xml).unwrap_err();
        assert!(error.contains("unrecognized entity `e`"), "{error}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for start in ["<a>", "<order>"] {
        let error = read(format!("{start}{}", "<b>".repeat(100_000)), xml).unwrap_err();
        assert!(
            error.starts_with("fatal: ") && error.ends_with("nest more than 128 deep"),
            "{error}"
        );
    }
}
