//! A step, and the artifacts and values in it. Fields have the names of `job!`'s keys.

/// A piece of the user's input, and where it stands.
#[derive(Debug, Clone, Default)]
pub struct At<P> {
    /// The name, the template without its quotes, or the Rust source.
    pub text: String,
    /// Its position.
    pub at: P,
}

impl<P> At<P> {
    /// `text`, found at `at`.
    pub fn new(text: impl Into<String>, at: P) -> Self {
        Self { text: text.into(), at }
    }
}

/// The value of a setting or a property.
#[derive(Debug, Clone)]
pub enum Value<P> {
    /// A [`Template`](crate::Template); plain text is one too.
    Template(At<P>),
    /// A Rust expression over the job's parameters.
    Code(At<P>),
}

impl<P> Value<P> {
    /// The value as it was written.
    pub fn source(&self) -> &At<P> {
        match self {
            Self::Template(source) | Self::Code(source) => source,
        }
    }
}

/// A named value of a job, a step, a partition or an artifact.
#[derive(Debug, Clone)]
pub struct Property<P> {
    /// Its name.
    pub name: At<P>,
    /// Its value.
    pub value: Value<P>,
}

/// A use of a reader, a writer, a batchlet or any other artifact.
#[derive(Debug, Clone)]
pub struct Artifact<P> {
    /// The Rust type, or JSL's `ref`.
    pub name: At<P>,
    /// The properties that it is given.
    pub properties: Vec<Property<P>>,
}

/// Something that is either fixed, or picked at launch from a declared list.
#[derive(Debug, Clone)]
pub enum Choice<T, P> {
    /// Always this.
    Fixed(T),
    /// `match VALUE { "a" => A, _ => B }`.
    Match {
        /// Gives the text that picks an arm.
        value: Value<P>,
        /// Each arm's text, or `None` for `_`.
        arms: Vec<(Option<At<P>>, T)>,
    },
}

impl<T, P> Choice<T, P> {
    /// Everything that may be picked.
    pub fn options(&self) -> Vec<&T> {
        match self {
            Self::Fixed(only) => vec![only],
            Self::Match { arms, .. } => arms.iter().map(|(_, option)| option).collect(),
        }
    }
}

/// Where a step's items go.
#[derive(Debug, Clone)]
pub enum Writer<P> {
    /// To one writer.
    One(Artifact<P>),
    /// Every item to both.
    Both(Box<[Writer<P>; 2]>),
    /// To the first writer if a Rust function of the item says so, else to the second.
    Route(At<P>, Box<[Writer<P>; 2]>),
}

impl<P> Writer<P> {
    /// Its artifacts, from left to right.
    pub fn artifacts(&self) -> Vec<&Artifact<P>> {
        match self {
            Self::One(artifact) => vec![artifact],
            Self::Both(pair) | Self::Route(_, pair) => {
                pair.iter().flat_map(Self::artifacts).collect()
            }
        }
    }
}

/// The errors that a step skips, retries, or retries without a rollback.
#[derive(Debug, Clone, Default)]
pub struct Filter<P> {
    /// Where the filter is written.
    pub at: P,
    /// Error classes that match: JSL's `include`.
    pub on: Vec<Choice<At<P>, P>>,
    /// Error classes that do not: JSL's `exclude`.
    pub except: Vec<Choice<At<P>, P>>,
    /// How many times it may apply. Not for `no_rollback`.
    pub limit: Option<Value<P>>,
    /// The first wait between attempts. For `retry` alone.
    pub backoff: Option<Value<P>>,
}

/// How a step is divided.
#[derive(Debug, Clone, Default)]
pub struct Partition<P> {
    /// Makes the plan at run time. Excludes `partitions` and `properties`.
    pub mapper: Option<Artifact<P>>,
    /// How many partitions a fixed plan has.
    pub partitions: Option<Value<P>>,
    /// How many run at once.
    pub threads: Option<Value<P>>,
    /// The fixed plan's properties.
    pub properties: Vec<PlanProperties<P>>,
    /// Runs in each partition, and sends data to the analyzer.
    pub collector: Option<Artifact<P>>,
    /// Receives the collectors' data and each partition's status.
    pub analyzer: Option<Artifact<P>>,
    /// Runs before and after all the partitions.
    pub reducer: Option<Artifact<P>>,
}

/// The properties of one partition of a fixed plan.
#[derive(Debug, Clone)]
pub struct PlanProperties<P> {
    /// Which partition, from 0.
    pub index: Value<P>,
    /// What `partitionPlan` finds there.
    pub properties: Vec<Property<P>>,
}

/// A step. The checker requires either a batchlet, or a reader and a writer.
#[derive(Debug, Clone, Default)]
pub struct Step<P> {
    /// The whole work of a step that has no items.
    pub batchlet: Option<Choice<Artifact<P>, P>>,
    /// Yields the items.
    pub reader: Option<Artifact<P>>,
    /// Applied to each item in turn.
    pub processors: Vec<Artifact<P>>,
    /// Takes the results.
    pub writer: Option<Writer<P>>,
    /// Takes the records that were skipped.
    pub rejects: Option<Artifact<P>>,
    /// Items in a chunk: JSL's `item-count`.
    pub chunk: Option<Value<P>>,
    /// The longest that a chunk may take to fill.
    pub time_limit: Option<Value<P>>,
    /// A custom checkpoint algorithm, which overrides `chunk` and `time_limit`.
    pub checkpoint: Option<Artifact<P>>,
    /// Errors that drop an item.
    pub skip: Option<Filter<P>>,
    /// Errors that are tried again.
    pub retry: Option<Filter<P>>,
    /// Retryable errors that need no rollback.
    pub no_rollback: Option<Filter<P>>,
    /// How many items are processed at once.
    pub concurrency: Option<Value<P>>,
    /// The URL of the database that the step's transaction is on.
    pub database: Option<Value<P>>,
    /// Step, chunk, item, skip and retry listeners.
    pub listeners: Vec<Choice<Artifact<P>, P>>,
    /// How often the step may start in one job instance; 0 is no limit.
    pub start_limit: Option<Value<P>>,
    /// Whether a restart runs the step again after it has completed.
    pub allow_start_if_complete: Option<Value<P>>,
    /// The step's own properties.
    pub properties: Vec<Property<P>>,
    /// How the step is divided.
    pub partition: Option<Partition<P>>,
}
