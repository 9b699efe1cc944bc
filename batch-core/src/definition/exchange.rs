//! Compares what a partition collector sends with what its analyzer takes.
//!
//! Method lookup picks the first `sides` that applies: the inherent one, then [`Compared`], then
//! [`CompareFallback`], for a type in the wrong role, which is reported elsewhere.

use std::marker::PhantomData;

use super::joints::Takes;
use crate::artifact::{PartitionAnalyzer, PartitionCollector, Saved};

/// The collector `C` and the analyzer `A` of one step.
pub struct Exchange<C, A>(pub PhantomData<(C, A)>);

pub struct Sides<C, Sent, A, Taken>(PhantomData<(C, Sent, A, Taken)>);

/// An analyzer with no `analyze_data` takes `Saved`, which holds anything.
impl<C, A: PartitionAnalyzer<Data = Saved>> Exchange<C, A> {
    pub fn sides(self) -> Sides<C, (), A, ()> {
        Sides(PhantomData)
    }
}

pub trait Compared<C: PartitionCollector, A: PartitionAnalyzer>: Sized {
    fn sides(self) -> Sides<C, C::Data, A, A::Data> {
        Sides(PhantomData)
    }
}

impl<C: PartitionCollector, A: PartitionAnalyzer> Compared<C, A> for Exchange<C, A> {}

pub trait CompareFallback {
    fn sides(&self) -> Sides<(), (), (), ()> {
        Sides(PhantomData)
    }
}

impl<C, A> CompareFallback for Exchange<C, A> {}

impl<C, Sent, A, Taken> Sides<C, Sent, A, Taken> {
    pub fn agree(self)
    where
        A: Takes<Taken, C, Sent>,
    {
    }
}
