//! Turns an artifact's properties into the factory that its role needs.

use std::sync::Arc;

use anyhow::Context;

use super::property::Artifact;
use super::scope::{Level, Resolved, Scope};
use crate::artifact::{
    Batchlet, CheckpointAlgorithm, Decider, ExitStatus, ItemListener, ItemWriter, Listener,
    PartitionAnalyzer, PartitionCollector, PartitionMapper, PartitionReducer, Saved, Watches,
};
use crate::engine::{
    AnyAnalyzer, AnyBatchlet, AnyCollector, AnyDecider, AnyMapper, AnyRejects, Factory, JobFactory,
    ListenerPlan,
};
use crate::{Reject, Result, StepContext};

/// Builds an `A`, any number of times, from properties that are already resolved.
pub struct Recipe<A>(Resolved<A>);

impl Level {
    pub fn artifact<A: Artifact>(
        &self,
        name: &'static str,
        fill: fn(&mut Scope, &mut A::Properties) -> Result<()>,
    ) -> Result<Recipe<A>> {
        let properties = self.resolve(move |scope| {
            let mut properties = A::Properties::default();
            let filled = fill(scope, &mut properties)
                .and_then(|()| A::check(&properties, scope.resources()));
            filled.map(|()| properties).with_context(|| format!("`{name}`"))
        })?;
        let resources = self.resources();
        Ok(Recipe(Arc::new(move |partition| A::build(&*properties(partition)?, &resources))))
    }
}

pub(super) fn partition_of(step: &StepContext) -> Option<&Saved> {
    step.info.partition.as_ref().map(|(_, value)| value)
}

impl<A: 'static> Recipe<A> {
    pub(super) fn in_step<T: 'static>(self, erase: fn(A) -> T) -> Factory<T> {
        Arc::new(move |step| self.0(partition_of(step)).map(erase))
    }

    fn in_job<T: 'static>(self, erase: fn(A) -> T) -> JobFactory<T> {
        Arc::new(move |_| self.0(None).map(erase))
    }
}

macro_rules! roles {
    ($($role:ident: $bound:path => $place:ident $factory:ident $erased:ident;)*) => {$(
        pub fn $role<A: $bound + 'static>(recipe: Recipe<A>) -> $factory<Box<dyn $erased>> {
            recipe.$place(|artifact| Box::new(artifact) as _)
        }
    )*};
}

roles! {
    batchlet: Batchlet => in_step Factory AnyBatchlet;
    decider: Decider => in_job JobFactory AnyDecider;
    job_listener: Listener => in_job JobFactory Listener;

    algorithm: CheckpointAlgorithm => in_step Factory CheckpointAlgorithm;
    mapper: PartitionMapper => in_step Factory AnyMapper;
    collector: PartitionCollector => in_step Factory AnyCollector;
    analyzer: PartitionAnalyzer => in_step Factory AnyAnalyzer;
    reducer: PartitionReducer => in_step Factory PartitionReducer;
}

pub fn rejects<W: ItemWriter<Item = Reject> + 'static>(
    writer: Factory<W>,
) -> Factory<Box<dyn AnyRejects>> {
    Arc::new(move |step| Ok(Box::new(writer(step)?)))
}

pub fn step_listener<L: Listener + 'static>(
    recipe: Recipe<L>,
    watches: Watches,
) -> ListenerPlan<dyn Listener> {
    ListenerPlan { factory: recipe.in_step(|listener| Box::new(listener) as _), watches }
}

pub fn item_listener<L: ItemListener<In, Out> + 'static, In: 'static, Out: 'static, R, P>(
    recipe: Recipe<L>,
    watches: Watches,
    _: (super::joints::Items<R, In>, super::joints::Items<P, Out>),
) -> ListenerPlan<dyn ItemListener<In, Out>> {
    ListenerPlan { factory: recipe.in_step(|listener| Box::new(listener) as _), watches }
}

/// The pattern that matches one variant of an outcome.
pub fn pattern_of(variant: impl ExitStatus) -> String {
    variant.exit_status().unwrap_or_default().into_owned()
}
