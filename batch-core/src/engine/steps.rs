//! Finds the steps of a plan by name, at any depth.

use anyhow::ensure;

use super::{Element, Kind, Plan, ReadHook};
use crate::Result;

impl Plan {
    /// Fails, with a suggestion, unless the job has this step.
    pub(crate) fn check_step(&self, id: &str) -> Result<()> {
        let ids: Vec<_> = self.steps().iter().map(|step| step.id.as_str()).collect();
        let hint = batch_model::did_you_mean(id, ids.iter().copied());
        ensure!(ids.contains(&id), "the job has no step `{id}`{hint}");
        Ok(())
    }

    /// Every step, in the order in which the job lists them.
    pub(crate) fn steps(&self) -> Vec<&Element> {
        fn of(element: &Element) -> Vec<&Element> {
            match &element.kind {
                Kind::Step(_) => vec![element],
                Kind::Decision(_) => Vec::new(),
                Kind::Flow(inner) | Kind::Split(inner) => inner.iter().flat_map(of).collect(),
            }
        }
        self.elements.iter().flat_map(of).collect()
    }

    /// Has every chunk step call `hook` for each item that it reads.
    pub(crate) fn after_each_read(&mut self, hook: &ReadHook) {
        let mut rest: Vec<_> = self.elements.iter_mut().collect();
        while let Some(element) = rest.pop() {
            match &mut element.kind {
                Kind::Step(step) => step.work.0.after_each_read(hook.clone()),
                Kind::Flow(inner) | Kind::Split(inner) => rest.extend(inner),
                Kind::Decision(_) => {}
            }
        }
    }

    /// Makes one step the whole job.
    pub(crate) fn keep_only(&mut self, id: &str) -> Result<()> {
        self.check_step(id)?;
        let mut rest = std::mem::take(&mut self.elements);
        while let Some(element) = rest.pop() {
            match element.kind {
                Kind::Flow(inner) | Kind::Split(inner) => rest.extend(inner),
                _ if element.id == id => {
                    self.elements.push(Element { next: None, transitions: Vec::new(), ..element });
                }
                _ => {}
            }
        }
        Ok(())
    }
}
