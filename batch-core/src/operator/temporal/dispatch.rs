//! Sends partitions to the task queue, and waits for their rows to say that they have ended.
//!
//! An activity's id names the plan and the partition, and not the execution. Temporal runs one
//! activity of an id at a time, so a restart waits for what a dead process left running.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use parking_lot::Mutex;
use temporalio_client::errors::{ActivityResultError, StartActivityError};
use temporalio_client::tonic::{Code, Status};
use temporalio_client::{
    ActivityHandle, ActivityStartOptions, Client, PendingActivityState, RetryPolicy,
};
use tokio::time::{sleep, timeout};

use super::link::{Link, this_process};
use super::task::{RunPartition, Task};
use crate::artifact::block_on;
use crate::definition::JobDefinition;
use crate::engine::{Note, Partition, Row, Workers};
use crate::repository::{JobState, Repository};
use crate::{BatchStatus, JobContext, Result};

/// How often a partition is given to a worker that is then lost, or cannot run it.
const ATTEMPTS: u32 = 5;
const LOOK_EVERY: Duration = Duration::from_secs(1);
const WARN_EVERY: Duration = Duration::from_secs(60);
/// Temporal wants a time limit, and a partition has none.
const FOR_EVER: Duration = Duration::from_secs(10 * 365 * 86_400);

type Handle = ActivityHandle<Client, RunPartition>;

/// Sends the partitions of one execution.
pub(crate) struct Dispatcher {
    link: Arc<Link>,
    client: Client,
    repository: Repository,
    definition: u64,
    /// The step execution and index of each partition that is out. The first speaks for all.
    out: Mutex<BTreeSet<(i64, usize)>>,
    no_worker: Warning,
    no_service: Warning,
}

/// What Temporal has to say of a partition.
enum News {
    /// Nothing yet.
    None,
    /// No activity of it is open.
    Closed,
    /// No worker will run it.
    GivenUp(String),
}

impl Workers for Dispatcher {
    fn begin(&self, job: &JobContext) -> Result<()> {
        let state = || JobState { values: job.info.values.lock().clone(), restart_at: None };
        self.repository.share_values(job.execution_id(), state)
    }

    fn run(&self, partition: &Partition, send: &dyn Fn(Note)) -> Result<Option<Row>> {
        partition.check()?;
        let key = (partition.parent, partition.index);
        self.out.lock().insert(key);
        let row = self.follow(partition, send);
        self.out.lock().remove(&key);
        row
    }
}

impl Dispatcher {
    pub(crate) fn new(
        link: Arc<Link>,
        repository: Repository,
        job: &JobDefinition,
    ) -> Result<Self> {
        // The caller may be inside an async runtime, which cannot wait for another.
        let to = link.clone();
        let connecting =
            crate::threads::spawn("batch-temporal", move || block_on(to.connect(this_process())));
        let client =
            connecting?.join().map_err(|_| anyhow!("the client of {link} has panicked"))??;
        let (out, no_worker, no_service) = Default::default();
        Ok(Self { link, client, repository, definition: job.digest, out, no_worker, no_service })
    }

    fn follow(&self, partition: &Partition, send: &dyn Fn(Note)) -> Result<Option<Row>> {
        let mut flight = Flight { to: self, partition, handle: None, is_own: false };
        let stop = partition.job.info.stop.for_step();
        loop {
            let stopping = stop.is_pending();
            let news = if stopping {
                partition.announce_stop()?;
                // From here on no worker takes the row, so one that is not running is final.
                match partition.row()? {
                    Some((row, _)) if row.status.is_running() => block_on(flight.wind_down())?,
                    _ => News::Closed,
                }
            } else {
                block_on(async {
                    tokio::select! {
                        news = flight.wait(partition.is_collected()) => news,
                        () = stop.requested() => Ok(News::None),
                    }
                })?
            };
            match &news {
                News::GivenUp(why) => partition.close(BatchStatus::Failed, Some(why))?,
                News::Closed if stopping && partition.row()?.is_some_and(is_running) => {
                    partition.close(BatchStatus::Stopped, None)?;
                }
                _ => {}
            }

            let row = partition.row()?;
            row.iter().for_each(|(row, _)| send(Note::Stored(row.id)));
            match row.as_ref().map(|(row, _)| row.status) {
                Some(BatchStatus::Completed | BatchStatus::Failed) => return Ok(row),
                Some(BatchStatus::Stopped) | None if stopping => {
                    block_on(flight.withdraw())?;
                    return Ok(row);
                }
                // If its activity has closed, as when a worker shuts down, it is sent again.
                _ => {}
            }
        }
    }
}

fn is_running((row, _): Row) -> bool {
    row.status.is_running()
}

/// A partition's dealings with Temporal.
struct Flight<'a> {
    to: &'a Dispatcher,
    partition: &'a Partition<'a>,
    /// Its open activity.
    handle: Option<Handle>,
    /// Whether that was started for this execution.
    is_own: bool,
}

impl Flight<'_> {
    /// Sends the partition if need be, and waits for news: only for a moment, if `briefly`.
    async fn wait(&mut self, briefly: bool) -> Result<News> {
        let Some(handle) = &self.handle else { return self.start().await };
        let result = {
            let mut result = std::pin::pin!(handle.result());
            loop {
                if let Ok(result) = timeout(LOOK_EVERY, &mut result).await {
                    break result;
                }
                self.say_if_waiting(handle).await;
                if briefly {
                    return Ok(News::None);
                }
            }
        };
        let news = match result {
            Ok(()) | Err(ActivityResultError::NotFound(_)) => News::Closed,
            Err(ActivityResultError::Rpc(status)) => return self.bear(status).await,
            Err(_) if !self.is_own => News::Closed,
            Err(error) => News::GivenUp(describe(error)),
        };
        self.handle = None;
        Ok(news)
    }

    async fn start(&mut self) -> Result<News> {
        let (Dispatcher { link, client, definition, .. }, partition) = (self.to, self.partition);
        let Partition { parent: step, index, token, .. } = *partition;
        let task = Task { step, plan: token.to_owned(), partition: index, definition: *definition };
        let id = format!("{}/{token}/{index}", link.task_queue);
        let retries = RetryPolicy::builder().maximum_attempts(ATTEMPTS).backoff_coefficient(1.0);
        let options =
            ActivityStartOptions::with_start_to_close_timeout(&link.task_queue, &id, FOR_EVER)
                .heartbeat_timeout(link.lease)
                .retry_policy(retries.build())
                .summary(format!("{} {}", partition.job.name(), partition.name()))
                .build();
        let started = client.start_activity(RunPartition, task, options).await;
        self.is_own = started.is_ok();
        self.handle = Some(match started {
            Ok(handle) => handle,
            Err(StartActivityError::AlreadyStarted { run_id, .. }) => {
                client.get_activity_handle(RunPartition, id, Some(run_id))
            }
            Err(StartActivityError::Rpc(status)) => return self.bear(status).await,
            Err(error) => return Err(error).with_context(|| format!("cannot send it to {link}")),
        });
        Ok(News::None)
    }

    /// Waits for a service that is away, and gives up on one that refuses.
    async fn bear(&self, status: Status) -> Result<News> {
        use Code::{FailedPrecondition, InvalidArgument, NotFound, PermissionDenied};
        let (link, message) = (&self.to.link, status.message());
        Ok(match status.code() {
            Code::Unimplemented => News::GivenUp(format!(
                "{link} does not run standalone activities ({message}); they need server 1.31, \
                 with `activity.enableStandalone` set"
            )),
            FailedPrecondition
            | InvalidArgument
            | NotFound
            | PermissionDenied
            | Code::Unauthenticated => News::GivenUp(format!("{link} refuses it: {message}")),
            _ => {
                self.to.no_service.say(|| format!("waiting for {link}: {message}"));
                sleep(LOOK_EVERY).await;
                News::None
            }
        })
    }

    async fn say_if_waiting(&self, handle: &Handle) {
        let (Dispatcher { link, out, .. }, partition) = (self.to, self.partition);
        if out.lock().first() != Some(&(partition.parent, partition.index)) {
            return;
        }
        match state(handle).await {
            Some(PendingActivityState::Scheduled) => self.to.no_worker.say(|| {
                format!(
                    "partition {} is waiting: no worker is free on the task queue `{}` of {link}; \
                     the command `worker` starts one",
                    partition.index, link.task_queue
                )
            }),
            Some(_) => {}
            None => self.to.no_service.say(|| format!("waiting for {link}, which does not answer")),
        }
    }

    /// Gives the partition's worker a moment to stop. It is closed if it has no worker any more.
    async fn wind_down(&mut self) -> Result<News> {
        let Some(handle) = &self.handle else { return Ok(News::Closed) };
        Ok(match timeout(LOOK_EVERY, handle.result()).await {
            Ok(Err(ActivityResultError::Rpc(_))) => {
                sleep(LOOK_EVERY).await;
                News::None
            }
            Ok(_) => News::Closed,
            Err(_) if state(handle).await == Some(PendingActivityState::Scheduled) => News::Closed,
            Err(_) => News::None,
        })
    }

    /// Takes its activity off the queue. One that stays there finds nothing to do.
    async fn withdraw(&self) -> Result<()> {
        if let Some(handle) = self.handle.as_ref().filter(|_| self.is_own)
            && state(handle).await == Some(PendingActivityState::Scheduled)
        {
            drop(timeout(LOOK_EVERY, handle.terminate(Default::default())).await);
        }
        Ok(())
    }
}

/// Where an activity stands, if Temporal says so promptly.
async fn state(handle: &Handle) -> Option<PendingActivityState> {
    let described = timeout(2 * LOOK_EVERY, handle.describe(Default::default())).await;
    Some(described.ok()?.ok()?.run_state())
}

fn describe(error: ActivityResultError) -> String {
    let last = match error {
        ActivityResultError::ActivityFailed(error) if error.as_timeout().is_none() => {
            error.failure().message.clone()
        }
        ActivityResultError::ActivityFailed(_) | ActivityResultError::TimedOut(_) => {
            "its worker was lost".to_owned()
        }
        other => return format!("its activity was ended in Temporal: {other}"),
    };
    format!("given up after {ATTEMPTS} attempts; at the last, {last}")
}

/// A warning that many partitions have reason to give, and one gives now and then.
#[derive(Default)]
struct Warning(Mutex<Option<Instant>>);

impl Warning {
    fn say(&self, text: impl FnOnce() -> String) {
        let mut said = self.0.lock();
        if said.is_none_or(|said| said.elapsed() >= WARN_EVERY) {
            *said = Some(Instant::now());
            tracing::warn!("{}", text());
        }
    }
}
