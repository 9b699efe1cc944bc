//! An open reader of serde items: a page in memory, and the way to the next.

use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::thread::JoinHandle;

use serde::de::DeserializeOwned;

use super::link::Link;
use super::run::{RowCheckpoint, Run};
use crate::artifact::{Block, BlockSize, ItemReader};
use crate::database::Connection;
use crate::io::sql::value::Rows;
use crate::{Context, Fatal, Result, StepContext, anyhow};

const FIRST_ROWS: usize = 16;
const MOST_ROWS: usize = 16_384;
const PAGE_BYTES: usize = 2 << 20;

pub(super) trait Pages: Send {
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
    /// It is in `ahead` while another thread fetches.
    fetcher: Option<Fetcher>,
    ahead: Option<JoinHandle<(Fetcher, Result<Rows>)>>,
    /// The page after `run`, if it was fetched ahead.
    ready: Option<Result<Rows>>,
    strikes: Strikes,
}

struct Fetcher {
    link: Link,
    pager: Pager,
}

struct Pager {
    pages: Box<dyn Pages>,
    /// `None` after the last page.
    limit: Option<usize>,
    is_stated: bool,
}

impl Pager {
    fn next(&mut self, connection: &mut Connection) -> Result<Rows> {
        let Some(limit) = self.limit else { return Ok(Rows::default()) };
        let page = self.pages.next(limit, connection)?;
        let fitting = (limit.saturating_mul(PAGE_BYTES) / page.bytes.len().max(1)).min(MOST_ROWS);
        let next = if self.is_stated { limit } else { fitting.clamp(1, limit * 16) };
        self.limit = (page.len() == limit).then_some(next);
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
        let limit = Some(page_size.map_or(FIRST_ROWS, usize::from));
        let pager = Pager { pages: Box::new(pages), limit, is_stated: page_size.is_some() };
        let fetcher = Some(Fetcher { link, pager });
        Self { run, fetcher, ahead: None, ready: None, strikes: Strikes::default() }
    }

    #[inline]
    pub(super) fn read(&mut self, step: &StepContext) -> Result<Option<T>> {
        self.has_more(step)?;
        self.run.read(step)
    }

    /// Whether there is a row in memory, after fetching a page if need be.
    #[inline]
    pub(super) fn has_more(&mut self, step: &StepContext) -> Result<bool> {
        if self.run.left() == 0 {
            self.wait();
            let Fetcher { link, pager } = self.fetcher.as_mut().context("the reader has failed")?;
            let fetch = || link.with(step, |connection| pager.next(connection));
            let page = self.strikes.fetch(|| self.ready.take().unwrap_or_else(fetch))?;
            self.run.refill(page);
        }
        Ok(self.run.left() > 0)
    }

    pub(super) fn block(&mut self, size: BlockSize) -> Option<Block<T, RowCheckpoint>> {
        if self.strikes.0.is_some() {
            return None;
        }
        self.fetch_ahead();
        while self.run.left() < size.unit {
            self.wait();
            // An error stays for `read` to return.
            let Some(Ok(page)) = self.ready.take_if(|page| page.is_ok()) else { break };
            self.run.refill(page);
            self.fetch_ahead();
        }
        let most = self.run.left().min(size.records);
        let fitting = most.saturating_mul(size.bytes) / self.run.bytes(most).max(1);
        let rows = most.min(fitting.max(size.unit)) / size.unit * size.unit;
        (rows > 0).then(|| Box::new(self.run.split_off(rows)) as _)
    }

    pub(super) fn close(mut self, step: &StepContext) -> Result<()> {
        self.wait();
        let Some(Fetcher { mut link, mut pager }) = self.fetcher else { return Ok(()) };
        link.with(step, |connection| pager.pages.close(connection))
    }

    /// Lets the database work on the next page while this one is written.
    fn fetch_ahead(&mut self) {
        let is_due = self.ready.is_none() && self.strikes.0.is_none();
        let can = |it: &mut Fetcher| is_due && it.pager.limit.is_some() && it.link.own().is_some();
        if let Some(mut fetcher) = self.fetcher.take_if(can) {
            self.ahead = Some(std::thread::spawn(move || {
                let connection = fetcher.link.own().context("the reader has no connection");
                let page = connection.and_then(|connection| fetcher.pager.next(connection));
                (fetcher, page)
            }));
        }
    }

    fn wait(&mut self) {
        if let Some(ahead) = self.ahead.take() {
            let (fetcher, page) = ahead.join().unwrap_or_else(|panic| resume_unwind(panic));
            (self.fetcher, self.ready) = (Some(fetcher), Some(page));
        }
    }
}

/// A reader of serde items, given its method `start`.
macro_rules! serde_reader {
    ($(#[$doc:meta])* pub struct $name:ident<T>($($needed:tt)*) { $($properties:tt)* }) => {
        $crate::io::component::component! {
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
