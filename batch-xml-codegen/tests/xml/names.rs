//! How refs, classes and parameters get their Rust names.

use batch_xml_codegen::Config;

use crate::support::*;

fn listeners(refs: &[&str]) -> Folder {
    let refs: String = refs.iter().map(|name| format!("<listener ref=\"{name}\"/>")).collect();
    Folder::step(&format!("{refs}<batchlet ref='b'/>"))
}

#[test]
fn a_class_and_its_bean_name_are_one_type() {
    let code = listeners(&["com.xyz.LogReader", "logReader", "com.xyz.Outer$Inner"]).code();
    assert_has(&code, "[ LogReader, LogReader, OuterInner, ]");
}

#[test]
fn different_artifacts_never_share_a_type() {
    let classes = listeners(&["com.xyz.in.Log", "com.xyz.out.Log", "log", "org.out.Log"]).code();
    assert_has(&classes, "[ InLog, XyzOutLog, Log, OrgOutLog, ]");
    assert_has(&listeners(&["a-b", "a.b", "a_b"]).code(), "[ AB, ABArtifact, ABArtifact2, ]");
}

#[test]
fn any_ref_gives_a_rust_name() {
    let code = listeners(&["self", "option", "2fa", "請求", "!!", "nightly"]).code();
    assert_has(&code, "[ SelfArtifact, OptionArtifact, Artifact2fa, 請求, Artifact, Nightly, ]");
    assert_has(&code, "pub job NightlyJob as \"nightly\"");
}

#[test]
fn batch_xml_is_read_beside_the_jobs_or_in_meta_inf() {
    let map = "<batch-artifacts><ref id='b' class='com.acme.Purge'/></batch-artifacts>";
    assert_has(&listeners(&[]).file("batch.xml", map).code(), "batchlet: Purge,");

    let job = "<job id='j'><step id='s'><batchlet ref='b'/></step></job>";
    let folder =
        Folder::new().file("META-INF/batch.xml", map).file("META-INF/batch-jobs/j.xml", job);
    let mut config = Config::new();
    assert_has(&code(config.jobs(folder.path("META-INF/batch-jobs"))), "batchlet: Purge,");
    assert_has(&code(config.artifact("com.acme.Purge", "db::Tidy")), "batchlet: db::Tidy,");

    let twice = map.replace("</", "<ref id='b' class='Other'/></");
    assert_only(
        &listeners(&[]).file("batch.xml", twice).errors(),
        "`b` already names `com.acme.Purge`",
    );
}

#[test]
fn the_narrowest_place_gives_the_type_and_gets_no_stub() {
    let steps = "<step id='one' next='two'><batchlet ref='b'/></step><step id='two'><batchlet ref='b'/></step>";
    let folder = Folder::job(steps).file("other.xml", format!("<job id='o'>{steps}</job>"));
    let mut config = folder.config();
    config.artifact("b", "Any<u8>").artifact_in("nightly", "b", "InJob").artifact_in(
        "nightly/two",
        "b",
        "InStep",
    );
    let code = code(&config);
    assert_has(&code, "{ batchlet: InJob, } step two { batchlet: InStep, }");
    assert_has(&code, "{ batchlet: Any<u8>, } step two { batchlet: Any<u8>, }");
    assert!(!config.load().unwrap().stubs().contains("struct"));

    let jobs = config.artifact_in("nightly/tow", "b", "Unused").load().unwrap();
    assert_has(jobs.warnings()[0].message(), "not used in `nightly/tow`");
}

#[test]
fn exception_classes_become_error_classes() {
    let folder = Folder::step(
        "<chunk><reader ref='r'/><writer ref='w'/><skippable-exception-classes>
           <include class=' java.lang.Exception '/><include class=''/>
           <exclude class='java.io.IOException'/><exclude class='com.acme.Gone'/>
         </skippable-exception-classes></chunk>",
    );
    let code = code(folder.config().error("java.io.IOException", "std::io::Error"));
    assert_has(
        &code,
        "on: [ ::batch_core::prelude::AnyError, ], except: [ std::io::Error, Gone, ]",
    );
}

#[test]
fn a_substituted_ref_picks_from_the_listed_choices_and_its_default() {
    let own = properties(&[("kind", "#{jobParameters['kind']}?:plain;")]);
    let folder = Folder::step(&format!("{own}<batchlet ref=\"#{{jobProperties['kind']}}\"/>"));
    assert_only(&folder.warnings(), "can choose only `plain` here");
    let code = code(folder.config().choices("kind", ["com.acme.Fancy"]));
    assert_has(&code, r#"{ "com.acme.Fancy" => Fancy, "plain" => Plain, }"#);

    let reader = "<chunk><reader ref=\"#{jobParameters['r']}\"/><writer ref='w'/></chunk>";
    assert_only(
        &Folder::step(reader).errors(),
        "the `ref` of a `<reader>` must be known at compile time",
    );
}

#[test]
fn parameters_keep_their_names_and_may_be_secret() {
    let value = "#{jobParameters['a.b']}#{jobParameters['aB']}?:#{jobParameters['type']};#{jobParameters['pin']}";
    let folder = Folder::step(&format!("{}<batchlet ref='b'/>", properties(&[("p", value)])));
    assert_has(
        &code(folder.config().secret("pin")),
        "( #[non_identifying] #[name = \"a.b\"] a_b: Option<String>, \
           #[non_identifying] #[name = \"aB\"] a_b_value: Option<String>, \
           #[non_identifying] #[name = \"type\"] type_value: Option<String>, \
           #[secret] pin: Option<String>, )",
    );
    let misspelt = folder.config().secret("pni").load().unwrap_err();
    assert_has(
        &misspelt.to_string(),
        "no job uses the secret parameter `pni`; did you mean `pin`?",
    );
}

#[test]
fn a_parameter_that_is_named_as_a_password_is_secret() {
    let value = "#{jobParameters['dbPassword']}";
    let folder = Folder::step(&format!("{}<batchlet ref='b'/>", properties(&[("p", value)])));
    assert_has(&code(&folder.config()), "#[secret] #[name = \"dbPassword\"]");
}
