//! What artifacts know of the job that runs them.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::values::{Transient, per_partition_name, totals_name};
use super::{JobValues, Key, Resources, Saved, StopSignal};
use crate::{BatchStatus, Counts, Result};

/// The running job. Each flow of a split, and each partition, has its own exit status and
/// transient data.
#[derive(Clone)]
pub struct JobContext {
    pub(crate) info: Arc<JobInfo>,
    own: Arc<Own>,
}

/// What all contexts of one execution share.
#[derive(Default)]
pub(crate) struct JobInfo {
    pub(crate) name: String,
    pub(crate) instance_id: i64,
    pub(crate) execution_id: i64,
    pub(crate) parameters: BTreeMap<String, String>,
    pub(crate) properties: BTreeMap<String, String>,
    pub(crate) resources: Resources,
    pub(crate) stop: StopSignal,
    pub(crate) values: Mutex<JobValues>,
    pub(crate) ending: Mutex<Option<BatchStatus>>,
    /// The job runs in another process, and these values are a copy.
    pub(crate) is_remote: bool,
}

#[derive(Default)]
struct Own {
    exit_status: Mutex<Option<String>>,
    transient: Transient,
}

impl JobContext {
    pub(crate) fn new(info: JobInfo) -> Self {
        Self { info: Arc::new(info), own: Arc::default() }
    }

    /// A context for one flow of a split, or for one partition.
    pub(crate) fn branch(&self) -> Self {
        Self { info: self.info.clone(), own: Arc::default() }
    }

    /// The job's name.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// The id of the job instance, which restarts share.
    pub fn instance_id(&self) -> i64 {
        self.info.instance_id
    }

    /// The id of this job execution.
    pub fn execution_id(&self) -> i64 {
        self.info.execution_id
    }

    /// The text of one parameter of this execution.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.info.parameters.get(name).map(String::as_str)
    }

    /// The job's own `properties`.
    pub fn properties(&self) -> &BTreeMap<String, String> {
        &self.info.properties
    }

    /// The resources that the program provided.
    pub fn resources(&self) -> &Resources {
        &self.info.resources
    }

    /// Where the job stands; in `after_job`, how it is about to end.
    pub fn status(&self) -> BatchStatus {
        let stopping = self.info.stop.is_pending().then_some(BatchStatus::Stopping);
        self.info.ending.lock().or(stopping).unwrap_or(BatchStatus::Started)
    }

    /// The job's exit status, if one has been set.
    pub fn exit_status(&self) -> Option<String> {
        self.own.exit_status.lock().clone()
    }

    /// Sets the job's exit status. The last one set counts.
    pub fn set_exit_status(&self, status: impl Into<String>) {
        *self.own.exit_status.lock() = Some(status.into());
    }

    /// A value that an earlier step stored, in this execution or in one that it restarts.
    pub fn get<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Option<T>> {
        self.info.values.lock().get(key.name).map(Saved::read).transpose()
    }

    /// What the partitions of an earlier step each set `key` to, in their order.
    pub fn per_partition<T: DeserializeOwned>(&self, key: Key<T>) -> Result<Vec<T>> {
        let values = self.info.values.lock();
        values.get(&per_partition_name(key.name)).map_or(Ok(Vec::new()), Saved::read)
    }

    /// The counters of a step that has ended, added up over its restarts and its partitions.
    pub fn totals(&self, step: &str) -> Result<Counts> {
        let values = self.info.values.lock();
        let totals = values.get(&totals_name(step));
        totals.with_context(|| format!("no step `{step}` has ended in this job instance"))?.read()
    }

    /// Sets a value, which is stored when a step or the job next ends. This is for deciders and
    /// job listeners: in a step, [`StepContext::set`](super::StepContext::set) commits with the work.
    pub fn set<T: Serialize>(&self, key: Key<T>, value: &T) -> Result<()> {
        anyhow::ensure!(
            !self.info.is_remote,
            "a partition on a worker cannot set `{}` on the job; use `step.set` and `per_partition`",
            key.name
        );
        let value = Saved::of(value)?;
        self.info.values.lock().set(key.name, value, None);
        Ok(())
    }

    /// Works on the job's one `T`, which starts as the default and is not stored.
    pub fn transient<T: Default + Send + 'static, R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        self.own.transient.with(f)
    }
}
