//! What a chunk step does to each item.

use std::marker::PhantomData;

use super::{Saved, StepContext};
use crate::Result;

/// Processing that only borrows its input.
pub type ProcessByRef<P> = fn(
    &mut P,
    &<P as ItemProcessor>::In,
    &StepContext,
) -> Result<Option<<P as ItemProcessor>::Out>>;

/// Turns an item into another, or drops it. A pair of processors is a chain.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a processor",
    label = "expected an `#[item_processor]`"
)]
pub trait ItemProcessor: Sized {
    /// What it takes.
    type In: 'static;
    /// What it gives.
    type Out: 'static;

    /// It has no side effects and does not depend on order, so copies of it may run on
    /// every core, ahead of the commit, and more than once for an item.
    const PURE: bool = false;
    /// It uses the step's transaction.
    const USES_TRANSACTION: bool = false;
    /// It has a `checkpoint`, so there can be only one of it.
    const KEEPS_STATE: bool = false;
    /// The same processing on a borrowed item, which spares a clone when the step needs
    /// the input afterwards.
    const BY_REF: Option<ProcessByRef<Self>> = None;
    /// It stands in for a missing processor, so listeners do not hear of it.
    #[doc(hidden)]
    const ABSENT: bool = false;

    /// The item to write, or `None` to filter this one out.
    fn process(&mut self, item: Self::In, step: &StepContext) -> Result<Option<Self::Out>>;

    /// Begins with the state of the last commit, which is empty on a first run.
    fn open(&mut self, _from: Saved, _step: &StepContext) -> Result<()> {
        Ok(())
    }

    /// State to commit with the chunk.
    fn checkpoint(&mut self) -> Result<Saved> {
        Ok(Saved::default())
    }

    /// Lets go of what `open` took. It runs after a failure too.
    fn close(&mut self, _step: &StepContext) -> Result<()> {
        Ok(())
    }
}

/// The processor of a step that names none.
pub struct PassThrough<T>(PhantomData<fn(T) -> T>);

impl<T> Default for PassThrough<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: 'static> ItemProcessor for PassThrough<T> {
    type In = T;
    type Out = T;

    const PURE: bool = true;
    const ABSENT: bool = true;

    #[inline]
    fn process(&mut self, item: T, _step: &StepContext) -> Result<Option<T>> {
        Ok(Some(item))
    }
}

impl<A: ItemProcessor, B: ItemProcessor<In = A::Out>> ItemProcessor for (A, B) {
    type In = A::In;
    type Out = B::Out;

    const PURE: bool = A::PURE && B::PURE;
    const USES_TRANSACTION: bool = A::USES_TRANSACTION || B::USES_TRANSACTION;
    const KEEPS_STATE: bool = A::KEEPS_STATE || B::KEEPS_STATE;
    const BY_REF: Option<ProcessByRef<Self>> = match A::BY_REF {
        None => None,
        Some(_) => Some(|(first, second), item, step| {
            let between = A::BY_REF.map_or(Ok(None), |process| process(first, item, step))?;
            between.map_or(Ok(None), |item| second.process(item, step))
        }),
    };

    #[inline]
    fn process(&mut self, item: A::In, step: &StepContext) -> Result<Option<B::Out>> {
        self.0.process(item, step)?.map_or(Ok(None), |item| self.1.process(item, step))
    }

    fn open(&mut self, from: Saved, step: &StepContext) -> Result<()> {
        let (first, second) = from.get()?.unwrap_or_default();
        self.0.open(first, step)?;
        self.1.open(second, step).inspect_err(|_| drop(self.0.close(step)))
    }

    fn checkpoint(&mut self) -> Result<Saved> {
        Saved::pair(self.0.checkpoint()?, self.1.checkpoint()?)
    }

    fn close(&mut self, step: &StepContext) -> Result<()> {
        let second = self.1.close(step);
        second.and(self.0.close(step))
    }
}
