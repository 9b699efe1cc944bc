//! Times partitions on worker processes. It needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL
//! from `scripts/servers`. The same program, given arguments, is each worker.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use batch_core::prelude::*;
use batch_core::remote::Temporal;
use batch_tests::{Dialect, Program, TestDatabase, TestTemporal};

/// Waits in each of its rounds, and commits after it.
#[batchlet]
fn wait(step: &StepContext, #[property] millis: u64, #[property] rounds: u64) -> Result<Repeat> {
    std::thread::sleep(Duration::from_millis(millis));
    Ok(if step.counts().commit + 1 < rounds { Repeat::Again } else { Repeat::Done })
}

#[partition_mapper]
fn numbered(#[property] count: usize) -> Vec<usize> {
    (0..count).collect()
}

job! {
    job Waiting(count: usize, at_once: usize, millis: u64, rounds: u64) {
        step wait {
            partition: { mapper: Numbered { count }, threads: at_once },
            batchlet: Wait { millis, rounds },
        }
    }
}

struct Bench {
    repository: TestDatabase,
    temporal: TestTemporal,
}

impl Bench {
    /// The seconds from launch to end, on this many workers that run one partition at a time.
    fn time(&self, workers: usize, job: Waiting) -> Result<f64> {
        let (url, address, queue) = (self.repository.url(), self.temporal.address(), Self::queue());
        let program = Program::new(&std::env::current_exe()?.to_string_lossy());
        let line = format!("--db {url} --temporal {address} --task-queue {queue} worker --limit 1");
        let workers = Vec::from_iter((0..workers).map(|_| program.start(&line)));
        workers.iter().for_each(|worker| worker.await_text("the worker is running"));
        let temporal = Temporal::new(address).task_queue(queue);
        let operator = Operator::builder().database(url).temporal(temporal).build()?;

        let run = |job| {
            let began = Instant::now();
            let execution = operator.start(job)?.wait()?;
            ensure!(execution.status == BatchStatus::Completed, "{execution:?}");
            Ok(began.elapsed().as_secs_f64())
        };
        // Opens the workers' connections, and has Temporal load the queue.
        run(Waiting { count: 2 * workers.len(), at_once: 256, millis: 50, rounds: 1 })?;
        run(job)
    }

    /// A new one each time, since Temporal may still hand work to a worker that has been killed.
    fn queue() -> String {
        fastrand::u64(..).to_string()
    }
}

fn main() -> Result<ExitCode> {
    if std::env::args().any(|argument| argument == "worker") {
        return Ok(App::new().job::<Waiting>().main());
    }
    let repository = TestDatabase::new(Dialect::Postgres);
    let bench = Bench { repository, temporal: TestTemporal::in_memory() };
    let job = |count, at_once, millis, rounds| Waiting { count, at_once, millis, rounds };

    let each = bench.time(1, job(100, 1, 0, 1))? / 100.0;
    println!("an empty partition, one after another: {:.1} ms", each * 1e3);
    println!("1,000 empty partitions on 8 workers: {:.1} s", bench.time(8, job(1000, 256, 0, 1))?);

    let [one, eight] = [1, 8].map(|workers| bench.time(workers, job(16, 256, 1500, 1)));
    let (one, eight) = (one?, eight?);
    println!(
        "16 partitions that wait 1.5 s: {one:.2} s on 1 worker, {eight:.2} s on 8, {:.1}x",
        one / eight
    );

    for workers in [1, 8] {
        let rate = 1000.0 * workers as f64 / bench.time(workers, job(workers, 256, 0, 1000))?;
        println!("commits a second, from {workers} at once: {rate:.0}");
    }
    Ok(ExitCode::SUCCESS)
}
