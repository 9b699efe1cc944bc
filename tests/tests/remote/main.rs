//! Partitions on workers, with both ends in this process. The tests of `orders` kill real ones.
#![cfg(all(unix, feature = "temporal"))]

/// Makes a test of each `fn NAME(cluster: Cluster)`, for each database server.
macro_rules! on_clusters {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            const _: fn(crate::Cluster) = super::$test;

            #[cfg(feature = "postgres")]
            #[test]
            #[ignore = "needs `temporal` on PATH, and BATCH_TEST_POSTGRES_URL"]
            fn postgres() {
                super::$test(crate::Cluster::new(batch_tests::Dialect::Postgres));
            }

            #[cfg(feature = "mysql")]
            #[test]
            #[ignore = "needs `temporal` on PATH, and BATCH_TEST_MYSQL_URL"]
            fn mysql() {
                super::$test(crate::Cluster::new(batch_tests::Dialect::Mysql));
            }
        }
    )+};
}

mod set_ups;
mod takeover;

use std::time::Duration;

use batch_core::JobExecution;
use batch_core::operator::{JobHandle, OperatorBuilder};
use batch_core::prelude::*;
use batch_core::remote::{RunningWorker, Temporal, Worker};
use batch_tests::{TestDatabase, TestTemporal};

/// A repository and a Temporal server.
struct Cluster {
    repository: TestDatabase,
    temporal: TestTemporal,
}

impl Cluster {
    #[cfg(any(feature = "postgres", feature = "mysql"))]
    fn new(dialect: batch_tests::Dialect) -> Self {
        Self { repository: TestDatabase::new(dialect), temporal: TestTemporal::in_memory() }
    }

    fn operator(&self) -> OperatorBuilder {
        let temporal = Temporal::new(self.temporal.address());
        Operator::builder().database(self.repository.url()).temporal(temporal)
    }
}

fn worker(operator: &Operator, name: &str) -> RunningWorker {
    Worker::new(operator).name(name).limit(4).start().unwrap()
}

#[track_caller]
fn ends(running: JobHandle, status: BatchStatus) -> JobExecution {
    assert!(running.ends_within(Duration::from_secs(120)), "the job does not end");
    let execution = running.wait().unwrap();
    assert_eq!(execution.status, status, "{execution:#?}");
    execution
}

fn partitions(operator: &Operator, execution: i64) -> Vec<StepExecution> {
    let mut rows = operator.steps_and_partitions(execution).unwrap();
    rows.retain(StepExecution::is_partition);
    rows
}
