//! An artifact of each role that logs every call, and fails those in the job parameter `fail`.

use batch_core::prelude::*;

use super::{Log, Parent};

/// A call that `fail` lists n times fails the first n times.
fn call(job: &JobContext, name: &str) -> Result<()> {
    let log = job.resources().get::<Log>()?;
    log.push(name);
    let failures = job.parameter("fail").unwrap_or_default().split(';').filter(|one| *one == name);
    ensure!(log.count(name) > failures.count(), Parent);
    Ok(())
}

/// Reads 1 to 3.
#[derive(Artifact)]
pub(crate) struct Reader {
    last: u32,
}

#[item_reader]
impl Reader {
    fn open(&mut self, from: Option<u32>, job: &JobContext) -> Result<()> {
        self.last = from.unwrap_or(0);
        call(job, "open_reader")
    }

    fn read(&mut self, job: &JobContext) -> Result<Option<u32>> {
        let item = Some(self.last + 1).filter(|&item| item <= 3);
        self.last = item.unwrap_or(self.last);
        call(job, &item.map_or("read_end".to_owned(), |item| format!("read{item}")))?;
        Ok(item)
    }

    fn checkpoint(&self) -> u32 {
        self.last
    }

    fn close(&self, job: &JobContext) -> Result<()> {
        call(job, "close_reader")
    }
}

#[item_processor]
pub(crate) fn processor(item: u32, job: &JobContext) -> Result<u32> {
    call(job, &format!("process{item}")).map(|()| item)
}

#[derive(Artifact)]
pub(crate) struct Writer;

#[item_writer]
impl Writer {
    fn open(&self, job: &JobContext) -> Result<()> {
        call(job, "open_writer")
    }

    fn write(&self, items: &[u32], job: &JobContext) -> Result<()> {
        call(job, &format!("write{items:?}").replace(' ', ""))
    }

    fn close(&self, job: &JobContext) -> Result<()> {
        call(job, "close_writer")
    }
}

/// Declares an artifact whose hooks are nothing but a call under their own name.
macro_rules! probe {
    (#[$role:ident] $name:ident: $($hook:ident)*) => {
        #[derive(Artifact)]
        pub(crate) struct $name;

        #[$role]
        impl $name {
            $(fn $hook(&self, job: &JobContext) -> Result<()> {
                call(job, stringify!($hook))
            })*
        }
    };
}

probe!(#[listener] OfJob: before_job after_job);
probe!(#[listener] OfStep: before_step after_step);
probe!(#[listener] OfChunk: before_chunk after_chunk on_chunk_error);
probe!(#[listener] OfErrors: on_read_error on_process_error on_write_error);
probe!(#[listener] OfRecovery: on_skip_process on_skip_write on_retry_process on_retry_write);
probe!(#[batchlet] Work: process);
probe!(#[partition_collector] Collector: collect);
probe!(#[partition_analyzer] Analyzer: analyze_status);
probe!(#[partition_reducer] Reducer: begin before_completion rollback after_completion);

/// Never ends a chunk before the input ends.
#[derive(Artifact)]
pub(crate) struct Algorithm;

#[checkpoint_algorithm]
impl Algorithm {
    fn begin(&self, job: &JobContext) -> Result<()> {
        call(job, "begin_checkpoint")
    }

    fn is_ready(&self, job: &JobContext) -> Result<bool> {
        call(job, "is_ready").map(|()| false)
    }

    fn end(&self, job: &JobContext) -> Result<()> {
        call(job, "end_checkpoint")
    }
}

#[partition_mapper]
pub(crate) fn mapper(#[property] count: u32, job: &JobContext) -> Result<Vec<u32>> {
    call(job, "map").map(|()| (0..count).collect())
}
