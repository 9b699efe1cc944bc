//! What to import, and how its names map to Rust.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use crate::{Error, Jobs, jsl};

/// Imports job XML.
///
/// Types are written as Rust source, and are looked up where the jobs are included.
///
/// ```no_run
/// batch_xml_codegen::Config::new()
///     .jobs("META-INF/batch-jobs")
///     .artifact("orderReader", "CsvReader<Order>")
///     .error("com.acme.BadRecordException", "MalformedRecord")
///     .build();
/// ```
#[derive(Debug, Clone, Default)]
pub struct Config {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) parents: Vec<PathBuf>,
    /// By place, which is empty for everywhere, and ref.
    pub(crate) artifacts: BTreeMap<(String, String), String>,
    pub(crate) errors: BTreeMap<String, String>,
    pub(crate) choices: BTreeMap<String, Vec<String>>,
    pub(crate) secrets: BTreeSet<String>,
    name: Option<String>,
    quiet: bool,
}

impl Config {
    /// Imports nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Imports one file, or every `.xml` file directly in a folder.
    ///
    /// A `batch.xml` beside the jobs, or in a `META-INF` just above them, is read too. A file whose
    /// name ends in `.entry` is read as PEXA's `task.entry`.
    pub fn jobs(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.inputs.push(path.into());
        self
    }

    /// Lets jobs inherit from the files in `folder`, which are not imported themselves.
    pub fn parents(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.parents.push(folder.into());
        self
    }

    /// Gives the type of a `ref`, or of the class that `batch.xml` gives for it.
    pub fn artifact(&mut self, reference: &str, rust_type: &str) -> &mut Self {
        self.artifact_in("", reference, rust_type)
    }

    /// Gives the type of a `ref` in one place: `"billing"` is the job in `billing.xml`, and
    /// `"billing/load"` is its step or decision `load`. The narrowest place wins.
    pub fn artifact_in(&mut self, place: &str, reference: &str, rust_type: &str) -> &mut Self {
        self.artifacts.insert((place.into(), reference.into()), rust_type.into());
        self
    }

    /// Gives the error class of `job!`, such as a type or a pattern, for an exception class.
    pub fn error(&mut self, class: &str, rust_class: &str) -> &mut Self {
        self.errors.insert(class.into(), rust_class.into());
        self
    }

    /// Lists what a `ref` or a `class` may be at launch when it substitutes `name`, as
    /// `#{jobParameters['name']}` and `#{jobProperties['name']}` do.
    pub fn choices(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> &mut Self {
        self.choices.entry(name.into()).or_default().extend(values.into_iter().map(Into::into));
        self
    }

    /// Keeps the value of a job parameter out of the repository and the logs. A name that ends in
    /// `password`, `passwd`, `passphrase` or `secret`, in any case, is a secret without this.
    pub fn secret(&mut self, parameter: &str) -> &mut Self {
        self.secrets.insert(parameter.into());
        self
    }

    /// Names the output, for `include_jobs!("name")`, so that one crate can have several.
    pub fn name(&mut self, name: &str) -> &mut Self {
        self.name = Some(name.into());
        self
    }

    /// Keeps [`build`](Self::build) from showing warnings.
    pub fn quiet(&mut self) -> &mut Self {
        self.quiet = true;
        self
    }

    /// Reads and checks the jobs.
    ///
    /// # Errors
    ///
    /// Every mistake in the files, and every file that cannot be read.
    pub fn load(&self) -> Result<Jobs, Error> {
        Jobs::load(self)
    }

    /// In a build script, writes the jobs for `batch_core::include_jobs!`, and has Cargo run the
    /// script again when a file is added, changed or removed.
    ///
    /// If a file has mistakes, this prints them and ends the script, which fails the build.
    pub fn build(&self) {
        for folder in jsl::folders(self) {
            println!("cargo::rerun-if-changed={}", folder.display());
        }
        let jobs = self.load().unwrap_or_else(|error| fail(&error.to_string()));
        for warning in jobs.warnings().iter().filter(|_| !self.quiet) {
            let place = warning.location().unwrap_or("build.rs");
            println!("cargo::warning={place}: {}", warning.message());
        }
        let Some(folder) = env::var_os("OUT_DIR") else {
            fail("error: OUT_DIR is not set; outside a build script, use `Config::load`")
        };
        let path =
            Path::new(&folder).join(format!("{}.rs", self.name.as_deref().unwrap_or("jobs")));
        if let Err(error) = write_if_changed(&path, &jobs.source()) {
            fail(&format!("error: cannot write {}: {error}", path.display()));
        }
    }
}

fn write_if_changed(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        Ok(())
    } else {
        fs::write(path, text)
    }
}

/// Cargo shows a failed script's standard error whole, whereas `cargo::error` takes one line.
fn fail(message: &str) -> ! {
    eprintln!("{message}");
    process::exit(1)
}
