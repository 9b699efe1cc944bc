//! Carries out the policy's decision about an error, for every phase alike.

use super::policy::{Recovery, Refusal, Situation};
use super::{Chunks, Interrupt, Then};
use crate::artifact::{ItemListener, ItemProcessor, ItemWriter, Origin};
use crate::engine::failure::Failure;
use crate::{Counts, Error, Phase, Reject, Result, Skip};

/// What to do about an error that does not end the chunk.
pub(super) enum Mend {
    Repeat,
    Skip,
}

/// A call that failed.
pub(super) struct Fault {
    pub(super) phase: Phase,
    /// The numbers of the first and last item that it was about.
    pub(super) items: (u64, u64),
    pub(super) place: Option<String>,
    pub(super) attempts: u64,
    pub(super) can_repeat: bool,
    pub(super) can_skip: bool,
}

impl Fault {
    pub(super) fn headline(&self, refusal: &Refusal) -> String {
        let subject = match (self.items, &self.place) {
            ((first, last), _) if first != last => format!("items {first} to {last}"),
            ((item, _), Some(place)) => format!("item {item} ({place})"),
            ((item, _), None) => format!("item {item}"),
        };
        let failed = match self.phase {
            Phase::Read => "could not be read",
            Phase::Process => "could not be processed",
            Phase::Write => "could not be written",
        };
        match refusal {
            Refusal::Unlisted | Refusal::SkipLimit(0) | Refusal::RetryLimit(0) => {
                format!("{subject} {failed}")
            }
            Refusal::SkipLimit(limit) => format!("{subject} exceeded the skip limit of {limit}"),
            Refusal::RetryLimit(limit) => format!("{subject} exceeded the retry limit of {limit}"),
            Refusal::CannotSkip => {
                format!("{subject} {failed}, nor skipped, as the failed call cannot be undone")
            }
            Refusal::CannotReplay => {
                format!("{subject} {failed}, nor retried, as the reader keeps no checkpoint")
            }
        }
    }
}

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// Skips that count against the limit. By our rules a restart does not reset them.
    pub(super) fn skips_used(&self) -> u64 {
        match self.ledger.is_safe() {
            true => self.ledger.state.skips + self.pending.skips.len() as u64,
            false => self.step.counts().skipped(),
        }
    }

    /// Announces and awaits a retry, or ends the chunk. The caller carries out a skip.
    pub(super) fn recover(
        &mut self,
        error: Error,
        fault: &Fault,
        mut on_retry: impl FnMut(&mut dyn ItemListener<P::In, P::Out>, &Error) -> Result<()>,
    ) -> Result<(Mend, Error), Interrupt> {
        let situation = Situation {
            attempts: fault.attempts,
            skips: self.skips_used(),
            can_repeat: fault.can_repeat,
            can_replay: self.parts.can_replay,
            can_skip: fault.can_skip,
            replaying: self.pace.is_replaying(),
        };
        let recovery = self.policy.decide(&error, situation);
        if let Recovery::Repeat { after } | Recovery::Replay { after } = recovery {
            let (headline, cause) = (fault.headline(&Refusal::Unlisted), self.cause(&error));
            tracing::warn!("{headline}, trying again in {after:?}: {cause}");
            self.parts.listeners.warn(|listener| on_retry(listener, &error))?;
        }
        let (headline, then) = match recovery {
            Recovery::Skip => return Ok((Mend::Skip, error)),
            Recovery::Repeat { after } if self.step.stop().sleep(after) => {
                return Ok((Mend::Repeat, error));
            }
            Recovery::Repeat { .. } => (None, Then::Stop),
            Recovery::Replay { after } => (None, Then::Replay { after }),
            Recovery::Fail(refusal) => (Some(fault.headline(&refusal)), Then::Fail),
        };
        Err(Interrupt(Box::new((Failure { error, headline }, then))))
    }

    /// Counts one skip, and lists its items for the next commit.
    pub(super) fn skip(
        &mut self,
        phase: Phase,
        items: impl IntoIterator<Item = (u64, Origin)>,
        error: &Error,
    ) {
        let mut gained = Counts::default();
        match phase {
            Phase::Read => gained.read_skip = 1,
            Phase::Process => gained.process_skip = 1,
            Phase::Write => gained.write_skip = 1,
        }
        match self.ledger.is_safe() {
            true => self.pending.counts += gained,
            false => self.ledger.count(gained),
        }
        let cause = self.cause(error);
        for (item, Origin { place, record }) in items {
            if self.parts.rejects.is_some() {
                let (place, cause) = (place.clone(), cause.clone());
                self.pending.rejects.push(Reject { item, phase, place, cause, record });
            }
            let step = self.ledger.name.to_owned();
            self.pending.skips.push(Skip { step, item, phase, place, cause: cause.clone() });
        }
    }

    fn cause(&self, error: &Error) -> String {
        self.ledger.run.redact(&format!("{error:#}"))
    }
}
