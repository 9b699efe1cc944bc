//! The readers that page by key.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::decode::Decoder;
use super::keyset::{KeyColumn, Keyset};
use super::link::Link;
use super::range::KeyRange;
use super::relation::Relation;
use super::rows::{RowReader, serde_reader};
use super::run::{Layout, Resume, RowCheckpoint, Run};
use crate::database::Connection;
use crate::io::sql::Parameters;
use crate::io::sql::script::Written;
use crate::io::sql::table::Table;
use crate::text::AFRESH;
use crate::{Context, Result, StepContext, ensure};

serde_reader! {
    /// Reads a table in the order of a key, a page at a time, and resumes after the last key.
    ///
    /// Each field takes the column of its name. In a partition of a
    /// [`KeyRangeMapper`](super::KeyRangeMapper), it reads that partition's rows.
    pub struct TableReader<T>(
        /// The table, or `schema.table`.
        table: String,
    ) {
        /// A condition in SQL that the rows must meet.
        filter: String,
        /// The columns to sort by, each with `desc` or not. The primary key breaks their ties.
        /// Default: the primary key.
        key: Vec<String>,
    }
}

serde_reader! {
    /// Reads a query's rows in the order of a key, a page at a time, and resumes after the last
    /// key.
    ///
    /// The query runs once a page, so an index should serve the key. In a partition of a
    /// [`KeyRangeMapper`](super::KeyRangeMapper), it reads that partition's rows.
    pub struct PagingReader<T>(
        /// The query, which needs no `ORDER BY`.
        query: String,
        /// The columns to sort by, with commas between, each with `desc` or not. Together they
        /// must be unique and never NULL.
        key: String,
    ) {}
}

impl<T: DeserializeOwned + 'static> TableReader<T> {
    fn start(
        &self,
        mut link: Link,
        from: RowCheckpoint,
        step: &StepContext,
    ) -> Result<RowReader<T>> {
        let (run, keyset) = link.with(step, |connection| {
            let table = Table::find(&self.table, connection)?;
            let sql = table.select(self.filter.as_deref());
            let source = Source::new(&table.shown, &sql, &self.parameters, connection, step)?;
            source.pages(
                &table.key(self.key.as_deref())?,
                &table.primary_key,
                from,
                connection,
                step,
            )
        })?;
        Ok(RowReader::new(run, link, keyset, self.page_size))
    }
}

impl<T: DeserializeOwned + 'static> PagingReader<T> {
    fn start(
        &self,
        mut link: Link,
        from: RowCheckpoint,
        step: &StepContext,
    ) -> Result<RowReader<T>> {
        let key: Vec<_> = self.key.split(',').map(|name| name.trim().to_owned()).collect();
        let (run, keyset) = link.with(step, |connection| {
            let source = Source::new("the query", &self.query, &self.parameters, connection, step)?;
            source.pages(&key, &[], from, connection, step)
        })?;
        Ok(RowReader::new(run, link, keyset, self.page_size))
    }
}

pub(super) struct Source {
    written: Written,
    pub relation: Relation,
}

impl Source {
    pub(super) fn new(
        shown: &str,
        sql: &str,
        parameters: &Option<Parameters>,
        connection: &mut Connection,
        step: &StepContext,
    ) -> Result<Self> {
        let written = Written::one(sql, connection.dialect())?;
        let relation = (parameters.clone().unwrap_or_default().bind(&written, connection, step))
            .and_then(|query| Relation::describe(shown, query, connection))
            .with_context(|| format!("cannot read {shown}"))?;
        Ok(Self { written, relation })
    }

    fn pages<T: DeserializeOwned>(
        self,
        stated: &[String],
        primary_key: &[String],
        from: RowCheckpoint,
        connection: &mut Connection,
        step: &StepContext,
    ) -> Result<(Run<T>, Keyset)> {
        let Self { written, relation } = self;
        let key = stated.iter().map(|text| KeyColumn::parse(text, &relation));
        let mut key = key.collect::<Result<Vec<_>>>()?;
        let unique = primary_key.iter().map(|name| relation.find(name));
        let unique = unique.collect::<Result<Vec<_>>>()?;
        for KeyColumn { column, .. } in key.iter().filter(|key| !unique.contains(&key.column)) {
            relation.check_not_null(*column, connection)?;
        }
        for &column in &unique {
            if key.iter().all(|key| key.column != column) {
                key.push(KeyColumn::ascending(column));
            }
        }

        let names: Vec<_> = key.iter().map(|key| key.shown(&relation)).collect();
        let (saved_names, last): (Vec<_>, Vec<_>) = from.key.iter().cloned().unzip();
        ensure!(
            from.rows == 0 || saved_names == names,
            "the checkpoint is by the key ({}), not ({}); {AFRESH}",
            saved_names.join(", "),
            names.join(", ")
        );
        let range = KeyRange::left_out_of(&written, step).map(|range| range.conditions(&relation));
        let (mut selection, shown) = (relation.selection::<T>(0), relation.shown.clone());
        let mut keyset = Keyset::new(relation, &mut selection, key);
        keyset.is_unique = !unique.is_empty();
        keyset.conditions = range.transpose()?.unwrap_or_default();
        keyset.seek(last, connection)?;
        let resume = Resume::After { names, places: keyset.places.clone() };
        Ok((
            Run::new(
                Arc::new(Layout { shown, decoder: Decoder::new::<T>(selection.fields), resume }),
                from,
            ),
            keyset,
        ))
    }
}
