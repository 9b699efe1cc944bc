//! Both ends of a remote partition: sending it to Temporal, and running it for another process.

mod dispatch;
mod join;
mod link;
mod task;

use std::sync::Arc;
use std::time::Duration;

use self::dispatch::Dispatcher;
pub(crate) use self::join::Joined;
pub use self::link::Temporal;
pub(crate) use self::link::{Link, this_process};
pub(crate) use self::task::{RunPartition, Task};
use super::{Operator, OperatorBuilder, OperatorError, Result};
use crate::database::Database;
use crate::definition::JobDefinition;
use crate::engine::{Kind, Plan, Workers};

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
}
