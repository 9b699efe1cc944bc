//! Items as rows of text cells, through serde: what delimited and fixed-width files share.

mod aliases;
mod row;
mod shape;
mod spans;
mod spelling;
mod value;
mod write;

pub(crate) use row::{Field, Row};
pub(crate) use shape::{Shape, missing_field, names_by_field};
pub(crate) use spans::Spans;
pub(crate) use spelling::Spelling;
pub(crate) use write::{Cell, Cells, write_cells};

use super::file::Flaw;

/// Why a row is not an item.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.reason)]
pub(crate) struct RowError(Box<Cause>);

#[derive(Debug)]
struct Cause {
    reason: String,
    kind: Kind,
    cell: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// This row is bad.
    Value,
    /// A cell of spaces where a value is needed.
    Blank,
    /// The item wanted more than this many values.
    Short(usize),
    /// The item has a field that no column fills.
    Missing(&'static str),
    /// The item type and the columns disagree, so every row is bad.
    Mismatch,
}

impl RowError {
    #[cold]
    fn new(kind: Kind, reason: impl Into<String>) -> Self {
        Self(Box::new(Cause { reason: reason.into(), kind, cell: None }))
    }

    fn in_cell(mut self, cell: usize) -> Self {
        self.0.cell.get_or_insert(cell);
        self
    }

    /// The cell at fault, if it is one.
    pub(crate) fn cell(&self) -> Option<usize> {
        self.0.cell
    }
}

impl From<RowError> for Flaw {
    fn from(RowError(cause): RowError) -> Self {
        match cause.kind {
            Kind::Value | Kind::Blank | Kind::Short(_) => Flaw::new(cause.reason),
            Kind::Missing(_) | Kind::Mismatch => Flaw::new(cause.reason).fatal(),
        }
    }
}

impl serde::de::Error for RowError {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::new(Kind::Value, super::error::without_value(&message.to_string()))
    }

    fn invalid_length(found: usize, expected: &dyn serde::de::Expected) -> Self {
        Self::new(Kind::Short(found), format!("invalid length {found}, expected {expected}"))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(Kind::Missing(field), format!("there is no column `{field}`"))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(Kind::Mismatch, format!("the column `{field}` is repeated"))
    }
}
