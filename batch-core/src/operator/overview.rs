//! What the dashboard and the metrics ask, beyond the public queries.

use std::collections::BTreeMap;

use super::Operator;
use crate::Result;
pub(crate) use crate::repository::Total;

impl Operator {
    pub(crate) fn totals(&self) -> Result<Vec<Total>> {
        self.repository().totals()
    }

    /// Items read, filtered, written and skipped, by job and step.
    pub(crate) fn item_totals(&self) -> Result<BTreeMap<(String, String), [i64; 4]>> {
        self.repository().item_totals()
    }

    pub(crate) fn unfinished(&self) -> Result<Vec<i64>> {
        self.repository().unfinished()
    }

    pub(crate) fn log_length(&self, execution: i64) -> Result<u64> {
        self.repository().log_length(execution)
    }
}
