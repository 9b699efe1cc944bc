//! One job execution, from STARTED to its final status.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use super::failure::{Failure, call_all, catching};
use super::walk::{JobEnd, Walk};
use super::{Plan, Rules, Workers};
use crate::database::Database;
use crate::logs::{Journal, Redaction};
use crate::repository::{Ending, JobRecord, JobState, Repository};
use crate::{BatchStatus, JobContext, Result};

/// What every thread of one execution shares.
pub(crate) struct Run {
    pub(super) repository: Repository,
    pub(super) rules: Rules,
    /// Steps to run from their beginning, whatever became of them before.
    pub(super) redo: BTreeSet<String>,
    /// Text that must not be stored or logged.
    pub(super) secrets: Redaction,
    /// Where partitions go, if they do not run on this process's threads.
    pub(super) workers: Option<Arc<dyn Workers>>,
    /// Held for a query about a partition, so that hundreds that wait share one connection.
    pub(super) one_at_a_time: Mutex<()>,
    databases: Mutex<HashMap<String, Database>>,
}

impl Run {
    pub(crate) fn new(
        repository: Repository,
        rules: Rules,
        redo: BTreeSet<String>,
        secrets: Vec<String>,
    ) -> Self {
        let secrets = Redaction::new(secrets);
        Self {
            repository,
            rules,
            redo,
            secrets,
            workers: None,
            one_at_a_time: Mutex::default(),
            databases: Mutex::default(),
        }
    }

    pub(crate) fn with_workers(self, workers: Option<Arc<dyn Workers>>) -> Self {
        Self { workers, ..self }
    }

    pub(crate) fn redoes_steps(&self) -> bool {
        !self.redo.is_empty()
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.secrets.apply(text)
    }

    /// A step's database. Steps and partitions that name one URL share its connections.
    pub(super) fn database(&self, url: Option<&str>) -> Result<Database> {
        let own = self.repository.database();
        let Some(url) = url else { return Ok(own.clone()) };
        let mut databases = self.databases.lock();
        if let Some(known) = databases.get(url) {
            return Ok(known.clone());
        }
        let opened = Database::open(url)?;
        let database = if opened.location() == own.location() { own.clone() } else { opened };
        databases.insert(url.to_owned(), database.clone());
        Ok(database)
    }
}

/// Runs the job and records its end. An error means that the end could not be recorded.
pub(crate) fn run_job(
    run: &Run,
    plan: &Plan,
    job: &JobContext,
    mut record: JobRecord,
    begin_at: Option<&str>,
) -> Result<()> {
    // At this level no filter that lets an event through takes its span away.
    let span = tracing::error_span!("job", job = job.name(), execution = record.id).entered();
    let journal = Journal::open(&span, job, &run.repository, &run.secrets);
    let mut listeners = Vec::new();
    let walked = catching(|| {
        record.start()?;
        tracing::info!("job started");
        listeners = plan.listeners.iter().map(|build| build(job)).collect::<Result<_>>()?;
        listeners.iter_mut().try_for_each(|listener| listener.before_job(job))?;
        Walk { run, job }.job(&plan.elements, begin_at)
    });
    let mut end = walked.unwrap_or_else(JobEnd::failed);

    *job.info.ending.lock() = Some(end.status);
    if let Err(error) = call_all(&mut listeners, |listener| listener.after_job(job))
        && end.status != BatchStatus::Failed
    {
        end = JobEnd::failed(Failure { error, headline: Some("`after_job` failed".into()) });
    }

    let place = format!("job `{}` (execution {})", job.name(), record.id);
    let ending = Ending {
        status: end.status,
        exit_status: run.redact(&job.exit_status().unwrap_or_else(|| end.status.to_string())),
        error: end.error.map(|error| run.redact(&format!("{place}{error}"))),
    };
    tracing::info!(status = %ending.status, "job ended");
    drop(journal);
    record
        .end(&ending, &JobState { values: job.info.values.lock().clone(), restart_at: end.restart })
}
