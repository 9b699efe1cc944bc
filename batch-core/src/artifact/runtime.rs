//! Runs async artifacts from a step's thread.
//!
//! The runtime is the library's own, so a job does not depend on the kind of runtime that its
//! host has, or on that runtime's being driven. A program with no async artifact never starts it.

use std::sync::LazyLock;

use anyhow::anyhow;
use tokio::runtime::{Builder, Runtime};

use crate::Result;

pub(crate) fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().thread_name("batch-async").enable_all().build()
    });
    RUNTIME.as_ref().map_err(|error| anyhow!("cannot start the async runtime: {error}"))
}

/// Waits for a future on a step's thread. The future need not be `Send`.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    runtime()?.block_on(future)
}
