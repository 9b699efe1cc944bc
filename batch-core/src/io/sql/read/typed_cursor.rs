//! The cursor reader for diesel's typed queries.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::Arc;

use diesel::connection::LoadConnection;
use diesel::deserialize::FromSqlRow;
use diesel::expression::QueryMetadata;
use diesel::query_builder::{AsQuery, AstPass, Query, QueryFragment, QueryId};
use diesel::result::Error::DeserializationError;
use diesel::{Connection as _, QueryResult};
use serde::Serialize;

use super::held::{Held, ROW_NUMBER, changed};
use super::link::Link;
use super::relation::Relation;
use super::rows::Strikes;
use super::typed::{KeyOf, PAGE_SIZE};
use crate::artifact::{Checksum, ItemReader};
use crate::database::{Connection, MultiBackend};
use crate::io::sql::statement::Statement;
use crate::{Artifact, Context, Result, StepContext};

/// Runs a typed query once, and streams its rows as they were at that moment.
///
/// A restart runs the query again and passes over the rows that were read. It is refused unless
/// those have the keys that they had, so the query must be in the order of a unique key.
#[derive(Artifact)]
pub struct DieselCursorReader<T, K> {
    /// The query.
    #[property]
    query: DieselQuery<T>,
    /// A row's key.
    #[property]
    key: Arc<KeyOf<T, K>>,
    /// How many rows to fetch at once. Default: 1,000.
    #[property]
    page_size: Option<NonZeroUsize>,
    /// The path or URL of the database to read. Default: the step's.
    #[property]
    database: Option<String>,
    state: Option<Open<T>>,
}

struct Open<T> {
    link: Link,
    held: Held,
    /// The temporary table, if there is one, and the number of the last row taken from it.
    table: Option<(Relation, i64)>,
    rows: VecDeque<T>,
    read: u64,
    keys: Checksum,
    strikes: Strikes,
}

/// A diesel query whose rows load into `T`.
pub struct DieselQuery<T> {
    query: Arc<dyn QueryFragment<MultiBackend> + Send + Sync>,
    load: fn(&str, &mut Connection) -> QueryResult<Vec<T>>,
}

impl<T> DieselQuery<T> {
    /// Takes a table, or a query that runs on [`Connection`].
    pub fn new<Q>(query: Q) -> Self
    where
        Q: AsQuery<Query: QueryFragment<MultiBackend> + Send + Sync + 'static>,
        T: FromSqlRow<Q::SqlType, MultiBackend>,
        MultiBackend: QueryMetadata<Q::SqlType>,
    {
        let load = |text: &str, connection: &mut Connection| {
            let rows = connection.load(Joined::<Q::SqlType>(text, None, PhantomData))?;
            rows.map(|row| T::build_from_row(&row?).map_err(DeserializationError)).collect()
        };
        Self { query: Arc::new(query.as_query()), load }
    }
}

impl<T> Clone for DieselQuery<T> {
    fn clone(&self) -> Self {
        Self { query: self.query.clone(), load: self.load }
    }
}

/// Text, and the query after it.
struct Joined<'a, Columns>(
    &'a str,
    Option<&'a dyn QueryFragment<MultiBackend>>,
    PhantomData<Columns>,
);

impl<Columns> QueryId for Joined<'_, Columns> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<Columns> Query for Joined<'_, Columns> {
    type SqlType = Columns;
}

impl<Columns> QueryFragment<MultiBackend> for Joined<'_, Columns> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, MultiBackend>) -> QueryResult<()> {
        out.unsafe_to_cache_prepared();
        out.push_sql(self.0);
        self.1.map_or(Ok(()), |query| query.walk_ast(out))
    }
}

impl<T, K> DieselCursorReader<T, K> {
    /// One on the step's database, for use outside `job!`.
    pub fn new(
        query: DieselQuery<T>,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
        page_size: Option<NonZeroUsize>,
    ) -> Self {
        Self { query, key: Arc::new(key), page_size, database: None, state: None }
    }

    fn hold(&self, connection: &mut Connection) -> Result<(Held, Option<(Relation, i64)>)> {
        let held = Held::new(connection.dialect());
        held.hold(connection, |start, own| {
            own.execute_returning_count(&Joined::<()>(
                &start,
                Some(&*self.query.query),
                PhantomData,
            ))
        })?;
        let describe = |rows| Relation::describe("the query", Statement::new(rows), connection);
        let table = held.numbered_rows().map(describe).transpose()?;
        Ok((held, table.map(|table| (table, 0))))
    }
}

impl<T> Open<T> {
    fn fetch(
        &mut self,
        query: &DieselQuery<T>,
        limit: usize,
        step: &StepContext,
    ) -> Result<Vec<T>> {
        let page = |connection: &mut Connection| {
            let (Some((table, last)), Some(rows)) = (&mut self.table, self.held.numbered_rows())
            else {
                return Ok((query.load)(&self.held.fetch(limit), connection)?);
            };
            let from = format!(
                "FROM ({rows}) batch_rows WHERE {ROW_NUMBER} > {last} \
                 ORDER BY {ROW_NUMBER} LIMIT {limit}"
            );
            let list = table.list(&Vec::from_iter(1..table.names.len()));
            let page = (query.load)(&format!("SELECT {list} {from}"), connection)?;
            let numbers = Statement::new(format!("SELECT {ROW_NUMBER} {from}"));
            *last = numbers.all(connection)?.pop().unwrap_or(*last);
            Ok(page)
        };
        self.strikes.fetch(|| self.link.with(step, page))
    }
}

impl<T: 'static, K> ItemReader for DieselCursorReader<T, K>
where
    K: Serialize + 'static,
{
    type Item = T;
    /// How many rows have been read, and a checksum of their keys.
    type Checkpoint = (u64, u32);

    fn open(&mut self, from: Option<Self::Checkpoint>, step: &StepContext) -> Result<()> {
        let mut link = Link::open(self.database.as_deref(), step)?;
        let (held, table) = link.with(step, |connection| self.hold(connection))?;
        let (rows, keys, strikes) = Default::default();
        self.state = Some(Open { link, held, table, rows, read: 0, keys, strikes });
        let from = from.unwrap_or_default();
        let passed = (0..from.0)
            .map_while(|_| self.read(step).transpose())
            .try_for_each(|row| row.map(drop));
        match passed.and_then(|()| self.checkpoint()) {
            Ok(position) if position == from => Ok(()),
            other => self.close(step).and(other).and(Err(changed(from.0))),
        }
    }

    fn read(&mut self, step: &StepContext) -> Result<Option<T>> {
        let open = self.state.as_mut().context("the reader is not open")?;
        if open.rows.is_empty() && !open.link.is_closed() {
            let limit = self.page_size.map_or(PAGE_SIZE, usize::from);
            open.rows = open.fetch(&self.query, limit, step)?.into();
            // A borrowed connection may be in a transaction, whose rollback would undo this.
            if let (true, Some(connection)) = (open.rows.is_empty(), open.link.own()) {
                open.held.release(connection);
                open.link = Link::Closed;
            }
        }
        let row = open.rows.pop_front();
        Ok(row.inspect(|row| {
            open.read += 1;
            open.keys.add(&(self.key)(row));
        }))
    }

    fn checkpoint(&mut self) -> Result<Self::Checkpoint> {
        let open = self.state.as_ref().context("the reader is not open")?;
        Ok((open.read, open.keys.value()))
    }

    fn close(&mut self, step: &StepContext) -> Result<()> {
        let Some(Open { mut link, held, .. }) = self.state.take() else { return Ok(()) };
        link.close(step, |connection| held.release(connection))
    }

    fn repeats_failed_read(&self) -> bool {
        false
    }
}
