//! Reads and processes one item, with its retries and skips.

use super::recover::{Fault, Mend};
use super::workshop::Attempt;
use super::{Chunks, Interrupt};
use crate::artifact::{ItemProcessor, ItemReader, ItemWriter, Origin, Saved};
use crate::database::Undone;
use crate::{Error, Phase};

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// Takes the next record into the chunk. Returns false at the end of the input.
    ///
    /// A good item stays in registers from its read to the list, unless something watches,
    /// guards or overlaps the call. All else is out of line.
    #[inline(always)]
    pub(super) fn take<S>(&mut self, reader: &mut S) -> Result<bool, Interrupt>
    where
        S: ItemReader<Item = P::In> + ?Sized,
    {
        let step = self.step;
        self.pending.records += 1;
        let read = match self.is_bare {
            true => reader.read(step).map_err(|error| Some((error, None))),
            false => Err(None),
        };
        let item = match read {
            Ok(Some(item)) => item,
            Ok(None) => return Ok(self.at_end()),
            Err(failed) => return self.take_with_care(reader, failed),
        };
        self.pending.counts.read += 1;
        match self.parts.processor.process(item, step) {
            Ok(output) => self.keep(self.position(), output),
            Err(error) => {
                let failure = Some(step.session.borrow_mut().undo(error));
                let attempt = &mut Attempt { failure, ..Attempt::with(None) };
                self.accept(self.position(), || reader.origin(), attempt)?;
            }
        }
        Ok(true)
    }

    /// Whether `take` may call the reader and the processor with nothing around them.
    pub(super) fn needs_no_care(&self) -> bool {
        let listeners = &self.parts.listeners;
        let is_guarded = self.policy.may_retry() || self.guards_calls();
        let is_watched =
            listeners.watch_items || listeners.watch_inputs || self.parts.rejects.is_some();
        !(is_guarded || is_watched || self.ahead.is_some())
    }

    /// A pure processor has nothing to take back.
    fn guards_calls(&self) -> bool {
        !P::PURE && self.policy.tolerates_errors()
    }

    fn at_end(&mut self) -> bool {
        self.pending.records -= 1;
        false
    }

    /// `failed` is a read that has been made already, and where the reader stood before it.
    #[inline(never)]
    fn take_with_care<S>(
        &mut self,
        reader: &mut S,
        mut failed: Option<(Error, Option<S::Checkpoint>)>,
    ) -> Result<bool, Interrupt>
    where
        S: ItemReader<Item = P::In> + ?Sized,
    {
        let step = self.step;
        let mut attempts = 0;
        let attempt = &mut Attempt::with(None);
        attempt.input = loop {
            if let Some((error, before)) = failed.take() {
                let saved = |at: Option<S::Checkpoint>| Saved::of(&at).ok();
                let stayed =
                    saved(before) == saved(self.position_to_retry_at(reader).ok().flatten());
                let can_repeat = stayed && reader.repeats_failed_read() || !self.ledger.is_safe();
                match self.read_failed(error, reader.origin(), attempts, can_repeat)? {
                    Mend::Repeat => attempts += 1,
                    Mend::Skip => return Ok(true),
                }
            }
            self.parts.listeners.tell(|listener| listener.before_read(step))?;
            let before = self.position_to_retry_at(reader)?;
            match reader.read(step) {
                Ok(item) => break item,
                Err(error) => failed = Some((error, before)),
            }
        };
        self.parts.listeners.tell(|listener| listener.after_read(attempt.input.as_ref(), step))?;
        if attempt.input.is_none() {
            return Ok(self.at_end());
        }
        self.pending.counts.read += 1;

        let number = self.position();
        if let Some(ahead) = &mut self.ahead
            && let Some(item) = attempt.input.take()
        {
            self.parts.listeners.tell(|listener| listener.before_process(&item, step))?;
            let most = ahead.submit(number, reader.origin(), item);
            self.settle(most)?;
        } else {
            self.attempt(attempt)?;
            self.accept(number, || reader.origin(), attempt)?;
        }
        Ok(true)
    }

    /// Where the reader stands, if a failed read could be repeated. One that has moved on by then
    /// would give the next record, and the failed one would be lost.
    #[inline]
    fn position_to_retry_at<S: ItemReader + ?Sized>(
        &self,
        reader: &mut S,
    ) -> crate::Result<Option<S::Checkpoint>> {
        let wanted = self.policy.repeats_calls() && reader.repeats_failed_read();
        wanted.then(|| reader.checkpoint()).transpose()
    }

    /// Takes in the results of overlapping calls, in order, until at most `most` are out.
    pub(super) fn settle(&mut self, most: usize) -> Result<(), Interrupt> {
        while let Some(ahead) = &mut self.ahead
            && let Some((number, origin, mut attempt)) = ahead.next_beyond(most)?
        {
            self.accept(number, || origin.clone(), &mut attempt)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn attempt(&mut self, attempt: &mut Attempt<P::In, P::Out>) -> Result<(), Interrupt> {
        let guard = self.guards_calls().then(|| self.ledger.is_safe());
        let (step, parts) = (self.step, &mut *self.parts);
        if let (false, Some(item)) = (P::ABSENT, &attempt.input) {
            parts.listeners.tell(|listener| listener.before_process(item, step))?;
        }
        parts.workshop.attempt(&mut parts.processor, attempt, step, guard);
        Ok(())
    }

    /// Lists the output of a call, or deals with its error.
    #[inline(always)]
    fn accept(
        &mut self,
        number: u64,
        origin: impl Fn() -> Origin,
        attempt: &mut Attempt<P::In, P::Out>,
    ) -> Result<(), Interrupt> {
        let step = self.step;
        let mut attempts = 0;
        while let Some(failed) = attempt.failure.take() {
            let input = attempt.input.as_ref();
            let mend = self.process_failed(failed, number, origin(), input, attempts)?;
            if !matches!((mend, input), (Mend::Repeat, Some(_))) {
                return Ok(());
            }
            let _turn = self.ahead.as_ref().map(|ahead| ahead.turn());
            self.attempt(attempt)?;
            attempts += 1;
        }
        let Attempt { input, output, .. } = attempt;
        if !P::ABSENT {
            let (input, output) = (input.as_ref(), output.as_ref());
            self.parts.listeners.tell(|one| one.after_process(input, output, step))?;
        }
        if output.is_some() && self.parts.rejects.is_some() {
            self.list.origins.push(origin());
        }
        self.keep(number, output.take());
        Ok(())
    }

    #[inline(always)]
    fn keep(&mut self, number: u64, output: Option<P::Out>) {
        match output {
            Some(output) => {
                self.list.items.push(output);
                self.list.numbers.push(number);
            }
            None => self.pending.counts.filter += 1,
        }
    }

    #[cold]
    pub(super) fn read_failed(
        &mut self,
        error: Error,
        origin: Origin,
        attempts: u64,
        can_repeat: bool,
    ) -> Result<Mend, Interrupt> {
        // Items that came earlier fail first.
        self.settle(0)?;
        let (step, number) = (self.step, self.position());
        let Undone { error, aborted } = step.session.borrow_mut().undo(error);
        self.parts.listeners.warn(|listener| listener.on_read_error(&error, step))?;
        let fault = Fault {
            phase: Phase::Read,
            items: (number, number),
            // A reader's own error says where.
            place: None,
            attempts,
            can_repeat: can_repeat && !aborted,
            can_skip: !aborted,
        };
        let (mend, error) = self.recover(error, &fault, |one, e| one.on_retry_read(e, step))?;
        if let Mend::Skip = mend {
            self.parts.listeners.warn(|listener| listener.on_skip_read(&error, step))?;
            self.skip(Phase::Read, [(number, origin)], &error);
        }
        Ok(mend)
    }

    #[cold]
    pub(super) fn process_failed(
        &mut self,
        Undone { error, aborted }: Undone,
        number: u64,
        origin: Origin,
        input: Option<&P::In>,
        attempts: u64,
    ) -> Result<Mend, Interrupt> {
        let step = self.step;
        self.parts.listeners.warn(|listener| listener.on_process_error(input, &error, step))?;
        let fault = Fault {
            phase: Phase::Process,
            items: (number, number),
            place: origin.place.clone(),
            attempts,
            // Only a replay takes back what a processor has done to its own state.
            can_repeat: input.is_some() && !aborted && !(P::KEEPS_STATE && self.ledger.is_safe()),
            can_skip: !aborted,
        };
        let (mend, error) =
            self.recover(error, &fault, |one, e| one.on_retry_process(input, e, step))?;
        if let Mend::Skip = mend {
            self.parts.listeners.warn(|listener| listener.on_skip_process(input, &error, step))?;
            self.skip(Phase::Process, [(number, origin)], &error);
        }
        Ok(mend)
    }
}
