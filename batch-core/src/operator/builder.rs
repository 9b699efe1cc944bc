//! Describes an operator.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use parking_lot::RwLock;

use super::{Adjust, Operator, OperatorError, Result, Shared};
use crate::artifact::Resources;
use crate::database::Database;
use crate::definition::{Job, JobDefinition};
use crate::repository::Repository;

/// The jobs, resources and repository of an [`Operator`].
#[derive(Clone)]
#[must_use]
pub struct OperatorBuilder {
    pub(crate) jobs: Vec<JobDefinition>,
    pub(super) resources: Resources,
    pub(crate) database: String,
    lease: Duration,
    pub(crate) adjust: Option<Adjust>,
    #[cfg(feature = "temporal")]
    pub(crate) temporal: Option<super::temporal::Temporal>,
    pub(super) system_properties: BTreeMap<String, String>,
}

impl Default for OperatorBuilder {
    fn default() -> Self {
        Self {
            jobs: Vec::new(),
            adjust: None,
            #[cfg(feature = "temporal")]
            temporal: None,
            resources: Resources::default(),
            database: "batch.db".to_owned(),
            lease: Duration::from_secs(30),
            system_properties: BTreeMap::new(),
        }
    }
}

impl OperatorBuilder {
    /// Adds a job, so that it can be launched by name and restarted by id.
    pub fn job<J: Job>(self) -> Self {
        self.jobs([J::definition()])
    }

    /// Adds several jobs.
    pub fn jobs(mut self, jobs: impl IntoIterator<Item = JobDefinition>) -> Self {
        self.jobs.extend(jobs);
        self
    }

    /// Lends a value to every `#[resource]` of its type.
    pub fn resource<T: Send + Sync + 'static>(self, resource: T) -> Self {
        self.shared_resource(Arc::new(resource))
    }

    /// The same for a value that the caller keeps too, or for a `dyn Trait`.
    pub fn shared_resource<T: ?Sized + Send + Sync + 'static>(mut self, resource: Arc<T>) -> Self {
        self.resources.insert(resource);
        self
    }

    /// The repository's path or URL. The default is `batch.db`; `:memory:` stores nothing.
    pub fn database(self, url: impl Into<String>) -> Self {
        Self { database: url.into(), ..self }
    }

    /// How long an execution on a database server stays this process's without a sign of life:
    /// from a second to a day, and 30 seconds by default. Then another process may take it over.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Sets what `#{systemProperties['name']}` gives.
    pub fn system_property(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.system_properties.insert(name.into(), value.into());
        self
    }

    /// Opens the repository, making its tables if need be.
    pub fn build(self) -> Result<Operator> {
        let mut jobs = BTreeMap::new();
        for job in self.jobs {
            if let Some(twin) = jobs.insert(job.launch_name, job) {
                let name = twin.launch_name;
                return Err(OperatorError::Invalid(anyhow!("two jobs are named `{name}`")));
            }
        }
        if !(1..=86_400).contains(&self.lease.as_secs()) {
            return Err(OperatorError::Invalid(anyhow!("a lease lasts from a second to a day")));
        }
        let database = Database::open(&self.database).map_err(OperatorError::Invalid)?;
        Ok(Operator(Arc::new(Shared {
            #[cfg(feature = "temporal")]
            temporal: super::temporal::link(self.temporal, &database, self.lease)?,
            repository: Repository::open(database, self.lease)?,
            jobs: RwLock::new(jobs),
            resources: self.resources,
            system_properties: self.system_properties,
            running: Arc::default(),
            adjust: self.adjust,
        })))
    }
}
