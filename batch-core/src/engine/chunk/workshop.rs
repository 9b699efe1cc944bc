//! Calls a processor, and makes copies of it on other threads.

use crate::artifact::ItemProcessor;
use crate::database::Undone;
use crate::engine::failure::catching;
use crate::engine::{Cloner, Factory};
use crate::{Result, StepContext};

/// What came of one call, and its input if that was kept.
pub(super) struct Attempt<In, Out> {
    pub(super) input: Option<In>,
    pub(super) result: Result<Option<Out>, Undone>,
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
        item: P::In,
        step: &StepContext,
        guard: Option<bool>,
    ) -> Attempt<P::In, P::Out> {
        let mut input = None;
        let call = || match P::BY_REF {
            Some(process) => process(processor, input.insert(item), step),
            None => {
                input = self.clone_input.map(|clone| clone(&item));
                processor.process(item, step)
            }
        };
        let result = match guard {
            Some(with_data) => step.guarded(with_data, call),
            None => call().map_err(|error| step.session.borrow_mut().undo(error)),
        };
        Attempt { input, result }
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
