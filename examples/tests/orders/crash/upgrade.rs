//! Jobs that an earlier release stopped are resumed by this one.
//!
//! Each folder of `stopped/` is what one release left, with its databases as SQL. Once that
//! release is out, its folder never changes. `BATCH_TEST_RECORD=1` makes this release's.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use batch_core::database::Database;
use diesel::RunQueryDsl;
use diesel::connection::SimpleConnection;
use diesel::sql_types::Text;
use tempfile::{NamedTempFile, TempDir};

use super::traced::{Call, Traced};
use super::trial::{orders, rows};

const STOPPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/orders/crash/stopped");

/// Each job, and the step that it is stopped in.
const JOBS: [(&str, &str); 4] = [
    ("orders-to-csv input=orders.csv output=invoices.csv", "convert"),
    ("orders-to-json input=orders.csv output=invoices.json", "convert"),
    ("orders-by-file input=order*.csv output=by-file", "convert:partition0"),
    ("orders-to-db input=orders.csv target=target.db", "load"),
];

fn run(folder: &Path, job: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_orders"));
    command.current_dir(folder).args(["--db", "batch.db", "run"]).args(job.split(' '));
    command.args(["chunk=10", "skip_limit=1"]).stdout(Stdio::null());
    command
}

#[test]
fn pitfall_21_jobs_that_any_release_stopped_are_resumed() {
    if std::env::var_os("BATCH_TEST_RECORD").is_some() {
        record(&Path::new(STOPPED).join(env!("CARGO_PKG_VERSION")));
    }
    let releases: Vec<_> = fs::read_dir(STOPPED).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let [resumed, whole] = [(); 2].map(|()| TempDir::new().unwrap());
        copy(&release, resumed.path());
        fs::copy(release.join("orders.csv"), whole.path().join("orders.csv")).unwrap();
        for (job, _) in JOBS {
            let [resumed, whole] =
                [&resumed, &whole].map(|it| run(it.path(), job).output().unwrap());
            let log = String::from_utf8_lossy(&resumed.stderr);
            assert!(resumed.status.success() && whole.status.success(), "{release:?}: {log}");
            assert!(log.contains("resumes after item"), "{release:?}: {log}");
        }
        let [resumed, whole] = [resumed, whole].map(|folder| {
            let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
            let table = rows(&folder.path().join("target.db").to_string_lossy());
            (["invoices.csv", "invoices.json", "by-file/orders.csv"].map(read), table)
        });
        assert_eq!(resumed, whole);
    }
}

fn record(release: &Path) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("orders.csv"), orders(20)).unwrap();
    for (job, step) in JOBS {
        let (log, mut command) = (NamedTempFile::new().unwrap(), run(folder.path(), job));
        command.stderr(log.reopen().unwrap());
        let mut running = Traced::spawn(command);
        let has_begun =
            || fs::read_to_string(&log).unwrap().contains(&format!("{step}: step started"));
        let commits = |call: &Call| {
            [".tmp", "target.db-wal"].iter().any(|end| call.path.to_string_lossy().ends_with(end))
        };
        running.find(|call| call.name == "sync" && commits(call) && has_begun()).unwrap();
        running.signal("TERM");
        std::thread::sleep(Duration::from_secs(1));
        assert_eq!(running.finish(), Some(3));
    }
    // The rest of the input comes now, as a step may finish what it has read before it stops.
    fs::write(folder.path().join("orders.csv"), orders(40)).unwrap();
    drop(fs::remove_dir_all(release));
    copy(folder.path(), release);
}

/// Copies a folder. A database becomes SQL, and SQL a database.
fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        let open = |path: &Path| Database::open(&path.to_string_lossy()).unwrap();
        match from.extension().and_then(|extension| extension.to_str()) {
            Some("db-locks" | "db-shm" | "db-wal") => {}
            Some("db") => fs::write(to.with_extension("sql"), dump(&open(&from))).unwrap(),
            Some("sql") => {
                let mut connection = open(&to.with_extension("db")).connect().unwrap();
                connection.batch_execute(&fs::read_to_string(from).unwrap()).unwrap();
            }
            _ if from.is_dir() => copy(&from, &to),
            _ => drop(fs::copy(from, to).unwrap()),
        }
    }
}

fn dump(database: &Database) -> String {
    let mut connection = database.connect().unwrap();
    let mut texts =
        |query: &str| diesel::dsl::sql::<Text>(query).load::<String>(&mut *connection).unwrap();
    let mut statements = vec!["BEGIN".to_owned()];
    statements.extend(texts(
        "SELECT sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' ORDER BY rowid",
    ));
    let queries = texts(
        "SELECT 'SELECT ''INSERT INTO ' || T.name || ' VALUES ('' || '
             || group_concat('quote(' || C.name || ')', ' || '', '' || ' ORDER BY C.cid)
             || ' || '')'' FROM ' || T.name
         FROM sqlite_master T, pragma_table_info(T.name) C
         WHERE T.type = 'table' AND T.name NOT GLOB 'sqlite_*' GROUP BY T.rowid ORDER BY T.rowid",
    );
    statements.extend(queries.iter().flat_map(|query| texts(query)));
    statements.join(";\n") + ";\nCOMMIT;\n"
}
