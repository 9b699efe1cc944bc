//! Writes a chunk's list, and finds the bad items of a write that fails.
//!
//! A failed write is undone, and its halves are written in turn. Nothing is processed again.

use std::ops::Range;

use super::policy::Refusal;
use super::recover::{Fault, Mend};
use super::{Chunks, Interrupt, List, Then};
use crate::artifact::{ItemProcessor, ItemWriter, Undo};
use crate::database::Undone;
use crate::{Fatal, Phase, Result};

impl<P: ItemProcessor + 'static, W: ItemWriter<Item = P::Out>> Chunks<'_, '_, P, W> {
    /// JSR-352 writes an empty list too, if `any_read`.
    pub(super) fn write(&mut self, any_read: bool) -> Result<(), Interrupt> {
        if self.list.items.is_empty() && (self.ledger.is_safe() || !any_read) {
            return Ok(());
        }
        let mut list = std::mem::take(&mut self.list);
        self.write_part(&list, 0..list.items.len())?;
        list.items.clear();
        list.numbers.clear();
        list.origins.clear();
        self.list = list;
        Ok(())
    }

    /// Calls the writer, and takes back what it can if that fails.
    pub(super) fn undoably(
        &mut self,
        call: impl FnOnce(&mut W) -> Result<()>,
    ) -> Result<(), Undone> {
        let writer = &mut self.parts.writer;
        self.step.guarded(self.ledger.is_safe(), || {
            writer.mark().map_err(Fatal::wrap)?;
            call(writer).map_err(|error| match writer.undo() {
                Ok(()) => error,
                Err(_) => Fatal::wrap(error),
            })
        })
    }

    fn write_part(&mut self, list: &List<P::Out>, part: Range<usize>) -> Result<(), Interrupt> {
        let (step, items) = (self.step, &list.items[part.clone()]);
        let mut attempts = 0;
        loop {
            self.parts.listeners.tell(|listener| listener.before_write(items, step))?;
            let Err(failed) = self.undoably(|writer| writer.write(items, step)) else {
                self.pending.counts.write += items.len() as u64;
                return Ok(self
                    .parts
                    .listeners
                    .tell(|listener| listener.after_write(items, step))?);
            };
            match self.write_failed(failed, list, part.clone(), attempts)? {
                Mend::Repeat => attempts += 1,
                Mend::Skip => return Ok(()),
            }
        }
    }

    #[cold]
    fn write_failed(
        &mut self,
        Undone { error, aborted }: Undone,
        list: &List<P::Out>,
        part: Range<usize>,
        attempts: u64,
    ) -> Result<Mend, Interrupt> {
        let (step, items) = (self.step, &list.items[part.clone()]);
        self.parts.listeners.warn(|listener| listener.on_write_error(items, &error, step))?;
        let (safe, undoes) = (self.ledger.is_safe(), self.parts.writer.undoes());
        let can_skip = !aborted && (!safe || undoes != Undo::Never);
        let can_halve = safe && can_skip && items.len() > 1;
        // The whole list has had its retries, and each bad item will have its own.
        if can_halve && items.len() < list.items.len() && self.policy.filters.skips(&error) {
            return self.write_halves(list, part);
        }

        let fault = Fault { attempts, can_repeat: !aborted, can_skip, ..self.fault(list, &part) };
        let over_limit =
            self.policy.filters.skips(&error) && self.policy.skips_left(self.skips_used()) == 0;
        let is_fatal = error.is::<Fatal>();
        let error = match self.recover(error, &fault, |one, e| one.on_retry_write(items, e, step)) {
            Ok((Mend::Repeat, _)) => return Ok(Mend::Repeat),
            Ok((Mend::Skip, _)) if can_halve => return self.write_halves(list, part),
            Ok((Mend::Skip, error)) => error,
            Err(interrupt) => {
                let fails = matches!(interrupt.0.1, Then::Fail);
                return match (fails && can_halve && !is_fatal, undoes) {
                    (true, _) if over_limit => self.write_halves(list, part),
                    (true, Undo::Always) => Err(self.blame(interrupt, list, part)),
                    _ => Err(interrupt),
                };
            }
        };
        self.parts.listeners.warn(|listener| listener.on_skip_write(items, &error, step))?;
        let origin = |index| list.origins.get(index).cloned().unwrap_or_default();
        self.skip(Phase::Write, part.map(|index| (list.numbers[index], origin(index))), &error);
        Ok(Mend::Skip)
    }

    fn write_halves(&mut self, list: &List<P::Out>, part: Range<usize>) -> Result<Mend, Interrupt> {
        let middle = part.start.midpoint(part.end);
        self.write_part(list, part.start..middle)?;
        self.write_part(list, middle..part.end)?;
        Ok(Mend::Skip)
    }

    /// Narrows a fatal write error to its item, with writes that are about to be rolled back.
    fn blame(
        &mut self,
        mut found: Interrupt,
        list: &List<P::Out>,
        mut part: Range<usize>,
    ) -> Interrupt {
        let step = self.step;
        while !part.is_empty() {
            let half = part.start..part.start + part.len().div_ceil(2);
            match self.undoably(|writer| writer.write(&list.items[half.clone()], step)) {
                Ok(()) => part.start = half.end,
                Err(Undone { aborted: true, .. }) => break,
                Err(Undone { error, .. }) if half.len() == 1 => {
                    found.0.0.error = error;
                    found.0.0.headline = Some(self.fault(list, &half).headline(&Refusal::Unlisted));
                    break;
                }
                Err(_) => part = half,
            }
        }
        found
    }

    fn fault(&self, list: &List<P::Out>, part: &Range<usize>) -> Fault {
        let numbers = &list.numbers[part.clone()];
        let number = |number: Option<&u64>| number.copied().unwrap_or(self.position());
        Fault {
            phase: Phase::Write,
            items: (number(numbers.first()), number(numbers.last())),
            place: list.origins.get(part.start).and_then(|origin| origin.place.clone()),
            attempts: 0,
            can_repeat: false,
            can_skip: false,
        }
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: Vec::new(), origins: Vec::new() }
    }
}
