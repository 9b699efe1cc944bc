//! What the operator can tell of jobs and their history.

use std::collections::BTreeSet;

use super::{ExecutionFilter, Operator, OperatorError, Result};
use crate::definition::JobDefinition;
use crate::logs::LogLine;
use crate::{BatchStatus, JobExecution, JobInstance, Skip, StepExecution};

impl Operator {
    /// The jobs that this operator can launch, by name.
    pub fn jobs(&self) -> Vec<JobDefinition> {
        self.0.jobs.read().values().cloned().collect()
    }

    /// The job that `name` launches.
    pub fn job(&self, name: &str) -> Result<JobDefinition> {
        let jobs = self.0.jobs.read();
        jobs.get(name).cloned().ok_or_else(|| no_such_job(name, jobs.keys().copied()))
    }

    /// The names of this operator's jobs, and of all in the repository.
    pub fn job_names(&self) -> Result<Vec<String>> {
        let mut names = BTreeSet::from_iter(self.repository().job_names()?);
        names.extend(self.0.jobs.read().values().map(|job| job.name.to_owned()));
        Ok(names.into_iter().collect())
    }

    /// How many instances a job has.
    pub fn instance_count(&self, job: &str) -> Result<u64> {
        self.check_name(job)?;
        Ok(self.repository().instance_count(job)?)
    }

    /// A page of a job's instances, newest first; `start` counts from 0.
    pub fn instances(&self, job: &str, start: u64, count: u64) -> Result<Vec<JobInstance>> {
        self.check_name(job)?;
        Ok(self.repository().instances(job, start, count)?)
    }

    /// The instance that an execution belongs to.
    pub fn instance_of(&self, execution: i64) -> Result<JobInstance> {
        let JobExecution { instance_id, job_name, .. } = self.execution(execution)?;
        Ok(JobInstance { id: instance_id, job_name })
    }

    /// The ids of a job's executions that have not ended, in any process.
    pub fn running_executions(&self, job: &str) -> Result<Vec<i64>> {
        self.check_name(job)?;
        let running = BatchStatus::ALL.into_iter().filter(|status| status.is_running());
        let found = self.executions(ExecutionFilter::default().statuses(running))?;
        Ok(found.iter().filter(|it| it.job_name == job).map(|execution| execution.id).collect())
    }

    /// One execution, with its parameters.
    pub fn execution(&self, execution: i64) -> Result<JobExecution> {
        self.repository().execution(execution)?.ok_or(OperatorError::NoSuchExecution { execution })
    }

    /// The executions of an instance, newest first.
    pub fn executions_of(&self, instance: i64) -> Result<Vec<JobExecution>> {
        let found = self.executions(ExecutionFilter::default().instance(instance))?;
        if found.is_empty() { Err(OperatorError::NoSuchInstance { instance }) } else { Ok(found) }
    }

    /// The executions that pass a filter, newest first.
    pub fn executions(&self, mut filter: ExecutionFilter) -> Result<Vec<JobExecution>> {
        if let Some(name) = filter.launch_names.first().cloned() {
            let jobs = self.0.jobs.read();
            let others = jobs.values().filter(|job| job.name == name && job.launch_name != name);
            filter.launch_names.extend(others.map(|job| job.launch_name.to_owned()));
        }
        Ok(self.repository().executions(&filter)?)
    }

    /// The steps that an execution ran, in the order in which they started, without partitions.
    pub fn steps(&self, execution: i64) -> Result<Vec<StepExecution>> {
        let mut steps = self.steps_and_partitions(execution)?;
        steps.retain(|step| !step.is_partition());
        Ok(steps)
    }

    /// The same, with a row for each partition.
    pub fn steps_and_partitions(&self, execution: i64) -> Result<Vec<StepExecution>> {
        let steps = self.repository().steps(execution)?;
        if steps.is_empty() {
            self.execution(execution)?;
        }
        Ok(steps)
    }

    /// A page of the records that an execution skipped, by step and position.
    pub fn skips(&self, execution: i64, start: u64, count: u64) -> Result<Vec<Skip>> {
        self.execution(execution)?;
        Ok(self.repository().skips(execution, start, count)?)
    }

    /// At most `count` lines of an execution's log, from the one after number `after`; 0 gives the
    /// first. Lines are stored only under a [`LogLayer`](crate::logs::LogLayer).
    pub fn logs(&self, execution: i64, after: u64, count: u64) -> Result<Vec<LogLine>> {
        Ok(self.repository().logs(&self.execution(execution)?, after, count)?)
    }

    /// Whether an execution is recorded as running although its process is known to be dead. It
    /// changes nothing and waits for nothing; the next launch or restart marks it FAILED.
    pub fn has_lost_its_process(&self, execution: &JobExecution) -> Result<bool> {
        Ok(execution.status.is_running() && self.repository().is_orphan(execution.id)?)
    }

    /// The name in the repository of the job that has, or is launched by, this name.
    pub(crate) fn job_name(&self, name: &str) -> Result<String> {
        match self.job(name) {
            Ok(job) => Ok(job.name.to_owned()),
            Err(_) => self.check_name(name).map(|()| name.to_owned()),
        }
    }

    fn check_name(&self, job: &str) -> Result<()> {
        let names = self.job_names()?;
        match names.iter().any(|name| name == job) {
            true => Ok(()),
            false => Err(no_such_job(job, names.iter().map(String::as_str))),
        }
    }
}

pub(super) fn no_such_job<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> OperatorError {
    let suggestion = batch_model::suggest(name, known).map(str::to_owned);
    OperatorError::NoSuchJob { name: name.to_owned(), suggestion }
}
