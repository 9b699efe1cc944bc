//! Where a chunk step's items go.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Saved, StepContext};
use crate::Result;

/// Writes a step's items, a list at a time. A pair of writers both get every item.
///
/// A step that succeeds calls `open`; `write` and `checkpoint`, many times; `finish`; `close`;
/// and, if `finish` asked for it, `publish`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a writer",
    label = "expected an `#[item_writer]`"
)]
pub trait ItemWriter {
    /// What it writes.
    type Item: 'static;
    /// Its position. One that serialises to `null`, such as `()`, counts as none.
    type Checkpoint: Serialize + DeserializeOwned + 'static;

    /// Begins at the last committed checkpoint, and drops whatever was written after it.
    ///
    /// A chunk that is replayed closes the writer and opens it again.
    fn open(&mut self, from: Option<Self::Checkpoint>, step: &StepContext) -> Result<()>;

    /// Writes the items, in order.
    fn write(&mut self, items: &[Self::Item], step: &StepContext) -> Result<()>;

    /// Makes all that is written durable, and returns the position after it.
    fn checkpoint(&mut self) -> Result<Self::Checkpoint>;

    /// Lets go of the output. It runs after a failure too, so it must not publish anything.
    fn close(&mut self, _step: &StepContext) -> Result<()> {
        Ok(())
    }

    /// The input has ended and is committed: write the footer. In a step that has run blocks and
    /// whose writers can always undo, the last chunk may be stored only after this and `close`.
    ///
    /// If this returns `true`, `checkpoint` is called once more, and its result goes to `publish`.
    fn finish(&mut self, _step: &StepContext) -> Result<bool> {
        Ok(false)
    }

    /// The step has succeeded: make the output visible.
    ///
    /// After a crash a restart calls this again, on a writer that was never opened, so it must
    /// do no harm when part or all of it was done before.
    fn publish(&mut self, _finished: Self::Checkpoint, _step: &StepContext) -> Result<()> {
        Ok(())
    }

    /// What it can take back, which decides whether a failed write can be retried or skipped.
    fn undoes(&self) -> Undo {
        Undo::Never
    }

    /// Remembers the present position, before a write. The step's transaction needs no mark.
    fn mark(&mut self) -> Result<()> {
        Ok(())
    }

    /// Goes back to the last mark.
    fn undo(&mut self) -> Result<()> {
        Ok(())
    }

    /// A way to encode items on other threads, if it has one at present.
    fn raw(&mut self) -> Option<&mut dyn RawWriter<Self::Item>> {
        None
    }
}

/// What a writer can take back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Undo {
    /// Nothing: a failed write may have written some of its items.
    Never,
    /// A failed write leaves nothing behind, but a good one stays.
    Atomic,
    /// Every write that is not committed, through `undo` and `open` or the step's transaction.
    Always,
}

/// A writer that takes items which other threads have encoded.
///
/// Appending the encoding of some items must equal writing them.
pub trait RawWriter<T> {
    /// An encoder for one worker. It stays valid until the writer closes.
    fn encoder(&self) -> Box<dyn Encoder<T>>;

    /// The size of input that a block should have. It is larger where each append has a fixed cost.
    fn block_bytes(&self) -> usize {
        256 << 10
    }

    /// Writes the bytes of one block, which hold `items` items.
    ///
    /// A writer that has to wait for a server can call `meanwhile` first, which sets the workers
    /// to the next block.
    fn append(
        &mut self,
        bytes: &[u8],
        items: usize,
        step: &StepContext,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<()>;
}

/// Turns items into the bytes that a [`RawWriter`] appends.
pub trait Encoder<T>: Send {
    /// Adds one item to `block`. After an error the block is thrown away.
    fn encode(&mut self, item: &T, block: &mut Vec<u8>) -> Result<()>;

    /// The block is whole; this is the place to convert or compress it.
    fn finish(&mut self, _block: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }
}

impl<A: ItemWriter, B: ItemWriter<Item = A::Item>> ItemWriter for (A, B) {
    type Item = A::Item;
    type Checkpoint = (Saved, Saved);

    fn open(&mut self, from: Option<(Saved, Saved)>, step: &StepContext) -> Result<()> {
        let (first, second) = from.unwrap_or_default();
        let (first, second) = (first.get()?, second.get()?);
        self.0.open(first, step)?;
        self.1.open(second, step).inspect_err(|_| drop(self.0.close(step)))
    }

    fn write(&mut self, items: &[A::Item], step: &StepContext) -> Result<()> {
        self.0.write(items, step)?;
        self.1.write(items, step)
    }

    fn checkpoint(&mut self) -> Result<(Saved, Saved)> {
        Ok((Saved::of(&self.0.checkpoint()?)?, Saved::of(&self.1.checkpoint()?)?))
    }

    fn close(&mut self, step: &StepContext) -> Result<()> {
        let second = self.1.close(step);
        second.and(self.0.close(step))
    }

    fn finish(&mut self, step: &StepContext) -> Result<bool> {
        Ok(self.0.finish(step)? | self.1.finish(step)?)
    }

    fn publish(&mut self, (first, second): (Saved, Saved), step: &StepContext) -> Result<()> {
        self.0.publish(first.read()?, step)?;
        self.1.publish(second.read()?, step)
    }

    fn undoes(&self) -> Undo {
        // The second can fail after the first has written.
        match self.0.undoes() {
            Undo::Always => self.1.undoes(),
            Undo::Atomic | Undo::Never => Undo::Never,
        }
    }

    fn mark(&mut self) -> Result<()> {
        self.0.mark()?;
        self.1.mark()
    }

    fn undo(&mut self) -> Result<()> {
        self.0.undo()?;
        self.1.undo()
    }
}
