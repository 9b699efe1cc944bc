//! Why a step failed, in words for the person who has to restart it.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::anyhow;

use crate::{Error, Fatal};

/// An artifact's error, unchanged, and what the engine knows about it.
pub(super) struct Failure {
    pub(super) error: Error,
    /// Such as "item 5107 exceeded the skip limit of 10".
    pub(super) headline: Option<String>,
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { error: error.into(), headline: None }
    }
}

impl Failure {
    /// A line of what happened and what `sequel` adds, then a line for each cause.
    pub(super) fn describe(&self, sequel: Option<String>) -> String {
        let mut lines =
            self.headline.iter().cloned().chain(self.error.chain().map(|e| e.to_string()));
        let mut text = lines.next().unwrap_or_default();
        if let Some(sequel) = sequel {
            write!(text, "; {sequel}").unwrap_or_default();
        }
        lines.fold(text, |text, cause| text + "\ncaused by: " + &cause)
    }
}

/// Runs user code, and turns its panic into an error that no filter matches.
pub(super) fn catching<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Fatal::wrap(anyhow!("panicked: {text}")).into())
    })
}

/// Calls every one, even after an error or a panic, and keeps the first error.
pub(super) fn call_all<T>(
    all: impl IntoIterator<Item = T>,
    mut call: impl FnMut(T) -> crate::Result<()>,
) -> crate::Result<()> {
    let results: Vec<_> = all.into_iter().map(|one| catching(|| call(one))).collect();
    results.into_iter().collect()
}
