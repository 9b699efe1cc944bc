//! Splits a table into partitions by ranges of one column.

use std::num::NonZeroUsize;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cell::Cell;
use super::link::Link;
use super::paging::Source;
use super::relation::Relation;
use crate::artifact::{PartitionMapper, PartitionPlan};
use crate::database::Connection;
use crate::io::component::component;
use crate::io::sql::Parameters;
use crate::io::sql::script::Written;
use crate::io::sql::statement::Statement;
use crate::io::sql::table::Table;
use crate::io::sql::value::{Unpack, Value};
use crate::{Context, Result, StepContext};

component! {
    /// Splits a table into ranges of one column, with about as many rows in each.
    ///
    /// The column may be of any type that sorts, and have gaps or repeats, but no NULL. The ranges
    /// cover the rows that are there when the step first starts.
    pub struct KeyRangeMapper(
        /// The table, or `schema.table`.
        table: String,
    ) {
        /// The most partitions. Default: one for each core.
        partitions: NonZeroUsize,
        /// Default: the first column of the primary key.
        column: String,
        /// A condition in SQL for the rows that count. The reader needs it too.
        filter: String,
        /// Values for `:name` in `filter`.
        parameters: Parameters,
        /// The path or URL of the table's database. Default: the step's.
        database: String,
    }
}

/// One partition of a [`KeyRangeMapper`]: the rows from one value to another, both included.
///
/// In SQL text the two are `:first` and `:last`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyRange {
    key_column: String,
    first: Value<'static>,
    last: Value<'static>,
}

impl KeyRange {
    /// The two ends, as values of a type of yours.
    pub fn bounds<K: DeserializeOwned>(&self) -> Result<(K, K)> {
        let end = |value: &Value<'static>| K::deserialize(Cell(value.clone()));
        Ok((end(&self.first)?, end(&self.last)?))
    }

    /// The step's range, if it has one that `query` does not apply itself.
    pub(super) fn left_out_of(query: &Written, step: &StepContext) -> Option<Self> {
        let uses = |end: &&str| query.names.iter().any(|name| name == end);
        step.partition().ok().filter(|_| !["first", "last"].iter().all(uses))
    }

    pub(super) fn conditions(&self, relation: &Relation) -> Result<Vec<Statement>> {
        let column = relation.find(&self.key_column);
        let column =
            column.context("select the partitions' column, or use `:first` and `:last`")?;
        Ok(vec![
            relation.compare(column, ">=", &self.first),
            relation.compare(column, "<=", &self.last),
        ])
    }
}

impl PartitionMapper for KeyRangeMapper {
    type Partition = KeyRange;

    fn map(&mut self, step: &StepContext) -> Result<PartitionPlan<KeyRange>> {
        let mut link = Link::open(self.database.as_deref(), step)?;
        link.with(step, |connection| self.ranges(connection, step)).map(Into::into)
    }
}

impl KeyRangeMapper {
    fn ranges(&self, connection: &mut Connection, step: &StepContext) -> Result<Vec<KeyRange>> {
        let table = Table::find(&self.table, connection)?;
        let name = self.column.as_ref().or(table.primary_key.first());
        let name =
            name.with_context(|| format!("{} has no primary key; name a `column`", table.shown))?;
        let sql = table.select(self.filter.as_deref());
        let relation =
            Source::new(&table.shown, &sql, &self.parameters, connection, step)?.relation;
        let column = relation.find(name)?;
        relation.check_not_null(column, connection)?;

        let rows: u64 = relation.select("COUNT(*)", &[]).all::<u64>(connection)?.iter().sum();
        let partitions = self.partitions.map_or_else(std::thread::available_parallelism, Ok)?;
        let each = rows.div_ceil(partitions.get() as u64).max(1);
        let mut key_at = |after: Option<&Value>, order: &str, offset: u64| -> Result<_> {
            let after = Vec::from_iter(after.map(|key| relation.compare(column, ">", key)));
            let rest =
                format!(" ORDER BY {} {order} LIMIT 1 OFFSET {offset}", relation.column(column));
            let found =
                relation.select(&relation.list(&[column]), &after).sql(&rest).load(connection)?;
            relation.check_order(column, !found.oddly_sorted.is_empty())?;
            Ok(Unpack(&found.rows.bytes).next().map(Value::into_owned))
        };
        let mut ranges: Vec<KeyRange> = Vec::new();
        while ranges.len() < partitions.get() {
            let after = ranges.last().map(|range| &range.last);
            let Some(first) = key_at(after, "ASC", 0)? else { break };
            let is_last = ranges.len() + 1 == partitions.get();
            let last = match if is_last { None } else { key_at(after, "ASC", each - 1)? } {
                Some(last) => last,
                None => key_at(after, "DESC", 0)?.unwrap_or_else(|| first.clone()),
            };
            ranges.push(KeyRange { key_column: name.clone(), first, last });
        }
        Ok(ranges)
    }
}
