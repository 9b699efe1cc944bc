//! An open reader of serde items: a page in memory, and the way to the next.

use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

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
/// The server idles between two queries, but one that waits long for the step holds its snapshot.
const QUERY_TIME: Duration = Duration::from_millis(500);
const MOST_EARLY_PAGES: usize = 31;

pub(super) trait Pages: Send {
    /// Fewer than `limit` rows are the last.
    fn next(&mut self, limit: usize, connection: &mut Connection) -> Result<Rows>;

    /// The same, after up to `early.pages` full pages that the same query hands over as they come.
    fn stream(&mut self, limit: usize, _early: Early, connection: &mut Connection) -> Result<Rows> {
        self.next(limit, connection)
    }

    fn close(&mut self, _connection: &mut Connection) {}
}

/// Takes the pages that come before the last one of a query.
#[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "only COPY streams"))]
pub(super) struct Early<'a> {
    pub pages: usize,
    pub take: &'a mut dyn FnMut(Rows),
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
    ahead: Option<(Receiver<Result<Rows>>, JoinHandle<Fetcher>)>,
    /// The page after `run`, if it was fetched ahead.
    ready: Option<Result<Rows>>,
    strikes: Strikes,
}

struct Fetcher {
    link: Link,
    pager: Pager,
}

impl Fetcher {
    fn next(&mut self, step: &StepContext) -> Result<Rows> {
        if self.pager.limit.is_none() {
            return Ok(Rows::default());
        }
        let page = self.link.with(step, |connection| self.pager.next(connection));
        self.close_after_last();
        page
    }

    fn close_after_last(&mut self) {
        if let (None, Some(connection)) = (self.pager.limit, self.link.own()) {
            self.pager.pages.close(connection);
            self.link = Link::Closed;
        }
    }
}

struct Pager {
    pages: Box<dyn Pages>,
    /// `None` after the last page.
    limit: Option<usize>,
    is_stated: bool,
    early_pages: usize,
    /// When it began, and the rows in each of its pages.
    last_query: Option<(Instant, usize)>,
}

impl Pager {
    fn next(&mut self, connection: &mut Connection) -> Result<Rows> {
        let Some(limit) = self.limit else { return Ok(Rows::default()) };
        let page = self.pages.next(limit, connection)?;
        Ok(self.follow(limit, page))
    }

    /// The same, after as many early pages as the step has lately taken in `QUERY_TIME`.
    fn stream(&mut self, connection: &mut Connection, take: &mut dyn FnMut(Rows)) -> Result<Rows> {
        let Some(limit) = self.limit else { return Ok(Rows::default()) };
        // The wait for the step to take the last page counts too.
        let was_quick =
            self.last_query.replace((Instant::now(), limit)).is_some_and(|(began, rows)| {
                // While pages still grow, the time of one says little of the next.
                limit / 2 < rows && began.elapsed() < QUERY_TIME / 2
            });
        self.early_pages = match was_quick && !self.is_stated {
            true => (self.early_pages * 2 + 1).min(MOST_EARLY_PAGES),
            false => self.early_pages / 2,
        };
        let page = self.pages.stream(limit, Early { pages: self.early_pages, take }, connection)?;
        Ok(self.follow(limit, page))
    }

    /// Sets the limit of the page after this one.
    fn follow(&mut self, limit: usize, page: Rows) -> Rows {
        let fitting = (limit.saturating_mul(PAGE_BYTES) / page.bytes.len().max(1)).min(MOST_ROWS);
        let next = if self.is_stated { limit } else { fitting.clamp(1, limit * 16) };
        self.limit = (page.len() == limit).then_some(next);
        page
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
        let pager = Pager {
            pages: Box::new(pages),
            limit,
            is_stated: page_size.is_some(),
            early_pages: 0,
            last_query: None,
        };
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
            let fetch = || self.fetcher.as_mut().context("the reader has failed")?.next(step);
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
        }
        let most = self.run.left().min(size.records);
        let fitting = most.saturating_mul(size.bytes) / self.run.bytes(most).max(1);
        let rows = most.min(fitting.max(size.unit)) / size.unit * size.unit;
        (rows > 0).then(|| Box::new(self.run.split_off(rows)) as _)
    }

    pub(super) fn close(mut self, step: &StepContext) -> Result<()> {
        self.stop_fetching();
        let Some(Fetcher { mut link, mut pager }) = self.fetcher else { return Ok(()) };
        link.close(step, |connection| pager.pages.close(connection))
    }

    /// Lets the database work on the next pages while this one is written.
    fn fetch_ahead(&mut self) {
        let is_due = self.ready.is_none() && self.strikes.0.is_none();
        let can = |it: &mut Fetcher| is_due && it.pager.limit.is_some() && it.link.own().is_some();
        let Some(mut fetcher) = self.fetcher.take_if(can) else { return };
        let (send, pages) = sync_channel(1);
        let fetch = move || {
            while let Some(connection) = fetcher.link.own() {
                let page = fetcher.pager.stream(connection, &mut |page| drop(send.send(Ok(page))));
                let is_last = page.is_err() || fetcher.pager.limit.is_none();
                fetcher.close_after_last();
                if send.send(page).is_err() || is_last {
                    break;
                }
            }
            fetcher
        };
        self.ahead = Some((pages, std::thread::spawn(fetch)));
    }

    /// Makes the next page `ready`, if another thread is fetching one.
    fn wait(&mut self) {
        if let (None, Some((pages, _))) = (&self.ready, &self.ahead) {
            self.ready = pages.recv().ok();
            if self.ready.is_none() {
                self.stop_fetching();
            }
        }
    }

    fn stop_fetching(&mut self) {
        if let Some((pages, thread)) = self.ahead.take() {
            drop(pages);
            self.fetcher = Some(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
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
                    self.state.as_ref().map_or_default(|reader| reader.run.origin())
                }

                fn progress(&self) -> Progress {
                    self.state.as_ref().map_or_default(|reader| reader.run.progress())
                }

                fn block(&mut self, size: BlockSize) -> Option<Block<T, RowCheckpoint>> {
                    self.state.as_mut()?.block(size)
                }
            }
        };
    };
}
pub(super) use serde_reader;
