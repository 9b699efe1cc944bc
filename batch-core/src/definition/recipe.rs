//! Turns an artifact's properties into the factory that its role needs.
//!
//! Generated code goes through a trait for each role, not the role's own. Its error names the
//! role, and rustc adds no list of all the other types that have it.

use std::sync::Arc;

use anyhow::Context;

use super::property::Artifact;
use super::scope::{Level, Resolved, Scope};
use crate::artifact::{
    Batchlet, CheckpointAlgorithm, Decider, ExitStatus, Listener, PartitionAnalyzer,
    PartitionCollector, PartitionMapper, PartitionReducer, Saved,
};
use crate::engine::{
    AnyAnalyzer, AnyBatchlet, AnyCollector, AnyDecider, AnyMapper, Factory, JobFactory,
};
use crate::{Result, StepContext};

/// Builds an `A`, any number of times, from properties that are already resolved.
pub struct Recipe<A>(Resolved<A>);

type Fill<P> = fn(&mut Scope, &mut P) -> Result<()>;

pub trait IsArtifact: Sized {
    type Properties;

    fn recipe(
        level: &Level,
        name: &'static str,
        fill: Fill<Self::Properties>,
    ) -> Result<Recipe<Self>>;
}

#[diagnostic::do_not_recommend]
impl<A: Artifact> IsArtifact for A {
    type Properties = A::Properties;

    fn recipe(level: &Level, name: &'static str, fill: Fill<A::Properties>) -> Result<Recipe<A>> {
        let properties = level.resolve(move |scope| {
            let mut properties = A::Properties::default();
            let filled = fill(scope, &mut properties)
                .and_then(|()| A::check(&properties, scope.resources()));
            filled.map(|()| properties).with_context(|| format!("`{name}`"))
        })?;
        let resources = level.resources();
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
    ($($role:ident: $bound:ident => $place:ident $factory:ident $erased:ident, $message:literal, $label:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $role: Sized {
            fn factory(recipe: Recipe<Self>) -> $factory<Box<dyn $erased>>;
        }

        #[diagnostic::do_not_recommend]
        impl<A: $bound + 'static> $role for A {
            fn factory(recipe: Recipe<A>) -> $factory<Box<dyn $erased>> {
                recipe.$place(|artifact| Box::new(artifact) as _)
            }
        }
    )*};
}

roles! {
    IsBatchlet: Batchlet => in_step Factory AnyBatchlet,
        "`{Self}` is not a batchlet", "expected a `#[batchlet]`";
    IsDecider: Decider => in_job JobFactory AnyDecider,
        "`{Self}` is not a decider", "expected a `#[decider]`";
    IsJobListener: Listener => in_job JobFactory Listener,
        "`{Self}` is not a listener", "expected a `#[listener]`";
    IsStepListener: Listener => in_step Factory Listener,
        "`{Self}` is not a listener", "expected a `#[listener]`";
    IsAlgorithm: CheckpointAlgorithm => in_step Factory CheckpointAlgorithm,
        "`{Self}` is not a checkpoint algorithm", "expected a `#[checkpoint_algorithm]`";
    IsMapper: PartitionMapper => in_step Factory AnyMapper,
        "`{Self}` is not a partition mapper", "expected a `#[partition_mapper]`";
    IsCollector: PartitionCollector => in_step Factory AnyCollector,
        "`{Self}` is not a partition collector", "expected a `#[partition_collector]`";
    IsAnalyzer: PartitionAnalyzer => in_step Factory AnyAnalyzer,
        "`{Self}` is not a partition analyzer", "expected a `#[partition_analyzer]`";
    IsReducer: PartitionReducer => in_step Factory PartitionReducer,
        "`{Self}` is not a partition reducer", "expected a `#[partition_reducer]`";
}

/// The pattern that matches one variant of an outcome.
pub fn pattern_of(variant: impl ExitStatus) -> String {
    variant.exit_status().unwrap_or_default().into_owned()
}
