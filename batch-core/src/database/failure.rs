//! The database failures that lose a whole transaction.

use diesel::result::{DatabaseErrorKind as Kind, Error as DieselError};

use crate::Error;

/// The database gave up the chunk's transaction for a deadlock, a serialisation failure or a
/// lock that it waited for too long.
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
    if aborts_transaction(&error) {
        return error;
    }
    let loss = error.chain().find_map(|cause| Loss::of(cause.downcast_ref()?));
    match loss {
        Some(loss) => loss.mark(error),
        None => error,
    }
}

pub(crate) fn aborts_transaction(error: &Error) -> bool {
    error.is::<Deadlock>() || error.is::<ConnectionLost>()
}

/// What took a transaction away.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    Conflict,
    Connection,
}

/// MySQL gives these the SQLSTATE of any error, and SQLite has none.
const BY_MESSAGE: [(&str, Loss); 9] = [
    ("database is locked", Loss::Conflict),
    ("Lock wait timeout exceeded", Loss::Conflict),
    ("Record has changed since last read", Loss::Conflict),
    ("Lost connection to", Loss::Connection),
    ("Server has gone away", Loss::Connection),
    ("MySQL server has gone away", Loss::Connection),
    ("The client was disconnected", Loss::Connection),
    ("TLS/SSL error", Loss::Connection),
    ("SSL connection error", Loss::Connection),
];

impl Loss {
    pub(super) fn of(error: &DieselError) -> Option<Self> {
        match error {
            DieselError::DatabaseError(Kind::ClosedConnection | Kind::UnableToSendCommand, _)
            | DieselError::BrokenTransactionManager => Some(Self::Connection),
            DieselError::RollbackErrorOnCommit { commit_error, rollback_error } => {
                Self::of(commit_error).or(Self::of(rollback_error))
            }
            DieselError::DatabaseError(_, info) => {
                match info.sqlstate().as_ref().map_or("HY000", |state| state.as_str()) {
                    "40001" | "40P01" | "55P03" => Some(Self::Conflict),
                    "08000" | "08003" | "08006" | "08S01" | "25P03" | "57P01" | "57P02" => {
                        Some(Self::Connection)
                    }
                    "70100" if info.message().starts_with("Connection") => Some(Self::Connection),
                    "HY000" => BY_MESSAGE.into_iter().find_map(|(start, loss)| {
                        info.message().starts_with(start).then_some(loss)
                    }),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn mark(self, error: Error) -> Error {
        match self {
            Self::Conflict => error.context(Deadlock),
            Self::Connection => error.context(ConnectionLost),
        }
    }
}
