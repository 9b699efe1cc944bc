//! Writers for diesel's typed rows and statements.

use std::marker::PhantomData;
use std::sync::Arc;

use diesel::query_builder::InsertStatement;
use diesel::query_dsl::methods::ExecuteDsl;
use diesel::{Insertable, QueryResult, SqliteConnection, Table};

use super::send::{MOST_BINDS, checked};
use crate::artifact::{ItemWriter, Undo};
use crate::database::{Connection, on_backend};
use crate::{Artifact, Result, StepContext};

/// Within the limit on bound values for diesel's widest table.
const ROWS_PER_CALL: usize = MOST_BINDS / 128;

type Write<T> = dyn Fn(&mut Connection, &[T]) -> QueryResult<usize> + Send + Sync;

/// Gives the items to a closure, with the step's transaction.
///
/// A row that the database refuses is a [`RejectedRow`](super::RejectedRow).
#[derive(Artifact)]
pub struct DieselWriter<T> {
    /// Writes some items. It gets 255 at most, so that one statement can bind them all.
    #[property]
    write: Arc<Write<T>>,
    /// Whether to leave deferrable constraints until the commit, where a violation cannot be
    /// skipped or traced to its item. Default: false.
    #[property]
    defer_constraints: Option<bool>,
}

impl<T> DieselWriter<T> {
    /// One for use outside `job!`.
    pub fn new(
        write: impl Fn(&mut Connection, &[T]) -> QueryResult<usize> + Send + Sync + 'static,
    ) -> Self {
        Self { write: Arc::new(write), defer_constraints: None }
    }
}

/// Inserts diesel's `Insertable` rows into the table `Tab`, many to a statement.
///
/// A row that the database refuses is a [`RejectedRow`](super::RejectedRow).
#[derive(Artifact)]
pub struct InsertWriter<T, Tab> {
    /// Whether to leave deferrable constraints until the commit, where a violation cannot be
    /// skipped or traced to its item. Default: false.
    #[property]
    defer_constraints: Option<bool>,
    types: PhantomData<fn(T, Tab)>,
}

impl<T, Tab> Default for InsertWriter<T, Tab> {
    fn default() -> Self {
        Self { defer_constraints: None, types: PhantomData }
    }
}

/// A row that diesel can insert, many at once, into `Tab` on a connection `C`.
#[doc(hidden)]
pub trait InsertsInto<Tab, C>: Sized {
    fn insert(rows: &[Self], connection: &mut C) -> QueryResult<usize>;
}

impl<T, Tab, C> InsertsInto<Tab, C> for T
where
    Tab: Table + Default,
    C: diesel::Connection,
    for<'a> &'a [T]: Insertable<Tab>,
    for<'a> InsertStatement<Tab, <&'a [T] as Insertable<Tab>>::Values>: ExecuteDsl<C>,
{
    fn insert(rows: &[T], connection: &mut C) -> QueryResult<usize> {
        ExecuteDsl::execute(diesel::insert_into(Tab::default()).values(rows), connection)
    }
}

// A bound cannot depend on a feature, so SQLite stands in for a database that is left out.
#[cfg(feature = "postgres")]
type Postgres = diesel::PgConnection;
#[cfg(not(feature = "postgres"))]
type Postgres = SqliteConnection;
#[cfg(feature = "mysql")]
type Mysql = diesel::MysqlConnection;
#[cfg(not(feature = "mysql"))]
type Mysql = SqliteConnection;

fn write_in_parts<T>(
    items: &[T],
    step: &StepContext,
    defers: Option<bool>,
    write: impl Fn(&mut Connection, &[T]) -> QueryResult<usize>,
) -> Result<()> {
    checked(step, defers.unwrap_or(false), |connection| {
        Ok(items.chunks(ROWS_PER_CALL).try_for_each(|part| write(connection, part).map(drop))?)
    })
}

macro_rules! in_transaction {
    () => {
        type Item = T;
        type Checkpoint = ();

        fn open(&mut self, _: Option<()>, _: &StepContext) -> Result<()> {
            Ok(())
        }

        fn checkpoint(&mut self) -> Result<()> {
            Ok(())
        }

        fn undoes(&self) -> Undo {
            Undo::Always
        }
    };
}

impl<T: 'static> ItemWriter for DieselWriter<T> {
    in_transaction!();

    fn write(&mut self, items: &[T], step: &StepContext) -> Result<()> {
        write_in_parts(items, step, self.defer_constraints, &*self.write)
    }
}

impl<T: 'static, Tab> ItemWriter for InsertWriter<T, Tab>
where
    T: InsertsInto<Tab, SqliteConnection> + InsertsInto<Tab, Postgres> + InsertsInto<Tab, Mysql>,
{
    in_transaction!();

    fn write(&mut self, items: &[T], step: &StepContext) -> Result<()> {
        write_in_parts(items, step, self.defer_constraints, |connection, rows| {
            on_backend!(connection, |own| InsertsInto::<Tab, _>::insert(rows, own))
        })
    }
}
