//! Where a step's output goes: one file, or a numbered series, hidden until it is published.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::OutputCheckpoint;
use super::claim::Claim;
use super::hidden::temporary;
use super::leftovers;
use super::series::{MOST_FILES, Series};
use super::sink::{Sink, digest_of, sync_folder};
use super::text::is_gzip;
use crate::text::AFRESH;
use crate::{Context, Result, StepContext, ensure};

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
    series: Option<Series>,
    token: String,
    inputs: Inputs,
    pub(super) claim: Claim,
}

impl Destination {
    pub(super) fn claim(path: &Path, is_series: bool, step: &StepContext) -> Result<Self> {
        let name = path.file_name().context("it is not a file's name")?;
        // A link is followed, so that a file has one name here, and the link survives.
        let path = match path.canonicalize() {
            Ok(path) => path,
            Err(_) => std::path::absolute(path)?.with_file_name("").canonicalize()?.join(name),
        };
        ensure!(!path.exists() || path.is_file(), "it is not a regular file");
        let series = is_series.then(|| Series::new(&path)).transpose()?;
        step.declare_output(path.display());
        let claim = Claim::take(&path, step)?;
        leftovers::remove_beside(&path, step);
        Ok(Self {
            claim,
            path,
            series,
            token: step.token().to_owned(),
            inputs: step.transient(|inputs: &mut Inputs| inputs.clone()),
        })
    }

    /// The real and the temporary name of the file with this index.
    pub(super) fn names(&self, index: u64) -> (PathBuf, PathBuf) {
        let path =
            self.series.as_ref().map_or_else(|| self.path.clone(), |series| series.file(index));
        let temporary = temporary(&path, &self.token);
        (path, temporary)
    }

    /// Fails before the work is done, if a series could not be published after it.
    pub(super) fn check_way(&self) -> Result<()> {
        let Some(series) = &self.series else { return Ok(()) };
        let earlier = series.present()?;
        let is_input = |index: &u64| self.inputs.contains(&series.file(*index));
        ensure!(!earlier.iter().any(is_input), "it is this step's input");
        series.recognise(&earlier).map(drop)
    }

    pub(super) fn create(&self, index: u64) -> Result<Sink> {
        ensure!(
            index < MOST_FILES,
            "a series has at most {MOST_FILES} files; raise `records_per_file`"
        );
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
        let all = 0..=finished.full;
        let is_published = |index| again && all.contains(&index) && !self.names(index).1.exists();
        if let Some(series) = &self.series {
            let mut earlier = series.present()?;
            earlier.retain(|index| !is_published(*index));
            let new = all.clone().map(|index| {
                let (path, temporary) = self.names(index);
                if is_published(index) { path } else { temporary }
            });
            series.make_way(&earlier, new, &self.token)?;
        }
        // The first file comes last, so whoever finds it finds them all.
        for index in all.clone().rev().filter(|index| !is_published(*index)) {
            if index == 0 && finished.full > 0 {
                sync_folder(&self.path)?;
            }
            let (path, temporary) = self.names(index);
            fs::rename(temporary, path)?;
        }
        Ok(sync_folder(&self.path)?)
    }
}
