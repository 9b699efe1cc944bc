//! A partition that changes hands while its job runs.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use batch_core::BatchStatus::{Completed, Failed, Stopped};
use batch_core::io::TableWriter;
use batch_core::prelude::*;
use batch_tests::{TestDatabase, wait_until};
use diesel::connection::SimpleConnection;
use serde::Serialize;

use crate::{Cluster, ends, partitions, worker};

on_clusters! {
    a_replaced_worker_that_is_still_alive_commits_nothing,
    a_replaced_worker_commits_nothing_in_the_steps_own_database,
    a_worker_that_shuts_down_hands_its_partition_on,
    a_stop_needs_neither_a_worker_nor_temporal,
    an_error_in_an_artifact_is_not_retried,
    a_partition_sees_the_values_of_its_job,
}

/// Holds up whoever first processes item 25.
#[derive(Default)]
struct Gate {
    reached: AtomicBool,
    open: AtomicBool,
    opens_for_a_stop: bool,
    heard: Mutex<Vec<u64>>,
}

#[derive(Serialize)]
struct Row {
    n: i64,
}

#[item_reader]
fn forty() -> impl Iterator<Item = i64> {
    1..=40
}

#[item_processor]
fn pass_gate(n: i64, step: &StepContext, #[resource] gate: &Gate) -> Result<Option<Row>> {
    if n == 25 {
        // This leaves the held owner with a transaction, and a lock that its successor needs.
        step.transaction()?.batch_execute("UPDATE turns SET n = n + 1")?;
        if !gate.reached.swap(true, SeqCst) {
            let stopped = || gate.opens_for_a_stop && step.stop().is_requested();
            wait_until("the gate opens", || gate.open.load(SeqCst) || stopped());
        }
    }
    Ok(Some(Row { n }))
}

#[partition_collector]
fn position(step: &StepContext) -> u64 {
    step.position()
}

#[partition_analyzer(analyze_data)]
fn hear(position: u64, #[resource] gate: &Gate) {
    gate.heard.lock().unwrap().push(position);
}

job! {
    job Load {
        step load {
            partition: { partitions: 1, collector: Position, analyzer: Hear },
            reader: Forty,
            processor: PassGate,
            writer: TableWriter<Row> { table: "numbers" },
            database: "#{systemProperties['target']}",
            chunk: 10,
        }
    }
}

fn loading(cluster: &Cluster, target: &TestDatabase, gate: Gate) -> (Operator, Arc<Gate>) {
    target.execute("CREATE TABLE numbers (n BIGINT); CREATE TABLE turns (n BIGINT)");
    target.execute("INSERT INTO turns VALUES (0)");
    let gate = Arc::new(gate);
    let operator = cluster.operator().job::<Load>().system_property("target", target.url());
    (operator.shared_resource(gate.clone()).build().unwrap(), gate)
}

#[track_caller]
fn assert_loaded_once(operator: &Operator, execution: i64, target: &TestDatabase) {
    assert_eq!(target.numbers("SELECT n FROM numbers ORDER BY n"), Vec::from_iter(1..=40));
    assert_eq!(target.numbers("SELECT n FROM turns"), [1]);
    let rows = operator.steps_and_partitions(execution).unwrap();
    let counts = rows.iter().map(|row| (row.counts.read, row.counts.write));
    assert_eq!(Vec::from_iter(counts), [(40, 40); 2], "the step and its one partition");
}

fn a_replaced_worker_that_is_still_alive_commits_nothing(mut cluster: Cluster) {
    replace_worker(&mut cluster, None);
}

fn a_replaced_worker_commits_nothing_in_the_steps_own_database(mut cluster: Cluster) {
    let target = TestDatabase::new(cluster.repository.dialect());
    replace_worker(&mut cluster, Some(&target));
}

/// Temporal forgets the activity, so the partition is sent again while its first owner lives.
fn replace_worker(cluster: &mut Cluster, own: Option<&TestDatabase>) {
    let (operator, gate) = loading(cluster, own.unwrap_or(&cluster.repository), Gate::default());
    let first = worker(&operator, "first");
    let running = operator.launch(Load).unwrap();
    wait_until("the analyzer has heard of two chunks", || gate.heard.lock().unwrap().len() == 2);
    wait_until("the gate is reached", || gate.reached.load(SeqCst));

    cluster.temporal.kill();
    cluster.temporal.start();
    let _second = worker(&operator, "second");
    let execution = ends(running, Completed);
    gate.open.store(true, SeqCst);
    first.stop().unwrap();

    assert_loaded_once(&operator, execution.id, own.unwrap_or(&cluster.repository));
    assert_eq!(partitions(&operator, execution.id)[0].status, Completed);
    assert_eq!(*gate.heard.lock().unwrap(), [10, 20, 30, 40, 40], "each chunk, and the end");
}

fn a_worker_that_shuts_down_hands_its_partition_on(cluster: Cluster) {
    let gate = Gate { opens_for_a_stop: true, ..Gate::default() };
    let (operator, gate) = loading(&cluster, &cluster.repository, gate);
    let first = worker(&operator, "first");
    let running = operator.launch(Load).unwrap();
    wait_until("the gate is reached", || gate.reached.load(SeqCst));
    let holder = |id| partitions(&operator, id)[0].worker.clone().unwrap();
    assert_eq!(holder(running.id()), "first");

    first.stop().unwrap();
    let _second = worker(&operator, "second");
    let execution = ends(running, Completed);
    assert_eq!(holder(execution.id), "second");
    assert_loaded_once(&operator, execution.id, &cluster.repository);
}

fn a_stop_needs_neither_a_worker_nor_temporal(mut cluster: Cluster) {
    let gate = Gate { opens_for_a_stop: true, ..Gate::default() };
    let (operator, gate) = loading(&cluster, &cluster.repository, gate);
    let running = operator.launch(Load).unwrap();
    let listed = || cluster.temporal.ask("activity list").contains("batch-partition");
    wait_until("the partition is queued", listed);
    operator.stop(running.id()).unwrap();
    let first = ends(running, Stopped);
    assert_eq!(partitions(&operator, first.id), []);

    let _worker = worker(&operator, "worker");
    let running = operator.restart(first.id).unwrap();
    wait_until("the gate is reached", || gate.reached.load(SeqCst));
    cluster.temporal.kill();
    // As a signal does, this tells only the job's own process.
    operator.shutdown();
    let second = ends(running, Stopped);
    let row = &partitions(&operator, second.id)[0];
    let written = cluster.repository.numbers("SELECT COUNT(*) FROM numbers")[0].unsigned_abs();
    assert_eq!((row.status, row.counts.write), (Stopped, written));
}

#[batchlet]
fn refuse(#[resource] calls: &AtomicU32) -> Result<()> {
    calls.fetch_add(1, SeqCst);
    bail!("the ledger is closed")
}

fn an_error_in_an_artifact_is_not_retried(cluster: Cluster) {
    job! { job Refusing { step post { batchlet: Refuse, partition: { partitions: 2 } } } }
    let calls = Arc::new(AtomicU32::new(0));
    let operator = cluster.operator().job::<Refusing>().shared_resource(calls.clone());
    let operator = operator.build().unwrap();
    let _worker = worker(&operator, "worker");

    let error = ends(operator.launch(Refusing).unwrap(), Failed).error.unwrap();
    assert!(error.contains("2 of 2 partitions failed") && error.contains("is closed"), "{error}");
    assert_eq!(calls.load(SeqCst), 2);
}

const RATE: Key<usize> = Key::new("rate");
const SHARE: Key<usize> = Key::new("share");

#[listener(before_job)]
fn set_rate(job: &JobContext) -> Result<()> {
    job.set(RATE, &7)
}

#[batchlet]
fn apply_rate(step: &StepContext) -> Result<()> {
    ensure!(step.job().set(RATE, &0).is_err(), "this would be lost, so it must be refused");
    step.set(SHARE, &(step.get(RATE)?.unwrap() * step.partition_index().unwrap()))
}

#[batchlet]
fn list_shares(step: &StepContext) -> Result<()> {
    step.job().set_exit_status(format!("{:?}", step.per_partition(SHARE)?));
    Ok(())
}

fn a_partition_sees_the_values_of_its_job(cluster: Cluster) {
    job! {
        job Rated {
            listeners: [SetRate],
            step apply -> list { batchlet: ApplyRate, partition: { partitions: 3 } }
            step list { batchlet: ListShares }
        }
    }
    let operator = cluster.operator().job::<Rated>().build().unwrap();
    let _worker = worker(&operator, "worker");
    let execution = ends(operator.launch(Rated).unwrap(), Completed);
    assert_eq!(execution.exit_status.unwrap(), "[0, 7, 14]");
}
