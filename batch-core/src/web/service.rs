//! What the API and the pages share: the operator, kept off the async threads, and the limits.

use std::sync::Arc;

use anyhow::Context;
use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use super::failure::{Answer, Failure};
use crate::operator::{ExecutionFilter, JobHandle, Seen};
use crate::schedule::Scheduler;
use crate::{BatchStatus, Operator, OperatorError};

/// How many items a page has, unless the request says.
const USUAL_ITEMS: u64 = 50;
pub(super) const MOST_ITEMS: u64 = 500;

#[derive(Clone)]
pub(super) struct Service {
    pub(super) operator: Operator,
    pub(super) scheduler: Scheduler,
    limit: usize,
    room: Arc<Semaphore>,
}

impl Service {
    pub(super) fn new(operator: Operator, scheduler: Scheduler, limit: usize) -> Self {
        let room = Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)));
        Self { operator, scheduler, limit, room }
    }

    /// Does work that blocks. It runs to its end even if the client hangs up.
    pub(super) async fn call<T: Send + 'static>(
        self,
        work: impl FnOnce(&Self) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        tokio::task::spawn_blocking(move || work(&self)).await.context("the request panicked")?
    }

    /// Starts a job if there is room for it, and gives its execution's id.
    pub(super) fn start(
        &self,
        start: impl FnOnce(&Operator) -> Result<JobHandle, OperatorError>,
    ) -> Answer<i64> {
        let room = self.room.clone().try_acquire_owned().map_err(|_| {
            let why = format!("the server is at its limit of {} running jobs", self.limit);
            Failure::new(StatusCode::TOO_MANY_REQUESTS, why)
        })?;
        let job = start(&self.operator)?;
        let id = job.id();
        tokio::spawn(async move {
            if let Err(error) = job.await {
                tracing::error!("execution {id}: {:#}", crate::Error::new(error));
            }
            drop(room);
        });
        Ok(id)
    }

    pub(super) fn execution(&self, id: i64) -> Answer<Seen> {
        Ok(Seen::by(&self.operator, self.operator.execution(id)?)?)
    }

    pub(super) fn executions(&self, filter: ExecutionFilter) -> Answer<Vec<Seen>> {
        let found = self.operator.executions(filter)?.into_iter();
        found.map(|execution| Ok(Seen::by(&self.operator, execution)?)).collect()
    }

    /// Those that have not ended, in any process.
    pub(super) fn running(&self) -> Answer<Vec<Seen>> {
        let running = BatchStatus::ALL.into_iter().filter(|status| status.is_running());
        self.executions(ExecutionFilter::default().statuses(running))
    }

    pub(super) fn search(&self, search: &Search) -> Answer<Page<Seen>> {
        let statuses = search.status.split(',').filter(|status| !status.is_empty()).map(str::parse);
        let statuses: crate::Result<Vec<BatchStatus>> = statuses.collect();
        let limit = page_size(search.limit)?;
        let mut filter = ExecutionFilter::default()
            .statuses(statuses.map_err(|error| Failure::bad_field("status", error))?)
            .limit(limit + 1);
        let job = Some(&search.job).filter(|job| !job.is_empty());
        filter = job.into_iter().fold(filter, ExecutionFilter::job);
        filter = search.instance.into_iter().fold(filter, ExecutionFilter::instance);
        filter = search.since.into_iter().fold(filter, ExecutionFilter::since);
        filter = search.until.into_iter().fold(filter, ExecutionFilter::until);
        filter = search.cursor.into_iter().fold(filter, ExecutionFilter::before);
        let found = self.executions(filter)?;
        if let Some(job) = job.filter(|_| found.is_empty()) {
            self.operator.job_name(job)?;
        }
        Ok(Page::of(found, limit, |last| last.execution.id.unsigned_abs()))
    }
}

/// The `{id}` of a path. As a field, it is named in the refusal of a bad one.
#[derive(Deserialize)]
pub(super) struct Id {
    pub(super) id: i64,
}

/// Which executions to list. A form sends an empty `job` or `status` for any.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Search {
    pub(super) job: String,
    pub(super) status: String,
    instance: Option<i64>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    pub(super) cursor: Option<i64>,
    limit: Option<u64>,
}

/// Which part of a list to give.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Paging {
    #[serde(default)]
    pub(super) cursor: u64,
    pub(super) limit: Option<u64>,
}

impl Paging {
    /// The page, from a list that takes a start and a count.
    pub(super) fn of<T>(
        &self,
        list: impl FnOnce(u64, u64) -> Result<Vec<T>, OperatorError>,
    ) -> Answer<Page<T>> {
        let limit = page_size(self.limit)?;
        Ok(Page::of(list(self.cursor, limit + 1)?, limit, |_| self.cursor.saturating_add(limit)))
    }

    /// The page, from the whole list.
    pub(super) fn of_all<T>(&self, all: impl IntoIterator<Item = T>) -> Answer<Page<T>> {
        self.of(|start, count| {
            Ok(all.into_iter().skip(start as usize).take(count as usize).collect())
        })
    }
}

/// Part of a list, and the `cursor` of the next part if there is one.
#[derive(Serialize)]
pub(super) struct Page<T> {
    pub(super) items: Vec<T>,
    pub(super) next: Option<u64>,
}

impl<T> Page<T> {
    fn of(mut items: Vec<T>, limit: u64, cursor_after: impl FnOnce(&T) -> u64) -> Self {
        let has_more = items.len() as u64 > limit;
        items.truncate(limit as usize);
        Self { next: items.last().filter(|_| has_more).map(cursor_after), items }
    }
}

fn page_size(limit: Option<u64>) -> Answer<u64> {
    match limit.unwrap_or(USUAL_ITEMS) {
        limit @ 1..=MOST_ITEMS => Ok(limit),
        _ => Err(Failure::bad_field("limit", format!("a page has 1 to {MOST_ITEMS} items"))),
    }
}
