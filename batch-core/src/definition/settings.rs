//! The settings of a job and its steps. Rust values become text, and are then read as templates are.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use serde::Serialize;

use super::scope::{Level, Scope};
use super::text::to_text;
use crate::Result;
use crate::artifact::PartitionPlan;
use crate::engine::{AnyMapper, ChunkSettings, Factory};

/// The most partitions of a fixed plan, whose size may come from a parameter.
const MAX_PARTITIONS: usize = 100_000;

macro_rules! kinds {
    ($($kind:ident $message:literal: $($ty:ty)*;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = "a plain value or an `Option` works here")]
        pub trait $kind: Serialize + Sized {
            fn text(self) -> Result<Option<String>> {
                Text::text(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $kind> $kind for Option<T> {}
        $(
            #[diagnostic::do_not_recommend]
            impl $kind for $ty {}
        )*

        )*};
}

kinds! {
    Count "expected a whole number, found `{Self}`":
        u8 u16 u32 u64 usize i16 i32 i64 NonZero<u32> NonZero<u64> NonZero<usize>;
    Time "expected a `Duration` or a number of seconds, found `{Self}`": Duration u32 u64 i32 i64;
    Flag "expected `bool`, found `{Self}`": bool;
}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be written as text",
    label = "this needs `serde::Serialize`"
)]
pub trait Text: Serialize + Sized {
    /// A `None` is empty text.
    fn text(self) -> Result<Option<String>> {
        Ok(Some(self.optional()?.unwrap_or_default()))
    }

    fn optional(self) -> Result<Option<String>> {
        Ok(to_text(&self)?)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Text for T {}

impl Level {
    pub fn chunk_settings(
        &self,
        recipe: fn(&mut Scope) -> Result<ChunkSettings>,
    ) -> Result<Factory<ChunkSettings>> {
        let settings = self.resolve(recipe)?;
        Ok(Arc::new(move |step| {
            settings(super::recipe::partition_of(step)).map(Arc::unwrap_or_clone)
        }))
    }
}

/// The mapper of a plan that the job spells out.
pub fn fixed_plan(
    count: Option<NonZero<usize>>,
    lists: Vec<(Option<usize>, BTreeMap<String, String>)>,
) -> Result<Factory<Box<dyn AnyMapper>>> {
    let count = count.map_or(1, NonZero::get);
    ensure!(
        count <= MAX_PARTITIONS,
        "`partitions` cannot be {count}: the most is {MAX_PARTITIONS}"
    );
    let mut partitions = vec![BTreeMap::new(); count];
    for (index, properties) in lists {
        let Some(index) = index else { continue };
        ensure!(
            index < count,
            "there is no partition {index}: the plan has {count}, from 0 to {}",
            count - 1
        );
        partitions[index].extend(properties);
    }
    let plan = PartitionPlan::from(partitions);
    Ok(Arc::new(move |_| Ok(Box::new(plan.clone()))))
}
