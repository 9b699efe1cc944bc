//! A process that waits for leave before each call that changes a file or talks to a server.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::Duration;

static SHIM: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let status = Command::new("cc")
        .args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"])
        .arg(built.path())
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/orders/crash/shim.c"), "-ldl"])
        .status();
    assert!(status.unwrap().success());
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("shim.so");
    built.persist(&path).unwrap();
    path
});

/// A call that is about to be made.
#[derive(Debug)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) path: PathBuf,
}

impl Call {
    /// Whether it is a step of a commit or a publication, and not a statement or a database
    /// page, which count for nothing before their commit.
    pub(super) fn is_point(&self) -> bool {
        self.name != "send" && self.name != "page"
    }
}

pub(super) struct Traced {
    child: Child,
    socket: BufReader<UnixStream>,
    is_waiting: bool,
}

impl Traced {
    pub(super) fn spawn(mut command: Command) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(Duration::from_secs(180))).unwrap();
        let child = command.env("LD_PRELOAD", &*SHIM).stdin(OwnedFd::from(theirs)).spawn().unwrap();
        Self { child, socket: BufReader::new(ours), is_waiting: false }
    }

    /// Lets the waiting call be made.
    pub(super) fn go(&mut self) {
        self.answer(b'g');
    }

    /// Makes the waiting call fail.
    pub(super) fn fail(&mut self) {
        self.answer(b'e');
    }

    fn answer(&mut self, answer: u8) {
        if std::mem::take(&mut self.is_waiting) {
            // Another thread may have ended the process.
            drop(self.socket.get_mut().write_all(&[answer]));
        }
    }

    pub(super) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Lets it run to its end, and gives its exit code.
    pub(super) fn finish(mut self) -> Option<i32> {
        self.by_ref().for_each(drop);
        self.child.wait().unwrap().code()
    }
}

/// Lets the process run until its next call, where it waits.
impl Iterator for Traced {
    type Item = Call;

    fn next(&mut self) -> Option<Call> {
        self.go();
        let mut line = String::new();
        if let Err(error) = self.socket.read_line(&mut line) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset, "the program hangs");
        }
        let (name, path) = line.strip_suffix('\n')?.split_once(' ')?;
        self.is_waiting = true;
        Some(Call { name: name.to_owned(), path: path.into() })
    }
}

/// Dropping it is `kill -9`.
impl Drop for Traced {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
