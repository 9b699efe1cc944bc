//! What the dashboard and the metrics ask. No query here reads more as the history grows.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::DateTime;

use super::history::{SEARCHED, utc};
use super::totals::{ITEMS, ItemColumns, Items, add_items, items_by_step};
use super::{RUNNING, Repository};
use crate::database::sql;
use crate::{BatchStatus, Result};

/// All the runs of one job, or of one step, that ended with one status.
pub(crate) struct Total {
    /// The name that launches the job.
    pub(crate) job: String,
    /// `None` for the job as a whole.
    pub(crate) step: Option<String>,
    pub(crate) status: BatchStatus,
    pub(crate) runs: i64,
    pub(crate) millis: i64,
    pub(crate) last_millis: i64,
    pub(crate) last_end: Timestamp,
}

impl Repository {
    /// The totals of the executions that have ended, purged ones included.
    pub(crate) fn totals(&self) -> Result<Vec<Total>> {
        let query =
            sql("SELECT LAUNCH_NAME, STEP_NAME, STATUS, RUNS, MILLIS, LAST_MILLIS, LAST_END
             FROM BATCH_TOTAL ORDER BY LAUNCH_NAME, STEP_NAME, STATUS");
        let rows: Vec<(String, String, String, i64, i64, i64, DateTime)> =
            self.read(|connection| Ok(query.load(connection)?))?;
        let totals = rows.into_iter().map(|(job, step, status, runs, millis, last_millis, end)| {
            let (step, status) = (Some(step).filter(|it| !it.is_empty()), status.parse()?);
            Ok(Total { job, step, status, runs, millis, last_millis, last_end: utc(end)? })
        });
        totals.collect()
    }

    /// The items of each job's steps, up to the last commit of those that are running.
    pub(crate) fn item_totals(&self) -> Result<BTreeMap<(String, String), Items>> {
        // One statement, so that an execution that ends meanwhile is counted exactly once.
        let query = sql(format!(
            "SELECT 0, LAUNCH_NAME, STEP_NAME, READ_COUNT, FILTER_COUNT, WRITE_COUNT, SKIP_COUNT
             FROM BATCH_TOTAL WHERE STEP_NAME <> ''
             UNION ALL
             SELECT E.JOB_EXECUTION_ID, E.JOB_CONFIGURATION_LOCATION, S.STEP_NAME, {ITEMS}
             FROM BATCH_JOB_EXECUTION E
             JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
             WHERE E.STATUS IN {RUNNING} ORDER BY 1, 2"
        ));
        let rows: Vec<(i64, Option<String>, String, ItemColumns)> =
            self.read(|connection| Ok(query.load(connection)?))?;
        let mut totals = BTreeMap::new();
        for rows in rows.chunk_by(|a, b| (a.0, &a.1) == (b.0, &b.1)) {
            let Some(job) = &rows[0].1 else { continue };
            for (step, items) in items_by_step(rows.iter().map(|it| (it.2.as_str(), it.3.into()))) {
                add_items(totals.entry((job.clone(), step.to_owned())).or_default(), items);
            }
        }
        Ok(totals)
    }

    /// The ids of executions that failed or stopped and have not been restarted, newest first.
    pub(crate) fn unfinished(&self) -> Result<Vec<i64>> {
        let mut ids = Vec::new();
        for status in [BatchStatus::Failed, BatchStatus::Stopped] {
            let query = sql("SELECT F.JOB_EXECUTION_ID
                 FROM (SELECT JOB_EXECUTION_ID, JOB_INSTANCE_ID FROM BATCH_JOB_EXECUTION
                     WHERE STATUS = ? ORDER BY JOB_EXECUTION_ID DESC LIMIT ?) F
                 WHERE 0 = (SELECT COUNT(*) FROM BATCH_JOB_EXECUTION L
                     WHERE L.JOB_INSTANCE_ID = F.JOB_INSTANCE_ID
                     AND L.JOB_EXECUTION_ID + 0 > F.JOB_EXECUTION_ID)");
            let query = query.bind(status.as_str()).bind(SEARCHED);
            ids.extend(self.read(|connection| Ok(query.load::<i64>(connection)?))?);
        }
        ids.sort_unstable_by(|a, b| b.cmp(a));
        Ok(ids)
    }

    /// The number of an execution's last stored log line, or 0.
    pub(crate) fn log_length(&self, execution: i64) -> Result<u64> {
        let query = sql("SELECT MAX(LINE_NUMBER) FROM BATCH_LOG WHERE JOB_EXECUTION_ID = ?");
        let last = self.read(|it| Ok(query.bind(execution).first::<Option<i64>>(it)?))?;
        Ok(last.flatten().map_or(0, i64::unsigned_abs))
    }
}
