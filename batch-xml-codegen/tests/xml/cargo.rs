//! Generated code and build scripts, under a real `cargo check`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

/// A scratch package. It shares the workspace's lock file and built dependencies.
pub(crate) struct Package(PathBuf);

impl Package {
    pub(crate) fn new(name: &str) -> Self {
        let package = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        _ = fs::remove_dir_all(&package.0);
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let (core, codegen) = (workspace.join("batch-core"), workspace.join("batch-xml-codegen"));
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = '2024'\n[workspace]\n\
             [dependencies]\nbatch-core.path = {core:?}\n\
             [build-dependencies]\nbatch-xml-codegen = {{ path = {codegen:?}, default-features = false }}\n\
             [lints.rust]\nmissing_docs = 'warn'\nunreachable_pub = 'warn'\n\
             [lints.cargo]\nunused_dependencies = 'allow'\n[profile.dev]\ndebug = false\n"
        );
        package.write("Cargo.toml", &manifest);
        package.write("Cargo.lock", &fs::read_to_string(workspace.join("Cargo.lock")).unwrap());
        package
    }

    pub(crate) fn write(&self, file: &str, content: &str) {
        write(&self.0.join(file), content);
    }

    /// Whether it compiles, and what Cargo said.
    fn check(&self) -> (bool, String) {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--offline", "--color=never", "--target-dir"]).arg(target);
        let output = cargo.current_dir(&self.0).output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
    }

    #[track_caller]
    pub(crate) fn assert_clean(&self) -> String {
        let (compiles, said) = self.check();
        let name = self.0.file_name().unwrap().display();
        assert!(compiles && !said.contains(&format!("warning: `{name}`")), "{said}");
        said
    }

    #[track_caller]
    fn refusal(&self) -> String {
        let (compiles, said) = self.check();
        assert!(!compiles, "{said}");
        said
    }
}

#[test]
fn awkward_names_and_hostile_text_compile_as_names_and_text() {
    let text =
        r#"&quot;); compile_error!(&quot;x&quot;); */ \ {0} `&#10;compile_error!(); &#x202E;"#;
    let names = ["type", "self", "a.b", "a-b", "aB", "1", "請求", "_", "step", text];
    let values = names.map(|name| format!("#{{jobParameters['{name}']}}{text}"));
    let own =
        properties(&names.into_iter().zip(values.iter().map(String::as_str)).collect::<Vec<_>>());
    let refs =
        ["self", "String", "Job", "Artifact", "Batchlet", "Error", "2fa", "請求", "awkward", text];
    let ids = ["end", "fn", "a.b", "a-b", "a_b", "Self", "_", "請求", "on", "rules", "last"];
    let step = |(n, name)| {
        format!(
            "<step id='{}' next='{}'><batchlet ref=\"{name}\">{own}</batchlet>\
             <stop on=\"{text}\" exit-status=\"{text}\" restart='end'/></step>",
            ids[n],
            ids[n + 1]
        )
    };
    let steps: String = refs.into_iter().enumerate().map(step).collect();
    let awkward =
        format!("<job id='match'>{own}{steps}<step id='last'><batchlet ref='b'/></step></job>");
    let folder = Folder::new().file("awkward.xml", &awkward).file("1 `*.xml", &awkward);
    let jobs = folder.file("everything.xml", EVERYTHING).load().unwrap();

    let package = Package::new("awkward");
    package.write("src/lib.rs", &format!("//! Jobs.\n{}{}", jobs.source(), jobs.stubs()));
    package.assert_clean();
}

#[test]
fn a_build_script_follows_its_folder_and_explains_each_mistake() {
    let package = Package::new("scripted");
    let job = |inside: &str| format!("<job id='j'>\n<step id='s'>\n{inside}\n</step></job>");
    let program = |more: &str| {
        let artifacts = "use batch_core::prelude::*;
            #[batchlet] fn purge(#[property] days: Option<u8>) { println!(\"{days:?}\") }
            #[item_reader] fn numbers() -> Vec<u8> { vec![1] }
            #[item_writer] fn words(items: &[String]) { println!(\"{items:?}\") }";
        package.write(
            "src/lib.rs",
            &format!(
                "//! Jobs.\n#![allow(dead_code)]\nmod jobs {{ {artifacts}\nbatch_core::include_jobs!();{more} }}"
            ),
        );
    };
    let second = "META-INF/batch-jobs/second.xml";
    package.write(
        "build.rs",
        "//! Imports.\nfn main() { batch_xml_codegen::import(\"META-INF/batch-jobs\"); }",
    );
    package.write("META-INF/batch-jobs/first.xml", &job("<batchlet ref='purge'/>"));
    program("");
    package.assert_clean();
    assert!(
        !package.assert_clean().contains("scripted v"),
        "nothing changed, so nothing is rebuilt"
    );

    package.write(second, &job("<batchlet rfe='purge'/>"));
    let said = package.refusal();
    assert_has(&said, "did you mean `ref`?");
    assert_has(&said, "--> META-INF/batch-jobs/second.xml:3:11");
    assert_has(&said, "3 | <batchlet rfe='purge'/>");

    package.write(second, &job("<chunk><reader ref='numbers'/>\n<writer ref='words'/></chunk>"));
    assert_has(&package.refusal(), "// second.xml:4");

    package.write(
        second,
        &job(&format!("<batchlet ref='purge'>\n{}</batchlet>", properties(&[("days", "many")]))),
    );
    assert_has(&package.refusal(), "// second.xml:4");

    package
        .write(second, &job("<batchlet ref='tidy'/></step>\n<step id='t'><batchlet ref='tidy'/>"));
    assert_has(&package.refusal(), "`Tidy`");
    package.write(
        "META-INF/batch.xml",
        "<batch-artifacts><ref id='tidy' class='x.Purge'/></batch-artifacts>",
    );
    program("type Uses = Second;");
    assert_has(&package.assert_clean(), "second.xml:4:11: step `t` never runs");

    fs::remove_file(package.0.join(second)).unwrap();
    assert_has(&package.refusal(), "`Second`");
}
