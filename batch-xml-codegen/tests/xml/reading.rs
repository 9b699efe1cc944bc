//! Files as people save them, and the limits on them.

use batch_xml_codegen::Config;

use crate::support::*;

const JOB: &str = "<job id='請求'>\n<step id='s'>\n<batchlet ref='b'>\n<properties>\n\
    <property name='title' value='表 &amp; &#x30BD;'/></properties></batchlet></step></job>";

fn source(content: impl AsRef<[u8]>) -> String {
    Folder::new().file("nightly.xml", content).load().unwrap().source()
}

fn errors(content: impl AsRef<[u8]>) -> Vec<String> {
    Folder::new().file("nightly.xml", content).errors()
}

#[test]
fn every_element_becomes_readable_source_with_its_position() {
    let jobs = Folder::new().file("everything.xml", EVERYTHING).load().unwrap();
    assert_eq!(jobs.source(), include_str!("everything.rs.txt"));
}

#[test]
fn encodings_and_line_ends_give_the_same_source() {
    let clean = source(JOB);
    assert_has(&clean, r#""title": "表 & ソ","#);
    let declared = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>{JOB}");
    let utf16 =
        |text: String, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 9] = [
        format!("\u{FEFF}{JOB}").into(),
        JOB.replace('\n', "\r\n").into(),
        JOB.replace('\n', "\r").into(),
        encoding_rs::SHIFT_JIS.encode(&declared("Shift_JIS")).0.into(),
        encoding_rs::EUC_JP.encode(&declared("euc-jp")).0.into(),
        utf16(format!("\u{FEFF}{}", declared("UTF-16")), u16::to_le_bytes),
        utf16(format!("\u{FEFF}{}", declared("UTF-8")), u16::to_be_bytes),
        utf16(declared("UTF-16BE"), u16::to_be_bytes),
        declared("UTF-16").into(),
    ];
    for (index, bytes) in saved.iter().enumerate() {
        assert_eq!(source(bytes), clean, "form {index}");
    }
}

#[test]
fn bytes_that_are_not_in_the_declared_encoding_are_refused() {
    let latin = b"<job id='j'><!-- caf\xE9 --><step id='s'><batchlet ref='b'/></step></job>";
    assert_only(&errors(latin), "this is not UTF-8 text");
    assert_only(&errors("<?xml version='1.0' encoding='EBCDIC'?><job/>"), "`EBCDIC`, is unknown");
}

#[test]
fn namespaces_and_prefixes_give_the_same_source() {
    let plain = source("<job id='j'><step id='s'><batchlet ref='b'/></step></job>");
    for (uri, version) in [
        ("http://xmlns.jcp.org/xml/ns/javaee", "1.0"),
        ("https://jakarta.ee/xml/ns/jakartaee", "2.0"),
    ] {
        let schema = "xmlns:i='http://www.w3.org/2001/XMLSchema-instance' i:schemaLocation='a b'";
        let default = format!(
            "<job id='j' xmlns='{uri}' version='{version}' {schema}>\
             <step id='s'><batchlet ref='b'/></step></job>"
        );
        let prefixed = format!(
            "<x:job id='j' xmlns:x='{uri}'><x:step id='s'><x:batchlet ref='b'/></x:step></x:job>"
        );
        assert_eq!(source(default), plain);
        assert_eq!(source(prefixed), plain);
    }
    let foreign = "<job id='j' xmlns='urn:other'><step id='s'><batchlet ref='b'/></step></job>";
    assert_only(&errors(foreign), "`urn:other` is not JSL's namespace");
    assert_only(&errors("<beans/>"), "Spring's XML");
}

#[test]
fn a_doctype_is_refused_and_what_it_names_is_not_read() {
    let job = "<!DOCTYPE job [<!ENTITY more SYSTEM 'more.txt'>]>\
               <job id='j'><step id='s'><batchlet ref='b'/>&more;</step></job>";
    let folder = Folder::new().file("nightly.xml", job).file("more.txt", "<unknown/>");
    assert_only(&folder.errors(), "a DOCTYPE is not allowed");
}

#[test]
fn size_and_nesting_are_limited() {
    assert_only(&errors(vec![b' '; (4 << 20) + 1]), "larger than the limit of 4 MiB");
    assert_only(&Folder::job(&"<a/>".repeat(100_000)).errors(), "at most 100000 elements");
    let nested = |flows: usize| {
        let open: String = (0..flows).map(|n| format!("<flow id='f{n}'>")).collect();
        Folder::job(&format!(
            "{open}<step id='s'><batchlet ref='b'/></step>{}",
            "</flow>".repeat(flows)
        ))
    };
    assert_has(&nested(61).code(), "flow f60 { step s {");
    assert_only(&nested(62).errors(), "nested more than 64 deep");
    assert_only(&errors("<a>".repeat(1_000_000)), "nested more than 64 deep");
}

#[test]
fn a_long_chain_of_steps_converts_and_draws() {
    let step = |n: usize| {
        format!(
            "<step id='s{n}' next='s{}'><batchlet ref='b'/><next on='X' to='s5000'/></step>",
            n + 1
        )
    };
    let steps: String = (0..5000).map(step).collect();
    let jobs =
        Folder::job(&(steps + "<step id='s5000'><batchlet ref='b'/></step>")).load().unwrap();
    assert_eq!(jobs.source().matches("batchlet: B,").count(), 5001);
    assert_eq!(jobs.graphs()[0].svg().matches("data-id").count(), 5001);
}

#[test]
fn a_folder_gives_its_xml_files_in_order_and_nothing_else() {
    let job = "<job id='j'><step id='s'><batchlet ref='b'/></step></job>";
    let folder = Folder::new().file("b.XML", job).file("a.xml", job).file("._a.xml", "\0");
    let folder = folder.file("a.xml~", "<").file("old/c.xml", "<");
    assert_eq!(folder.load().unwrap().names().collect::<Vec<_>>(), ["a", "b"]);

    let twice = Config::new().jobs(folder.path("a.xml")).jobs(folder.path("")).load().unwrap();
    assert_eq!(twice.names().count(), 2);
    let folder = folder.file("more/a.xml", job);
    let clash = folder.config().jobs(folder.path("more")).load().unwrap_err();
    assert_has(&clash.to_string(), "is also started as `a`");
}

#[test]
fn a_missing_or_empty_folder_is_an_error() {
    let folder = Folder::new();
    assert_only(&folder.errors(), "there is no `.xml` file directly in");
    let missing = Config::new().jobs(folder.path("jobs")).load().unwrap_err();
    assert_has(&missing.to_string(), "cannot read");
}
