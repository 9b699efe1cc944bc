//! What collectors have stored with the commits of their partitions.

use super::{Repository, history};
use crate::Result;
use crate::artifact::Saved;
use crate::database::{Connection, patiently, sql};

impl Repository {
    /// The next of a partition's commits that have collector data, each with its version.
    pub(crate) fn collected(&self, row: i64, after: i64) -> Result<Vec<(i64, Vec<Saved>)>> {
        let query = sql("SELECT VERSION, MESSAGES FROM BATCH_COLLECTED
             WHERE STEP_EXECUTION_ID = ? AND VERSION > ? ORDER BY VERSION LIMIT 256");
        let query = query.bind(row).bind(after);
        let rows: Vec<(i64, String)> =
            patiently(|| self.read(|connection| Ok(query.clone().load(connection)?)))?;
        rows.into_iter()
            .map(|(version, json)| Ok((version, serde_json::from_str(&json)?)))
            .collect()
    }

    /// The rows that have collector data from a plan's partitions in earlier executions.
    pub(crate) fn collected_earlier(
        &self,
        (instance, execution): (i64, i64),
        plan_token: &str,
    ) -> Result<Vec<i64>> {
        let find = |connection: &mut Connection| {
            let rows = sql("SELECT DISTINCT C.STEP_EXECUTION_ID FROM BATCH_JOB_EXECUTION E
                 JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
                 JOIN BATCH_COLLECTED C ON C.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID
                 WHERE E.JOB_INSTANCE_ID = ? AND E.JOB_EXECUTION_ID < ? ORDER BY 1");
            let mut of_plan = Vec::new();
            for row in rows.bind(instance).bind(execution).load(connection)? {
                let state = history::step(connection, row)?.1?;
                of_plan.extend((state.plan_token.as_deref() == Some(plan_token)).then_some(row));
            }
            Ok(of_plan)
        };
        patiently(|| self.read(find))
    }
}
