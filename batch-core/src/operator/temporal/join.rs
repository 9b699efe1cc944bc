//! Runs partitions of a step that another process owns.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, ensure};
use parking_lot::Mutex;

use super::Task;
use crate::artifact::{JobInfo, JobValues, Saved, StopSignal};
use crate::definition::Bound;
use crate::engine::{Kind, Partition, Run};
use crate::operator::paths::Places;
use crate::operator::{check, secrets};
use crate::{JobContext, JobExecution, Operator, Result};

/// How often a partition looks for a stop.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// A partitioned step, with its job bound in this process.
pub(crate) struct Joined {
    operator: Operator,
    execution: JobExecution,
    job_values: JobValues,
    bound: Bound,
    run: Run,
    /// The step's execution, its name, and its plan's token and values.
    id: i64,
    name: String,
    token: String,
    values: Vec<Saved>,
}

impl Operator {
    /// Gives nothing for a task that has outlived its execution.
    pub(crate) fn join(&self, task: &Task) -> Result<Option<Joined>> {
        let repository = self.repository();
        let (execution, name, state) =
            repository.partitioned_step(task.step, &task.plan)?.with_context(|| {
                format!("it uses another repository: this step is not in {}", self.database())
            })?;
        if !repository.is_wanted(execution)? {
            return Ok(None);
        }
        let execution = self.execution(execution)?;
        let (bound, hidden) = self.bind_as(&execution, task.definition)?;
        Ok(Some(Joined {
            operator: self.clone(),
            job_values: repository.job_state(execution.id)?.values,
            execution,
            run: Run::new(repository.clone(), bound.plan.rules, BTreeSet::new(), hidden),
            bound,
            id: task.step,
            name,
            token: task.plan.clone(),
            values: state.plan.unwrap_or_default(),
        }))
    }

    /// Binds the execution's job as its own process did, and gives its secrets too.
    fn bind_as(&self, execution: &JobExecution, digest: u64) -> Result<(Bound, Vec<String>)> {
        let name = &execution.launch_name;
        let job = self.job(name).ok().with_context(|| format!("it has no job `{name}`"))?;
        ensure!(
            job.digest == digest,
            "it has another definition of the job `{name}`; run the same build everywhere"
        );
        let parameters = execution.parameters.iter().map(|stored| {
            let (name, variable) = (&stored.name, secrets::variable(&stored.name));
            let value = secrets::reveal(&job, name, &stored.value).ok().with_context(|| {
                format!("parameter `{name}` holds a secret; set {variable} for the worker")
            });
            Ok((name.clone(), value?))
        });
        let parameters = parameters.collect::<Result<_>>()?;
        let bound = check::bind(&job, parameters, &self.0.system_properties, &self.0.resources)?;

        let places = Places::new(&bound.paths, self.database());
        let is_same = self.leads_to(&places, &execution.parameters, execution)?;
        ensure!(
            places.doubt(execution.id, |_| is_same).is_none(),
            "the job's relative paths lead to other files from its working folder; start it in \
             the job's, or give the job absolute paths"
        );
        let hidden = secrets::hidden(&job, &bound.parameters);
        Ok((bound, hidden))
    }
}

impl Joined {
    pub(crate) fn has(&self, task: &Task) -> bool {
        self.id == task.step && self.token == task.plan
    }

    /// Runs one partition as `worker`'s, which runs `peers` at once.
    pub(crate) fn work(
        &self,
        index: usize,
        worker: &str,
        peers: usize,
        stop: StopSignal,
    ) -> Result<()> {
        let plan = self.bound.plan.steps().into_iter().find_map(|element| match &element.kind {
            Kind::Step(plan) if element.id == self.name => Some(&**plan),
            _ => None,
        });
        let JobExecution { id: execution, instance_id, ref job_name, .. } = self.execution;
        let parameters = self.bound.parameters.iter();
        let job = JobContext::new(JobInfo {
            name: job_name.clone(),
            instance_id,
            execution_id: execution,
            parameters: parameters.map(|it| (it.name.clone(), it.value.clone())).collect(),
            properties: self.bound.plan.properties.clone(),
            resources: self.operator.0.resources.clone(),
            stop: stop.clone(),
            values: Mutex::new(self.job_values.clone()),
            ending: Mutex::default(),
            is_remote: true,
        });
        let partition = Partition {
            run: &self.run,
            plan: plan.with_context(|| format!("its job has no step `{}`", self.name))?,
            job: &job,
            step: &self.name,
            parent: self.id,
            token: &self.token,
            index,
            value: self.values.get(index).context("the plan has no such partition")?,
            peers,
        };

        // A stop comes through the repository, so it arrives while Temporal is away too.
        let (_working, ended) = crossbeam_channel::bounded::<()>(0);
        let repository = self.operator.repository().clone();
        crate::threads::spawn("batch-stop", move || {
            while ended.recv_timeout(LOOK_EVERY).is_err_and(|error| error.is_timeout()) {
                if repository.is_wanted(execution).is_ok_and(|wanted| !wanted) {
                    return stop.request();
                }
            }
        })?;
        partition.work(worker)
    }
}
