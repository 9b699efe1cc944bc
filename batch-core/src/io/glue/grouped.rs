//! Reads runs of neighbouring items as one.
//!
//! The end of a group is found by reading the item after it, so the checkpoint is the inner
//! reader's from before that read.

use crate::artifact::{ItemReader, Origin, Progress, Saved};
use crate::definition::wrapper_artifact;
use crate::{Fatal, Result, StepContext, anyhow};

const MOST_ITEMS: usize = 1_000_000;

/// What [`Grouped`] compares.
pub trait GroupKey {
    /// Whether `next`, which follows this item, belongs to its group.
    fn same_group(&self, next: &Self) -> bool;
}

/// Yields a `Vec` for each run of items that belong together, such as the lines of one order.
///
/// It has the properties of the reader `R`, whose items implement [`GroupKey`]. A commit never
/// falls inside a group.
///
/// A record that cannot be read cannot be skipped, since nothing tells which group would lack it.
/// An error in the processor or the writer skips a whole group.
///
/// ```
/// use batch_core::io::{GroupKey, Grouped};
/// use batch_core::prelude::*;
/// use batch_core::testing::{CollectingWriter, JobTest, VecReader};
///
/// #[derive(Clone)]
/// struct Line { order: u32, cents: u64 }
///
/// impl GroupKey for Line {
///     fn same_group(&self, next: &Self) -> bool {
///         self.order == next.order
///     }
/// }
///
/// #[item_processor]
/// fn total(lines: Vec<Line>) -> u64 {
///     lines.iter().map(|line| line.cents).sum()
/// }
///
/// job! {
///     job Totals {
///         step add { reader: Grouped<VecReader<Line>>, processor: Total, writer: CollectingWriter<u64> }
///     }
/// }
///
/// let lines = [(1, 5), (1, 6), (2, 7)].map(|(order, cents)| Line { order, cents });
/// let test = JobTest::new().items(lines);
/// test.run(Totals {})?;
/// assert_eq!(test.written::<u64>(), [11, 7]);
/// # Ok::<(), Error>(())
/// ```
pub struct Grouped<R: ItemReader> {
    reader: R,
    /// The items read so far of the next group.
    group: Vec<R::Item>,
    /// Where that group begins, if not where the reader was opened.
    start: Option<R::Checkpoint>,
    opened_at: Saved,
    /// Where the last group, or the last bad record, lies.
    origin: Origin,
    next_origin: Origin,
    ended: bool,
    /// The error of a failed read. Only `open` gets past it, as a retry does and a skip does not.
    failure: Option<String>,
}

impl<R: ItemReader> Grouped<R> {
    /// Groups the items of `reader`.
    pub fn new(reader: R) -> Self {
        let (group, start, opened_at, origin, next_origin) = Default::default();
        Self { reader, group, start, opened_at, origin, next_origin, ended: false, failure: None }
    }

    /// Ends the group, and begins the next at `before`.
    fn cut(&mut self, before: R::Checkpoint, first: Option<R::Item>) -> Vec<R::Item> {
        (self.start, self.ended) = (Some(before), first.is_none());
        self.origin = std::mem::take(&mut self.next_origin);
        self.note_place();
        std::mem::replace(&mut self.group, Vec::from_iter(first))
    }

    fn note_place(&mut self) {
        self.next_origin = Origin { record: None, ..self.reader.origin() };
    }

    fn check_whole(&self) -> Result<()> {
        let Some(failure) = &self.failure else { return Ok(()) };
        Err(Fatal::wrap(anyhow!(
            "{failure}; the record cannot be skipped, since its group would lack it"
        )))
    }
}

impl<R: ItemReader<Item: GroupKey>> ItemReader for Grouped<R> {
    type Item = Vec<R::Item>;
    type Checkpoint = Saved;

    fn open(&mut self, from: Option<Saved>, step: &StepContext) -> Result<()> {
        (self.start, self.opened_at) = (None, from.unwrap_or_default());
        (self.ended, self.failure) = (false, None);
        self.group.clear();
        self.reader.open(self.opened_at.get()?, step)
    }

    fn read(&mut self, step: &StepContext) -> Result<Option<Vec<R::Item>>> {
        self.check_whole()?;
        while !self.ended {
            let before = self.reader.checkpoint().map_err(Fatal::wrap)?;
            match (self.reader.read(step), self.group.last()) {
                (Ok(Some(item)), None) => {
                    self.note_place();
                    self.group.push(item);
                }
                (Ok(Some(item)), Some(last)) if last.same_group(&item) => self.group.push(item),
                (Ok(next), _) => {
                    return Ok(Some(self.cut(before, next)).filter(|group| !group.is_empty()));
                }
                (Err(error), _) => {
                    self.failure = Some(format!("{error:#}"));
                    self.origin = self.reader.origin();
                    return Err(error);
                }
            }
            if self.group.len() > MOST_ITEMS {
                return Err(Fatal::wrap(anyhow!(
                    "a group has more than the limit of {MOST_ITEMS} items"
                )));
            }
        }
        Ok(None)
    }

    fn checkpoint(&mut self) -> Result<Saved> {
        self.check_whole()?;
        self.start.as_ref().map_or_else(|| Ok(self.opened_at.clone()), Saved::of)
    }

    fn close(&mut self, step: &StepContext) -> Result<()> {
        self.reader.close(step)
    }

    fn resumes(&self) -> bool {
        self.reader.resumes()
    }

    fn repeats_failed_read(&self) -> bool {
        false
    }

    fn origin(&self) -> Origin {
        self.origin.clone()
    }

    fn progress(&self) -> Progress {
        self.reader.progress()
    }
}

wrapper_artifact!(Grouped<R: ItemReader>);
