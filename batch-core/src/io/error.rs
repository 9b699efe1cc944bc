//! What can be wrong with a record or an item.

use std::path::PathBuf;

/// An item that a file's format or encoding cannot hold. Nothing of it was written, so it can be
/// skipped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}", path.display())]
#[non_exhaustive]
pub struct UnwritableItem {
    /// The output.
    pub path: PathBuf,
    /// What is wrong with the item.
    pub problem: String,
}

/// A fault as a format sees it, before the file and line are known.
#[derive(Debug, thiserror::Error)]
#[error("{}{}", .0.name.as_ref().map_or_default(|name| format!("`{name}`: ")), .0.reason)]
pub(crate) struct Flaw(pub Box<Details>);

#[derive(Debug, Default)]
pub(crate) struct Details {
    pub reason: String,
    /// Its offset in the record.
    pub at: Option<usize>,
    /// Its field, counted from 0, in a format whose columns are fields.
    pub field: Option<usize>,
    pub name: Option<String>,
    /// Whether the records after it cannot be trusted either.
    pub fatal: bool,
}

impl Flaw {
    #[cold]
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self(Box::new(Details { reason: reason.into(), ..Details::default() }))
    }

    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.at = Some(offset);
        self
    }

    /// For a flaw that was found in the bytes from `offset` on.
    pub(crate) fn after(self, offset: usize) -> Self {
        let at = self.0.at.unwrap_or(0);
        self.at(offset + at)
    }

    pub(crate) fn in_field(mut self, field: usize) -> Self {
        self.0.field = Some(field);
        self
    }

    pub(crate) fn named(mut self, name: Option<&str>) -> Self {
        self.0.name = name.map(str::to_owned);
        self
    }

    pub(crate) fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }
}

/// A message of serde's without the value that it quotes, since errors are stored and logged.
pub(crate) fn without_value(message: &str) -> String {
    let quotes = ["invalid type: ", "invalid value: ", "unknown variant "];
    match message.rsplit_once(", expected ") {
        Some((found, expected)) if quotes.iter().any(|start| found.starts_with(start)) => {
            let found = found.split(['`', '"']).next().unwrap_or(found).trim_end();
            format!("{found}, expected {expected}")
        }
        _ => message.to_owned(),
    }
}
