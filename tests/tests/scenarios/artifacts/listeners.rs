//! Listeners of every kind.

use std::sync::Arc;

use batch_core::prelude::*;

use super::{Log, Parent, append};

/// A listener that logs its label, and how often this instance has had its "before" call.
macro_rules! around {
    ($name:ident, $property:literal, $before:ident, $after:ident) => {
        #[derive(Artifact)]
        pub(crate) struct $name {
            #[property(name = $property, default)]
            label: String,
            #[resource]
            log: Arc<Log>,
            calls: u32,
        }

        #[listener]
        impl $name {
            fn $before(&mut self) {
                self.calls += 1;
            }

            fn $after(&self) {
                self.log.push(format!("after {}, before x{}", self.label, self.calls));
            }
        }
    };
}

around!(AroundJob, "job.property", before_job, after_job);
around!(AroundStep, "step.property", before_step, after_step);
around!(AroundChunk, "chunk.property", before_chunk, after_chunk);

/// A job listener and a step listener in one.
#[derive(Artifact)]
pub(crate) struct Universal {
    /// The event that `after_step` waits for.
    #[property(name = "app.timeinterval")]
    until: Option<String>,
    #[resource]
    log: Arc<Log>,
}

#[listener]
impl Universal {
    fn before_job(&self, job: &JobContext) {
        append(job, "before_job");
    }

    fn before_step(&self, job: &JobContext) {
        append(job, "before_step");
    }

    fn after_step(&self, job: &JobContext) {
        self.until.iter().for_each(|event| self.log.wait_for(event));
        append(job, "after_step");
    }

    fn after_job(&self, job: &JobContext) {
        append(job, "after_job");
    }
}

/// A chunk listener and a step listener in one, which puts errors in the job's exit status.
#[derive(Artifact)]
pub(crate) struct WatchErrors {
    #[property(name = "fail.immediate", default)]
    fails: bool,
}

#[listener]
impl WatchErrors {
    fn before_chunk(&self) -> Result<()> {
        ensure!(!self.fails, Parent);
        Ok(())
    }

    fn on_chunk_error(&self, error: &Error, job: &JobContext) {
        append(job, &format!("on_chunk_error {error}"));
    }

    fn after_step(&self, step: &StepContext) {
        if step.error().is_some_and(|error| error.is::<Parent>() && error.chain().count() == 1) {
            append(step.job(), "after_step Parent");
        }
    }
}

#[listener(after_step)]
pub(crate) fn watch_counts(step: &StepContext) {
    let counts = step.counts();
    append(step.job(), &format!("read {}, skipped {}", counts.read, counts.read_skip));
}

/// A listener that logs the three calls around a read, a process or a write.
macro_rules! watch {
    ($name:ident, $before:ident, $after:ident, $failed:ident) => {
        #[derive(Artifact)]
        pub(crate) struct $name {
            #[resource]
            log: Arc<Log>,
        }

        #[listener]
        impl $name {
            fn $before(&self) {
                self.log.push(stringify!($before));
            }

            fn $after(&self) {
                self.log.push(stringify!($after));
            }

            fn $failed(&self, error: &Error) {
                self.log.push(format!("{} {error}", stringify!($failed)));
            }
        }
    };
}

watch!(WatchReads, before_read, after_read, on_read_error);
watch!(WatchProcessing, before_process, after_process, on_process_error);
watch!(WatchWrites, before_write, after_write, on_write_error);

#[listener(on_skip_read)]
pub(crate) fn skip_read(error: &Error, #[resource] log: &Log) {
    log.push(format!("skip read: {error}"));
}

#[listener(on_skip_process)]
pub(crate) fn skip_process(item: &u32, error: &Error, #[resource] log: &Log) {
    log.push(format!("skip {item}: {error}"));
}

#[listener(on_skip_write)]
pub(crate) fn skip_write(items: &[u32], error: &Error, #[resource] log: &Log) {
    log.push(format!("skip {items:?}: {error}"));
}

#[listener(on_retry_read)]
pub(crate) fn retry_read(error: &Error, #[resource] log: &Log) {
    log.push(format!("retry read: {error}"));
}

#[listener(on_retry_process)]
pub(crate) fn retry_process(item: &u32, error: &Error, #[resource] log: &Log) {
    log.push(format!("retry {item}: {error}"));
}

#[listener(on_retry_write)]
pub(crate) fn retry_write(items: &[u32], error: &Error, #[resource] log: &Log) {
    log.push(format!("retry {items:?}: {error}"));
}
