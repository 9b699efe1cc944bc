//! What a scenario is given, and what it gets back from a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use batch_core::definition::JobDefinition;
use batch_core::operator::{JobHandle, OperatorBuilder};
use batch_core::prelude::*;
use batch_core::{JobExecution, OperatorError};
use serde::de::DeserializeOwned;

use crate::artifacts::{Good, Log, PATIENCE};

type Parameters<'a> = &'a [(&'a str, &'a str)];

/// A job, and the operator that runs it.
pub(crate) struct Subject {
    pub(crate) operator: Operator,
    pub(crate) definition: JobDefinition,
    pub(crate) log: Arc<Log>,
    /// What every start is given, beside the scenario's own parameters.
    presets: BTreeMap<String, String>,
}

impl Subject {
    pub(crate) fn native<J: Job>(job: J) -> Self {
        Self { presets: job.into_parameters().unwrap(), ..Self::in_memory(J::definition()) }
    }

    #[cfg(tck)]
    pub(crate) fn imported<J: Job>() -> Self {
        Self::in_memory(J::definition())
    }

    /// Plays a scenario with a worker that shares nothing with it but the repository and Temporal.
    #[cfg(all(feature = "temporal", feature = "postgres"))]
    pub(crate) fn on_a_worker<J: Job>(job: J, scenario: fn(&Self)) {
        use batch_core::remote::{Temporal, Worker};
        use batch_tests::{Dialect, TestDatabase, TestTemporal};

        let (database, server) = (TestDatabase::new(Dialect::Postgres), TestTemporal::in_memory());
        let builder = Operator::builder().database(database.url());
        let end =
            || Self::on(builder.clone().temporal(Temporal::new(server.address())), J::definition());
        let _worker = Worker::new(&end().operator).limit(4).start().unwrap();
        scenario(&Self { presets: job.into_parameters().unwrap(), ..end() });

        let rows = "SELECT COUNT(*) FROM BATCH_STEP_EXECUTION WHERE STEP_NAME LIKE '%:partition%'";
        assert_eq!(database.numbers("SELECT COUNT(*) FROM BATCH_WORKER"), database.numbers(rows));
    }

    fn in_memory(definition: JobDefinition) -> Self {
        Self::on(Operator::builder().database(":memory:"), definition)
    }

    pub(crate) fn on(builder: OperatorBuilder, definition: JobDefinition) -> Self {
        let log = Arc::<Log>::default();
        let operator = builder.jobs([definition.clone()]).shared_resource(log.clone());
        Self { operator: operator.build().unwrap(), definition, log, presets: BTreeMap::new() }
    }

    /// Starts a new instance, without waiting for it.
    pub(crate) fn start(&self, parameters: Parameters) -> JobHandle {
        let launch = Launch::named(self.definition.launch_name).parameters(&self.presets);
        self.operator.start(launch.parameters(parameters.iter().copied())).unwrap()
    }

    pub(crate) fn run(&self, parameters: Parameters) -> Run {
        self.wait(self.start(parameters))
    }

    /// Restarts with the same parameters but for `changes`, without waiting.
    pub(crate) fn try_restart(
        &self,
        earlier: &Run,
        changes: Parameters,
    ) -> Result<JobHandle, OperatorError> {
        self.operator.restart(Restart::of(earlier.job.id).parameters(changes.iter().copied()))
    }

    pub(crate) fn restart(&self, earlier: &Run, changes: Parameters) -> Run {
        self.wait(self.try_restart(earlier, changes).unwrap())
    }

    pub(crate) fn stop(&self, running: JobHandle) -> Run {
        self.operator.stop(running.id()).unwrap();
        self.wait(running)
    }

    /// Runs another job, so that the next instance, execution and step have three different ids.
    pub(crate) fn spread_ids(&self) {
        job! {
            job Spacer {
                step first -> second { batchlet: Good }
                step second { batchlet: Good, on "*" => stop(restart = third) }
                step third { batchlet: Good }
            }
        }
        let first = self.wait(self.operator.start(Spacer {}).unwrap());
        self.restart(&first, &[]).is(BatchStatus::Completed);
    }

    pub(crate) fn wait(&self, running: JobHandle) -> Run {
        assert!(running.ends_within(PATIENCE), "the job does not end");
        let job = running.wait().unwrap();
        let rows = self.operator.steps_and_partitions(job.id).unwrap();
        let (mut partitions, steps): (Vec<_>, _) =
            rows.into_iter().partition(StepExecution::is_partition);
        partitions.sort_by(|a, b| a.name.cmp(&b.name));
        Run { job, steps, partitions, events: self.log.take() }
    }
}

/// An execution that has ended.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) job: JobExecution,
    /// In the order in which they started.
    pub(crate) steps: Vec<StepExecution>,
    pub(crate) partitions: Vec<StepExecution>,
    /// What its artifacts wrote in the [`Log`].
    pub(crate) events: Vec<String>,
}

impl Run {
    #[track_caller]
    pub(crate) fn is(self, status: BatchStatus) -> Self {
        assert_eq!(self.job.status, status, "{self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn ends(self, status: BatchStatus, exit_status: &str) -> Self {
        assert_eq!(self.job.exit_status.as_deref(), Some(exit_status), "{self:#?}");
        self.is(status)
    }

    /// Asserts that these steps ran, in this order, and no others.
    #[track_caller]
    pub(crate) fn ran(self, names: &[&str]) -> Self {
        assert_eq!(Vec::from_iter(self.steps.iter().map(|step| &step.name)), names);
        self
    }

    /// Asserts how each of the steps ended.
    #[track_caller]
    pub(crate) fn steps_end(self, status: BatchStatus, exit_status: &str) -> Self {
        assert!(!self.steps.is_empty(), "{self:#?}");
        for step in &self.steps {
            assert_eq!((step.status, step.exit_status.as_deref()), (status, Some(exit_status)));
        }
        self
    }

    pub(crate) fn last_step(&self) -> &StepExecution {
        self.steps.last().expect("a step ran")
    }

    /// The persistent user data of the last step.
    pub(crate) fn data<T: DeserializeOwned>(&self) -> T {
        self.last_step().data().unwrap().expect("the step stored data")
    }

    pub(crate) fn events_with(&self, text: &str) -> Vec<&str> {
        self.events.iter().map(String::as_str).filter(|event| event.contains(text)).collect()
    }
}
