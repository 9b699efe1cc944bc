//! A step's output: one file, or a numbered series, hidden until it is published.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::claim::{Claim, Inputs, hidden, remove_if_present};
use super::sink::{Sink, digest_of, sync_folder};
use super::text::is_gzip;
use super::window::Digest;
use crate::text::AFRESH;
use crate::{Context, Result, StepContext, ensure};

/// Stands for a file's number in the name of a series.
const NUMBER: &str = "{n}";

/// How far a file writer has come, with the length and checksum of what it has made durable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputCheckpoint {
    pub(super) format: String,
    /// The column names that the first item gave.
    pub(super) columns: Option<Vec<String>>,
    /// How many files of a series are full.
    pub(super) full: u64,
    /// A checksum of the full files' digests.
    chain: u32,
    /// The records in the file being written.
    pub(super) records: u64,
    written: Digest,
}

impl OutputCheckpoint {
    fn chain_with(chain: u32, file: Digest) -> u32 {
        let mut chain = Digest { length: 0, checksum: chain };
        chain.update(&file.length.to_le_bytes());
        chain.update(&file.checksum.to_le_bytes());
        chain.checksum
    }
}

/// The names of an output, and the claim on them.
pub(super) struct Destination {
    path: PathBuf,
    is_series: bool,
    token: String,
    inputs: Inputs,
    claim: Claim,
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
    fn names(&self, index: u64) -> (PathBuf, PathBuf) {
        let mut path = self.path.clone();
        if self.is_series {
            let name = self.path.file_name().unwrap_or_default().to_string_lossy();
            path.set_file_name(name.replace(NUMBER, &format!("{:05}", index + 1)));
        }
        let temporary = hidden(&path, &format!("{}.tmp", self.token));
        (path, temporary)
    }

    fn create(&self, index: u64) -> Result<Sink> {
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
    fn verify(&self, count: u64, chain: u32, published: bool) -> Result<()> {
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

    fn publish(&self, finished: &OutputCheckpoint, again: bool) -> Result<()> {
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

/// An output that is being written.
pub(super) struct Output {
    destination: Destination,
    pub sink: Sink,
    pub state: OutputCheckpoint,
}

impl Output {
    pub(super) fn open(destination: Destination, state: OutputCheckpoint) -> Result<Self> {
        destination.verify(state.full, state.chain, false)?;
        let sink = if state.written.length == 0 {
            destination.create(state.full)?
        } else {
            let (path, temporary) = destination.names(state.full);
            Sink::resume(&temporary, state.written, is_gzip(&path))?
        };
        Ok(Self { destination, sink, state })
    }

    pub(super) fn sync(&mut self) -> Result<()> {
        self.destination.claim.check()?;
        self.state.written = self.sink.sync()?;
        Ok(())
    }

    /// Moves on to the next file of a series.
    pub(super) fn roll(&mut self) -> Result<()> {
        self.sync()?;
        let state = &mut self.state;
        state.chain = OutputCheckpoint::chain_with(state.chain, state.written);
        (state.full, state.records, state.written) = (state.full + 1, 0, Digest::default());
        self.sink = self.destination.create(state.full)?;
        Ok(())
    }

    pub(super) fn publish(&self, finished: &OutputCheckpoint) -> Result<()> {
        self.destination.publish(finished, false)
    }

    /// Lets go of an unfinished output. A file that no restart can need is removed.
    pub(super) fn abandon(self) {
        if self.sink.is_unsynced() && self.destination.claim.check().is_ok() {
            // The step has failed or stopped already, and a restart replaces the file.
            let _ = fs::remove_file(self.destination.names(self.state.full).1);
        }
    }
}
