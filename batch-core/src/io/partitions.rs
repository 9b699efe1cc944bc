//! Mappers for the usual ways to split a step.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::matching_files;
use crate::artifact::{PartitionMapper, PartitionPlan};
use crate::{Artifact, Result, StepContext, ensure};

/// The most partitions that a range is split into.
const MOST_RANGES: usize = 1_000_000;

/// One partition for each file that a glob matches, in name order.
#[derive(Artifact)]
pub struct FilePartitions {
    /// The glob.
    #[property]
    pub glob: PathBuf,
    /// Whether to accept a glob that matches nothing.
    #[property(default)]
    pub allow_empty: bool,
}

/// What [`FilePartitions`] gives to a partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FilePartition {
    /// The file.
    pub path: PathBuf,
    /// A name that no other partition has: the file's own or, if two files share one, its path
    /// from the folder that holds them all.
    pub name: PathBuf,
}

impl PartitionMapper for FilePartitions {
    type Partition = FilePartition;

    fn map(&mut self, _step: &StepContext) -> Result<PartitionPlan<FilePartition>> {
        let files = matching_files(&self.glob, self.allow_empty)?;
        let names: HashSet<_> = files.iter().map(|path| path.file_name()).collect();
        let holds_all = |folder: &&Path| files.iter().all(|path| path.starts_with(folder));
        let common = files.first().and_then(|first| first.ancestors().skip(1).find(holds_all));
        let partitions = files.iter().map(|path| {
            let folder = if names.len() == files.len() { path.parent() } else { common };
            let name = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
            FilePartition { path: path.clone(), name: name.to_owned() }
        });
        Ok(partitions.collect())
    }
}

/// Splits the integers from `first` to `last`, both included, into ranges of nearly equal size.
#[derive(Artifact)]
pub struct RangePartitions {
    /// The least integer.
    #[property]
    pub first: i64,
    /// The greatest. If it is below `first`, there are no partitions.
    #[property]
    pub last: i64,
    /// How many ranges to make, if there are that many integers.
    #[property]
    pub partitions: NonZeroUsize,
}

/// What [`RangePartitions`] gives to a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RangePartition {
    /// Its least integer.
    pub first: i64,
    /// Its greatest.
    pub last: i64,
}

impl PartitionMapper for RangePartitions {
    type Partition = RangePartition;

    fn map(&mut self, _step: &StepContext) -> Result<PartitionPlan<RangePartition>> {
        let wanted = self.partitions.get();
        ensure!(wanted <= MOST_RANGES, "`partitions` is {wanted}, and the limit is {MOST_RANGES}");
        let first = i128::from(self.first);
        let length = i128::from(self.last) - first + 1;
        let count = length.min(wanted as i128);
        let edge = |index| first + length * index / count;
        let range = |index: i128| {
            Ok(RangePartition {
                first: edge(index).try_into()?,
                last: (edge(index + 1) - 1).try_into()?,
            })
        };
        (0..count).map(range).collect()
    }
}
