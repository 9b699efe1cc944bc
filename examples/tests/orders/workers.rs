//! Partitions on worker processes, which are killed, as are the job's process and Temporal.
#![cfg(all(feature = "temporal", feature = "postgres"))]

use batch_tests::{Dialect, Program, Started, TestDatabase, TestTemporal, wait_until};
use serde_json::Value;

use crate::endless::Endless;
use crate::support::{Data, assert_holds, numbered, orders};

const FILES: usize = 4;
const BY_FILE: &str = "run orders-by-file input=in-*.csv output=out chunk=1";

fn first_id(file: usize) -> u64 {
    file as u64 * 1_000_000_000 + 1
}

struct Cluster {
    program: Program,
    repository: TestDatabase,
    temporal: TestTemporal,
    files: Vec<Data>,
    lease: u32,
}

impl Cluster {
    /// Each file has a hundred orders.
    fn new(temporal: TestTemporal) -> Self {
        let (mut program, repository) = (orders(), TestDatabase::new(Dialect::Postgres));
        program.set("BATCH_DATABASE_URL", repository.url());
        program.run("history").exits(0);
        let file = |number| numbered(first_id(number), 10).take(100).collect::<Data>();
        let files = Vec::from_iter((0..FILES).map(file));
        for (number, file) in files.iter().enumerate() {
            program.write(&format!("in-{number}.csv"), file.orders());
        }
        Self { program, repository, temporal, files, lease: 3 }
    }

    /// Replaces a file, so that its partition runs until the test ends that.
    fn endless(&self, number: usize) -> Endless {
        Endless::new(self.program.path(&format!("in-{number}.csv")), first_id(number), 8_000.0)
    }

    fn start(&self, line: &str) -> Started {
        let (lease, address) = (self.lease, self.temporal.address());
        self.program.start(&format!("--lease {lease} --temporal {address} {line}"))
    }

    fn worker(&self, name: &str) -> Started {
        self.start(&format!("worker --limit 1 --name {name}"))
    }

    /// Waits until this worker has committed records of a partition that it is still running.
    fn await_work(&self, worker: &str) {
        let query = format!(
            "SELECT MAX(READ_COUNT) FROM BATCH_STEP_EXECUTION NATURAL JOIN BATCH_WORKER
             WHERE WORKER_NAME = '{worker}' AND STATUS = 'STARTED' HAVING COUNT(*) > 0"
        );
        let mut first = None;
        wait_until(&format!("{worker} commits"), || {
            let read = self.repository.numbers(&query).pop();
            first = first.or(read);
            read.is_some() && read != first
        });
    }

    /// Runs a job while one process after another is killed or frozen.
    fn run_through_disasters(&mut self, run: &str) {
        let inputs = Vec::from_iter((0..FILES).map(|number| self.endless(number)));
        let (job, killed) = (self.start(run), self.worker("killed"));
        self.await_work("killed");
        killed.kill();

        let frozen = self.worker("frozen");
        self.await_work("frozen");
        frozen.signal("STOP");
        let held = "SELECT COUNT(*) FROM BATCH_WORKER NATURAL JOIN BATCH_STEP_EXECUTION
             WHERE WORKER_NAME IN ('killed', 'frozen') AND STATUS = 'STARTED'";
        let heirs = self.start("worker --limit 4 --name heir");
        wait_until("their partitions are taken over", || self.repository.numbers(held) == [0]);
        frozen.signal("CONT");
        self.await_work("heir");
        self.temporal.kill();
        heirs.kill();
        frozen.kill();
        job.await_text("waiting for Temporal");
        self.temporal.start();

        let _last = self.worker("last");
        self.await_work("last");
        job.kill();
        let restart = self.start(run);
        wait_until("it is restarted", || self.program.statuses().len() == 2);
        self.files = inputs.iter().map(Endless::end).collect();
        restart.wait().exits(0);
        assert_eq!(self.program.statuses(), ["FAILED", "COMPLETED"]);

        // Over both executions, every order was counted once, and each partition completed once.
        let sums = |column: &str| {
            self.repository.numbers(&format!(
                "SELECT CAST(SUM({column}) AS BIGINT) FROM BATCH_STEP_EXECUTION
                 WHERE STEP_NAME LIKE '%:partition%' GROUP BY STEP_NAME ORDER BY STEP_NAME"
            ))
        };
        let lengths = self.files.iter().map(|file| file.rows.len() as i64);
        assert_eq!(sums("READ_COUNT"), Vec::from_iter(lengths));
        assert_eq!(sums("WRITE_COUNT"), Vec::from_iter(self.files.iter().map(Data::written)));
        assert_eq!(sums("CAST(STATUS = 'COMPLETED' AS INTEGER)"), [1; FILES]);
    }

    fn assert_outputs(&self) {
        for (number, file) in self.files.iter().enumerate() {
            assert_holds(&self.program, &format!("out/in-{number}.csv"), &file.invoices());
        }
    }
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn files_come_out_whole_whatever_is_killed() {
    let mut cluster = Cluster::new(TestTemporal::on_disk());
    cluster.run_through_disasters(BY_FILE);
    cluster.assert_outputs();
    assert_eq!(std::fs::read_dir(cluster.program.path("out")).unwrap().count(), FILES);
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn a_load_equals_a_local_one_whatever_is_killed() {
    let mut cluster = Cluster::new(TestTemporal::in_memory());
    cluster.run_through_disasters("run files-to-db input=in-*.csv chunk=5");

    let local = TestDatabase::new(Dialect::Postgres);
    cluster.program.run(&format!("--db {} run files-to-db input=in-*.csv", local.url())).exits(0);
    let rows = "SELECT CAST(invoices AS TEXT) FROM invoices ORDER BY id";
    let loaded = cluster.repository.texts(rows);
    assert_eq!(loaded.len() as i64, cluster.files.iter().map(Data::written).sum::<i64>());
    assert!(loaded == local.texts(rows));
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn a_job_waits_for_a_worker_and_then_shows_it() {
    let cluster = Cluster::new(TestTemporal::in_memory());
    let job = cluster.start("run orders-by-file input=in-*.csv output=out");
    job.await_text("no worker is free on the task queue `batch`");

    let worker = cluster.worker("east");
    job.wait().exits(0);
    cluster.assert_outputs();
    cluster.program.run("show 1").exits(0).prints("on east");
    cluster.program.run("logs 1").exits(0).prints("convert:partition3");
    let shown = cluster.program.json("show 1");
    let workers = shown["steps"].as_array().unwrap().iter().map(|step| &step["worker"]);
    assert_eq!(Vec::from_iter(workers.filter_map(Value::as_str)), ["east"; FILES]);
    worker.signal("TERM");
    worker.wait().exits(0);
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn a_partition_that_keeps_losing_its_worker_fails_and_can_be_restarted() {
    let cluster = Cluster { lease: 2, ..Cluster::new(TestTemporal::in_memory()) };
    let run = "run files-to-db input=in-0.csv";
    let input = cluster.endless(0);
    let job = cluster.start(run);
    for attempt in 1..=5 {
        let name = format!("doomed{attempt}");
        let _worker = cluster.worker(&name);
        cluster.await_work(&name);
    }
    job.wait().exits(1).says("given up after 5 attempts; at the last, its worker was lost");

    let (data, _worker) = (input.end(), cluster.worker("sound"));
    cluster.start(run).wait().exits(0);
    let loaded = cluster.repository.numbers("SELECT COUNT(*) FROM invoices");
    assert_eq!(loaded, [data.written()]);
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn a_worker_takes_a_secret_from_its_environment_and_temporal_sees_only_ids() {
    let mut cluster = Cluster::new(TestTemporal::on_disk());
    let target = TestDatabase::new(Dialect::Postgres);
    let job = cluster.start(&format!("run files-to-db input=in-0.csv target={}", target.url()));
    cluster.program.set("BATCH_SECRET_TARGET", target.url());
    let _worker = cluster.worker("trusted");
    job.wait().exits(0);
    assert_eq!(target.numbers("SELECT COUNT(*) FROM invoices"), [cluster.files[0].written()]);

    let stored = cluster.temporal.stored();
    assert!(stored.contains(r#""partition":0"#), "the activity's input can be read there");
    assert!(!stored.contains("postgres:") && !stored.contains("in-0.csv"));
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn settings_that_cannot_work_are_bad_usage() {
    let mut cluster = Cluster::new(TestTemporal::in_memory());
    cluster.program.run("worker").exits(2).says("`worker` needs `--temporal URL`");
    cluster.start("--db batch.db worker").wait().exits(2).says("cannot share the SQLite");
    assert!(!cluster.program.path("batch.db").exists());

    cluster.program.set("TEMPORAL_NAMESPACE", "payroll");
    cluster.start(BY_FILE).wait().exits(2).says("cannot use the namespace `payroll`");

    // The server has no TLS, which an API key asks for.
    cluster.program.set("TEMPORAL_API_KEY", "hunter2");
    let refused = cluster.start("worker").wait().exits(2).says("cannot reach Temporal");
    assert!(!refused.err.contains("hunter2"));
    let in_the_clear = format!("--temporal http://{} worker", cluster.temporal.address());
    cluster.program.run(&in_the_clear).exits(2).says("has no TLS");
    assert_eq!(cluster.program.statuses(), [""; 0]);
}

#[test]
#[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
fn a_worker_in_another_folder_declines_relative_paths() {
    let (cluster, mut elsewhere) = (Cluster::new(TestTemporal::in_memory()), orders());
    elsewhere.set("BATCH_DATABASE_URL", cluster.repository.url());
    let _worker = elsewhere.start(&format!("--temporal {} worker", cluster.temporal.address()));
    cluster.start(BY_FILE).wait().exits(1).says("relative paths lead to other files");
    assert!(elsewhere.files().is_empty());
}
