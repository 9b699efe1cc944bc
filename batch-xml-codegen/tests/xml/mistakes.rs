//! What is refused, what is tolerated, and how each is told.

use crate::support::*;

const BATCHLET: &str = "<batchlet ref='b'/>";
const ITEMS: &str = "<reader ref='r'/><writer ref='w'/>";

fn chunk(attributes: &str, inside: &str) -> Folder {
    Folder::step(&format!("<chunk {attributes}>{ITEMS}{inside}</chunk>"))
}

#[test]
fn all_mistakes_are_shown_at_once_with_position_line_and_suggestion() {
    let xml = "<job id=\"billing\">
  <step id=\"読込\" next=\"sned\">
    <chunk item-cuont=\"0\">
      <raeder ref=\"r\"/>
      <writer/>
    </chunk>
  </step>
  <step id=\"send\"><batchlet ref=\"b\"/></step>
</job>";
    let folder = Folder::new().file("billing.xml", xml);
    let path = folder.path("billing.xml").display().to_string();
    let shown = folder.load().unwrap_err().to_string().replace(&path, "billing.xml");
    assert_eq!(shown, include_str!("mistakes.txt").trim_end());
}

#[test]
fn mistakes_in_every_file_are_shown() {
    let folder = Folder::job("<step id='s'>").file("other.xml", "<job id='j'/>");
    assert_eq!(folder.errors().len(), 2);
}

#[test]
fn malformed_xml_is_one_error_that_names_the_cause() {
    for (inside, cause) in [
        ("<step id='s'><batchlet ref='b'/>", "`<step>` is never closed"),
        ("<step id='s'></stpe>", "`</stpe>` closes nothing; `<step>` is open"),
        ("<step id=s/>", "in straight quotes"),
        ("<step id=“s”/>", "in straight quotes"),
        ("<step id='s' id='t'/>", "given twice"),
        ("<x:step id='s'/>", "no `xmlns:x` declares"),
        ("<!-- open", "not well-formed XML"),
        ("</job><job>", "one root element"),
        ("<step id='s'><batchlet ref='a&b'/></step>", "write `&amp;`"),
    ] {
        assert_only(&Folder::job(inside).errors(), cause);
    }
    assert_only(&Folder::new().file("a.xml", "<job id='j'>").errors(), "`<job>` is never closed");
    assert_only(&Folder::new().file("a.xml", "").errors(), "no root element");
}

#[test]
fn a_break_of_the_grammar_is_one_error_without_echoes() {
    for (inside, cause) in [
        ("<batchlet ref='b' colour='red'/>", "no attribute `colour`; it takes `ref`"),
        ("<batchlet ref='b'/><gadget/>", "cannot hold `<gadget>`; it holds `properties`"),
        ("<batchlet ref='b'/><reader ref='r'/>", "cannot hold `<reader>`; move it into `chunk`"),
        ("<batchlet ref='b'/><batchlet ref='c'/>", "already has a `<batchlet>`"),
        ("<batchlet ref='b'/><chunk/>", "already has a `<batchlet>`"),
        ("<batchlet ref='b'>text</batchlet>", "holds no text"),
        ("<batchlet/>", "needs the attribute `ref`"),
        ("<batchlet ref=' '/>", "`ref` is empty"),
        ("<batchlet ref='b'/><next on='*'/>", "needs the attribute `to`"),
        ("<batchlet><script type='groovy'>1</script></batchlet>", "scripts are not supported"),
        ("", "step `work` needs a `batchlet`"),
    ] {
        assert_only(&Folder::step(inside).errors(), cause);
    }
    for id in ["two words", "1st", "a:b", "#{x}"] {
        let step = format!("<step id='{id}'>{BATCHLET}</step>");
        assert_only(&Folder::job(&step).errors(), "an id is a letter");
    }
}

#[test]
fn bad_chunk_settings_are_refused() {
    for (attributes, cause) in [
        ("item-count='0'", "1 or more, not `0`"),
        ("skip-limit='-1'", "0 or more, not `-1`"),
        ("time-limit='soon'", "not `soon`"),
        ("checkpoint-policy='time'", "`item` or `custom`, not `time`"),
        ("checkpoint-policy='custom'", "needs a `<checkpoint-algorithm>`"),
        ("checkpoint-policy=\"#{jobParameters['p']}\"", "must be known at compile time"),
        ("item-count=\"#{jobParameter['n']}\"", "did you mean `jobParameters`?"),
    ] {
        assert_only(&chunk(attributes, "").errors(), cause);
    }
}

#[test]
fn an_algorithm_applies_only_under_the_custom_policy() {
    let algorithm = "<checkpoint-algorithm ref='a'/>";
    assert_has(&chunk("checkpoint-policy='custom'", algorithm).code(), "checkpoint: A,");
    assert!(!chunk("", algorithm).code().contains("checkpoint"));
    assert_only(&chunk("", algorithm).warnings(), "this is unused");
}

#[test]
fn a_limit_that_defaults_to_minus_one_defaults_to_none() {
    let code = chunk("skip-limit=\"#{jobParameters['n']}?:-1;\"", "").code();
    assert_has(&code, r##"skip: { limit: "#{jobParameters['n']}", }"##);
}

#[test]
fn buffer_items_is_tolerated_only_when_true() {
    assert_only(&chunk("buffer-items='true'", "").warnings(), "always buffered");
    assert_only(&chunk("buffer-items='false'", "").errors(), "use `item-count=\"1\"`");
}

#[test]
fn partition_artifacts_beside_the_partition_are_taken_in_with_a_warning() {
    let beside = Folder::step(&format!("{BATCHLET}<reducer ref='r'/><partition/>"));
    assert_has(&beside.code(), "partition: { reducer: R, }");
    assert_only(&beside.warnings(), "move `<reducer>` into `<partition>`");
    for partition in ["", "<partition><reducer ref='q'/></partition>"] {
        let step = Folder::step(&format!("{BATCHLET}{partition}<reducer ref='r'/>"));
        assert_only(&step.errors(), "move `<reducer>` into `<partition>`");
    }
}

#[test]
fn listeners_directly_in_a_step_keep_their_order() {
    let listeners =
        "<listener ref='a'/><listeners><listener ref='m'/></listeners><listener ref='z'/>";
    assert_has(&Folder::step(&format!("{listeners}{BATCHLET}")).code(), "listeners: [ A, M, Z, ]");
    assert_has(
        &Folder::step(&format!("{BATCHLET}<listener ref='a'/>")).code(),
        "listeners: [ A, ]",
    );
}

#[test]
fn children_may_come_in_any_order() {
    let (own, batchlet) =
        (properties(&[("which", "b")]), "<batchlet ref=\"#{jobProperties['which']}\"/>");
    let late = Folder::step(&format!("<end on='X'/>{batchlet}{own}"));
    assert_eq!(late.code(), Folder::step(&format!("{own}{batchlet}<end on='X'/>")).code());
    assert_has(&late.code(), "batchlet: B,");
}

#[test]
fn transitions_that_cannot_mean_what_they_say_are_refused() {
    let end = Folder::step(&format!("{BATCHLET}<end on='COMPLETED' to='other'/>"));
    assert_only(&end.errors(), "use `<next>`, or remove `to`");
    let flow =
        |id, next| format!("<flow id='{id}' {next}><step id='{id}1'>{BATCHLET}</step></flow>");
    let split = format!("<split id='s'>{}{}</split>", flow("a", "next='b'"), flow("b", ""));
    assert_only(&Folder::job(&split).errors(), "these flows run in parallel");
    let dynamic = format!("<step id='a' next=\"#{{jobParameters['n']}}\">{BATCHLET}</step>");
    assert_only(&Folder::job(&dynamic).errors(), "use a decision");
}

#[test]
fn what_is_legal_but_has_no_effect_is_a_warning() {
    let steps = format!(
        "<step id='a' next='b'>{BATCHLET}<end on='COMPLETED'/></step><step id='b'>{BATCHLET}</step>"
    );
    assert_only(&Folder::job(&steps).warnings(), "`b` does not follow");
    let plan =
        format!("{BATCHLET}<partition><plan>{}</plan></partition>", properties(&[("first", "0")]));
    assert_only(&Folder::step(&plan).warnings(), "no artifact is given `first`");
}

#[test]
fn a_message_cannot_carry_a_line_break_or_a_terminal_escape() {
    let step = format!("<step id='a' next='x&#10;cargo::rustc-cfg=y&#27;[2J'>{BATCHLET}</step>");
    assert_only(&Folder::job(&step).errors(), r"`x\ncargo::rustc-cfg=y\u{1b}[2J`");
}

#[test]
fn a_flood_of_mistakes_is_counted_and_cut_short() {
    let error = Folder::step(&format!("{BATCHLET}{}", "<x/>\n".repeat(5000))).load().unwrap_err();
    assert_eq!(error.problems().len(), 200);
    assert_has(&error.to_string(), "has 5000 mistakes");
}

#[test]
fn huge_names_are_refused_in_short_messages() {
    let name = "n".repeat(300_000);
    let steps = format!(
        "<step id='a' next='{name}x'>{BATCHLET}</step><step id='{name}y'>{BATCHLET}</step>"
    );
    let error = Folder::job(&steps).load().unwrap_err();
    assert_eq!(error.problems().len(), 2);
    assert_has(&error.to_string(), "nightly.xml:1:300077\n");
    assert!(error.to_string().len() < 3000, "{}", error.to_string().len());
}
