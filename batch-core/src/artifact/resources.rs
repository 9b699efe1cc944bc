//! The services that a program lends to its artifacts.

use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Context;

use crate::Result;

/// Shared values, one of each type. The type may be a `dyn Trait`.
#[derive(Clone, Default)]
pub struct Resources(HashMap<TypeId, Arc<dyn Any + Send + Sync>>);

impl Resources {
    /// Adds a resource, in place of any other of its type.
    pub fn insert<T: ?Sized + Send + Sync + 'static>(&mut self, resource: Arc<T>) {
        self.0.insert(TypeId::of::<T>(), Arc::new(resource));
    }

    /// The resource of type `T`, or an error that says how to provide it.
    pub fn get<T: ?Sized + Send + Sync + 'static>(&self) -> Result<Arc<T>> {
        let found = self.0.get(&TypeId::of::<T>()).and_then(|any| any.downcast_ref::<Arc<T>>());
        found.cloned().with_context(|| {
            format!(
                "there is no resource of type `{}`; add it with `.resource(…)`, or with \
                 `.shared_resource(…)` if it is a trait object",
                type_name::<T>()
            )
        })
    }
}
