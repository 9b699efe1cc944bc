//! The state of a reader that is a function returning an iterator.

use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::artifact::{Checksum, Progress};
use crate::text::AFRESH;

#[diagnostic::on_unimplemented(
    message = "a restart could not tell whether this reader gives the same `{Self}`s again",
    label = "this needs `{Self}: serde::Serialize`",
    note = "or make the reader an `impl` with `read` and a `checkpoint` of its own"
)]
pub trait Comparable: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Comparable for T {}

/// An iterator, and what has been taken from it.
pub struct Counted<T> {
    entries: Option<Box<dyn Entries<T>>>,
    taken: u64,
    checksum: Checksum,
    length: Option<u64>,
}

/// The checkpoint of a [`Counted`].
#[derive(Serialize, Deserialize)]
pub struct Taken {
    /// Entries, good or bad.
    count: u64,
    checksum: u32,
    /// How many the iterator had at first, if it could tell.
    length: Option<u64>,
}

trait Entries<T> {
    fn take_one(&mut self, checksum: &mut Checksum) -> Option<Result<T>>;
    fn most_left(&self) -> Option<usize>;
}

impl<T: Serialize, I: Iterator<Item = Result<T>>> Entries<T> for I {
    fn take_one(&mut self, checksum: &mut Checksum) -> Option<Result<T>> {
        self.next().inspect(|entry| match entry {
            Ok(item) => checksum.add(item),
            // An error's text may differ from run to run.
            Err(_) => checksum.add("error"),
        })
    }

    fn most_left(&self) -> Option<usize> {
        self.size_hint().1
    }
}

impl<T> Default for Counted<T> {
    fn default() -> Self {
        Self { entries: None, taken: 0, checksum: Checksum::default(), length: None }
    }
}

impl<T> Counted<T> {
    pub fn resume(
        entries: impl Iterator<Item = Result<T>> + 'static,
        from: Option<Taken>,
    ) -> Result<Self>
    where
        T: Comparable,
    {
        let (fewest, most) = entries.size_hint();
        let length = (most == Some(fewest)).then_some(fewest as u64);
        let mut counted = Self { entries: Some(Box::new(entries)), length, ..Self::default() };
        from.map_or(Ok(()), |from| counted.pass_over(&from)).map(|()| counted)
    }

    fn pass_over(&mut self, from: &Taken) -> Result<()> {
        let count = from.count;
        while self.taken < count && self.read().transpose().is_some() {}
        let found = self.taken;
        ensure!(
            found == count,
            "the reader now has {found} items, but {count} were committed; {AFRESH}"
        );
        // Equal items that have moved up would leave the checksum as it was.
        if let Some((now, before)) = self.length.zip(from.length)
            && now < before
        {
            bail!(
                "the reader now has {now} items and had {before}, so passing over {count} could \
                 lose some; {AFRESH}"
            );
        }
        ensure!(
            self.checksum.value() == from.checksum,
            "the reader's first {count} items are not those that were committed; restart when it \
             gives the same ones in the same order, or {AFRESH}"
        );
        Ok(())
    }

    pub fn checkpoint(&self) -> Taken {
        Taken { count: self.taken, checksum: self.checksum.value(), length: self.length }
    }

    #[inline]
    pub fn read(&mut self) -> Result<Option<T>> {
        let entry = self.entries.as_mut().and_then(|all| all.take_one(&mut self.checksum));
        entry.inspect(|_| self.taken += 1).transpose()
    }

    /// Drops the iterator, and with it whatever it holds open.
    pub fn close(&mut self) -> Result<()> {
        self.entries = None;
        Ok(())
    }

    pub fn progress(&self) -> Progress {
        let left = self.entries.as_ref().map_or(Some(0), |entries| entries.most_left());
        let total = left.map(|left| self.taken as f64 + left as f64);
        let fraction = total.filter(|total| *total > 0.0).map(|total| self.taken as f64 / total);
        Progress { fraction, ..Progress::default() }
    }
}

/// A stream's entries, each awaited on the step's thread.
pub fn iterate<S: futures_core::Stream>(stream: S) -> Result<impl Iterator<Item = S::Item>> {
    let (runtime, mut stream) = (crate::artifact::runtime()?, Box::pin(stream));
    let next =
        move || runtime.block_on(std::future::poll_fn(|task| stream.as_mut().poll_next(task)));
    Ok(std::iter::from_fn(next).fuse())
}
