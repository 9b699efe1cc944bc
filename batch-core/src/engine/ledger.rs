//! What a running step has committed, and the only way to commit more.

use super::failure::catching;
use super::partition::analysis::Note;
use super::{AnyCollector, Rules, Run};
use crate::artifact::Saved;
use crate::repository::{Commit, StepRecord, StepState};
use crate::{Counts, Fatal, Result, Skip, StepContext};

pub(super) struct Ledger<'a> {
    pub(super) run: &'a Run,
    pub(super) step: &'a StepContext,
    /// The name of the step's row.
    pub(super) name: &'a str,
    pub(super) record: StepRecord,
    /// As of the last commit, or of a last chunk that is held.
    pub(super) state: StepState,
    /// How many partitions of the step run at once; 1 if it has none.
    pub(super) peers: usize,
    pub(super) collector: Option<Collecting<'a>>,
    /// What the collector has given, if that goes with the next commit.
    pub(super) collected: Vec<Saved>,
    /// The skips of a last chunk that is held.
    pub(super) held_skips: Vec<Skip>,
}

pub(super) struct Collecting<'a> {
    pub(super) collector: Box<dyn AnyCollector>,
    /// A worker has none: the analyzer is in another process, and reads the repository.
    pub(super) send: Option<&'a dyn Fn(Note)>,
}

impl Ledger<'_> {
    pub(super) fn is_safe(&self) -> bool {
        self.run.rules == Rules::Safe
    }

    /// Shuts out the step's earlier owners, and takes up their last commit.
    pub(super) fn take_over(&mut self) -> Result<()> {
        self.record.take_over(&mut self.step.session.borrow_mut(), &mut self.state)?;
        self.step.data.replace(self.state.data.clone());
        self.step.counts.set(self.record.counts);
        Ok(())
    }

    /// Commits the step's transaction with its data, and with what `advance` changes.
    pub(super) fn commit(
        &mut self,
        gained: Counts,
        skips: &[Skip],
        advance: impl FnOnce(&mut StepState),
    ) -> Result<()> {
        let (state, counts) = self.advanced(gained, advance);
        let skips = &[&self.held_skips, skips].concat();
        let collected = &std::mem::take(&mut self.collected);
        let commit = Commit { state: &state, counts, skips, collected };
        self.record.commit(&mut self.step.session.borrow_mut(), &commit)?;
        self.held_skips.clear();
        self.step.position.set(state.position);
        self.state = state;
        self.step.counts.set(counts);
        if let Some(Collecting { send: Some(send), .. }) = self.collector
            && !collected.is_empty()
        {
            send(Note::Stored(self.record.id));
        }
        Ok(())
    }

    /// Whether a commit would change only the step's own rows in the repository.
    pub(super) fn can_hold(&self) -> bool {
        !self.in_transaction() && self.record.commits_here()
    }

    /// In place of the last chunk's commit: it is stored with the next, or else with the step's
    /// end. So a step that fails keeps the chunk, and one that dies does it again.
    pub(super) fn hold(
        &mut self,
        gained: Counts,
        skips: &[Skip],
        advance: impl FnOnce(&mut StepState),
    ) {
        let (state, counts) = self.advanced(gained, advance);
        self.step.position.set(state.position);
        (self.state, self.held_skips) = (state, skips.to_vec());
        self.step.counts.set(counts);
    }

    fn advanced(
        &self,
        gained: Counts,
        advance: impl FnOnce(&mut StepState),
    ) -> (StepState, Counts) {
        let mut state = self.state.clone();
        advance(&mut state);
        state.commits += 1;
        state.totals += gained;
        state.data = self.step.data.borrow().clone();
        let mut counts = self.step.counts();
        counts += gained;
        (state, counts)
    }

    /// Commits what user code has done outside a chunk, if it has done anything.
    pub(super) fn commit_changes(&mut self) -> Result<()> {
        if self.has_changes() { self.commit(Counts::default(), &[], |_| ()) } else { Ok(()) }
    }

    pub(super) fn has_changes(&self) -> bool {
        self.in_transaction() || *self.step.data.borrow() != self.state.data
    }

    pub(super) fn in_transaction(&self) -> bool {
        self.step.session.borrow().in_transaction()
    }

    /// Gives up all that is not committed. JSR-352 never takes user data back.
    pub(super) fn roll_back(&mut self) {
        self.step.session.borrow_mut().roll_back();
        if self.is_safe() {
            self.step.data.replace(self.state.data.clone());
            self.collected.clear();
        }
    }

    /// Counts something that no rollback takes back.
    pub(super) fn count(&mut self, gained: Counts) {
        self.state.totals += gained;
        let mut counts = self.step.counts();
        counts += gained;
        self.step.counts.set(counts);
    }

    pub(super) fn collect(&mut self) -> Result<()> {
        let stores = self.stores_collected();
        let Some(Collecting { collector, send }) = &mut self.collector else { return Ok(()) };
        let data = collector.data(self.step)?;
        match send.filter(|_| !stores) {
            Some(send) => data.into_iter().map(Note::Data).for_each(send),
            None => self.collected.extend(data),
        }
        Ok(())
    }

    /// After a failure the collector hands on only what is committed, and must remember that it has.
    pub(super) fn collect_committed(&mut self) -> Result<()> {
        self.roll_back();
        self.collect()?;
        self.commit(Counts::default(), &[], |_| ())
    }

    /// Whether the collector's data commits with its chunk, so that a crash loses none.
    pub(super) fn stores_collected(&self) -> bool {
        self.collector
            .as_ref()
            .is_some_and(|collecting| self.is_safe() || collecting.send.is_none())
    }

    /// Calls the collector just before a commit, and shows it the step as that will leave it.
    pub(super) fn collect_ahead(&mut self, gained: Counts, position: u64) -> Result<()> {
        let (counts, position) = (self.step.counts(), self.step.position.replace(position));
        let mut shown = counts;
        shown += gained;
        self.step.counts.set(shown);
        let collected = catching(|| self.collect());
        self.step.counts.set(counts);
        self.step.position.set(position);
        collected.map_err(Fatal::wrap)
    }
}
