//! Where a chunk step's items come from.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StepContext;
use crate::Result;

/// Yields a step's items in order, and can resume after any of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reader",
    label = "expected an `#[item_reader]`"
)]
pub trait ItemReader {
    /// What it reads.
    type Item: 'static;
    /// Its position. One that serialises to `null`, such as `()`, counts as none.
    type Checkpoint: Serialize + DeserializeOwned + 'static;

    /// Begins at the last committed checkpoint, or at the start if there is none.
    ///
    /// A chunk that is replayed closes the reader and opens it again.
    fn open(&mut self, from: Option<Self::Checkpoint>, step: &StepContext) -> Result<()>;

    /// The next item, or `None` at the end.
    ///
    /// An error that may be skipped must leave the reader after the bad record. Wrap one
    /// that it cannot get past in [`Fatal`](super::Fatal).
    fn read(&mut self, step: &StepContext) -> Result<Option<Self::Item>>;

    /// The position after the last record read.
    fn checkpoint(&mut self) -> Result<Self::Checkpoint>;

    /// Lets go of the input. It runs after a failure too.
    fn close(&mut self, _step: &StepContext) -> Result<()> {
        Ok(())
    }

    /// Whether `open` heeds its checkpoint. If not, a restart that would repeat items is refused.
    fn resumes(&self) -> bool {
        true
    }

    /// Whether the `read` after a failed one tries the same record, given that the checkpoint
    /// has not moved. If not, a retry replays the chunk. To tell, a step with `retry` asks for the
    /// checkpoint before each read, unless this is `false`.
    fn repeats_failed_read(&self) -> bool {
        true
    }

    /// Where the record of the last `read` lies, good or bad. It is asked for skips and errors.
    fn origin(&self) -> Origin {
        Origin::default()
    }

    /// How far it has read. It is asked often, so it must be cheap.
    fn progress(&self) -> Progress {
        Progress::default()
    }

    /// Moves past the next records and returns them undecoded, so that another thread can
    /// decode them.
    ///
    /// `None` means that there is no block to be had here: the input has ended, or is such
    /// that `read` has to meet it (an I/O error, a broken record).
    /// The engine then reads a chunk itself, and asks again.
    ///
    /// A reader that has given a block may be closed just before its last checkpoint is stored.
    fn block(&mut self, _size: BlockSize) -> Option<Block<Self::Item, Self::Checkpoint>> {
        None
    }
}

/// A run of whole records in memory, which reads as its source would have.
///
/// `open(None, …)` is called first, and again to go back to the block's first record. Its
/// checkpoints are the source's: the source can be opened at any of them.
pub type Block<T, C> = Box<dyn ItemReader<Item = T, Checkpoint = C> + Send>;

/// How much a [`Block`] should hold. A record is whatever makes `read` return an item or an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSize {
    /// The most records. It is a multiple of `unit`.
    pub records: usize,
    /// A block holds a multiple of this many records, unless its input ends, or breaks off with
    /// an error that the block then gives.
    pub unit: usize,
    /// A block that has this many bytes ends at the next multiple of `unit`.
    pub bytes: usize,
}

/// Where a record came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// Words for a person, such as `orders.csv line 7`. It is stored with a skip.
    pub place: Option<String>,
    /// The record as the input has it. Only a `rejects:` writer sees it.
    pub record: Option<String>,
}

/// How far a reader has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Bytes decoded so far, which bound the memory of an automatic chunk; 0 if unknown.
    pub bytes: u64,
    /// The share of the input that is read, from 0 to 1.
    pub fraction: Option<f64>,
}
