//! Readers and writers as one would write them by hand, on one thread and with no checkpoints.
//!
//! They are what batch is timed against, and they also make the inputs and check the outputs.

pub mod files;
pub mod fixed;
pub mod recorded;
pub mod tables;

use std::io::Write;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Holds the number of syncs that batch makes beyond a loop's own.
pub const MORE_SYNCS: &str = "MORE_SYNCS";

/// Makes those syncs, each of one line in a log.
pub fn sync_more() -> anyhow::Result<()> {
    let Ok(count) = std::env::var(MORE_SYNCS) else { return Ok(()) };
    let mut log = std::fs::File::create("progress.log")?;
    for line in 0..count.parse::<i64>()? {
        log.write_all(format!("{line}\n").as_bytes())?;
        log.sync_data()?;
    }
    Ok(())
}

/// Says when to sync: as often as batch commits.
pub struct Beat {
    last: Instant,
    calls: u32,
    chunk: Option<u32>,
}

/// If it is set, the records between two syncs.
pub static CHUNK: OnceLock<u32> = OnceLock::new();

impl Default for Beat {
    fn default() -> Self {
        Self { last: Instant::now(), calls: 0, chunk: CHUNK.get().copied() }
    }
}

impl Beat {
    /// Call it once a record. It seldom reads the clock.
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.calls = self.calls.wrapping_add(1);
        match self.chunk {
            Some(records) => self.calls.is_multiple_of(records),
            None => {
                self.calls.is_multiple_of(256) && self.last.elapsed() >= Duration::from_millis(200)
            }
        }
    }

    pub fn synced(&mut self) {
        self.last = Instant::now();
    }
}
