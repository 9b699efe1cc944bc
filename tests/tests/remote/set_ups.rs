//! A set-up that cannot work says why, and a restart goes on once it is mended.

use batch_core::BatchStatus::{Completed, Failed};
use batch_core::operator::OperatorBuilder;
use batch_core::prelude::*;
use batch_core::remote::{Temporal, Worker};
use batch_tests::TestDatabase;

use crate::{Cluster, ends, partitions, worker};

on_clusters! {
    an_unfit_worker_is_named_and_loses_nothing,
    an_unreachable_service_is_refused_before_anything_is_stored,
}

#[batchlet]
fn charge(#[property] percent: u32) -> String {
    percent.to_string()
}

job! {
    job Billing as "billing" {
        step bill { batchlet: Charge { percent: 8 }, partition: { partitions: 2 } }
    }
    job DearerBilling as "billing" {
        name: "billing",
        step bill { batchlet: Charge { percent: 10 }, partition: { partitions: 2 } }
    }
    job Guarded(#[secret] token: String) {
        step bill { batchlet: Charge { percent: 8 }, partition: { partitions: 1 } }
    }
    job Whole {
        step bill { batchlet: Charge { percent: 8 } }
    }
}

#[test]
fn a_sqlite_repository_is_refused() {
    let builder = Operator::builder().database(":memory:").temporal(Temporal::new("127.0.0.1:1"));
    let error = builder.build().err().unwrap();
    assert!(format!("{error:#}").contains("workers cannot share the SQLite repository"), "{error}");
}

fn an_unfit_worker_is_named_and_loses_nothing(cluster: Cluster) {
    let elsewhere = TestDatabase::new(cluster.repository.dialect());
    let plain = || cluster.operator();
    let guarded = || Launch::from(Guarded { token: "hunter2".into() });
    let cases: [(&str, OperatorBuilder, Launch); 4] = [
        ("it has no job `billing`", plain(), Billing.into()),
        ("another definition of the job `billing`", plain().job::<DearerBilling>(), Billing.into()),
        (
            "it uses another repository",
            plain().job::<Billing>().database(elsewhere.url()),
            Billing.into(),
        ),
        ("set BATCH_SECRET_TOKEN for the worker", plain().job::<Guarded>(), guarded()),
    ];
    // Each has a task queue of its own, so that they wait for their retries together.
    let on_queue = |builder: OperatorBuilder, queue: usize| {
        let temporal = Temporal::new(cluster.temporal.address()).task_queue(queue.to_string());
        builder.temporal(temporal).build().unwrap()
    };
    let started = cases.into_iter().enumerate().map(|(queue, (complaint, unfit, launch))| {
        let operator = on_queue(plain(), queue);
        let running = operator.start(launch).unwrap();
        (complaint, worker(&on_queue(unfit, queue), "odd-one"), operator, running)
    });
    for (complaint, unfit, operator, running) in Vec::from_iter(started) {
        let failed = ends(running, Failed);
        let error = failed.error.unwrap();
        assert!(error.contains("worker odd-one") && error.contains(complaint), "{error}");
        if failed.job_name == "billing" {
            unfit.stop().unwrap();
            let _fit = worker(&operator, "fit");
            let restarted = ends(operator.restart(failed.id).unwrap(), Completed);
            let rows = partitions(&operator, restarted.id).into_iter();
            assert_eq!(Vec::from_iter(rows.filter_map(|row| row.exit_status)), ["8", "8"]);
        }
    }
}

fn an_unreachable_service_is_refused_before_anything_is_stored(mut cluster: Cluster) {
    cluster.temporal.kill();
    let operator = cluster.operator().job::<Billing>().build().unwrap();
    let expected = format!("cannot reach Temporal at {}", cluster.temporal.address());

    let of_launch = Error::from(operator.launch(Billing).err().unwrap());
    for error in [of_launch, Worker::new(&operator).start().err().unwrap()] {
        assert!(format!("{error:#}").contains(&expected), "{error:#}");
    }
    assert_eq!(cluster.repository.numbers("SELECT COUNT(*) FROM BATCH_JOB_EXECUTION"), [0]);
    // A job with no partitions has no need of it.
    ends(operator.launch(Whole).unwrap(), Completed);
}
