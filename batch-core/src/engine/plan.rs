//! A job that is bound to one launch's parameters, ready to run.
//!
//! `job!` builds this. The graph has been checked, and every template is resolved but for a
//! partition's own values, which factories read from their context.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use super::erased::{AnyAnalyzer, AnyBatchlet, AnyCollector, AnyDecider, AnyMapper, AnyRejects};
use super::work::Work;
use crate::artifact::{
    CheckpointAlgorithm, ItemListener, ItemProcessor, JobContext, Listener, PartitionReducer,
    Saved, StepContext, Watches,
};
use crate::{BatchStatus, Error, Result};

/// Builds an artifact, or settings, on the thread of the step or partition that will use it.
pub type Factory<T> = Arc<dyn Fn(&StepContext) -> Result<T> + Send + Sync>;
/// Builds an artifact that runs outside any step.
pub type JobFactory<T> = Arc<dyn Fn(&JobContext) -> Result<T> + Send + Sync>;

/// Copies an item.
pub type Cloner<T> = fn(&T) -> T;

/// Which rule applies where ours are safer than the standard's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// The default of `job!`.
    #[default]
    Safe,
    /// JSR-352 to the letter, as imported jobs have it.
    Jsr352,
}

/// A whole job.
pub struct Plan {
    /// Whose rules apply.
    pub rules: Rules,
    /// Whether a failed or stopped execution may be restarted.
    pub restartable: bool,
    /// The job's own properties.
    pub properties: BTreeMap<String, String>,
    /// Its job listeners.
    pub listeners: Vec<JobFactory<Box<dyn Listener>>>,
    /// Its elements; the first is where it begins.
    pub elements: Vec<Element>,
}

/// A step, decision, flow or split, and the ways on from it.
pub struct Element {
    /// Unique in the job.
    pub id: String,
    /// The sibling to go to when no transition matches.
    pub next: Option<String>,
    /// Tried in order.
    pub transitions: Vec<Transition>,
    /// What it is.
    pub kind: Kind,
}

/// What an element is.
pub enum Kind {
    /// A step.
    Step(Box<StepPlan>),
    /// A decision.
    Decision(JobFactory<Box<dyn AnyDecider>>),
    /// Elements that run in turn.
    Flow(Vec<Element>),
    /// Flows that run at once.
    Split(Vec<Element>),
}

/// What follows an exit status.
pub struct Transition {
    /// The exit statuses that it applies to, with `*` and `?`.
    pub on: String,
    /// What happens.
    pub action: Action,
}

/// What a transition does.
pub enum Action {
    /// Go to this sibling.
    Next(String),
    /// End the job.
    End {
        /// COMPLETED, FAILED or STOPPED.
        status: BatchStatus,
        /// The job's exit status.
        exit_status: Option<String>,
        /// Where a restart begins, after a stop.
        restart: Option<String>,
    },
}

/// One step.
pub struct StepPlan {
    /// The step's own properties; in a partition they may use its values.
    pub properties: Properties,
    /// The most times that it may start in one instance.
    pub start_limit: Option<u64>,
    /// Whether a restart runs it again although it completed.
    pub allow_start_if_complete: bool,
    /// The URL of its database, if that is not the repository's.
    pub database: Option<String>,
    /// What it, or each partition of it, does.
    pub work: Work,
    /// How it is split.
    pub partition: Option<Partitioning>,
}

/// Resolves a step's properties, given a partition's values if it is one.
pub type Properties = Arc<dyn Fn(Option<&Saved>) -> Result<BTreeMap<String, String>> + Send + Sync>;

/// Builds one listener of a step.
pub struct ListenerPlan<L: ?Sized> {
    /// Builds it.
    pub factory: Factory<Box<L>>,
    /// The hooks that it has.
    pub watches: Watches,
}

/// The artifacts of a batchlet step.
pub struct BatchletPlan {
    /// Builds the batchlet.
    pub batchlet: Factory<Box<dyn AnyBatchlet>>,
    /// Its step listeners.
    pub listeners: Vec<ListenerPlan<dyn Listener>>,
}

/// The artifacts of a chunk step. One with no processor has a `PassThrough`.
pub struct ChunkPlan<R, P: ItemProcessor, W> {
    /// Builds the reader.
    pub reader: Factory<R>,
    /// Builds the processor; once more on each worker's thread.
    pub processor: Factory<P>,
    /// Builds the writer.
    pub writer: Factory<W>,
    /// Builds the writer of skipped records.
    pub rejects: Option<Factory<Box<dyn AnyRejects>>>,
    /// Builds what decides where chunks end.
    pub algorithm: Option<Factory<Box<dyn CheckpointAlgorithm>>>,
    /// Its listeners, of every kind.
    pub listeners: Vec<ListenerPlan<dyn ItemListener<P::In, P::Out>>>,
    /// Resolves its sizes and limits.
    pub settings: Factory<ChunkSettings>,
    /// Copies an input, if its type can. A step with a processor needs this or `BY_REF` when it
    /// retries in place or a listener watches inputs.
    pub clone_input: Option<Cloner<P::In>>,
    /// Present if the step has `concurrency`.
    pub concurrent: Option<super::chunk::Concurrent<P>>,
}

/// The sizes and limits of a chunk step. The engine supplies the defaults of the job's rules.
#[derive(Clone, Default)]
pub struct ChunkSettings {
    /// Records in a chunk.
    pub items: Option<NonZeroUsize>,
    /// A chunk ends once this has passed.
    pub time_limit: Option<Duration>,
    /// Errors to skip.
    pub skip: Filter,
    /// The most skips.
    pub skip_limit: Option<u64>,
    /// Errors to retry.
    pub retry: Filter,
    /// The most retries.
    pub retry_limit: Option<u64>,
    /// The wait before a first retry.
    pub backoff: Option<Duration>,
    /// Errors that are retried without a rollback.
    pub no_rollback: Filter,
    /// How many calls of the processor may overlap.
    pub concurrency: Option<NonZeroUsize>,
}

/// How many generations below a class of errors an error is, if it belongs to it.
pub type Class = Arc<dyn Fn(&Error) -> Option<u8> + Send + Sync>;

/// A set of errors. The nearest class decides, and a tie goes to `except`.
#[derive(Clone, Default)]
pub struct Filter {
    /// The classes that it has.
    pub on: Vec<Class>,
    /// The classes that it lacks.
    pub except: Vec<Class>,
}

/// How a step is split.
pub struct Partitioning {
    /// Builds the mapper; a fixed plan is a `PartitionPlan`, which maps to itself.
    pub mapper: Factory<Box<dyn AnyMapper>>,
    /// The most partitions that run at once, whatever the plan says.
    pub threads: Option<NonZeroUsize>,
    /// Builds each partition's collector.
    pub collector: Option<Factory<Box<dyn AnyCollector>>>,
    /// Builds the analyzer.
    pub analyzer: Option<Factory<Box<dyn AnyAnalyzer>>>,
    /// Builds the reducer.
    pub reducer: Option<Factory<Box<dyn PartitionReducer>>>,
}
