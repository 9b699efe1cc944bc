//! An open reader of serde items: one page in memory, and the way to the next.

use std::num::NonZeroUsize;

use serde::de::DeserializeOwned;

use super::link::Link;
use super::run::{RowCheckpoint, Run};
use crate::artifact::{Block, BlockSize, ItemReader};
use crate::database::Connection;
use crate::io::sql::value::Rows;
use crate::{Error, Fatal, Result, StepContext, anyhow};

const FIRST_ROWS: usize = 16;
const MOST_ROWS: usize = 16_384;
const PAGE_BYTES: usize = 2 << 20;

pub(super) trait Pages {
    /// Fewer than `limit` rows are the last.
    fn next(&mut self, limit: usize, connection: &mut Connection) -> Result<Rows>;

    fn close(&mut self, _connection: &mut Connection) -> Result<()> {
        Ok(())
    }
}

/// After a page has failed, only a replay, which opens the reader again, may go on. A cursor may
/// have moved past the page, and a `skip` without a limit would never end.
#[derive(Default)]
pub(super) struct Strikes(Option<String>);

impl Strikes {
    pub(super) fn fetch<T>(&mut self, page: impl FnOnce() -> Result<T>) -> Result<T> {
        match &self.0 {
            Some(error) => Err(Fatal::wrap(anyhow!("a page of rows cannot be skipped: {error}"))),
            None => page().inspect_err(|error| self.0 = Some(format!("{error:#}"))),
        }
    }
}

pub(super) struct RowReader<T> {
    pub run: Run<T>,
    link: Link,
    pages: Box<dyn Pages>,
    size: PageSize,
    /// What `block` met, for `read` to return.
    failure: Option<Error>,
    strikes: Strikes,
}

struct PageSize {
    /// `None` after the last page.
    next: Option<usize>,
    is_stated: bool,
}

impl PageSize {
    fn fetch(&mut self, pages: &mut dyn Pages, connection: &mut Connection) -> Result<Rows> {
        let Some(limit) = self.next else { return Ok(Rows::default()) };
        let page = pages.next(limit, connection)?;
        let fitting = (limit.saturating_mul(PAGE_BYTES) / page.bytes.len().max(1)).min(MOST_ROWS);
        let next = if self.is_stated { limit } else { fitting.clamp(1, limit * 16) };
        self.next = (page.len() == limit).then_some(next);
        Ok(page)
    }
}

impl<T: DeserializeOwned + 'static> RowReader<T> {
    pub(super) fn new(
        run: Run<T>,
        link: Link,
        pages: impl Pages + 'static,
        page_size: Option<NonZeroUsize>,
    ) -> Self {
        let next = Some(page_size.map_or(FIRST_ROWS, usize::from));
        let size = PageSize { next, is_stated: page_size.is_some() };
        Self { run, link, pages: Box::new(pages), size, failure: None, strikes: Strikes::default() }
    }

    /// Whether there is a row in memory, after fetching a page if need be.
    #[inline]
    pub(super) fn has_more(&mut self, step: &StepContext) -> Result<bool> {
        if self.run.left() == 0 && self.size.next.is_some() {
            let fetch = |connection: &mut _| self.size.fetch(&mut *self.pages, connection);
            let page = || self.failure.take().map_or_else(|| self.link.with(step, fetch), Err);
            self.run.refill(self.strikes.fetch(page)?);
        }
        Ok(self.run.left() > 0)
    }

    pub(super) fn block(&mut self, size: BlockSize) -> Option<Block<T, RowCheckpoint>> {
        while self.run.left() < size.unit && self.size.next.is_some() && self.failure.is_none() {
            match self.size.fetch(&mut *self.pages, self.link.own()?) {
                Ok(page) => self.run.refill(page),
                Err(error) => self.failure = Some(error),
            }
        }
        let most = self.run.left().min(size.records);
        let fitting = most.saturating_mul(size.bytes) / self.run.bytes(most).max(1);
        let rows = most.min(fitting.max(size.unit)) / size.unit * size.unit;
        (rows > 0).then(|| Box::new(self.run.split_off(rows)) as _)
    }

    pub(super) fn close(mut self, step: &StepContext) -> Result<()> {
        self.link.with(step, |connection| self.pages.close(connection))
    }

    #[inline]
    pub(super) fn read(&mut self, step: &StepContext) -> Result<Option<T>> {
        self.has_more(step)?;
        self.run.read(step)
    }
}

/// A reader of serde items, given its method `start`.
macro_rules! serde_reader {
    ($(#[$doc:meta])* pub struct $name:ident<T>($($needed:tt)*) { $($properties:tt)* }) => {
        $crate::io::sql::component::component! {
            $(#[$doc])*
            pub struct $name<T>($($needed)*) -> Option<RowReader<T>> {
                $($properties)*
                /// Values for `:name` in the SQL.
                parameters: $crate::io::sql::Parameters,
                /// How many rows to fetch at once. Default: about 2 MiB of them.
                page_size: std::num::NonZeroUsize,
                /// The path or URL of the database to read. Default: the step's.
                database: String,
            }
        }

        const _: () = {
            use $crate::artifact::{Block, BlockSize, ItemReader, Origin, Progress};
            use $crate::io::sql::read::{Link, RowCheckpoint};
            use $crate::{Context, Result, StepContext};

            impl<T: serde::de::DeserializeOwned + 'static> ItemReader for $name<T> {
                type Item = T;
                type Checkpoint = RowCheckpoint;

                fn open(&mut self, from: Option<RowCheckpoint>, step: &StepContext) -> Result<()> {
                    let link = Link::open(self.database.as_deref(), step)?;
                    self.state = Some(self.start(link, from.unwrap_or_default(), step)?);
                    Ok(())
                }

                #[inline]
                fn read(&mut self, step: &StepContext) -> Result<Option<T>> {
                    self.state.as_mut().context("the reader is not open")?.read(step)
                }

                fn checkpoint(&mut self) -> Result<RowCheckpoint> {
                    Ok(self.state.as_mut().context("the reader is not open")?.run.position())
                }

                fn close(&mut self, step: &StepContext) -> Result<()> {
                    self.state.take().map_or(Ok(()), |reader| reader.close(step))
                }

                fn repeats_failed_read(&self) -> bool {
                    false
                }

                fn origin(&self) -> Origin {
                    self.state.as_ref().map(|reader| reader.run.origin()).unwrap_or_default()
                }

                fn progress(&self) -> Progress {
                    self.state.as_ref().map(|reader| reader.run.progress()).unwrap_or_default()
                }

                fn block(&mut self, size: BlockSize) -> Option<Block<T, RowCheckpoint>> {
                    self.state.as_mut()?.block(size)
                }
            }
        };
    };
}
pub(super) use serde_reader;
