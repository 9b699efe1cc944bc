//! The database failures that lose a whole transaction.

use crate::Error;

/// The database gave up the chunk's transaction for a deadlock or a serialisation failure.
///
/// `retry` can name it, and then replays the chunk. It never skips an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the transaction conflicted with another")]
pub struct Deadlock;

/// The connection broke, and the chunk's transaction with it.
///
/// `retry` can name it, and then replays the chunk. It never skips an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the connection to the database was lost")]
pub struct ConnectionLost;

/// Marks a diesel error as a [`Deadlock`] or [`ConnectionLost`], if it is one.
pub(super) fn classify(error: Error) -> Error {
    use diesel::result::{DatabaseErrorKind as Kind, Error::DatabaseError};
    if aborts_transaction(&error) {
        return error;
    }
    match error.downcast_ref() {
        Some(DatabaseError(Kind::SerializationFailure, _)) => error.context(Deadlock),
        Some(DatabaseError(Kind::ClosedConnection, _)) => error.context(ConnectionLost),
        _ => error,
    }
}

pub(crate) fn aborts_transaction(error: &Error) -> bool {
    error.is::<Deadlock>() || error.is::<ConnectionLost>()
}
