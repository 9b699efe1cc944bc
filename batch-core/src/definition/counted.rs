//! The state of a reader that is a function returning an iterator.

use anyhow::{bail, ensure};

use crate::Result;
use crate::artifact::Progress;
use crate::text::AFRESH;

/// An iterator, and how many of its entries, good or bad, have been taken.
pub struct Counted<T> {
    items: Box<dyn Iterator<Item = Result<T>>>,
    taken: u64,
    /// How many it had at first, if it could tell.
    length: Option<u64>,
}

impl<T: 'static> Default for Counted<T> {
    fn default() -> Self {
        Self { items: Box::new(std::iter::empty()), taken: 0, length: None }
    }
}

impl<T: 'static> Counted<T> {
    pub fn resume(
        mut items: impl Iterator<Item = Result<T>> + 'static,
        from: Option<(u64, Option<u64>)>,
    ) -> Result<Self> {
        let (taken, earlier) = from.unwrap_or_default();
        let (fewest, most) = items.size_hint();
        let length = (most == Some(fewest)).then_some(fewest as u64);
        let found = items.by_ref().take(usize::try_from(taken)?).count() as u64;
        ensure!(
            found == taken,
            "the reader now has {found} items, but {taken} were committed; {AFRESH}"
        );
        if let Some((now, before)) = length.zip(earlier).filter(|(now, before)| now < before) {
            bail!(
                "the reader now has {now} items and had {before}, so passing over {taken} could \
                 lose some; {AFRESH}"
            );
        }
        Ok(Self { items: Box::new(items), taken, length })
    }

    pub fn checkpoint(&self) -> (u64, Option<u64>) {
        (self.taken, self.length)
    }

    #[inline]
    pub fn read(&mut self) -> Result<Option<T>> {
        self.items.next().inspect(|_| self.taken += 1).transpose()
    }

    /// Drops the iterator, and with it whatever it holds open.
    pub fn close(&mut self) -> Result<()> {
        self.items = Self::default().items;
        Ok(())
    }

    pub fn progress(&self) -> Progress {
        let total = self.items.size_hint().1.map(|left| self.taken as f64 + left as f64);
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
