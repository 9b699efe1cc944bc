//! Readers and writers as one would write them by hand, on one thread and with no checkpoints.
//!
//! They are what batch is timed against, and they also make the inputs and check the outputs.

pub mod files;
pub mod fixed;
pub mod tables;

use std::time::{Duration, Instant};

/// Says when to sync: as often as batch commits.
pub struct Beat {
    last: Instant,
    calls: u32,
}

impl Default for Beat {
    fn default() -> Self {
        Self { last: Instant::now(), calls: 0 }
    }
}

impl Beat {
    /// Call it once a record. It seldom reads the clock.
    #[inline]
    pub fn is_due(&mut self) -> bool {
        self.calls = self.calls.wrapping_add(1);
        self.calls.is_multiple_of(256) && self.last.elapsed() >= Duration::from_millis(200)
    }

    pub fn synced(&mut self) {
        self.last = Instant::now();
    }
}
