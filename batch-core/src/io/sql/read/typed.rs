//! The paging reader for diesel's typed queries.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;

use diesel::QueryResult;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::link::Link;
use super::rows::Strikes;
use crate::artifact::ItemReader;
use crate::database::Connection;
use crate::{Artifact, Context, Fatal, Result, StepContext, anyhow};

pub(super) const PAGE_SIZE: usize = 1_000;

type Page<T, K> = dyn Fn(&mut Connection, Option<K>, i64) -> QueryResult<Vec<T>> + Send + Sync;
pub(super) type KeyOf<T, K> = dyn Fn(&T) -> K + Send + Sync;

/// Reads the pages that a closure loads, and resumes after the last key.
///
/// The key may be a tuple. One that repeats would lose rows, so it fails the step.
#[derive(Artifact)]
pub struct DieselReader<T, K> {
    /// Given a key and a limit, loads that many rows after the key, in the order of the keys.
    #[property]
    page: Arc<Page<T, K>>,
    /// A row's key.
    #[property]
    key: Arc<KeyOf<T, K>>,
    /// How many rows to fetch at once. Default: 1,000.
    #[property]
    page_size: Option<NonZeroUsize>,
    /// The path or URL of the database to read. Default: the step's.
    #[property]
    database: Option<String>,
    state: Option<Open<T, K>>,
}

struct Open<T, K> {
    link: Link,
    rows: VecDeque<T>,
    last: Option<K>,
    strikes: Strikes,
}

impl<T, K> DieselReader<T, K> {
    /// One on the step's database, for use outside `job!`.
    pub fn new(
        page: impl Fn(&mut Connection, Option<K>, i64) -> QueryResult<Vec<T>> + Send + Sync + 'static,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
        page_size: Option<NonZeroUsize>,
    ) -> Self {
        Self { page: Arc::new(page), key: Arc::new(key), page_size, database: None, state: None }
    }
}

impl<T: 'static, K> ItemReader for DieselReader<T, K>
where
    K: Serialize + DeserializeOwned + Clone + PartialEq + 'static,
{
    type Item = T;
    /// In a list, so that a key which is `None` is still a checkpoint.
    type Checkpoint = Option<[K; 1]>;

    fn open(&mut self, from: Option<Self::Checkpoint>, step: &StepContext) -> Result<()> {
        self.state = Some(Open {
            link: Link::open(self.database.as_deref(), step)?,
            rows: VecDeque::new(),
            last: from.flatten().map(|[key]| key),
            strikes: Strikes::default(),
        });
        Ok(())
    }

    fn read(&mut self, step: &StepContext) -> Result<Option<T>> {
        let open = self.state.as_mut().context("the reader is not open")?;
        if open.rows.is_empty() && !open.link.is_closed() {
            // One row more shows a key that repeats across the edge of the page.
            let size = self.page_size.map_or(PAGE_SIZE, usize::from);
            let limit = i64::try_from(size)?.saturating_add(1);
            let load = |connection: &mut _| Ok((self.page)(connection, open.last.clone(), limit)?);
            let mut rows = open.strikes.fetch(|| open.link.with(step, load))?;
            let keys: Vec<K> = rows.iter().map(&*self.key).collect();
            let goes_back = open.last.as_ref().is_some_and(|last| keys.contains(last));
            if goes_back || keys.windows(2).any(|pair| pair[0] == pair[1]) {
                return Err(Fatal::wrap(anyhow!(
                    "a key came twice: `key` must be unique, and `page` must load only the rows \
                     after the key that it is given"
                )));
            }
            if rows.is_empty() {
                open.link = Link::Closed;
            }
            rows.truncate(size);
            open.rows = rows.into();
        }
        Ok(open.rows.pop_front().inspect(|row| open.last = Some((self.key)(row))))
    }

    fn checkpoint(&mut self) -> Result<Self::Checkpoint> {
        Ok(self.state.as_ref().context("the reader is not open")?.last.clone().map(|key| [key]))
    }

    fn close(&mut self, _: &StepContext) -> Result<()> {
        self.state = None;
        Ok(())
    }

    fn repeats_failed_read(&self) -> bool {
        false
    }
}
