//! Launches a job in the transaction that claims the right to.

use std::collections::BTreeMap;

use super::{JobHandle, Operator, Result};
use crate::BatchStatus;
use crate::artifact::StopSignal;
use crate::database::Connection;
use crate::definition::JobDefinition;
use crate::repository::JobState;

/// A reason to launch, stored in the repository, that only one process may act on.
pub(crate) trait Claim {
    /// The instance to resume, if an earlier claim made one.
    fn instance(&self) -> Option<i64>;

    fn is_free(&self, connection: &mut Connection) -> crate::Result<bool>;

    fn take(&self, connection: &mut Connection, instance: i64) -> crate::Result<()>;
}

impl Operator {
    /// Gives `None` if the claim is not free. It never resumes an instance that is not the claim's.
    pub(crate) fn launch_claimed(
        &self,
        job: JobDefinition,
        parameters: BTreeMap<String, String>,
        claim: &impl Claim,
    ) -> Result<Option<(JobHandle, StopSignal)>> {
        let prepared = self.prepare(job, parameters)?;
        let created = self.repository().launch(|launching| {
            if !claim.is_free(launching.connection)? {
                return Ok(None);
            }
            let instance = claim
                .instance()
                .map_or_else(|| launching.create_instance(&prepared.written), Ok)?;
            let created = match launching.newest_of(instance)? {
                None => Ok(prepared.create(launching, instance, JobState::default())?),
                // It never began, so even a job that is not restartable may run.
                Some(last) if last.started_at.is_none() && last.status == BatchStatus::Failed => {
                    let state = launching.state_of(last.id)?;
                    Ok(prepared.create(launching, instance, state)?)
                }
                Some(last) => prepared.resume(launching, &last)?,
            };
            if created.is_ok() {
                claim.take(launching.connection, instance)?;
            }
            Ok(Some(created))
        })?;
        let Some(created) = created.transpose()? else { return Ok(None) };
        let stop = created.0.stop().clone();
        Ok(Some((self.spawn(prepared, created)?, stop)))
    }
}
