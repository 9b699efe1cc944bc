use std::assert_matches;
use std::fs;
use std::path::{Path, PathBuf};

use batch_xml_codegen::{Config, Error, Jobs};
use tempfile::TempDir;

/// A job that uses every element.
pub(crate) const EVERYTHING: &str = include_str!("everything.xml");

/// A scratch folder of job files.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder whose `nightly.xml` is a job with this inside it.
    pub(crate) fn job(inside: &str) -> Self {
        Self::new().file("nightly.xml", format!("<job id='nightly'>{inside}</job>"))
    }

    /// A folder whose job has one step, `work`, with this inside it.
    pub(crate) fn step(inside: &str) -> Self {
        Self::job(&format!("<step id='work'>{inside}</step>"))
    }

    pub(crate) fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        write(&self.path(name), content);
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn config(&self) -> Config {
        Config::new().jobs(self.0.path()).clone()
    }

    pub(crate) fn load(&self) -> Result<Jobs, Error> {
        self.config().load()
    }

    #[track_caller]
    pub(crate) fn code(&self) -> String {
        code(&self.config())
    }

    #[track_caller]
    pub(crate) fn errors(&self) -> Vec<String> {
        let error = self.load().map(|jobs| jobs.source()).expect_err("the jobs are refused");
        error.problems().iter().map(|problem| problem.message().to_owned()).collect()
    }

    #[track_caller]
    pub(crate) fn warnings(&self) -> Vec<String> {
        let jobs = self.load().unwrap();
        jobs.warnings().iter().map(|problem| problem.message().to_owned()).collect()
    }
}

pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The generated source on one line, without its comments.
#[track_caller]
pub(crate) fn code(config: &Config) -> String {
    let source = config.load().unwrap().source();
    let lines = source.lines().filter(|line| !line.trim().starts_with("//"));
    let lines = lines.map(|line| line.rsplit_once(" // ").map_or(line, |(code, _)| code).trim());
    lines.collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected\n{part}\nin\n{text}");
}

#[track_caller]
pub(crate) fn assert_only(messages: &[String], part: &str) {
    assert_matches!(messages, [only] if only.contains(part), "expected `{part}`: {messages:#?}");
}

/// A `<properties>` element.
pub(crate) fn properties(pairs: &[(&str, &str)]) -> String {
    let entry =
        |(name, value): &(&str, &str)| format!("<property name=\"{name}\" value=\"{value}\"/>");
    format!("<properties>{}</properties>", pairs.iter().map(entry).collect::<String>())
}
