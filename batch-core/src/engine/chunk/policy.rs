//! Decides what to do about an error. It does nothing itself.

use std::time::Duration;

use crate::engine::{ChunkSettings, Class, Filter, Rules};
use crate::{Error, Fatal, MalformedRecord};

const DEFAULT_RETRIES: u64 = 3;
const DEFAULT_BACKOFF: Duration = Duration::from_millis(100);
/// The wait doubles with each retry, up to this or the first wait, whichever is longer.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub(super) struct Policy {
    rules: Rules,
    pub(super) filters: Filters,
    skip_limit: u64,
    retry_limit: u64,
    backoff: Duration,
    /// By our rules, replays since the last commit; by JSR-352's, all retries of this execution.
    retries: u64,
}

#[derive(Clone)]
pub(super) struct Filters {
    skip: Filter,
    retry: Filter,
    no_rollback: Filter,
}

/// What is known of a failed call.
#[derive(Clone, Copy)]
pub(super) struct Situation {
    /// Retries of this same call so far.
    pub(super) attempts: u64,
    /// Skips that count against the limit so far.
    pub(super) skips: u64,
    /// Calling again would do what the failed call should have done.
    pub(super) can_repeat: bool,
    /// The reader can go back to the checkpoint.
    pub(super) can_replay: bool,
    /// The failed call has left nothing behind, and the transaction is whole.
    pub(super) can_skip: bool,
    /// JSR-352 is going through a failed chunk an item at a time.
    pub(super) replaying: bool,
}

pub(super) enum Recovery {
    /// Make the same call again.
    Repeat {
        after: Duration,
    },
    /// Roll back, and read the chunk again.
    Replay {
        after: Duration,
    },
    Skip,
    Fail(Refusal),
}

/// Why an error is not recovered from.
pub(super) enum Refusal {
    Unlisted,
    SkipLimit(u64),
    RetryLimit(u64),
    CannotSkip,
    CannotReplay,
}

impl Policy {
    pub(super) fn new(settings: &ChunkSettings, rules: Rules) -> Self {
        let (retry_limit, backoff) = match rules {
            Rules::Safe => (DEFAULT_RETRIES, DEFAULT_BACKOFF),
            Rules::Jsr352 => (u64::MAX, Duration::ZERO),
        };
        let ChunkSettings { skip, retry, no_rollback, .. } = settings.clone();
        Self {
            rules,
            filters: Filters { skip, retry, no_rollback },
            skip_limit: settings.skip_limit.unwrap_or(u64::MAX),
            retry_limit: settings.retry_limit.unwrap_or(retry_limit),
            backoff: settings.backoff.unwrap_or(backoff),
            retries: 0,
        }
    }

    /// Whether any error could be recovered from.
    #[inline]
    pub(super) fn tolerates_errors(&self) -> bool {
        !(self.filters.skip.on.is_empty() && self.filters.retry.on.is_empty())
    }

    /// Whether our own rules could have a failed call made again.
    #[inline]
    pub(super) fn repeats_calls(&self) -> bool {
        self.may_retry() && self.rules == Rules::Safe
    }

    pub(super) fn may_retry(&self) -> bool {
        !self.filters.retry.on.is_empty()
    }

    pub(super) fn skips_left(&self, used: u64) -> u64 {
        self.skip_limit.saturating_sub(used)
    }

    pub(super) fn committed(&mut self) {
        if self.rules == Rules::Safe {
            self.retries = 0;
        }
    }

    pub(super) fn decide(&mut self, error: &Error, situation: Situation) -> Recovery {
        let skip = self.skip(error, situation);
        if situation.replaying && skip.is_ok() {
            return Recovery::Skip;
        }
        match (self.retry(error, situation), skip) {
            (Ok(retry), _) => retry,
            (_, Ok(())) => Recovery::Skip,
            (Err(refusal), Err(Refusal::Unlisted)) | (_, Err(refusal)) => Recovery::Fail(refusal),
        }
    }

    fn skip(&self, error: &Error, situation: Situation) -> Result<(), Refusal> {
        if !self.filters.skips(error) {
            Err(Refusal::Unlisted)
        } else if !situation.can_skip {
            Err(Refusal::CannotSkip)
        } else if self.skips_left(situation.skips) == 0 {
            Err(Refusal::SkipLimit(self.skip_limit))
        } else {
            Ok(())
        }
    }

    fn retry(&mut self, error: &Error, situation: Situation) -> Result<Recovery, Refusal> {
        if !self.filters.retries(error) {
            return Err(Refusal::Unlisted);
        }
        let safe = self.rules == Rules::Safe;
        let in_place = situation.can_repeat && (safe || self.filters.no_rollback.has(error));
        let per_call = safe && in_place;
        let used = if per_call { situation.attempts } else { self.retries };
        if used >= self.retry_limit {
            return Err(Refusal::RetryLimit(self.retry_limit));
        }
        if !in_place && !situation.can_replay {
            return Err(Refusal::CannotReplay);
        }
        self.retries += u64::from(!per_call);
        let doubled = self.backoff.saturating_mul(1 << used.min(20));
        let after = doubled.min(LONGEST_BACKOFF.max(self.backoff));
        Ok(if in_place { Recovery::Repeat { after } } else { Recovery::Replay { after } })
    }
}

impl Filters {
    pub(super) fn skips(&self, error: &Error) -> bool {
        self.skip.has(error)
    }

    pub(super) fn retries(&self, error: &Error) -> bool {
        !error.is::<MalformedRecord>() && self.retry.has(error)
    }
}

impl Filter {
    fn has(&self, error: &Error) -> bool {
        let nearest = |classes: &[Class]| classes.iter().filter_map(|class| class(error)).min();
        let on = nearest(&self.on).filter(|_| !error.is::<Fatal>());
        on.is_some_and(|on| nearest(&self.except).is_none_or(|except| on < except))
    }
}
