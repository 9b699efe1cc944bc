//! Picks executions. Each query reads about as many index entries as it returns, however long
//! the history is.

use jiff::Timestamp;

use crate::database::{Connection, Sql, Value, sql};
use crate::{BatchStatus, Result};

/// Ids rise with time, so a time gives a bound on ids. Clocks differ, so the bound is the
/// outermost id among this many executions next to that time.
const OUT_OF_ORDER: u64 = 1000;

/// Which job executions to list. They come newest first.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ExecutionFilter {
    pub(super) id: Option<i64>,
    instance: Option<i64>,
    pub(crate) launch_names: Vec<String>,
    statuses: Vec<BatchStatus>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    before: Option<i64>,
    limit: Option<u64>,
}

impl ExecutionFilter {
    /// Only those of this job, by the name that launches it or, for a job that the operator has,
    /// by its own.
    pub fn job(self, name: impl Into<String>) -> Self {
        Self { launch_names: vec![name.into()], ..self }
    }

    /// Only those of this instance.
    pub fn instance(self, id: i64) -> Self {
        Self { instance: Some(id), ..self }
    }

    /// Only those with one of these statuses.
    pub fn statuses(self, statuses: impl IntoIterator<Item = BatchStatus>) -> Self {
        Self { statuses: statuses.into_iter().collect(), ..self }
    }

    /// Only those launched at this time or later.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Only those launched before this time.
    pub fn until(self, time: Timestamp) -> Self {
        Self { until: Some(time), ..self }
    }

    /// Only those older than this execution: the next page after it.
    pub fn before(self, id: i64) -> Self {
        Self { before: Some(id), ..self }
    }

    /// At most this many.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(super) fn one(id: i64) -> Self {
        Self { id: Some(id), ..Self::default() }
    }

    /// Adds a query of the ids that pass, as the table `K`, whose column is `ID`.
    pub(super) fn push_ids<'a>(
        &'a self,
        mut query: Sql<'a>,
        connection: &mut Connection,
    ) -> Result<Sql<'a>> {
        let lowest = self.since.map(|time| bound(connection, time, "MIN", ">=", "ASC"));
        let highest = self.until.map(|time| bound(connection, time, "MAX", "<", "DESC"));
        // No bound means that no execution is on the right side of the time.
        let lowest = lowest.transpose()?.map(|id| id.unwrap_or(i64::MAX));
        let below = highest.transpose()?.map(|id| id.map_or(0, |id| id.saturating_add(1)));
        let numbers = [
            (" AND JOB_EXECUTION_ID = ?", self.id),
            (" AND JOB_INSTANCE_ID = ?", self.instance),
            (" AND JOB_EXECUTION_ID >= ?", lowest),
            (" AND JOB_EXECUTION_ID < ?", below.into_iter().chain(self.before).min()),
        ];
        // COALESCE keeps the database from going by the index of times, and then sorting.
        let times = [
            (" AND COALESCE(CREATE_TIME, LAST_UPDATED) >= ?", self.since),
            (" AND COALESCE(CREATE_TIME, LAST_UPDATED) < ?", self.until),
        ];
        let limit = self.limit.unwrap_or(u64::MAX);

        let ranges = self.ranges();
        let one = |query: Sql<'a>, (name, status)| {
            let query =
                query.push("(SELECT JOB_EXECUTION_ID AS ID FROM BATCH_JOB_EXECUTION WHERE 1 = 1");
            let texts =
                [(" AND JOB_CONFIGURATION_LOCATION = ?", name), (" AND STATUS = ?", status)];
            let query = restrict(restrict(restrict(query, texts), numbers), times);
            query.push(" ORDER BY JOB_EXECUTION_ID DESC LIMIT ?) K").bind(limit)
        };
        if let [range] = ranges[..] {
            return Ok(one(query, range));
        }
        query = query.push("(SELECT ID FROM (");
        for (at, range) in ranges.into_iter().enumerate() {
            query = one(
                query.push(if at == 0 { "" } else { " UNION ALL " }).push("SELECT ID FROM "),
                range,
            );
        }
        Ok(query.push(") U ORDER BY ID DESC LIMIT ?) K").bind(limit))
    }

    /// The launch names and statuses to look under. An index has each pair's ids in order.
    fn ranges(&self) -> Vec<(Option<&str>, Option<&str>)> {
        let mut names: Vec<_> = self.launch_names.iter().map(|name| Some(name.as_str())).collect();
        let any = self.statuses.is_empty();
        let wanted = BatchStatus::ALL.into_iter().filter(|it| any || self.statuses.contains(it));
        let mut statuses: Vec<_> = wanted.map(|status| Some(status.as_str())).collect();
        if names.is_empty() {
            names = vec![None];
            if any {
                statuses = vec![None];
            }
        }
        names.iter().flat_map(|&name| statuses.iter().map(move |&status| (name, status))).collect()
    }
}

fn restrict<'a, T: Into<Value<'a>>>(
    query: Sql<'a>,
    conditions: impl IntoIterator<Item = (&'static str, Option<T>)>,
) -> Sql<'a> {
    let given = conditions.into_iter().filter_map(|(condition, value)| Some((condition, value?)));
    given.fold(query, |query, (condition, value)| query.push(condition).bind(value))
}

fn bound(
    connection: &mut Connection,
    time: Timestamp,
    outermost: &str,
    side: &str,
    order: &str,
) -> Result<Option<i64>> {
    let query = sql(format!(
        "SELECT {outermost}(ID) FROM (SELECT JOB_EXECUTION_ID AS ID FROM BATCH_JOB_EXECUTION
             WHERE CREATE_TIME {side} ? ORDER BY CREATE_TIME {order}, JOB_EXECUTION_ID {order}
             LIMIT {OUT_OF_ORDER}) T"
    ));
    Ok(query.bind(time).first::<Option<i64>>(connection)?.flatten())
}
