//! The operator.

use std::assert_matches;

use batch_core::OperatorError;

use crate::chunks::{READ_12_FAILS, array_by};
use crate::listeners::Watched;
use crate::prelude::*;
use crate::restart::{RUN, SecondTry};
use crate::transitions::FourSteps;

scenarios! {
    op_1_an_instance_has_executions_with_their_own_parameters(
        array_by(5) => Chunksize5commitinterval5,
    );
    op_2_a_running_execution_cannot_be_abandoned(SecondTry::default() => AbandonActiveRestart);
    op_3_a_completed_execution_can_be_abandoned(FourSteps {} => JobBatchlet4steps);
    op_4_a_job_is_listed_as_soon_as_it_starts(FourSteps {} => JobUniqueGetJobNames);
    op_5_every_start_is_a_new_instance(array_by(5) => Chunksize5commitinterval5);
    op_6_an_unknown_name_is_no_such_job(FourSteps {} => JobBatchlet4steps);
    op_7_running_executions_are_listed(Watched::default() => JobBatchletStepListener);
}

fn op_1_an_instance_has_executions_with_their_own_parameters(job: &Subject) {
    let more = [("app.sleeptime", "1ms"), ("note", "mended")];
    let first = job.run(&[READ_12_FAILS]).is(Failed);
    let second = job.restart(&first, &more).is(Completed);
    let again = job.try_restart(&second, &[]);
    assert_matches!(again, Err(OperatorError::AlreadyComplete { .. }));

    let instance = job.operator.instance_of(second.job.id).unwrap();
    let executions = [second.job, first.job];
    assert_eq!(job.operator.executions_of(instance.id).unwrap(), executions);
    assert_eq!(job.operator.instances(job.definition.name, 0, 9).unwrap(), [instance]);
    for execution in &executions {
        assert_eq!(execution.job_name, job.definition.name);
        assert_eq!(execution.parameter(READ_12_FAILS.0), Some("12"));
    }
    for (name, value) in more {
        assert_eq!(executions.each_ref().map(|one| one.parameter(name)), [Some(value), None]);
    }
}

fn op_2_a_running_execution_cannot_be_abandoned(job: &Subject) {
    let first = job.run(&[(RUN, "1")]).is(Failed);
    let running = job.try_restart(&first, &[(RUN, "2"), ("sleep.time", "go")]).unwrap();
    let abandoned = job.operator.abandon(running.id());
    job.log.push("go");
    assert_matches!(abandoned, Err(OperatorError::AlreadyRunning { .. }));
    job.wait(running).is(Completed);
}

fn op_3_a_completed_execution_can_be_abandoned(job: &Subject) {
    let id = job.run(&[]).is(Completed).job.id;
    job.operator.abandon(id).unwrap();
    assert_eq!(job.operator.execution(id).unwrap().status, BatchStatus::Abandoned);
}

fn op_4_a_job_is_listed_as_soon_as_it_starts(job: &Subject) {
    let running = job.start(&[]);
    assert_eq!(job.operator.job_names().unwrap(), [job.definition.name]);
    assert_eq!(job.operator.instance_count(job.definition.name).unwrap(), 1);
    job.wait(running).is(Completed);
}

fn op_5_every_start_is_a_new_instance(job: &Subject) {
    let count = || job.operator.instance_count(job.definition.name).unwrap();
    assert_eq!(count(), 0);
    job.run(&[]).is(Completed);
    assert_eq!(count(), 1);

    let running = [(); 10].map(|()| job.start(&[]));
    assert_eq!(count(), 11);
    let page = job.operator.instances(job.definition.name, 0, 10).unwrap();
    let started = running.map(|running| job.wait(running).is(Completed).job.instance_id);
    assert_eq!(Vec::from_iter(page.iter().rev().map(|instance| instance.id)), started);
}

fn op_6_an_unknown_name_is_no_such_job(Subject { operator, .. }: &Subject) {
    for error in [
        operator.instance_count("unknown").unwrap_err(),
        operator.instances("unknown", 0, 10).unwrap_err(),
        operator.running_executions("unknown").unwrap_err(),
    ] {
        assert_matches!(error, OperatorError::NoSuchJob { .. });
    }
}

fn op_7_running_executions_are_listed(job: &Subject) {
    let listed = || job.operator.running_executions(job.definition.name).unwrap();
    let [first, second] = ["first", "second"].map(|go| job.start(&[("app.timeinterval", go)]));
    assert_eq!(listed(), [second.id(), first.id()]);

    job.log.push("first");
    job.wait(first).is(Completed);
    assert_eq!(listed(), [second.id()]);

    job.log.push("second");
    job.wait(second).is(Completed);
    assert!(listed().is_empty());
}
