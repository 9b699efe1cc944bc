//! Where a step's output goes: one file, or a numbered series, hidden until it is published.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::OutputCheckpoint;
use super::claim::Claim;
use super::hidden::{remove_if_present, temporary};
use super::sink::{Sink, digest_of, sync_folder};
use super::text::is_gzip;
use crate::text::AFRESH;
use crate::{Context, Result, StepContext, ensure};

/// Stands for a file's number in the name of a series.
const NUMBER: &str = "{n}";

/// The files that a step reads, which it may not write.
#[derive(Clone, Default)]
pub(super) struct Inputs(HashSet<PathBuf>);

impl Inputs {
    pub(super) fn add(&mut self, files: &[PathBuf]) {
        self.0.extend(files.iter().filter_map(|path| path.canonicalize().ok()));
    }

    fn contains(&self, canonical: &Path) -> bool {
        self.0.contains(canonical)
    }
}

/// The names of an output, and the claim on them.
pub(super) struct Destination {
    path: PathBuf,
    is_series: bool,
    token: String,
    inputs: Inputs,
    pub(super) claim: Claim,
}

impl Destination {
    pub(super) fn claim(path: &Path, is_series: bool, step: &StepContext) -> Result<Self> {
        let name = path.file_name().context("it is not a file's name")?;
        ensure!(
            !is_series || name.to_str().is_some_and(|name| name.contains(NUMBER)),
            "with `records_per_file`, the file's name needs `{NUMBER}` for its number"
        );
        // A link is followed, so that a file has one name here, and the link survives.
        let path = match path.canonicalize() {
            Ok(path) => path,
            Err(_) => std::path::absolute(path)?.with_file_name("").canonicalize()?.join(name),
        };
        ensure!(!path.exists() || path.is_file(), "it is not a regular file");
        step.declare_output(path.display());
        Ok(Self {
            claim: Claim::take(&path, step)?,
            path,
            is_series,
            token: step.token().to_owned(),
            inputs: step.transient(|inputs: &mut Inputs| inputs.clone()),
        })
    }

    /// The real and the temporary name of the file with this index.
    pub(super) fn names(&self, index: u64) -> (PathBuf, PathBuf) {
        let mut path = self.path.clone();
        if self.is_series {
            let name = self.path.file_name().unwrap_or_default().to_string_lossy();
            path.set_file_name(name.replace(NUMBER, &format!("{:05}", index + 1)));
        }
        let temporary = temporary(&path, &self.token);
        (path, temporary)
    }

    pub(super) fn create(&self, index: u64) -> Result<Sink> {
        let (path, temporary) = self.names(index);
        ensure!(!self.inputs.contains(&path), "it is this step's input");
        self.claim.check()?;
        Sink::create(
            &temporary,
            path.metadata().ok().map(|earlier| earlier.permissions()),
            is_gzip(&path),
        )
    }

    /// Checks the first `count` files, under whichever name each has.
    pub(super) fn verify(&self, count: u64, chain: u32, published: bool) -> Result<()> {
        let lost = || format!("the unfinished output is missing or has changed; {AFRESH}");
        let found = (0..count).try_fold(0, |chain, index| {
            let (path, temporary) = self.names(index);
            let file = File::open(if published && !temporary.exists() { path } else { temporary })?;
            digest_of(file).map(|digest| OutputCheckpoint::chain_with(chain, digest))
        });
        ensure!(found.with_context(lost)? == chain, lost());
        Ok(())
    }

    /// Finishes the publication that an earlier owner began, or was about to.
    pub(super) fn publish_again(&self, finished: &OutputCheckpoint) -> Result<()> {
        let chain = OutputCheckpoint::chain_with(finished.chain, finished.written);
        self.verify(finished.full + 1, chain, true)?;
        self.publish(finished, true)
    }

    pub(super) fn publish(&self, finished: &OutputCheckpoint, again: bool) -> Result<()> {
        self.claim.check()?;
        for index in 0..=finished.full {
            let (path, temporary) = self.names(index);
            if !again || temporary.exists() {
                fs::rename(temporary, path)?;
            }
        }
        if self.is_series {
            self.remove_from(finished.full + 1)?;
        }
        Ok(sync_folder(&self.path)?)
    }

    /// Removes the rest of an earlier, longer series, which would pass for part of this one.
    fn remove_from(&self, first: u64) -> Result<()> {
        let is_stale = |(path, temporary): &(PathBuf, PathBuf)| {
            !self.inputs.contains(path) && (path.is_file() || temporary.exists())
        };
        let stale: Vec<_> = (first..).map(|index| self.names(index)).take_while(is_stale).collect();
        // The last goes first, so that a crash leaves no gap to hide the others.
        for (path, temporary) in stale.iter().rev() {
            remove_if_present(path)?;
            remove_if_present(temporary)?;
        }
        Ok(())
    }
}
