//! Interim: the engine follows.
use crate::artifact::ItemProcessor;

/// Proof that a processor's items can cross threads.
pub struct Concurrent<P>(std::marker::PhantomData<fn() -> P>);

impl<P: ItemProcessor<In: Send, Out: Send> + 'static> Default for Concurrent<P> {
    fn default() -> Self {
        Self(std::marker::PhantomData)
    }
}
