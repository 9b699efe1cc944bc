//! The write errors that are one row's fault.

use diesel::result::DatabaseErrorKind as Kind;

use crate::Error;

/// A row that the database would not take. Its cause has the database's own words.
///
/// Under `skip`, only that item is lost. Name the whole type, or one variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RejectedRow {
    /// Another row has its primary key, or another of its unique values.
    #[error("the row is a duplicate")]
    Duplicate,
    /// It breaks a foreign key, `NOT NULL`, a check or an exclusion.
    #[error("the row breaks a constraint")]
    Constraint,
    /// A value is too long, out of range, or not of its column's type.
    #[error("a value does not fit its column")]
    Value,
    /// There is no row to update or delete.
    #[error("no row matches the item")]
    NoMatch,
}

impl RejectedRow {
    /// Marks a diesel error with the variant that it stands for, if any, so that a writer of
    /// your own can fail as the built-in ones do.
    pub fn classify(error: impl Into<Error>) -> Error {
        let error = error.into();
        let Some(diesel::result::Error::DatabaseError(kind, details)) = error.downcast_ref() else {
            return error;
        };
        let state = details.sqlstate().map_or_default(|state| state.to_string());
        // SQLite has no SQLSTATE, and MySQL's is vague for these.
        let about_value = ["datatype mismatch", "cannot store ", "Data truncated", "Incorrect "];
        let rejection = match kind {
            Kind::UniqueViolation => Self::Duplicate,
            Kind::ForeignKeyViolation | Kind::NotNullViolation | Kind::CheckViolation => {
                Self::Constraint
            }
            _ if state.starts_with("23") => Self::Constraint,
            _ if state.starts_with("22") => Self::Value,
            _ if ["", "01000", "HY000"].contains(&&*state)
                && about_value.iter().any(|start| details.message().starts_with(start)) =>
            {
                Self::Value
            }
            _ => return error,
        };
        error.context(rejection)
    }

    pub(super) fn because(self, reason: String) -> Error {
        Error::msg(reason).context(self)
    }
}
