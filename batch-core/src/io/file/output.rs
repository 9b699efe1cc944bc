//! An output that is being written, and its checkpoint.

use std::fs;

use serde::{Deserialize, Serialize};

use super::destination::Destination;
use super::sink::Sink;
use super::text::is_gzip;
use super::window::Digest;
use crate::Result;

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
    pub(super) chain: u32,
    /// The records in the file being written.
    pub(super) records: u64,
    pub(super) written: Digest,
}

impl OutputCheckpoint {
    pub(super) fn chain_with(chain: u32, file: Digest) -> u32 {
        let mut chain = Digest { length: 0, checksum: chain };
        chain.update(&file.length.to_le_bytes());
        chain.update(&file.checksum.to_le_bytes());
        chain.checksum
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
        destination.check_way()?;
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
        self.destination.claim.check_quickly()?;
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
