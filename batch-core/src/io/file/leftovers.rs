//! Removes the unfinished outputs that no restart can use.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::hidden::{remove_if_present, token_of};
use crate::{Result, StepContext};

/// Clears the folder of `output`. What cannot be removed is in nobody's way, so the step goes on.
pub(super) fn remove_beside(output: &Path, step: &StepContext) {
    let folder = output.with_file_name("");
    if is_first_visit(&folder, step)
        && let Err(error) = remove_in(&folder, step)
    {
        tracing::warn!("cannot remove abandoned outputs from {}: {error:#}", folder.display());
    }
}

/// Thousands of partitions may write to one folder, and one look serves them all.
fn is_first_visit(folder: &Path, step: &StepContext) -> bool {
    static VISITED: Mutex<BTreeSet<(i64, PathBuf)>> = Mutex::new(BTreeSet::new());
    let mut visited = VISITED.lock();
    if visited.len() > 1000 {
        visited.clear();
    }
    visited.insert((step.execution_id(), folder.to_owned()))
}

fn remove_in(folder: &Path, step: &StepContext) -> Result<()> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let token = token_of(&path).filter(|token| *token != step.token()).map(str::to_owned);
        found.extend(token.map(|token| (token, path)));
    }
    if found.is_empty() {
        return Ok(());
    }
    let discarded = step.discarded_tokens()?;
    for (_, path) in found.iter().filter(|(token, _)| discarded.contains(token)) {
        remove_if_present(path)?;
    }
    Ok(())
}
