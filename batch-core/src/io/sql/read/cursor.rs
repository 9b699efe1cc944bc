//! The reader that runs its query once.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::decode::Decoder;
use super::held::{Held, ROW_NUMBER, changed};
use super::keyset::{KeyColumn, Keyset};
use super::link::Link;
use super::range::KeyRange;
use super::relation::Relation;
use super::rows::{Pages, RowReader, serde_reader};
use super::run::{Layout, Resume, RowCheckpoint, Run};
use crate::database::Connection;
use crate::io::sql::script::Written;
use crate::io::sql::statement::Statement;
use crate::io::sql::value::Rows;
use crate::{Context, Result, StepContext, ensure};

serde_reader! {
    /// Runs a query once, and streams its rows as they were at that moment.
    ///
    /// A restart runs the query again and passes over the rows that were read. It is refused if
    /// those have changed, so the query needs an `ORDER BY` that leaves no ties.
    pub struct CursorReader<T>(
        /// The query.
        query: String,
    ) {
        /// The columns that must be unchanged at a restart. Default: all that are read.
        key: Vec<String>,
    }
}

struct Cursor {
    held: Held,
    /// Over the temporary table, if there is one.
    keyset: Option<Keyset>,
}

impl Pages for Cursor {
    fn next(&mut self, limit: usize, connection: &mut Connection) -> Result<Rows> {
        match &mut self.keyset {
            Some(keyset) => keyset.next(limit, connection),
            None => Ok(Statement::new(self.held.fetch(limit)).load(connection)?.rows),
        }
    }

    fn close(&mut self, connection: &mut Connection) {
        self.held.release(connection);
    }
}

impl<T: DeserializeOwned + 'static> CursorReader<T> {
    fn start(
        &self,
        mut link: Link,
        from: RowCheckpoint,
        step: &StepContext,
    ) -> Result<RowReader<T>> {
        let declared = link.with(step, |connection| self.declare(connection, step));
        let (layout, cursor) = declared.context("cannot read the query")?;
        let run = Run::new(Arc::new(layout), RowCheckpoint::default());
        let mut reader = RowReader::new(run, link, cursor, self.page_size);
        match Self::pass_over(&mut reader, &from, step) {
            Ok(()) => Ok(reader),
            Err(error) => reader.close(step).and(Err(error)),
        }
    }

    fn pass_over(
        reader: &mut RowReader<T>,
        from: &RowCheckpoint,
        step: &StepContext,
    ) -> Result<()> {
        let mut left = usize::try_from(from.rows)?;
        while left > 0 && reader.has_more(step)? {
            left -= reader.run.split_off(left.min(reader.run.left())).left();
        }
        if reader.run.position() == *from { Ok(()) } else { Err(changed(from.rows)) }
    }

    fn declare(&self, connection: &mut Connection, step: &StepContext) -> Result<(Layout, Cursor)> {
        const SHOWN: &str = "the query";
        let written = Written::one(&self.query, connection.dialect())?;
        ensure!(
            KeyRange::left_out_of(&written, step).is_none(),
            "every partition would read every row; use `:first` and `:last` in the query"
        );
        let query = self.parameters.clone().unwrap_or_default().bind(&written, connection, step)?;
        let held = Held::new(connection.dialect());
        let relation = match held.numbered_rows() {
            Some(rows) => {
                held.hold(connection, |start, own| {
                    Statement::new(start).append(&query).execute(own)
                })?;
                Relation::describe(SHOWN, Statement::new(rows), connection)?
            }
            None => Relation::describe(SHOWN, query, connection)?,
        };

        let is_numbered = held.numbered_rows().is_some();
        let mut selection = relation.selection::<T>(is_numbered.into());
        let places = match &self.key {
            Some(key) => key.iter().map(|name| Ok(selection.place(relation.find(name)?))).collect(),
            None => Ok::<_, crate::Error>((0..selection.columns.len()).collect()),
        };
        let resume = Resume::Count { places: places? };
        let keyset = if is_numbered {
            let key = vec![KeyColumn::ascending(relation.find(ROW_NUMBER)?)];
            Some(Keyset::new(relation, &mut selection, key))
        } else {
            let query = relation.select(&relation.list(&selection.columns), &[]);
            held.hold(connection, |start, own| Statement::new(start).append(&query).execute(own))?;
            None
        };
        Ok((
            Layout { shown: SHOWN.into(), decoder: Decoder::new::<T>(selection.fields), resume },
            Cursor { held, keyset },
        ))
    }
}
