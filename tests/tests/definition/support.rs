//! An operator in memory, and a log that artifacts write to.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use batch_core::JobExecution;
use batch_core::prelude::*;

#[derive(Default)]
pub(crate) struct Log(Mutex<Vec<String>>);

impl Log {
    pub(crate) fn note(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    /// True the first time that it is asked about `what`.
    pub(crate) fn first(&self, what: &str) -> bool {
        let mut lines = self.0.lock().unwrap();
        let first = !lines.iter().any(|line| line == what);
        lines.extend(first.then(|| what.to_owned()));
        first
    }
}

pub(crate) struct Bench {
    pub(crate) operator: Operator,
    log: Arc<Log>,
}

impl Bench {
    pub(crate) fn of<J: Job>() -> Self {
        let log = Arc::<Log>::default();
        let builder =
            Operator::builder().database(":memory:").job::<J>().shared_resource(log.clone());
        Self { operator: builder.system_property("site", "leeds").build().unwrap(), log }
    }

    #[track_caller]
    pub(crate) fn run(&self, launch: impl Into<Launch>) -> JobExecution {
        self.operator.run(launch).unwrap()
    }

    /// Why the launch is refused. Nothing of it may have been stored.
    #[track_caller]
    pub(crate) fn refusal(&self, launch: impl Into<Launch>) -> String {
        let refusal = Error::new(self.operator.run(launch).unwrap_err());
        assert_eq!(self.operator.executions(Default::default()).unwrap(), []);
        format!("{refusal:#}")
    }

    pub(crate) fn log(&self) -> Vec<String> {
        self.log.0.lock().unwrap().clone()
    }
}

/// The log of a job that completes.
#[track_caller]
pub(crate) fn log_of<J: Job>(job: J) -> Vec<String> {
    let bench = Bench::of::<J>();
    let execution = bench.run(job);
    assert_eq!(execution.status, BatchStatus::Completed, "{:?}", execution.error);
    bench.log()
}

#[batchlet]
pub(crate) fn say(#[property] text: &str, #[resource] log: &Log) {
    log.note(text);
}

#[item_reader]
pub(crate) fn numbers(#[property(default)] from: u32, #[property] to: u32) -> std::ops::Range<u32> {
    from..to
}

#[item_writer]
pub(crate) fn show<T: Debug>(items: &[T], #[property(default)] label: &str, #[resource] log: &Log) {
    log.note(format!("{label}{items:?}"));
}
