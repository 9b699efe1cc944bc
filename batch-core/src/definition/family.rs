//! Classes of errors, for `skip`, `retry` and `no_rollback`.
//!
//! A class sees the error that an artifact returned, through any context added to it. It does
//! not look at that error's causes.

use std::fmt::{Debug, Display};

use super::probe::Probe;
use crate::Error;
use crate::engine::{Class, Filter};

/// A class of errors that has others below it, as a Java exception has subclasses.
///
/// Implement it with [`#[derive(ErrorFamily)]`](macro@crate::ErrorFamily).
pub trait ErrorFamily {
    /// How far below this family `error` is, if it belongs to it: 1 for an error of this very
    /// type, and one more for each generation. A pattern, which is nearer than any type, has 0.
    fn distance(error: &Error) -> Option<u8>;

    /// Refers to that of each member, so that a family which contains itself does not compile.
    #[doc(hidden)]
    const ANCESTRY: () = ();
}

/// The class of every error. Any other class that an error belongs to is nearer.
#[derive(Clone, Copy, Debug)]
pub struct AnyError;

impl ErrorFamily for AnyError {
    fn distance(_: &Error) -> Option<u8> {
        Some(u8::MAX)
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an error nor a family of errors",
    label = "expected an error type, a pattern, a `#[derive(ErrorFamily)]` type or `AnyError`"
)]
pub trait IsError: Display + Debug + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<E: Display + Debug + Send + Sync + 'static> IsError for E {}

pub fn class(distance: impl Fn(&Error) -> Option<u8> + Send + Sync + 'static) -> Option<Class> {
    Some(std::sync::Arc::new(distance))
}

/// A class is `None` where a `match` picked nothing.
pub fn filter(on: Vec<Option<Class>>, except: Vec<Option<Class>>) -> Filter {
    let [on, except] = [on, except].map(|classes| classes.into_iter().flatten().collect());
    Filter { on, except }
}

pub fn matching<E: IsError>(error: &Error, test: impl FnOnce(&E) -> bool) -> Option<u8> {
    error.downcast_ref().is_some_and(test).then_some(0)
}

/// The distance from a family, given that from its own type and from each member.
pub fn nearest(own: Option<u8>, members: &[Option<u8>]) -> Option<u8> {
    own.or_else(|| Some(members.iter().flatten().min()?.saturating_add(1)))
}

impl<F: ErrorFamily> Probe<F> {
    pub const ANCESTRY: () = F::ANCESTRY;

    pub fn distance(error: &Error) -> Option<u8> {
        F::distance(error)
    }
}

impl<E: IsError> Probe<E> {
    pub fn own_distance(error: &Error) -> Option<u8> {
        error.is::<E>().then_some(1)
    }
}

/// For a plain error type, and for a family that is no error itself.
pub trait ClassFallback<E> {
    fn distance(error: &Error) -> Option<u8>
    where
        E: IsError,
    {
        Probe::<E>::own_distance(error)
    }

    fn own_distance(_: &Error) -> Option<u8> {
        None
    }
}

impl<E> ClassFallback<E> for Probe<E> {}
