//! Finds files by a glob.

use std::path::{Path, PathBuf};

use crate::{Context, Result, ensure};

/// The files that a glob matches, in name order.
pub(crate) fn matching_files(pattern: &Path, allow_empty: bool) -> Result<Vec<PathBuf>> {
    let pattern = pattern.to_str().context("a glob must be UTF-8")?;
    // Unfinished outputs are hidden files.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths =
        glob::glob_with(pattern, options).with_context(|| format!("`{pattern}` is not a glob"))?;
    let mut files = paths.collect::<Result<Vec<_>, _>>()?;
    files.retain(|path| !path.is_dir());
    files.sort();
    files.dedup();
    ensure!(
        allow_empty || !files.is_empty(),
        "no file matches {pattern}; set `allow_empty` if that is normal"
    );
    Ok(files)
}
