//! Runs a job, or one step of it, on a repository in memory.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::items::Collected;
use crate::engine::{Plan, ReadHook};
use crate::operator::{ExecutionFilter, OperatorBuilder};
use crate::{Context, JobExecution, Launch, Operator, Result, StepExecution, ensure};

/// A job under test, with a repository of its own in memory.
///
/// ```
/// use batch_core::prelude::*;
/// use batch_core::testing::{CollectingWriter, JobTest, VecReader};
///
/// job! {
///     job Copying { step copy { reader: VecReader<i32>, writer: CollectingWriter<i32>, chunk: 2 } }
/// }
///
/// let test = JobTest::new().items(1..=5).fail_once_at(4);
///
/// assert_eq!(test.run(Copying {})?.status, BatchStatus::Failed);
/// assert_eq!(test.written::<i32>(), [1, 2]);
///
/// assert_eq!(test.restart()?.status, BatchStatus::Completed);
/// assert_eq!(test.written::<i32>(), [1, 2, 3, 4, 5]);
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct JobTest {
    builder: OperatorBuilder,
    operator: OnceLock<Operator>,
    collected: Arc<Collected>,
    changes: Arc<Changes>,
}

#[derive(Default)]
struct Changes {
    only_step: Mutex<Option<String>>,
    /// Reads until the failure; 0 if there is none to come.
    reads_left: AtomicU64,
}

impl Changes {
    fn apply(self: &Arc<Self>, plan: &mut Plan) -> Result<()> {
        if self.reads_left.load(Ordering::SeqCst) > 0 {
            let changes = self.clone();
            let hook: ReadHook = Arc::new(move || {
                let count = |left: u64| left.checked_sub(1);
                let left = changes.reads_left.try_update(Ordering::SeqCst, Ordering::SeqCst, count);
                ensure!(left != Ok(1), "the test fails this item");
                Ok(())
            });
            plan.after_each_read(&hook);
        }
        self.only_step.lock().iter().try_for_each(|step| plan.keep_only(step))
    }
}

impl Default for JobTest {
    fn default() -> Self {
        Self::with(Operator::builder().database(":memory:"))
    }
}

impl JobTest {
    /// A test with no resources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A test with the jobs, resources and database of `builder`.
    pub fn with(builder: OperatorBuilder) -> Self {
        let (collected, changes) = (Arc::<Collected>::default(), Arc::<Changes>::default());
        let mut builder = builder.shared_resource(collected.clone());
        let applied = changes.clone();
        builder.adjust = Some(Arc::new(move |plan| applied.apply(plan)));
        Self { builder, operator: OnceLock::new(), collected, changes }
    }

    /// Lends a value to every `#[resource]` of its type.
    pub fn resource<T: Send + Sync + 'static>(self, resource: T) -> Self {
        self.shared_resource(Arc::new(resource))
    }

    /// The same for a value that the test keeps too, or for a `dyn Trait`.
    pub fn shared_resource<T: ?Sized + Send + Sync + 'static>(self, resource: Arc<T>) -> Self {
        Self { builder: self.builder.shared_resource(resource), ..self }
    }

    /// Gives a [`VecReader`](super::VecReader) its items.
    pub fn items<T: Send + Sync + 'static>(self, items: impl IntoIterator<Item = T>) -> Self {
        self.resource(Vec::from_iter(items))
    }

    /// Fails the job, once, at the item with this number, whatever its reader and its `skip`.
    ///
    /// Items are counted from 1, through all the steps that run.
    pub fn fail_once_at(self, item: u64) -> Self {
        self.changes.reads_left.store(item, Ordering::SeqCst);
        self
    }

    /// Runs the job to its end, as [`Operator::run`] does.
    pub fn run(&self, job: impl Into<Launch>) -> Result<JobExecution> {
        *self.changes.only_step.lock() = None;
        Ok(self.operator()?.run(job)?)
    }

    /// Runs one step of the job by itself, as a new instance.
    pub fn run_step(&self, job: impl Into<Launch>, step: &str) -> Result<StepExecution> {
        *self.changes.only_step.lock() = Some(step.to_owned());
        self.operator()?.start(job)?.wait()?;
        self.step(step)
    }

    /// Restarts what ran last, and waits for its end.
    pub fn restart(&self) -> Result<JobExecution> {
        Ok(self.operator()?.restart(self.last()?)?.wait()?)
    }

    /// One step of the execution that ran last.
    pub fn step(&self, name: &str) -> Result<StepExecution> {
        let steps = self.operator()?.steps_and_partitions(self.last()?)?;
        let step = steps.into_iter().find(|step| step.name == name);
        step.with_context(|| format!("the last execution did not run a step `{name}`"))
    }

    /// Every `T` that a [`CollectingWriter`](super::CollectingWriter) has committed.
    pub fn written<T: Clone + 'static>(&self) -> Vec<T> {
        self.collected.all()
    }

    /// The operator, for all other calls. Resources must be given before it is first used.
    pub fn operator(&self) -> Result<&Operator> {
        if let Some(operator) = self.operator.get() {
            return Ok(operator);
        }
        let operator = self.builder.clone().build()?;
        Ok(self.operator.get_or_init(|| operator))
    }

    fn last(&self) -> Result<i64> {
        let newest = self.operator()?.executions(ExecutionFilter::default().limit(1))?;
        Ok(newest.first().context("no job has run yet")?.id)
    }
}
