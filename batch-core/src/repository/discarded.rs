//! Finds the work that was left unfinished for good.

use std::collections::HashSet;

use super::{Repository, StepState};
use crate::artifact::DiscardedTokens;
use crate::database::{Connection, sql};
use crate::{Result, StepContext};

/// How many executions of each status are looked at, so that a long history costs no more.
const NEWEST: u32 = 1000;

impl Repository {
    /// How a step learns the tokens that no restart will use.
    pub(crate) fn discarded_tokens(&self) -> DiscardedTokens {
        let database = self.database.clone();
        Box::new(move |step: &StepContext| {
            // On SQLite, another connection could wait for the step's own transaction.
            if step.database().location() == database.location() {
                tokens(&mut *step.connection()?)
            } else {
                tokens(&mut *database.connect()?)
            }
        })
    }
}

/// An instance whose newest execution is COMPLETED or ABANDONED never runs again.
fn tokens(connection: &mut Connection) -> Result<HashSet<String>> {
    let query = format!(
        "SELECT C.SHORT_CONTEXT FROM (
             SELECT JOB_EXECUTION_ID, JOB_INSTANCE_ID FROM BATCH_JOB_EXECUTION WHERE STATUS = ?
             ORDER BY JOB_EXECUTION_ID DESC LIMIT {NEWEST}
         ) E
         JOIN BATCH_STEP_EXECUTION S ON S.JOB_EXECUTION_ID = E.JOB_EXECUTION_ID
         JOIN BATCH_STEP_EXECUTION_CONTEXT C ON C.STEP_EXECUTION_ID = S.STEP_EXECUTION_ID
         WHERE S.STATUS <> 'COMPLETED' AND (
             SELECT N.STATUS FROM BATCH_JOB_EXECUTION N WHERE N.JOB_INSTANCE_ID = E.JOB_INSTANCE_ID
             ORDER BY N.JOB_EXECUTION_ID DESC LIMIT 1
         ) IN ('COMPLETED', 'ABANDONED')"
    );
    let mut contexts = Vec::new();
    // A job may complete though one of its steps has failed.
    for status in ["FAILED", "STOPPED", "ABANDONED", "COMPLETED"] {
        contexts.extend(sql(query.clone()).bind(status).load::<String>(connection)?);
    }
    let states = contexts.iter().filter_map(|json| serde_json::from_str::<StepState>(json).ok());
    Ok(states.map(|state| state.token).collect())
}
