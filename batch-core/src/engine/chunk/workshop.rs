//! Calls a processor, and makes copies of it on other threads.

use crate::artifact::ItemProcessor;
use crate::database::Undone;
use crate::engine::failure::catching;
use crate::engine::{Cloner, Factory};
use crate::{Result, StepContext};

/// One call of the processor. It is filled in where it lies, as moving items is most of the
/// engine's cost for each.
pub(super) struct Attempt<In, Out> {
    /// Afterwards, it is there only if it was kept.
    pub(super) input: Option<In>,
    pub(super) output: Option<Out>,
    pub(super) failure: Option<Undone>,
}

impl<In, Out> Attempt<In, Out> {
    #[inline(always)]
    pub(super) fn with(input: Option<In>) -> Self {
        Self { input, output: None, failure: None }
    }
}

pub(super) struct Workshop<P: ItemProcessor> {
    build: Factory<P>,
    /// Present when the input is needed after the call.
    clone_input: Option<Cloner<P::In>>,
}

impl<P: ItemProcessor> Clone for Workshop<P> {
    fn clone(&self) -> Self {
        Self { build: self.build.clone(), clone_input: self.clone_input }
    }
}

impl<P: ItemProcessor + 'static> Workshop<P> {
    pub(super) fn new(build: Factory<P>, clone_input: Option<Cloner<P::In>>) -> Self {
        Self { build, clone_input }
    }

    /// With `guard`, a failed call is taken back; its value says whether user data is too.
    #[inline(always)]
    pub(super) fn attempt(
        &self,
        processor: &mut P,
        Attempt { input, output, failure }: &mut Attempt<P::In, P::Out>,
        step: &StepContext,
        guard: Option<bool>,
    ) {
        let mut call = || {
            *output = match (P::BY_REF, self.clone_input, &mut *input) {
                (Some(process), _, Some(item)) => process(processor, item, step),
                (None, Some(clone), Some(item)) => {
                    let copy = clone(item);
                    processor.process(std::mem::replace(item, copy), step)
                }
                _ => input.take().map_or(Ok(None), |item| processor.process(item, step)),
            }?;
            Ok(())
        };
        let called = match guard {
            Some(with_data) => step.guarded(with_data, call),
            None => call().map_err(|error| step.session.borrow_mut().undo(error)),
        };
        *failure = called.err();
    }

    /// What a worker thread runs: `work`, with a processor of its own or the reason for none.
    pub(super) fn worker<T, F>(
        &self,
        step: &StepContext,
        work: F,
    ) -> impl FnOnce(T) + Send + use<P, T, F>
    where
        F: FnOnce(T, Result<&mut P>, &StepContext) + Send,
    {
        let (build, info, data) =
            (self.build.clone(), step.info.clone(), step.data.borrow().clone());
        move |tasks| {
            let step = &StepContext::for_worker(info, data);
            let opened = catching(|| {
                let mut processor = build(step)?;
                processor.open(Default::default(), step).map(|()| processor)
            });
            let mut processor = match opened {
                Ok(processor) => processor,
                Err(error) => return work(tasks, Err(error), step),
            };
            work(tasks, Ok(&mut processor), step);
            if processor.close(step).is_err() {
                tracing::warn!("a worker's copy of the processor did not close cleanly");
            }
        }
    }
}
