//! [`Probe`] answers questions about any type. Where the type has the trait in question an
//! inherent constant gives the answer; where it does not, [`Fallback`] gives one that raises no
//! complaint, since the missing trait is reported elsewhere and one mistake gets one error.

use std::marker::PhantomData;

use super::checks::{Declared, Reads};
use super::property::Artifact;
use crate::artifact::{Batchlet, Decider, ItemProcessor, Watches};

/// Where `#[listener]` found hooks.
#[derive(Clone, Copy)]
pub struct Hooks {
    pub job: bool,
    /// Any hook of a chunk or an item.
    pub chunk: bool,
    pub watches: Watches,
}

pub trait Listens {
    const HOOKS: Hooks;
}

/// The name and exit status of each variant of an enum.
pub trait Outcomes {
    const OUTCOMES: &'static [(&'static str, &'static str)];
}

pub struct Probe<T: ?Sized>(PhantomData<T>);

pub trait Fallback {
    const PROPERTIES: Option<&'static [Declared]> = None;
    const HOOKS: Hooks = Hooks { job: true, chunk: true, watches: Watches::EVERYTHING };
    const BATCHLET_OUTCOMES: &'static [(&'static str, &'static str)] = &[];
    const DECIDER_OUTCOMES: &'static [(&'static str, &'static str)] = &[];
    const CONSUMES_INPUT: bool = false;
    const INPUT_CLONES: bool = false;
    const USES_TRANSACTION: bool = false;
    const KEEPS_STATE: bool = false;
    const READS: Reads = Reads::Other;
    const ANCESTRY: () = ();
}

impl<T: ?Sized> Fallback for Probe<T> {}

impl<A: Artifact> Probe<A> {
    pub const PROPERTIES: Option<&'static [Declared]> = Some(A::PROPERTIES);
}

impl<L: Listens> Probe<L> {
    pub const HOOKS: Hooks = L::HOOKS;
}

impl<B: Batchlet<Outcome: Outcomes>> Probe<B> {
    pub const BATCHLET_OUTCOMES: &'static [(&'static str, &'static str)] = B::Outcome::OUTCOMES;
}

impl<D: Decider<Outcome: Outcomes>> Probe<D> {
    pub const DECIDER_OUTCOMES: &'static [(&'static str, &'static str)] = D::Outcome::OUTCOMES;
}

impl<P: ItemProcessor> Probe<P> {
    pub const CONSUMES_INPUT: bool = P::BY_REF.is_none();
    pub const USES_TRANSACTION: bool = P::USES_TRANSACTION;
    pub const KEEPS_STATE: bool = P::KEEPS_STATE;
}

impl<P: ItemProcessor<In: Clone>> Probe<P> {
    pub const INPUT_CLONES: bool = true;
}

pub trait Primitive {
    const READS: Reads;
}

impl<T: Primitive> Probe<T> {
    pub const READS: Reads = T::READS;
}

macro_rules! primitives {
    (integers $($ty:ty)*) => {
        primitives!($($ty => Reads::Integer { ty: stringify!($ty), min: <$ty>::MIN as i128, max: <$ty>::MAX as i128 }),*);
    };
    ($($ty:ty => $reads:expr),*) => {$(
        impl Primitive for $ty {
            const READS: Reads = $reads;
        }
    )*};
}

primitives!(integers i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
primitives!(f32 => Reads::Float, f64 => Reads::Float, bool => Reads::Bool, char => Reads::Char);
