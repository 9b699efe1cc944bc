//! Temporal's development server, on loopback.

use std::net::TcpListener;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

use crate::Started;

/// A server of one test's own, from the `temporal` program on PATH. Dropping it kills it.
pub struct TestTemporal {
    port: u16,
    process: Option<Started>,
    /// Where it keeps its data, unless that is in memory.
    folder: Option<TempDir>,
}

impl TestTemporal {
    /// Starts one that forgets everything when it is killed.
    pub fn in_memory() -> Self {
        Self::new(None)
    }

    /// Starts one that keeps its activities when it is killed.
    pub fn on_disk() -> Self {
        Self::new(Some(TempDir::new().unwrap()))
    }

    fn new(folder: Option<TempDir>) -> Self {
        let found = Command::new("temporal").arg("--version").output();
        assert!(found.is_ok(), "the program `temporal` is not on PATH");
        let mut server = Self { port: free_port(), process: None, folder };
        server.start();
        server
    }

    /// Its `host:port`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Kills it with SIGKILL.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Starts it again, at the same address.
    pub fn start(&mut self) {
        let mut command = temporal("server start-dev --headless --ip 127.0.0.1");
        command.args(["--dynamic-config-value", "activity.enableStandalone=true"]);
        command.args(["--port", &self.port.to_string()]);
        if let Some(folder) = &self.folder {
            command.arg("--db-filename").arg(folder.path().join("temporal.db"));
        }
        let mut process = Started::from(command);
        crate::wait_until("Temporal is ready", || {
            assert!(!process.has_ended(), "{}", process.printed().concat());
            process.printed()[0].contains("Server:")
        });
        self.process = Some(process);
    }

    /// All that is in its files, as text.
    pub fn stored(&self) -> String {
        let files = std::fs::read_dir(self.folder.as_ref().expect("it is on disk")).unwrap();
        let bytes = files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default());
        String::from_utf8_lossy_owned(Vec::from_iter(bytes))
    }

    /// What a command of the `temporal` program prints about this server.
    #[track_caller]
    pub fn ask(&self, line: &str) -> String {
        Started::from(temporal(&format!("{line} --address {}", self.address()))).wait().exits(0).out
    }
}

/// One that nothing else takes while the server is down: the system hands out only higher ports,
/// as does `scripts/servers`, and no two tests of a process get the same.
fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let next = || (std::process::id() % 100 * 100 + TAKEN.fetch_add(1, Ordering::Relaxed)) % 10_000;
    let mut ports = std::iter::repeat_with(|| 10_000 + next() as u16).take(10_000);
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

fn temporal(line: &str) -> Command {
    let mut command = Command::new("temporal");
    command.args(line.split_whitespace()).args(["--disable-config-file", "--disable-config-env"]);
    command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
    command
}
