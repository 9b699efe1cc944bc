//! What only happens with a server: it restarts, the line is cut, or the owner freezes.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use batch_tests::{Cut, Dialect, Proxy, TestDatabase, on_servers};
use tempfile::TempDir;

use super::traced::Call;
use super::trial::{Site, Work};

on_servers!(
    a_job_completes_whichever_commit_is_cut,
    a_job_completes_when_its_server_restarts_in_a_chunk,
    an_owner_frozen_at_any_point_and_woken_after_its_lease_changes_nothing,
);

const WORKS: [Work; 3] = [Work::FileToFile, Work::FileToTable, Work::FileToOtherDatabase];

fn a_job_completes_whichever_commit_is_cut(database: &TestDatabase) {
    for work in WORKS {
        let site = Site::new(database, work);
        let (expected, proxy) = (site.expected(), Proxy::to(site.target()));
        for how in [Cut::Request, Cut::Answer] {
            for commit in 0.. {
                let mut trial = site.trial();
                trial.table = proxy.url().to_owned();
                if work != Work::FileToOtherDatabase {
                    trial.repository = proxy.url().to_owned();
                }
                proxy.cut_commit(commit, how);
                let code = trial.traced().finish();
                if !proxy.has_cut() {
                    assert!(commit >= 4, "only {commit} commits were seen");
                    break;
                }
                // Only a chunk can be replayed; the batchlet that makes the table is restarted.
                let log = trial.log();
                assert!(code == Some(0) || log.contains("step `create`"), "{log}");
                let outcome = if code == Some(0) { trial.outcome() } else { trial.resume() };
                assert_eq!(outcome, expected, "{work:?}, commit {commit}, {how:?}");
            }
        }
    }
}

/// A server that only one test uses.
struct OwnServer(TempDir, Dialect);

impl OwnServer {
    fn run(&self, command: &str) -> String {
        let ran = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/servers"))
            .args([command, &self.1.to_string()])
            .env("BATCH_SERVERS", self.0.path())
            .output()
            .unwrap();
        assert!(ran.status.success() || std::thread::panicking(), "{ran:?}");
        String::from_utf8(ran.stdout).unwrap()
    }
}

impl Drop for OwnServer {
    fn drop(&mut self) {
        self.run("stop");
    }
}

fn a_job_completes_when_its_server_restarts_in_a_chunk(database: &TestDatabase) {
    let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir();
    let server = OwnServer(folder.unwrap(), database.dialect());
    let own = TestDatabase::on(server.run("start").trim().split_once('=').unwrap().1);
    for work in [Work::FileToFile, Work::FileToTable] {
        let site = Site::new(&own, work);
        let (expected, trial) = (site.expected(), site.trial());
        let mut running = trial.traced();
        // The second chunk has written all but its commit.
        let committed =
            "SELECT COUNT(*) FROM BATCH_STEP_EXECUTION WHERE READ_COUNT > 0 AND STATUS = 'STARTED'";
        running.find(|call| call.name == "commit" && own.numbers(committed) == [1]).unwrap();
        server.run("crash");
        let code = std::thread::scope(|scope| {
            scope.spawn(|| server.run("start"));
            running.finish()
        });
        assert_eq!(code, Some(0), "{}", trial.log());
        assert_eq!(trial.outcome(), expected);
    }
}

fn an_owner_frozen_at_any_point_and_woken_after_its_lease_changes_nothing(database: &TestDatabase) {
    for work in WORKS {
        let site = Site::new(database, work);
        let expected = &site.expected();
        let points = site.trial().traced().filter(Call::is_point).count();
        // They mostly wait, so they run side by side.
        std::thread::scope(|scope| {
            for point in 0..points {
                scope.spawn(move || {
                    let database = TestDatabase::new(database.dialect());
                    let site = Site::new(&database, work);
                    let trial = site.trial();
                    let mut frozen = trial.traced();
                    let Some(call) = frozen.by_ref().filter(Call::is_point).nth(point) else {
                        return;
                    };
                    frozen.signal("STOP");
                    assert_eq!(&trial.resume(), expected, "{work:?}, point {point}, {call:?}");
                    frozen.signal("CONT");
                    frozen.finish();
                    assert_eq!(&trial.outcome(), expected, "{work:?}, woken at {point}, {call:?}");
                });
            }
        });
    }
}
