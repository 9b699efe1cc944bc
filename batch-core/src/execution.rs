//! What the repository knows of jobs and steps, as plain data.

use std::fmt;
use std::ops::AddAssign;
use std::str::FromStr;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::artifact::Saved;

/// Where a job or step stands. The runtime alone sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum BatchStatus {
    /// Recorded, and about to run.
    Starting,
    /// Running.
    Started,
    /// Running, and asked to stop.
    Stopping,
    /// Ended on request; it can be restarted.
    Stopped,
    /// Ended by an error or a crash; it can be restarted.
    Failed,
    /// Ended well.
    Completed,
    /// Given up by an operator; it cannot be restarted.
    Abandoned,
}

impl BatchStatus {
    /// Every status.
    pub const ALL: [Self; 7] = [
        Self::Starting,
        Self::Started,
        Self::Stopping,
        Self::Stopped,
        Self::Failed,
        Self::Completed,
        Self::Abandoned,
    ];

    /// The name that the tables hold, which is also the default exit status.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Starting => "STARTING",
            Self::Started => "STARTED",
            Self::Stopping => "STOPPING",
            Self::Stopped => "STOPPED",
            Self::Failed => "FAILED",
            Self::Completed => "COMPLETED",
            Self::Abandoned => "ABANDONED",
        }
    }

    /// Whether it has not ended yet.
    pub const fn is_running(self) -> bool {
        matches!(self, Self::Starting | Self::Started | Self::Stopping)
    }
}

impl fmt::Display for BatchStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for BatchStatus {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|status| status.as_str().eq_ignore_ascii_case(text));
        found.ok_or_else(|| {
            let known = Self::ALL.map(Self::as_str).join(", ");
            anyhow::anyhow!("`{text}` is not a status; the statuses are {known}")
        })
    }
}

/// The eight counters of a step execution. Work that was rolled back is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Items that the reader returned.
    pub read: u64,
    /// Items that the processor dropped.
    pub filter: u64,
    /// Items written.
    pub write: u64,
    /// Chunks committed.
    pub commit: u64,
    /// Chunks rolled back.
    pub rollback: u64,
    /// Read errors skipped.
    pub read_skip: u64,
    /// Items skipped by an error of the processor.
    pub process_skip: u64,
    /// Items skipped by an error of the writer; under JSR-352's rules, calls.
    pub write_skip: u64,
}

impl Counts {
    /// The three skip counters together.
    pub const fn skipped(&self) -> u64 {
        self.read_skip + self.process_skip + self.write_skip
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.read += other.read;
        self.filter += other.filter;
        self.write += other.write;
        self.commit += other.commit;
        self.rollback += other.rollback;
        self.read_skip += other.read_skip;
        self.process_skip += other.process_skip;
        self.write_skip += other.write_skip;
    }
}

/// One piece of work to be done once, through one or more executions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct JobInstance {
    /// Unique among instances.
    pub id: i64,
    /// The job's name.
    pub job_name: String,
}

/// One attempt at a job instance.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct JobExecution {
    /// Unique among job executions.
    pub id: i64,
    /// The instance that it belongs to.
    pub instance_id: i64,
    /// The job's name.
    pub job_name: String,
    /// The name that it was launched by. An imported job is launched by its file's name.
    pub launch_name: String,
    /// Where it stands.
    pub status: BatchStatus,
    /// Its exit status, once it has ended.
    pub exit_status: Option<String>,
    /// What went wrong, with a line for each cause.
    pub error: Option<String>,
    /// Its own parameters, with secrets masked.
    pub parameters: Vec<Parameter>,
    /// When it was recorded.
    pub created_at: Timestamp,
    /// When it began to run.
    pub started_at: Option<Timestamp>,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// When its row last changed.
    pub updated_at: Option<Timestamp>,
}

impl JobExecution {
    /// The stored text of one parameter.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|found| found.name == name).map(|found| found.value.as_str())
    }
}

/// One parameter of a job execution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its value, as text.
    pub value: String,
    /// The column that stores it.
    pub kind: ParameterKind,
    /// Whether it helps to name the instance.
    pub identifying: bool,
}

/// How Spring Batch's tables type a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ParameterKind {
    /// Anything but a number.
    String,
    /// An integer that fits `i64`.
    Long,
    /// A floating-point number.
    Double,
}

/// One attempt at a step, or at one partition of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StepExecution {
    /// Unique among step executions.
    pub id: i64,
    /// The job execution that ran it.
    pub job_execution_id: i64,
    /// The step's name; `step:partitionN` for a partition.
    pub name: String,
    /// Where it stands.
    pub status: BatchStatus,
    /// Its exit status, once it has ended.
    pub exit_status: Option<String>,
    /// What went wrong, with a line for each cause.
    pub error: Option<String>,
    /// Its counters. A partitioned step has the sum of its partitions'.
    pub counts: Counts,
    /// How many records of the input are behind its checkpoint, earlier executions included.
    pub position: u64,
    /// How much of the input that is, from 0 to 1, if the reader can tell.
    pub progress: Option<f64>,
    /// When it began.
    pub started_at: Timestamp,
    /// When it ended.
    pub ended_at: Option<Timestamp>,
    /// The worker that has this partition, or had it last, unless it ran in the job's own process.
    pub worker: Option<String>,
    #[serde(skip)]
    pub(crate) data: Saved,
}

impl StepExecution {
    /// The persistent user data that the step stored.
    pub fn data<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.data.get()
    }

    /// Whether this is one partition of a step.
    pub fn is_partition(&self) -> bool {
        split_partition_name(&self.name).is_some()
    }
}

/// The name of a partition's row.
pub(crate) fn partition_name(step: &str, index: usize) -> String {
    format!("{step}:partition{index}")
}

/// The step and index that a partition's row is named after.
pub(crate) fn split_partition_name(name: &str) -> Option<(&str, usize)> {
    let (step, index) = name.rsplit_once(":partition")?;
    Some((step, index.parse().ok()?))
}

/// The part of a chunk in which an error arose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// In the reader.
    Read,
    /// In the processor.
    Process,
    /// In the writer.
    Write,
}

impl Phase {
    /// `read`, `process` or `write`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Process => "process",
            Self::Write => "write",
        }
    }
}

/// A record that a step skipped. It is stored in the commit of its chunk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skip {
    /// The step, or partition, that skipped it.
    pub step: String,
    /// Its number in the input, from 1.
    pub item: u64,
    /// Where the error arose.
    pub phase: Phase,
    /// Where the reader found it, such as a file and line.
    pub place: Option<String>,
    /// The error, with its causes.
    pub cause: String,
}

/// What a step's `rejects:` writer receives for each skipped record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reject {
    /// Its number in the input, from 1.
    pub item: u64,
    /// Where the error arose.
    pub phase: Phase,
    /// Where the reader found it, such as a file and line.
    pub place: Option<String>,
    /// The error, with its causes.
    pub cause: String,
    /// The record as the input has it, if the reader can tell.
    pub record: Option<String>,
}
