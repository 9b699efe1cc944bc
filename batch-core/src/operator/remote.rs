//! The operator's side of remote partitions: it sends them, or binds a job in order to run them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use parking_lot::Mutex;

use super::{Operator, OperatorBuilder, OperatorError, Result, check, secrets};
use crate::artifact::{JobInfo, StopSignal};
use crate::database::Database;
use crate::definition::{Bound, JobDefinition};
use crate::engine::{Kind, Plan, Run, Workers};
use crate::remote::{Dispatcher, Link, Temporal};
use crate::{JobContext, JobExecution};

impl OperatorBuilder {
    /// Runs every partition on the [workers](crate::remote::Worker) of this Temporal service. The
    /// repository must be on a database server.
    pub fn temporal(mut self, temporal: Temporal) -> Self {
        self.temporal = Some(temporal);
        self
    }
}

pub(super) fn link(
    temporal: Option<Temporal>,
    repository: &Database,
    lease: Duration,
) -> Result<Option<Arc<Link>>> {
    let link = temporal.map(|temporal| Link::new(temporal, repository, lease).map(Arc::new));
    link.transpose().map_err(OperatorError::Invalid)
}

impl Operator {
    pub(crate) fn temporal(&self) -> Option<&Arc<Link>> {
        self.0.temporal.as_ref()
    }

    /// Reaches Temporal if the job will need it, so that a launch that cannot stores nothing.
    pub(super) fn workers_for(
        &self,
        job: &JobDefinition,
        plan: &Plan,
    ) -> Result<Option<Arc<dyn Workers>>> {
        let is_partitioned = |kind: &Kind| matches!(kind, Kind::Step(it) if it.partition.is_some());
        let link =
            self.temporal().filter(|_| plan.steps().iter().any(|it| is_partitioned(&it.kind)));
        let Some(link) = link else { return Ok(None) };
        let dispatcher = Dispatcher::new(link.clone(), self.repository().clone(), job);
        Ok(Some(Arc::new(dispatcher.map_err(OperatorError::Invalid)?)))
    }

    /// Binds the job of an execution that another process runs, and gives the maker of its contexts.
    pub(crate) fn join(
        &self,
        execution: JobExecution,
        digest: u64,
    ) -> crate::Result<(Run, Plan, impl Fn(StopSignal) -> JobContext + use<>)> {
        let name = &execution.launch_name;
        let job = self.job(name).ok().with_context(|| format!("it has no job `{name}`"))?;
        ensure!(
            job.digest == digest,
            "it has another definition of the job `{name}`; run the same build everywhere"
        );
        let parameters = execution.parameters.iter().map(|stored| {
            let variable = secrets::variable(&stored.name);
            let value =
                secrets::reveal(&job, &stored.name, &stored.value).ok().with_context(|| {
                    format!(
                        "parameter `{}` holds a secret; set {variable} for the worker",
                        stored.name
                    )
                });
            Ok((stored.name.clone(), value?))
        });
        let parameters = parameters.collect::<crate::Result<_>>()?;
        let Bound { plan, parameters } =
            check::bind(&job, parameters, &self.0.system_properties, &self.0.resources)?;

        let hidden = secrets::hidden(&job, &parameters);
        let run = Run::new(self.repository().clone(), plan.rules, BTreeSet::new(), hidden);
        let values = self.repository().job_state(execution.id)?.values;
        let (properties, resources) = (plan.properties.clone(), self.0.resources.clone());
        let context = move |stop| {
            JobContext::new(JobInfo {
                name: execution.job_name.clone(),
                instance_id: execution.instance_id,
                execution_id: execution.id,
                parameters: parameters.iter().map(|p| (p.name.clone(), p.value.clone())).collect(),
                properties: properties.clone(),
                resources: resources.clone(),
                stop,
                values: Mutex::new(values.clone()),
                ending: Mutex::default(),
                is_remote: true,
            })
        };
        Ok((run, plan, context))
    }
}
