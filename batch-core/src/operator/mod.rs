//! Launches, restarts, stops and looks up jobs.
//!
//! Every job runs on threads of its own, so any call here is safe inside a host's async runtime,
//! though it blocks; [`AsyncOperator`] has the same calls without blocking.

mod asynchronous;
mod builder;
mod check;
mod claim;
mod describe;
mod error;
mod handle;
mod launch;
#[cfg(feature = "web")]
mod overview;
mod paths;
mod purge;
mod queries;
mod request;
pub(crate) mod scheduling;
pub(crate) mod secrets;
#[cfg(feature = "temporal")]
pub(crate) mod temporal;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

pub use self::asynchronous::AsyncOperator;
pub use self::builder::OperatorBuilder;
pub(crate) use self::claim::Claim;
pub(crate) use self::describe::{Listed, Seen};
pub use self::error::OperatorError;
pub use self::handle::JobHandle;
use self::handle::Running;
#[cfg(feature = "web")]
pub(crate) use self::overview::Total;
pub use self::purge::Purge;
pub use self::request::{Launch, Restart};
use crate::JobExecution;
use crate::artifact::Resources;
use crate::database::Database;
use crate::definition::JobDefinition;
use crate::engine::Plan;
pub use crate::engine::{StepAction, StepPreview};
use crate::repository::Repository;
pub use crate::repository::{ExecutionFilter, Purged, adopt_schema, schema_sql};

type Result<T, E = OperatorError> = std::result::Result<T, E>;

/// Runs a program's jobs against one repository. It is cheap to clone.
///
/// A job that fails is not an error of the operator: its execution has the status FAILED.
#[derive(Clone)]
pub struct Operator(Arc<Shared>);

struct Shared {
    repository: Repository,
    /// By launch name. A typed launch adds its job, so that it can be restarted by id.
    jobs: RwLock<BTreeMap<&'static str, JobDefinition>>,
    resources: Resources,
    system_properties: BTreeMap<String, String>,
    running: Arc<Running>,
    adjust: Option<Adjust>,
    #[cfg(feature = "temporal")]
    temporal: Option<Arc<temporal::Link>>,
}

/// How a test changes each plan before it runs.
pub(crate) type Adjust = Arc<dyn Fn(&mut Plan) -> crate::Result<()> + Send + Sync>;

impl Operator {
    /// Begins to describe an operator.
    pub fn builder() -> OperatorBuilder {
        OperatorBuilder::default()
    }

    /// [`launch`](Self::launch), and waits for the end.
    pub fn run(&self, launch: impl Into<Launch>) -> Result<JobExecution> {
        self.launch(launch)?.wait()
    }

    /// Runs, in the background, the instance that the job and its identifying parameters name.
    ///
    /// An instance that failed, stopped or lost its process resumes. One that is running, complete
    /// or abandoned is refused. A job without identifying parameters starts a new instance each
    /// time, unless its last one is running, or is unfinished and has committed work.
    ///
    /// A `PathBuf` names the same instance however it is spelt. Relative paths are resumed only
    /// where they lead to the same files.
    pub fn launch(&self, launch: impl Into<Launch>) -> Result<JobHandle> {
        self.launch_instance(launch.into())
    }

    /// Runs a new instance in the background, whatever has run before, as JSR-352's `start` does.
    pub fn start(&self, launch: impl Into<Launch>) -> Result<JobHandle> {
        self.launch_instance(Launch { mode: request::Mode::Always, ..launch.into() })
    }

    /// Resumes, in the background, an instance's newest execution, which must have failed, stopped
    /// or lost its process. It takes that execution's id, or a [`Restart`].
    pub fn restart(&self, restart: impl Into<Restart>) -> Result<JobHandle> {
        self.restart_execution(restart.into())
    }

    /// What [`restart`](Self::restart) would do with each step that it could reach, in order. It
    /// is refused as that would be, and changes nothing.
    pub fn preview_restart(&self, restart: impl Into<Restart>) -> Result<Vec<StepPreview>> {
        self.preview_execution(restart.into())
    }

    /// Asks an execution to stop at its next checkpoint, in whichever process it runs.
    pub fn stop(&self, execution: i64) -> Result<()> {
        let status = self.execution(execution)?.status;
        if status.is_running() && self.repository().request_stop(execution)? {
            return Ok(self.repository().recover_if_dead(execution)?);
        }
        Err(OperatorError::NotRunning { execution })
    }

    /// Gives up an execution that has ended, so that it cannot be restarted.
    pub fn abandon(&self, execution: i64) -> Result<()> {
        self.settled(self.execution(execution)?)?;
        match self.repository().abandon(execution)? {
            true => Ok(()),
            false => Err(OperatorError::AlreadyRunning { execution }),
        }
    }

    /// Refuses further launches, asks the jobs that this operator runs to stop, and waits for them.
    pub fn shutdown(&self) {
        self.0.running.stop_all();
        self.0.running.wait_for_all();
    }

    /// Begins a shutdown when it is called. It does not keep the repository open, and SQLite
    /// folds its write-ahead log into the database's file only when that closes.
    pub(crate) fn stopper(&self) -> impl FnOnce() + Send + 'static {
        let running = self.0.running.clone();
        move || running.stop_all()
    }

    /// The same calls, as futures.
    pub fn to_async(&self) -> AsyncOperator {
        AsyncOperator(self.clone())
    }

    /// The repository's database, which is also that of steps that name no other.
    pub fn database(&self) -> &Database {
        self.repository().database()
    }

    fn repository(&self) -> &Repository {
        &self.0.repository
    }

    /// The execution as it stands once a dead owner has been dealt with.
    fn settled(&self, execution: JobExecution) -> Result<JobExecution> {
        if !execution.status.is_running() {
            return Ok(execution);
        }
        self.repository().recover(execution.id)?;
        self.execution(execution.id)
    }
}
