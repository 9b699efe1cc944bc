//! The state of a reader that is a function returning an iterator.

use std::iter::Peekable;

use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::artifact::{Checksum, Progress};
use crate::text::AFRESH;

/// How many failed entries a checkpoint lists.
const MOST_FAILED: usize = 1000;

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
    failed: Vec<u64>,
    length: Option<u64>,
}

/// The checkpoint of a [`Counted`].
#[derive(Serialize, Deserialize)]
pub struct Taken {
    /// Entries, good or bad.
    count: u64,
    checksum: u32,
    /// The indexes of bad entries. The checksum leaves them out, as they may be good next time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failed: Vec<u64>,
    /// How many the iterator had at first, if it could tell.
    length: Option<u64>,
}

trait Entries<T> {
    fn take_one(&mut self, checksum: &mut Checksum) -> Option<Result<T>>;
    fn most_left(&self) -> Option<usize>;
}

impl<T: Serialize, I: Iterator<Item = Result<T>>> Entries<T> for I {
    fn take_one(&mut self, checksum: &mut Checksum) -> Option<Result<T>> {
        self.next().inspect(|entry| {
            if let Ok(item) = entry {
                checksum.add(item);
            }
        })
    }

    fn most_left(&self) -> Option<usize> {
        self.size_hint().1
    }
}

impl<T> Default for Counted<T> {
    fn default() -> Self {
        Self {
            entries: None,
            taken: 0,
            checksum: Checksum::default(),
            failed: Vec::new(),
            length: None,
        }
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
        let mut counted = Self { length, ..Self::default() };
        let Some(from) = from else {
            return Ok(Self { entries: Some(Box::new(entries)), ..counted });
        };
        let mut entries = entries.peekable();
        counted.pass_over(&mut entries, &from)?;
        Ok(Self { entries: Some(Box::new(entries)), ..counted })
    }

    fn pass_over(
        &mut self,
        entries: &mut Peekable<impl Iterator<Item = Result<T>>>,
        from: &Taken,
    ) -> Result<()>
    where
        T: Serialize,
    {
        let mut count = from.count;
        while self.taken < count
            && let Some(entry) = entries.peek()
        {
            // The entries from here on that were bad, if this one was.
            let failed = from.failed.binary_search(&self.taken).map(|at| from.failed.len() - at);
            match (entry, failed) {
                // No later item shows that this is the skipped one and not the next, so it is read.
                (Ok(_), Ok(failed)) if self.taken + failed as u64 == count => {
                    count = self.taken;
                    break;
                }
                (Ok(item), Err(_)) => self.checksum.add(item),
                _ => self.note_failure(),
            }
            entries.next();
            self.taken += 1;
        }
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

    #[cold]
    fn note_failure(&mut self) {
        if self.failed.len() < MOST_FAILED {
            self.failed.push(self.taken);
        } else {
            // An error's text may differ from run to run.
            self.checksum.add("error");
        }
    }

    pub fn checkpoint(&self) -> Taken {
        let (checksum, failed) = (self.checksum.value(), self.failed.clone());
        Taken { count: self.taken, checksum, failed, length: self.length }
    }

    #[inline]
    pub fn read(&mut self) -> Result<Option<T>> {
        let entry = self.entries.as_mut().and_then(|all| all.take_one(&mut self.checksum));
        if let Some(Err(_)) = entry {
            self.note_failure();
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    /// What is read from `now`, once all of `before` has been committed. A `!` is a bad entry.
    fn rest(before: &'static str, now: &'static str) -> Result<String> {
        let entries = |text: &'static str| {
            text.chars().map(|c| if c == '!' { Err(anyhow::anyhow!("bad")) } else { Ok(c) })
        };
        let mut first = Counted::resume(entries(before), None)?;
        while first.read().transpose().is_some() {}
        let mut second = Counted::resume(entries(now), Some(first.checkpoint()))?;
        std::iter::from_fn(|| second.read().transpose()).collect()
    }

    #[test]
    fn a_skipped_entry_may_be_good_at_a_restart_and_none_is_lost() {
        assert_eq!(rest("a!c", "a!cde").unwrap(), "de");
        assert_eq!(rest("a!c", "abcde").unwrap(), "de");
        assert_eq!(rest("ab!", "ab!de").unwrap(), "de");
        assert_eq!(rest("ab!", "abdef").unwrap(), "def");
        assert!(rest("a!c", "acdef").is_err());
        assert!(rest("abc", "a!cde").is_err());
    }
}
