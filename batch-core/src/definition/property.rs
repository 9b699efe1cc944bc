//! What an artifact declares, and the slots that a job's values go into.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::de::DeserializeOwned;

use super::checks::Declared;
use crate::Result;
use crate::artifact::Resources;

/// A type that `job!` can build from properties and resources.
///
/// It is implemented by [`#[derive(Artifact)]`](macro@crate::Artifact), and by the attribute macros
/// when they stand on a function. A step builds its own artifacts when it starts, on its own thread.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an artifact, so `job!` cannot build it",
    label = "this needs `#[derive(Artifact)]`"
)]
pub trait Artifact: Sized + 'static {
    #[doc(hidden)]
    type Properties: Default + Send + Sync + 'static;
    #[doc(hidden)]
    const PROPERTIES: &'static [Declared];

    /// Fails if `build` would, without building anything.
    #[doc(hidden)]
    fn check(properties: &Self::Properties, resources: &Resources) -> Result<()>;
    #[doc(hidden)]
    fn build(properties: &Self::Properties, resources: &Resources) -> Result<Self>;
}

/// The value of one property.
pub enum Slot<T> {
    Empty,
    /// Only a partition can tell.
    Waiting,
    Filled(T),
}

impl<T> Slot<T> {
    pub fn put(&mut self, value: Option<T>) {
        *self = value.map_or(Self::Empty, Self::Filled);
    }

    pub fn check(&self, name: &str) -> Result<()> {
        required(name, (!matches!(self, Self::Empty)).then_some(()))
    }

    pub fn get(&self) -> Option<T>
    where
        T: Clone,
    {
        if let Self::Filled(value) = self { Some(value.clone()) } else { None }
    }
}

pub fn required<T>(name: &str, value: Option<T>) -> Result<T> {
    value.with_context(|| format!("property `{name}` is required, but its value is empty"))
}

/// Finds a slot by its place in [`Artifact::PROPERTIES`], for a key that is a string.
pub trait SlotAt<const INDEX: usize> {
    type Value;

    fn slot(&mut self) -> Option<&mut Slot<Self::Value>>;
}

/// The index of a name that the artifact lacks.
pub(super) const UNKNOWN: usize = usize::MAX;

impl<P> SlotAt<UNKNOWN> for P {
    type Value = String;

    fn slot(&mut self) -> Option<&mut Slot<String>> {
        None
    }
}

/// A type that a template can give.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be read from text",
    label = "this needs `{Self}: serde::Deserialize`",
    note = "as the value of a property, a Rust expression works for any type"
)]
pub trait FromText: DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned> FromText for T {}

/// A Rust value that a property of type `T` accepts.
///
/// That is a `T`, a `&T` or an `Option<T>`; a borrowed form of a string or a path; an array for a
/// `Vec`; or a `usize` for a `NonZeroUsize`, where 0 is no value. Implement it to let a property of your own type accept more.
#[diagnostic::on_unimplemented(
    message = "expected `{T}`, found `{Self}`",
    label = "this must give `{T}`"
)]
pub trait IntoProperty<T> {
    /// The value, or `None` to leave the property at its default.
    fn into_property(self) -> Option<T>;
}

macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $to:ty, $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoProperty<$to> for $from {
            fn into_property(self) -> Option<$to> {
                let convert: fn(Self) -> Option<$to> = $convert;
                convert(self)
            }
        }
    )*};
}

conversions! {
    [T] T => T, Some;
    [T] Option<T> => T, |value| value;
    [T: Clone] &T => T, |value| Some(value.clone());
    [T] T => Arc<T>, |value| Some(Arc::new(value));
    [] usize => NonZeroUsize, NonZeroUsize::new;
    [] Option<usize> => NonZeroUsize, |count| NonZeroUsize::new(count?);
    [] &str => String, |text| Some(text.into());
    [] Option<&str> => String, |text| text.map(Into::into);
    [] &str => PathBuf, |text| Some(text.into());
    [] &Path => PathBuf, |path| Some(path.into());
    [] String => PathBuf, |text| Some(text.into());
    [] Option<String> => PathBuf, |text| text.map(Into::into);
    [T: Clone] &[T] => Vec<T>, |list| Some(list.into());
    [T, const N: usize] [T; N] => Vec<T>, |list| Some(list.into());
    [const N: usize] [&str; N] => Vec<String>, |list| list.as_slice().into_property();
    [] Vec<&str> => Vec<String>, |list| list.as_slice().into_property();
    [] &[&str] => Vec<String>, |list| Some(list.iter().map(|&text| text.into()).collect());
}
