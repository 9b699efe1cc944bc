//! JBeret's rules for `parent`, `abstract`, `merge` and `jsl-name`, one test a rule.

use batch_xml_codegen::Config;

use crate::support::*;

const BATCHLET: &str = "<batchlet ref='b'/>";

fn family(parent: &str, heir: &str) -> Folder {
    Folder::job(&format!(
        "<step id='base' abstract='true'>{parent}</step><step id='heir' parent='base'>{heir}</step>"
    ))
}

#[test]
fn an_heir_without_a_body_takes_its_parents_and_the_abstract_step_is_gone() {
    assert_has(&family(BATCHLET, "").code(), r#"name: "nightly", step heir { batchlet: B, } }"#);
}

#[test]
fn attributes_are_inherited_unless_the_heir_has_its_own() {
    let folder = Folder::job(&format!(
        "<step id='base' abstract='true' next='z' start-limit='1' allow-start-if-complete='true'/>
         <step id='heir' parent='base' start-limit='2'>{BATCHLET}</step><step id='z'>{BATCHLET}</step>"
    ));
    assert_has(&folder.code(), r#"heir -> z { start_limit: "2", allow_start_if_complete: "true","#);
}

#[test]
fn properties_are_joined_and_the_heirs_value_wins() {
    let parent = properties(&[("a", "parent"), ("b", "parent")]) + BATCHLET;
    let heir = properties(&[("b", "heir")]);
    assert_has(&family(&parent, &heir).code(), r#"{ "b": "heir", "a": "parent", }"#);
    let apart = heir.replace("<properties>", "<properties merge='false'>");
    assert_has(&family(&parent, &apart).code(), r#"properties: { "b": "heir", }"#);
}

#[test]
fn joined_properties_see_one_another() {
    let parent = properties(&[("kind", "csv"), ("name", "#{jobProperties['prefix']}Job")]);
    let heir = properties(&[("prefix", "#{jobProperties['kind']}Export")]);
    let code =
        family(&parent, &format!("{heir}<batchlet ref=\"#{{jobProperties['name']}}\"/>")).code();
    assert_has(&code, "batchlet: CsvExportJob,");
}

#[test]
fn listeners_are_joined_by_ref_without_joining_their_properties() {
    let listener = format!("<listener ref='x'>{}</listener>", properties(&[("p", "parent")]));
    let parent = format!("<listeners>{listener}<listener ref='y'/></listeners>{BATCHLET}");
    let heir = |merge| {
        family(&parent, &format!("<listeners merge='{merge}'><listener ref='x'/></listeners>"))
    };
    assert_has(&heir("true").code(), "listeners: [ X, Y, ]");
    assert_has(&heir("false").code(), "listeners: [ X, ]");
    assert_has(&heir("no").code(), "listeners: [ X, ]");
    assert_only(&heir("no").warnings(), "`no` counts as `false`");
}

#[test]
fn an_heirs_batchlet_or_chunk_replaces_a_batchlet_whole() {
    let parent = format!("<batchlet ref='b'>{}</batchlet>", properties(&[("p", "parent")]));
    let chunk = "<chunk><reader ref='r'/><writer ref='w'/></chunk>";
    assert_has(&family(&parent, BATCHLET).code(), "step heir { batchlet: B, }");
    assert_has(&family(&parent, chunk).code(), "step heir { reader: R, writer: W, }");
    assert_has(&family(chunk, BATCHLET).code(), "step heir { batchlet: B, }");
}

#[test]
fn chunks_are_merged_part_by_part() {
    let parent = format!(
        "<chunk item-count='5' time-limit='9'><reader ref='r'>{}</reader><processor ref='p'/></chunk>",
        properties(&[("from", "parent")])
    );
    let code =
        family(&parent, "<chunk item-count='7'><reader ref='r'/><writer ref='w'/></chunk>").code();
    assert_has(&code, r#"{ reader: R, processor: P, writer: W, chunk: "7", time_limit: "9", }"#);
}

#[test]
fn exception_classes_are_joined_unless_merge_is_false() {
    let chunk = |merge, class| {
        format!(
            "<chunk><reader ref='r'/><writer ref='w'/><retryable-exception-classes merge='{merge}'>
             <include class='{class}'/></retryable-exception-classes></chunk>"
        )
    };
    assert_has(&family(&chunk(true, "Old"), &chunk(true, "New")).code(), "on: [ New, Old, ]");
    assert_has(&family(&chunk(true, "Old"), &chunk(false, "New")).code(), "on: [ New, ]");
}

#[test]
fn a_partition_is_inherited_or_replaced_whole() {
    let parent = format!("{BATCHLET}<partition><mapper ref='m'/><reducer ref='r'/></partition>");
    assert_has(&family(&parent, "").code(), "partition: { mapper: M, reducer: R, }");
    let own = family(&parent, "<partition><plan partitions='2'/></partition>");
    assert_has(&own.code(), r#"partition: { partitions: "2", }"#);
}

#[test]
fn transitions_are_not_inherited() {
    let folder = family(&format!("{BATCHLET}<fail on='BAD'/>"), "");
    assert_has(&folder.code(), "step heir { batchlet: B, }");
    assert_only(&folder.warnings(), "transitions are not inherited");
}

#[test]
fn a_flow_runs_its_parents_elements_in_place_of_its_own() {
    let folder = Folder::job(&format!(
        "<flow id='base' abstract='true'><step id='old'>{BATCHLET}</step></flow>
         <flow id='heir' parent='base'><step id='new'>{BATCHLET}</step><end on='X'/></flow>"
    ));
    assert_has(&folder.code(), r#"flow heir { step old { batchlet: B, } on "X" => end, }"#);
    assert_only(&folder.warnings(), "this never runs");
}

#[test]
fn a_job_inherits_its_settings_but_no_steps() {
    let base = format!(
        "<job id='b' abstract='true' restartable='false'>{}<listeners><listener ref='l'/></listeners>
         <step id='old'>{BATCHLET}</step></job>",
        properties(&[("p", "1")])
    );
    let heir = format!("<job id='h' parent='base'><step id='new'>{BATCHLET}</step></job>");
    let folder = Folder::new().file("base.xml", base).file("heir.xml", heir);
    assert_eq!(folder.load().unwrap().names().collect::<Vec<_>>(), ["heir"]);
    let expected = r#"restartable: "false", properties: { "p": "1", }, listeners: [ L, ], step new { batchlet: B, } }"#;
    assert_has(&folder.code(), expected);
}

#[test]
fn jsl_name_finds_a_parent_in_another_file_and_its_parent_there() {
    let shared = format!(
        "<job id='s'><step id='base' abstract='true' parent='root' jsl-name='*'/>\n\
         <step id='root' abstract='true'>{BATCHLET}</step></job>"
    );
    let folder = Folder::job("<step id='heir' parent='base' jsl-name='shared'/>")
        .file("lib/shared.xml", shared);
    assert_only(&folder.errors(), "there is no `shared.xml` to inherit from");
    let jobs = folder.config().parents(folder.path("lib")).load().unwrap();
    assert_has(&jobs.source(), "// shared.xml:2");
    assert_eq!(Config::new().jobs(folder.path("lib")).load().unwrap().names().count(), 0);
}

#[test]
fn jsl_name_is_never_a_path() {
    let shared = format!("<job id='s'><step id='base'>{BATCHLET}</step></job>");
    let folder = Folder::job("<step id='heir' parent='base' jsl-name='lib/shared'/>");
    assert_only(&folder.file("lib/shared.xml", shared).errors(), "there is no `lib/shared.xml`");
}

#[test]
fn a_bad_parent_is_one_error() {
    for (elements, cause) in [
        ("<step id='base' abstract='true'/><step id='a' parent='bsae'/>", "did you mean `base`?"),
        (
            "<flow id='base' abstract='true'/><step id='a' parent='base'/>",
            "a step cannot inherit from a flow",
        ),
        ("<step id='a' parent='a'/>", "a cycle, a -> a"),
        (
            "<step id='base' abstract='true' parent='gone'/><step id='a' parent='base'/>",
            "has no `gone`",
        ),
    ] {
        assert_only(&Folder::job(elements).errors(), cause);
    }
    let inside_itself = Folder::job("<flow id='outer'><flow id='inner' parent='outer'/></flow>");
    assert_only(&inside_itself.errors(), "a cycle");
}

#[test]
fn depth_and_growth_are_limited() {
    let chain = |length: usize| {
        let link = |n: usize| format!("<step id='s{n}' abstract='{}' parent='s{}'/>", n > 0, n + 1);
        let links: String = (0..length).map(link).collect();
        Folder::job(&format!("{links}<step id='s{length}' abstract='true'>{BATCHLET}</step>"))
    };
    assert_has(&chain(16).code(), "step s0 { batchlet: B, }");
    assert_only(&chain(17).errors(), "more than 16 levels deep");

    let tenfold = |n: usize| {
        let heirs: String =
            (0..10).map(|i| format!("<flow id='f{n}-{i}' parent='f{}'/>", n + 1)).collect();
        format!("<flow id='f{n}'>{heirs}</flow>")
    };
    let flows: String = (0..12).map(tenfold).collect();
    assert_only(&Folder::job(&(flows + "<flow id='f12'/>")).errors(), "at most 100000 elements");
}
