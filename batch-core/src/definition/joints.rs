//! Joins a step's reader, processors and writers, with one readable error for each bad joint.
//!
//! Each check is a trait that hands the artifact on as an associated type. When the check fails,
//! rustc cannot work that type out, and so finds nothing further to complain of.

use std::marker::PhantomData;
use std::sync::Arc;

use super::recipe::Recipe;
use super::route::Route;
use crate::Reject;
use crate::artifact::{ItemListener, ItemProcessor, ItemReader, ItemWriter, PassThrough};
use crate::engine::{AnyRejects, Concurrent, Factory};

/// Says that `Source` yields items of type `T`.
pub struct Items<Source, T>(PhantomData<fn() -> (Source, T)>);

impl<Source, T> Clone for Items<Source, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Source, T> Copy for Items<Source, T> {}

impl<Source, T: Clone> Items<Source, T> {
    pub fn cloner(self) -> Option<fn(&T) -> T> {
        Some(T::clone)
    }
}

pub trait CloneFallback<T>: Sized {
    fn cloner(self) -> Option<fn(&T) -> T> {
        None
    }
}

impl<Source, T> CloneFallback<T> for Items<Source, T> {}

/// Stands for `rejects:` in an error.
pub struct Rejects;

pub const REJECTS: Items<Rejects, Reject> = Items(PhantomData);

/// A reader, a processor or a writer, not yet joined to what feeds it.
pub struct Stage<A, In, Out>(Factory<A>, PhantomData<fn(In) -> Out>);

/// `Then<A>` is `A`, but only once `Self` is known. rustc would apply a blanket `impl` of a
/// role even where its bound fails; a type that comes from that bound stops it.
pub trait Known {
    type Then<A>;

    fn then<A>(factory: Factory<A>) -> Factory<Self::Then<A>>;
}

impl<T> Known for T {
    type Then<A> = A;

    fn then<A>(factory: Factory<A>) -> Factory<A> {
        factory
    }
}

macro_rules! roles {
    ($($role:ident: $bound:ident($input:ty => $output:ty) once $known:ty;)*) => {$(
        pub trait $role: Sized {
            type Stage;

            fn factory(recipe: Recipe<Self>) -> Self::Stage;
        }

        #[diagnostic::do_not_recommend]
        impl<A: $bound + 'static> $role for A {
            type Stage = Stage<<$known as Known>::Then<A>, $input, $output>;

            fn factory(recipe: Recipe<A>) -> Self::Stage {
                Stage(<$known>::then(recipe.in_step(|artifact| artifact)), PhantomData)
            }
        }
    )*};
}

roles! {
    IsReader: ItemReader(() => A::Item) once A::Checkpoint;
    IsProcessor: ItemProcessor(A::In => A::Out) once A::In;
    IsWriter: ItemWriter(A::Item => ()) once A::Checkpoint;
}

#[diagnostic::on_unimplemented(
    message = "`{Source}` yields `{Item}`, but `{Self}` takes `{In}`",
    label = "takes `{In}`, not `{Item}`"
)]
pub trait Takes<In, Source, Item>: Sized {
    type Checked;

    fn checked(factory: Factory<Self>) -> Factory<Self::Checked>;
}

#[diagnostic::do_not_recommend]
impl<A, Source, T> Takes<T, Source, T> for A {
    type Checked = A;

    fn checked(factory: Factory<A>) -> Factory<A> {
        factory
    }
}

pub fn begin<R, T>(reader: Stage<R, (), T>) -> (Factory<R>, Items<R, T>) {
    (reader.0, Items(PhantomData))
}

/// Checked by a method, so that rustc knows both sides before it tries to make them agree.
pub struct Joint<A, In, Out, Source, Item>(pub Stage<A, In, Out>, pub Items<Source, Item>);

impl<A, In, Out, Source, Item> Joint<A, In, Out, Source, Item> {
    pub fn join<Checked>(self) -> (Factory<Checked>, Items<A, Out>)
    where
        A: Takes<In, Source, Item, Checked = Checked>,
    {
        (A::checked(self.0.0), Items(PhantomData))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listener of a step that reads `{In}` and writes `{Out}`",
    label = "expected a `#[listener]` whose hooks take `&{In}` and `&[{Out}]`"
)]
pub trait Hears<In, Out>: Sized {
    fn boxed(recipe: Recipe<Self>) -> Factory<Box<dyn ItemListener<In, Out>>>;
}

#[diagnostic::do_not_recommend]
impl<L: ItemListener<In, Out> + 'static, In: 'static, Out: 'static> Hears<In, Out> for L {
    fn boxed(recipe: Recipe<L>) -> Factory<Box<dyn ItemListener<In, Out>>> {
        recipe.in_step(|listener| Box::new(listener) as _)
    }
}

/// A listener, and the items that its step reads and writes.
pub struct Listening<L, R, In, P, Out>(pub Recipe<L>, pub Items<R, In>, pub Items<P, Out>);

impl<L, R, In, P, Out> Listening<L, R, In, P, Out> {
    pub fn join(self) -> Factory<Box<dyn ItemListener<In, Out>>>
    where
        L: Hears<In, Out>,
    {
        L::boxed(self.0)
    }
}

pub fn rejects<W: ItemWriter<Item = Reject> + 'static>(
    writer: Factory<W>,
) -> Factory<Box<dyn AnyRejects>> {
    Arc::new(move |step| Ok(Box::new(writer(step)?)))
}

pub fn pass_through<Source, T: 'static>(_: Items<Source, T>) -> Factory<PassThrough<T>> {
    Arc::new(|_| Ok(PassThrough::default()))
}

pub fn concurrent<P: ItemProcessor<In: Send, Out: Send> + 'static>(
    _: &Factory<P>,
) -> Concurrent<P> {
    Concurrent::default()
}

/// Two processors in turn, or two writers side by side.
pub fn pair<A: 'static, B: 'static>(first: Factory<A>, second: Factory<B>) -> Factory<(A, B)> {
    Arc::new(move |step| Ok((first(step)?, second(step)?)))
}

pub fn route<Source, T: 'static, A: 'static, B: 'static>(
    _: Items<Source, T>,
    writers: Factory<(A, B)>,
    test: impl Fn(&T) -> bool + Send + Sync + 'static,
) -> Factory<Route<T, A, B>> {
    let test = Arc::new(test);
    Arc::new(move |step| Ok(Route { test: test.clone(), writers: writers(step)? }))
}
