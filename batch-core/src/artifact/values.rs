//! Data that artifacts keep: stored as JSON, or held for one execution.

use std::any::{Any, TypeId, type_name};
use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Context;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::check_finite;
use crate::Result;
use crate::text::AFRESH;

/// A value of any serde type, as the repository stores it. The default is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Saved(Value);

impl Saved {
    /// Saves a copy of `value`, which must hold no NaN or infinity.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let json = check_finite(value).and_then(|()| serde_json::to_value(value));
        json.map(Self).with_context(|| format!("a `{}` cannot be stored", type_name::<T>()))
    }

    /// The value, or `None` if this is empty.
    pub fn get<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.read()
    }

    /// The value, for a `T` that was certainly saved.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.0)
            .with_context(|| format!("what was stored is not a `{}`; {AFRESH}", type_name::<T>()))
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    /// Both, or nothing if both are empty.
    pub(crate) fn pair(first: Self, second: Self) -> Result<Self> {
        if first.is_empty() && second.is_empty() { Ok(first) } else { Self::of(&(first, second)) }
    }

    pub(crate) fn json(&self) -> &Value {
        &self.0
    }
}

/// The name and type of a value that steps share through the job's context.
///
/// ```
/// const TOTAL: batch_core::Key<i64> = batch_core::Key::new("total");
/// ```
pub struct Key<T> {
    pub(crate) name: &'static str,
    value: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// A key that is stored under `name`.
    pub const fn new(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

/// The name under which the partitions' values of `key` are stored, as a list.
pub(crate) fn per_partition_name(key: &str) -> String {
    format!("{key}[]")
}

/// The name under which the counters of `step` are stored, once it has ended.
pub(crate) fn totals_name(step: &str) -> String {
    format!("{step}:totals")
}

/// The values of a job, each with the step that set it; the last of a name counts.
///
/// A step that runs again thus sees what it saw the first time, and not its own old result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct JobValues(Vec<JobValue>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct JobValue {
    key: String,
    value: Saved,
    step: Option<String>,
}

impl JobValues {
    pub(crate) fn get(&self, key: &str) -> Option<&Saved> {
        self.0.iter().rfind(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub(crate) fn set(&mut self, key: &str, value: Saved, step: Option<&str>) {
        self.0.retain(|entry| entry.key != key || entry.step.as_deref() != step);
        self.0.push(JobValue { key: key.to_owned(), value, step: step.map(str::to_owned) });
    }

    /// Makes `values` the only ones of `step`.
    pub(crate) fn replace(&mut self, step: &str, values: &BTreeMap<String, Saved>) {
        self.0.retain(|entry| entry.step.as_deref() != Some(step));
        for (key, value) in values {
            self.set(key, value.clone(), Some(step));
        }
    }
}

/// One value of each type, for as long as a context lives.
#[derive(Default)]
pub(super) struct Transient(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Transient {
    pub(super) fn with<T: Default + Send + 'static, R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        let new = || Arc::new(Mutex::new(T::default())) as Arc<dyn Any + Send + Sync>;
        let slot = self.0.lock().entry(TypeId::of::<T>()).or_insert_with(new).clone();
        let value = slot.downcast_ref::<Mutex<T>>().expect("a slot is keyed by its type");
        f(&mut value.lock())
    }
}
