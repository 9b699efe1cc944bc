//! Runs a batchlet, round by round.
//!
//! The last round's transaction commits when the step is recorded as finished, so it happens
//! once. Whatever a batchlet does outside that transaction can happen again after a crash.

use super::failure::{Failure, catching};
use super::ledger::Ledger;
use super::work::{Body, Outputs, Reached};
use super::{AnyBatchlet, Round};
use crate::Counts;
use crate::artifact::Listener;

pub(super) struct BatchletBody {
    pub(super) batchlet: Box<dyn AnyBatchlet>,
    pub(super) listeners: Vec<Box<dyn Listener>>,
}

impl Body for BatchletBody {
    fn listeners(&mut self) -> Vec<&mut dyn Listener> {
        self.listeners.iter_mut().map(|listener| &mut **listener as _).collect()
    }

    fn run(&mut self, ledger: &mut Ledger) -> Result<Reached, Failure> {
        let reached = catching(|| self.rounds(ledger));
        let collected = match reached {
            Err(_) if ledger.is_safe() && ledger.collector.is_some() => ledger.collect_committed(),
            _ => ledger.collect(),
        };
        let reached = reached?;
        collected?;
        Ok(reached)
    }
}

impl BatchletBody {
    fn rounds(&mut self, ledger: &mut Ledger) -> Result<Reached, Failure> {
        let (step, stop) = (ledger.step, ledger.step.stop());
        while !stop.is_pending() {
            let Round::Last(exit_status) = self.batchlet.round(step)? else {
                ledger.commit(Counts { commit: 1, ..Counts::default() }, &[], |_| ())?;
                continue;
            };
            let cut_short = if ledger.is_safe() { stop.was_heeded() } else { stop.is_pending() };
            if let Some(exit_status) = exit_status.filter(|_| step.exit_status().is_none()) {
                step.set_exit_status(exit_status);
            }
            if !cut_short {
                return Ok(Reached::End(Outputs::default()));
            }
            // The restart calls it again, and it may have done only part of its work.
            if ledger.in_transaction() {
                ledger.roll_back();
            }
            break;
        }
        Ok(Reached::Stop)
    }
}
