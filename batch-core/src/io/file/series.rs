//! The numbered files of an output, and the record of which of them a series wrote.
//!
//! A new series replaces all of the last one, however long that was. So that it never removes
//! another's file, a hidden list has the number, length and time of each file that was published.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::hidden::{hidden, temporary};
use super::sink::sync_folder;
use crate::{Result, bail, ensure};

/// Stands for a file's number in the name of a series.
const NUMBER: &str = "{n}";
const DIGITS: usize = 5;
/// With more, name order would not be number order.
pub(super) const MOST_FILES: u64 = 99_999;

pub(super) struct Series {
    pattern: PathBuf,
    /// The pattern's file name, and where its first number goes.
    name: String,
    number_at: usize,
}

impl Series {
    pub(super) fn new(pattern: &Path) -> Result<Self> {
        let name = pattern.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let Some(number_at) = name.find(NUMBER) else {
            bail!("with `records_per_file`, the file's name needs `{NUMBER}` for its number")
        };
        Ok(Self { pattern: pattern.to_owned(), name: name.to_owned(), number_at })
    }

    pub(super) fn file(&self, index: u64) -> PathBuf {
        self.pattern.with_file_name(self.name.replace(NUMBER, &format!("{:0DIGITS$}", index + 1)))
    }

    /// The indexes of the files that are there, in order.
    pub(super) fn present(&self) -> Result<Vec<u64>> {
        let index_of = |path: PathBuf| {
            let digits = path.file_name()?.to_str()?.get(self.number_at..)?.get(..DIGITS)?;
            digits.parse::<u64>().ok()?.checked_sub(1).filter(|index| self.file(*index) == path)
        };
        let mut present = Vec::new();
        for entry in fs::read_dir(self.pattern.with_file_name(""))? {
            present.extend(index_of(entry?.path()));
        }
        present.sort_unstable();
        Ok(present)
    }

    /// Fails unless these files are as a series left them, and gives their lines of the list.
    pub(super) fn recognise(&self, indexes: &[u64]) -> Result<String> {
        let list = match fs::read_to_string(self.list()) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            list => list?,
        };
        let listed: HashSet<_> = list.split_inclusive('\n').collect();
        let recognised = indexes.iter().map(|&index| {
            let path = self.file(index);
            let line = line(index, &path)?;
            ensure!(
                listed.contains(line.as_str()),
                "{} would pass for part of this series, but no earlier one wrote it as it is; \
                 move it away",
                path.display()
            );
            Ok(line)
        });
        recognised.collect()
    }

    /// Removes the `earlier` files, and lists the `new` ones, wherever each is for now.
    pub(super) fn make_way(
        &self,
        earlier: &[u64],
        new: impl Iterator<Item = PathBuf>,
        token: &str,
    ) -> Result<()> {
        // The earlier ones stay listed, since a crash may leave some.
        let mut list = self.recognise(earlier)?;
        for (index, path) in (0..).zip(new) {
            list += &line(index, &path)?;
        }
        let beside = temporary(&self.pattern, token);
        let mut file = File::create(&beside)?;
        file.write_all(list.as_bytes())?;
        file.sync_data()?;
        fs::rename(beside, self.list())?;
        sync_folder(&self.pattern)?;
        for &index in earlier {
            fs::remove_file(self.file(index))?;
        }
        Ok(sync_folder(&self.pattern)?)
    }

    fn list(&self) -> PathBuf {
        hidden(&self.pattern, "series")
    }
}

/// What a rename keeps of a file, and a change does not.
fn line(index: u64, path: &Path) -> Result<String> {
    let file = path.symlink_metadata()?;
    let time = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{} {} {}\n", index + 1, file.len(), time.as_nanos()))
}
