//! Errors that mean something to the engine.

use std::fmt;

use crate::Error;

/// A record that cannot become an item, and that the reader has moved past.
///
/// It can be skipped. It is never retried, since the next read is of another record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
#[non_exhaustive]
pub struct MalformedRecord {
    /// Where it lies, such as `orders.csv line 7, column 3`.
    pub place: String,
    /// What is wrong with it.
    pub problem: String,
}

impl MalformedRecord {
    /// Says where the record lies and what is wrong with it.
    pub fn new(place: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self { place: place.to_string(), problem: problem.to_string() }
    }
}

/// An error that fails the step whatever its `skip` and `retry` say.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Fatal(Error);

impl Fatal {
    /// Makes `error` fatal. Its text and causes stay as they are.
    pub fn wrap(error: impl Into<Error>) -> Error {
        Self(error.into()).into()
    }

    /// The error that was made fatal.
    pub fn error(&self) -> &Error {
        &self.0
    }
}
