//! Joins a step's reader, processors and writers, with one readable error for each bad joint.
//!
//! Each check is a trait whose `Checked` type is the artifact itself. When the check fails, rustc
//! cannot work that type out, and so finds nothing further to complain of.

use std::marker::PhantomData;
use std::sync::Arc;

use super::recipe::Recipe;
use super::route::Route;
use crate::artifact::{ItemProcessor, ItemReader, ItemWriter, PassThrough};
use crate::engine::{Concurrent, Factory};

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

pub const REJECTS: Items<Rejects, crate::Reject> = Items(PhantomData);

/// A processor or a writer, not yet joined to what feeds it.
pub struct Stage<A, In, Out>(Factory<A>, PhantomData<fn(In) -> Out>);

macro_rules! roles {
    ($($function:ident $role:ident: $bound:ident($input:ty => $output:ty), $message:literal, $note:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $note)]
        pub trait $role: Sized {
            type Checked;
            type In;
            type Out;

            fn factory(recipe: Recipe<Self>) -> Factory<Self::Checked>;
        }

        #[diagnostic::do_not_recommend]
        impl<A: $bound + 'static> $role for A {
            type Checked = A;
            type In = $input;
            type Out = $output;

            fn factory(recipe: Recipe<A>) -> Factory<A> {
                recipe.in_step(|artifact| artifact)
            }
        }

        pub fn $function<A: $role>(recipe: Recipe<A>) -> Stage<A::Checked, A::In, A::Out> {
            Stage(A::factory(recipe), PhantomData)
        }
    )*};
}

roles! {
    reader IsReader: ItemReader(() => A::Item),
        "`{Self}` is not a reader", "expected an `#[item_reader]`, or a type with `impl ItemReader`";
    processor IsProcessor: ItemProcessor(A::In => A::Out),
        "`{Self}` is not a processor", "expected an `#[item_processor]`, or a type with `impl ItemProcessor`";
    writer IsWriter: ItemWriter(A::Item => ()),
        "`{Self}` is not a writer", "expected an `#[item_writer]`, or a type with `impl ItemWriter`";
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

pub fn join<A: Takes<In, Source, Item>, In, Out, Source, Item>(
    stage: Stage<A, In, Out>,
    _: Items<Source, Item>,
) -> (Factory<A::Checked>, Items<A, Out>) {
    (A::checked(stage.0), Items(PhantomData))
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
