//! Runs a real binary in a folder of its own.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use batch_core::database::Database;
use diesel::RunQueryDsl;
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

/// A binary, its working folder and its environment. A command line is split at spaces.
pub struct Program {
    binary: PathBuf,
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl Program {
    /// The binary, in an empty folder.
    pub fn new(binary: &str) -> Self {
        Self { binary: binary.into(), folder: TempDir::new().unwrap(), variables: Vec::new() }
    }

    /// Sets a variable for every command from now on.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in the folder.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Reads a file in the folder.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in the folder, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The command, for a test that needs more than [`run`](Self::run) and [`start`](Self::start).
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.here(Command::new(&self.binary));
        command.args(line.split_whitespace());
        command
    }

    /// A shell script, in which `$0` is the binary.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.here(Command::new("sh"));
        command.arg("-c").arg(script).arg(&self.binary);
        command
    }

    fn here(&self, mut command: Command) -> Command {
        let names = std::env::vars_os().map(|(name, _)| name);
        for name in names.filter(|name| name.to_string_lossy().starts_with("BATCH_")) {
            command.env_remove(name);
        }
        command.env_remove("RUST_BACKTRACE").env_remove("CLICOLOR_FORCE").env("TZ", "UTC");
        command.envs(self.variables.clone()).current_dir(self.path("")).stdin(Stdio::null());
        command
    }

    /// Runs a command to its end.
    pub fn run(&self, line: &str) -> Ran {
        self.start(line).wait()
    }

    /// Starts a command.
    pub fn start(&self, line: &str) -> Started {
        Started::from(self.command(line))
    }

    /// What a command that must succeed prints with `--json`.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("--json {line}")).exits(0).out).unwrap()
    }

    /// The status of every execution, oldest first.
    #[track_caller]
    pub fn statuses(&self) -> Vec<String> {
        let history = self.json("history");
        let executions = history.as_array().unwrap().iter().rev();
        executions.map(|it| it["status"].as_str().unwrap().to_owned()).collect()
    }

    /// The integers of a query's one column, from `batch.db` in the folder.
    #[track_caller]
    pub fn numbers(&self, query: &str) -> Vec<i64> {
        let database = Database::open(self.path("batch.db").to_str().unwrap()).unwrap();
        let query = diesel::dsl::sql::<diesel::sql_types::BigInt>(query);
        query.load(&mut *database.connect().unwrap()).unwrap()
    }

    /// Waits until the first step of an execution has committed records.
    #[track_caller]
    pub fn await_progress(&self, execution: i64) {
        wait_until("a step has committed records", || {
            let shown = self.run(&format!("show {execution} --json")).out;
            let shown: Value = serde_json::from_str(&shown).unwrap_or_default();
            shown["steps"][0]["counts"]["read"].as_u64().is_some_and(|read| read > 0)
        });
    }
}

/// Waits for something that another process does, and fails the test if it never happens.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A running command. Dropping it kills the process.
pub struct Started {
    child: Child,
    out: NamedTempFile,
    err: NamedTempFile,
}

impl From<Command> for Started {
    fn from(mut command: Command) -> Self {
        let [out, err] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let to = |file: &NamedTempFile| File::options().append(true).open(file).unwrap();
        Self { child: command.stdout(to(&out)).stderr(to(&err)).spawn().unwrap(), out, err }
    }
}

impl Started {
    /// Sends a signal, such as `TERM`.
    #[track_caller]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Whether it has ended.
    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// What it has printed so far, on standard output and on standard error.
    pub fn printed(&self) -> [String; 2] {
        [&self.out, &self.err].map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into())
    }

    /// Waits until it has printed this, on either stream.
    #[track_caller]
    pub fn await_text(&self, text: &str) {
        wait_until(&format!("`{text}` is printed"), || self.printed().concat().contains(text));
    }

    /// Kills it with SIGKILL, unless it has ended.
    pub fn kill(mut self) -> Ran {
        self.child.kill().unwrap();
        self.wait()
    }

    /// Waits for its end.
    pub fn wait(mut self) -> Ran {
        wait_until("the process ends", || self.has_ended());
        let [out, err] = self.printed();
        Ran { code: self.child.wait().unwrap().code(), out, err }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

impl Ran {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.out, self.err);
        self
    }

    /// Asserts that standard output has this text, whatever the spacing.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words(&self.out).contains(&words(text)), "no `{text}` in:\n{}", self.out);
        self
    }

    /// Asserts that standard error has this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no `{text}` in:\n{}", self.err);
        self
    }
}
