//! What the scheduler needs of the operator: its rows, and transactions in which to use them.

use super::{Operator, Result};
use crate::database::Connection;
pub(crate) use crate::repository::{Attempt, FireRow, FireState, ScheduleRow, ScheduleText};

impl Operator {
    pub(crate) fn read_schedules<T>(
        &self,
        query: impl FnOnce(&mut Connection) -> crate::Result<T>,
    ) -> Result<T> {
        Ok(self.repository().read(query)?)
    }

    /// One transaction, during which no other process launches, or changes a schedule or a fire.
    pub(crate) fn change_schedules<T>(
        &self,
        mut change: impl FnMut(&mut Connection) -> crate::Result<T>,
    ) -> Result<T> {
        Ok(self.repository().launch(|launching| change(launching.connection))?)
    }

    /// Marks a running execution FAILED if its process is known to be dead. It waits for no lease.
    pub(crate) fn fail_if_dead(&self, execution: i64) -> Result<()> {
        Ok(self.repository().recover_if_dead(execution)?)
    }
}
