//! Tells a step's analyzer of its partitions.
//!
//! How far it has heard each one commits with what it changes, so a restart neither loses a stored
//! message nor counts one twice.

use super::one::Ended;
use crate::artifact::Saved;
use crate::engine::AnyAnalyzer;
use crate::engine::ledger::Ledger;
use crate::repository::Heard;
use crate::{Counts, Result};

/// What a running partition says.
pub(crate) enum Note {
    /// Collector data that is not stored, as JSR-352 has it.
    Data(Saved),
    /// This row may have stored more.
    Stored(i64),
}

pub(super) struct Analysis {
    pub(super) analyzer: Box<dyn AnyAnalyzer>,
    /// Without a collector nothing is stored, so nothing is looked for.
    pub(super) has_collector: bool,
}

impl Analysis {
    pub(super) fn note(&mut self, note: &Note, ledger: &mut Ledger) -> Result<()> {
        match note {
            Note::Stored(row) => self.stored(*row, ledger),
            Note::Data(data) => {
                self.analyzer.data(data, ledger.step)?;
                // An open transaction could block the partitions.
                ledger.commit_changes()
            }
        }
    }

    pub(super) fn end(&mut self, end: &Ended, ledger: &mut Ledger) -> Result<()> {
        let row = &end.execution;
        if end.passed_over && !ledger.is_safe() || heard(row.id, ledger).end {
            return Ok(());
        }
        self.stored(row.id, ledger)?;
        self.analyzer.status(
            row.status,
            row.exit_status.as_deref().unwrap_or_default(),
            ledger.step,
        )?;
        mark(row.id, Heard { end: true, ..heard(row.id, ledger) }, ledger)
    }

    /// Hears what earlier executions stored, and did not live to analyze.
    pub(super) fn catch_up(&mut self, plan_token: &str, ledger: &mut Ledger) -> Result<()> {
        if !(ledger.is_safe() && self.has_collector) {
            return Ok(());
        }
        let job = ledger.step.job();
        let now = (job.instance_id(), job.execution_id());
        let rows = ledger.run.repository.collected_earlier(now, plan_token)?;
        rows.into_iter().try_for_each(|row| self.stored(row, ledger))
    }

    fn stored(&mut self, row: i64, ledger: &mut Ledger) -> Result<()> {
        if !self.has_collector {
            return Ok(());
        }
        loop {
            let heard = heard(row, ledger);
            let commits = ledger.run.repository.collected(row, heard.version)?;
            if commits.is_empty() {
                return Ok(());
            }
            for (version, messages) in commits {
                messages.iter().try_for_each(|data| self.analyzer.data(data, ledger.step))?;
                mark(row, Heard { version, ..heard }, ledger)?;
            }
        }
    }
}

fn heard(row: i64, ledger: &Ledger) -> Heard {
    ledger.state.heard.get(&row).copied().unwrap_or_default()
}

/// If the analyzer has changed nothing, the mark can wait for the next commit.
fn mark(row: i64, heard: Heard, ledger: &mut Ledger) -> Result<()> {
    if ledger.has_changes() {
        return ledger.commit(Counts::default(), &[], |state| _ = state.heard.insert(row, heard));
    }
    ledger.state.heard.insert(row, heard);
    Ok(())
}
