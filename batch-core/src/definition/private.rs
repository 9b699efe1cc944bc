//! All that generated code uses. It is not part of the API, and may change in any release.

pub use std::option::Option::{self, None, Some};
pub use std::result::Result::{Err, Ok};
pub use std::sync::Arc;

pub use batch_model::graph;

pub use super::checks::*;
pub use super::counted::{Counted, Taken, iterate};
pub use super::exchange::{CompareFallback, Compared, Exchange};
pub use super::family::{ClassFallback, class, filter, matching, nearest};
pub use super::joints::*;
pub use super::parameters::{Parameters, Texts, clone, default_text, write_parameter};
pub use super::probe::*;
pub use super::property::{Slot, SlotAt, required};
pub use super::recipe::*;
pub use super::scope::{Level, Scope};
pub use super::settings::{Count, Flag, Text, Time, fixed_plan};
pub use crate::artifact::Resources;
pub use crate::engine::*;

/// Waits for an `async` hook, whatever it returns.
pub fn wait<T>(hook: impl Future<Output = T>) -> crate::Result<T> {
    crate::artifact::block_on(async { Ok(hook.await) })
}

pub fn node<const CHILDREN: usize, const EDGES: usize>(
    id: &str,
    shape: graph::Shape,
    detail: &str,
    children: [graph::Node; CHILDREN],
    edges: [graph::Edge; EDGES],
) -> graph::Node {
    let (id, detail, children, edges) = (id.into(), detail.into(), children.into(), edges.into());
    graph::Node { id, shape, detail, status: None, children, edges }
}
