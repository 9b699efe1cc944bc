//! Readers, a processor and writers of numbers.

use std::marker::PhantomData;
use std::time::Duration;

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Log, Parent};

/// What [`Array`] and [`Tally`] keep as the step's persistent data.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Seen {
    /// How often the writer has opened.
    pub(crate) runs: u32,
    pub(crate) reader_from: Option<u32>,
    pub(crate) writer_from: Option<u32>,
    /// For each write since it last opened, the writer's total before it.
    pub(crate) writes: Vec<u32>,
    /// All that was written, in every run.
    pub(crate) items: Vec<u32>,
}

impl Seen {
    fn of(step: &StepContext) -> Result<Self> {
        Ok(step.data()?.unwrap_or_default())
    }

    fn change(step: &StepContext, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut seen = Self::of(step)?;
        change(&mut seen);
        step.set_data(&seen)
    }
}

#[item_reader]
pub(crate) fn nine(
    #[property(name = "fail.immediate", default)] fails: bool,
    #[property(name = "read.fail.immediate", default)] read_fails: bool,
) -> impl Iterator<Item = Result<u32>> {
    (1..=9).map(move |item| if fails || read_fails { Err(Parent.into()) } else { Ok(item) })
}

/// Reads 1 to 20, and fails whenever it comes to `bad`.
#[item_reader]
pub(crate) fn twenty(
    #[property(name = "forced.fail.count.read")] bad: Option<u32>,
) -> impl Iterator<Item = Result<u32>> {
    (1..=20).map(move |item| if bad == Some(item) { Err(Parent.into()) } else { Ok(item) })
}

/// Reads 0 to 29.
#[derive(Artifact)]
pub(crate) struct Array {
    /// This read, counted from 1, fails on the step's first run.
    #[property(name = "readrecord.fail")]
    bad_read: Option<i64>,
    /// Each read of the first chunk takes this long.
    #[property(name = "app.sleeptime", default)]
    pause: Duration,
    next: u32,
}

#[item_reader]
impl Array {
    fn open(&mut self, from: Option<u32>, step: &StepContext) -> Result<()> {
        self.next = from.unwrap_or(0);
        Seen::change(step, |seen| seen.reader_from = from)
    }

    fn read(&mut self, step: &StepContext) -> Result<Option<u32>> {
        let seen = Seen::of(step)?;
        if seen.writes.is_empty() {
            std::thread::sleep(self.pause);
        }
        ensure!(seen.runs > 1 || self.bad_read != Some(i64::from(self.next) + 1), Parent);
        let item = Some(self.next).filter(|&item| item < 30);
        self.next += u32::from(item.is_some());
        Ok(item)
    }

    fn checkpoint(&self) -> u32 {
        self.next
    }
}

/// Reads 0 to 29, but gives [`Parent`] for the first of `bad`, and `Later` for the others.
#[derive(Artifact)]
pub(crate) struct Faulty<Later> {
    #[property(name = "readrecord.fail", default)]
    bad: Vec<u32>,
    next: u32,
    later: PhantomData<fn() -> Later>,
}

#[item_reader]
impl<Later: Default + Into<Error>> Faulty<Later> {
    fn open(&mut self, from: Option<u32>) {
        self.next = from.unwrap_or(0);
    }

    fn read(&mut self) -> Result<Option<u32>> {
        let item = self.next;
        self.next += 1;
        match self.bad.iter().position(|&bad| bad == item) {
            Some(0) => Err(Parent.into()),
            Some(_) => Err(Later::default().into()),
            None => Ok((item < 30).then_some(item)),
        }
    }

    fn checkpoint(&self) -> u32 {
        self.next
    }
}

/// Passes items on, but for the calls, counted from 1, that its properties name.
#[derive(Artifact)]
pub(crate) struct Pass {
    #[property(name = "processrecord.fail", default)]
    bad_calls: Vec<u32>,
    #[property(name = "forced.fail.count.process", default)]
    forced_calls: Vec<u32>,
    #[property(name = "process.fail.immediate", default)]
    fails: bool,
    calls: u32,
}

#[item_processor]
impl Pass {
    fn process(&mut self, item: u32) -> Result<u32> {
        self.calls += 1;
        let mut bad = self.bad_calls.iter().chain(&self.forced_calls);
        ensure!(!self.fails && bad.all(|&call| call != self.calls), Parent);
        Ok(item)
    }
}

/// Writes to [`Seen`], but for the calls, counted from 1, that its properties name.
#[derive(Artifact)]
pub(crate) struct Tally {
    #[property(name = "writerecord.fail", default)]
    bad_calls: Vec<u32>,
    #[property(name = "write.fail.immediate", default)]
    fails: bool,
    calls: u32,
    total: u32,
}

#[item_writer]
impl Tally {
    fn open(&mut self, from: Option<u32>, step: &StepContext) -> Result<()> {
        self.total = from.unwrap_or(0);
        Seen::change(step, |seen| {
            seen.runs += 1;
            seen.writer_from = from;
            seen.writes.clear();
        })
    }

    fn write(&mut self, items: &[u32], step: &StepContext) -> Result<()> {
        self.calls += 1;
        ensure!(!self.fails && !self.bad_calls.contains(&self.calls), Parent);
        Seen::change(step, |seen| {
            seen.writes.push(self.total);
            seen.items.extend(items);
        })?;
        self.total += u32::try_from(items.len())?;
        Ok(())
    }

    fn checkpoint(&self) -> u32 {
        self.total
    }
}

#[derive(Artifact)]
pub(crate) struct NoInput {
    #[resource]
    log: std::sync::Arc<Log>,
}

#[item_reader]
impl NoInput {
    fn open(&self, from: Option<()>) {
        self.log.push(format!("reader opens at {from:?}"));
    }

    fn read(&self) -> Option<u32> {
        None
    }

    fn checkpoint(&self) {}
}

#[derive(Artifact)]
pub(crate) struct NoOutput {
    #[resource]
    log: std::sync::Arc<Log>,
}

#[item_writer]
impl NoOutput {
    fn open(&self, from: Option<()>) {
        self.log.push(format!("writer opens at {from:?}"));
    }

    fn write(&self, items: &[u32]) {
        self.log.push(format!("write {items:?}"));
    }

    fn checkpoint(&self) {}
}

/// Ends a chunk after each of these counts of items.
#[derive(Artifact)]
pub(crate) struct AtPoints {
    #[property(name = "writepoints", default)]
    points: Vec<usize>,
    read: usize,
}

#[checkpoint_algorithm]
impl AtPoints {
    fn begin(&mut self, step: &StepContext) -> Result<()> {
        self.read = Seen::of(step)?.items.len();
        Ok(())
    }

    fn is_ready(&mut self) -> bool {
        self.read += 1;
        self.points.contains(&self.read)
    }
}
