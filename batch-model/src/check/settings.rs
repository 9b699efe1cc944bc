//! Checks what a job and each of its elements say, apart from where they lead.

use std::collections::HashSet;

use super::Report;
use super::scope::Scope;
use super::values::Values;
use crate::{Action, At, Element, Job, Kind, Partition, Pattern, Step, Value, Writer};

pub(super) fn check<P: Clone>(job: &Job<P>, report: &mut Report<P>) {
    let mut values = Values {
        job,
        report,
        partition: None,
        plan_names: HashSet::new(),
        secret_properties: HashSet::new(),
    };
    values.unique("parameter", job.parameters.iter().map(|parameter| &parameter.name));
    let outside = Scope::default();
    let scope = values.properties(&job.properties, &outside);
    values.flag("`restartable`", job.restartable.as_ref(), &scope);
    let listeners = values.choices(&job.listeners, &scope);
    values.artifacts(listeners, &scope);
    for element in job.all_elements() {
        values.element(element, &scope);
    }
}

impl<'a, P: Clone> Values<'a, P> {
    fn element(&mut self, element: &'a Element<P>, job: &Scope<'_>) {
        let mut scope = job.inner();
        match &element.kind {
            Kind::Step(step) => scope = self.step(&element.id, step, job),
            Kind::Decision(decision) => {
                if decision.decider.is_none() {
                    self.report.error(
                        &element.id.at,
                        format!("decision `{}` needs a `decider`", element.id.text),
                    );
                }
                for decider in self.choices(&decision.decider, job).into_iter().rev() {
                    scope = self.artifact(decider, job);
                }
            }
            Kind::Flow(_) | Kind::Split(_) => {}
        }
        for transition in &element.transitions {
            match (&transition.on, &element.kind) {
                (Pattern::Glob(glob), _) => self.template(glob, &scope),
                (Pattern::Variant(variant), Kind::Step(step))
                    if step.batchlet.is_none() || step.partition.is_some() =>
                {
                    let message = "only a decision, or a batchlet step without partitions, has an enum outcome; match a string";
                    self.report.error(&variant.at, message);
                }
                (Pattern::Variant(_), _) => {}
            }
            if let Action::End(Some(exit))
            | Action::Fail(Some(exit))
            | Action::Stop { exit_status: Some(exit), .. } = &transition.action
            {
                self.value(exit, &scope);
                self.stored("an exit status", exit);
            }
        }
    }

    fn step<'s>(&mut self, id: &At<P>, step: &'a Step<P>, job: &'s Scope<'s>) -> Scope<'s> {
        self.body(id, step);
        self.number("the start limit", 0, step.start_limit.as_ref(), job);
        self.flag(
            "whether a completed step may start again",
            step.allow_start_if_complete.as_ref(),
            job,
        );

        self.plan_names.clear();
        self.partition = step.partition.as_ref();
        let scope = self.properties(&step.properties, job);
        let chosen = self.choices(step.batchlet.iter().chain(&step.listeners), &scope);
        let writers = step.writer.iter().flat_map(Writer::artifacts);
        let collector = step.partition.iter().flat_map(|partition| &partition.collector);
        let others = step.reader.iter().chain(&step.processors).chain(writers).chain(&step.rejects);
        self.artifacts(others.chain(&step.checkpoint).chain(collector).chain(chosen), &scope);
        self.number("the size of a chunk", 1, step.chunk.as_ref(), &scope);
        self.number("`concurrency`", 1, step.concurrency.as_ref(), &scope);
        if self.strict() {
            step.time_limit.iter().for_each(|limit| self.value(limit, &scope));
        } else {
            self.number("the time limit, in seconds,", 0, step.time_limit.as_ref(), &scope);
        }
        for filter in [&step.skip, &step.retry, &step.no_rollback].into_iter().flatten() {
            self.choices(filter.on.iter().chain(&filter.except), &scope);
            self.number("a limit", 0, filter.limit.as_ref(), &scope);
            filter.backoff.iter().for_each(|backoff| self.value(backoff, &scope));
            if self.strict() && filter.on.is_empty() {
                self.report.error(
                    &filter.at,
                    "this matches no error; list some in `on: [..]`, or `AnyError`",
                );
            }
        }
        self.partition = None;
        if let Some(skip) = step.skip.as_ref().filter(|skip| self.strict() && skip.limit.is_none())
        {
            self.report.error(
                &skip.at,
                "`skip` needs a `limit`, so that a wholly bad input fails the step",
            );
        }
        if let (Some(concurrency), [], None) =
            (&step.concurrency, &step.processors[..], &step.batchlet)
        {
            let message = format!(
                "`concurrency` overlaps the calls of a processor, and step `{}` has none",
                id.text
            );
            self.report.error(&concurrency.source().at, message);
        }

        step.database.iter().for_each(|url| self.value(url, &scope));
        if let Some(partition) = &step.partition {
            self.plan(partition, &scope);
        }
        scope
    }

    fn body(&mut self, id: &At<P>, step: &Step<P>) {
        if step.batchlet.is_none() {
            let missing = match (&step.reader, &step.writer) {
                (Some(_), Some(_)) => return,
                (Some(_), None) => "a `writer`",
                (None, Some(_)) => "a `reader`",
                (None, None) => "a `batchlet`, or a `reader` and a `writer`",
            };
            return self.report.error(&id.at, format!("step `{}` needs {missing}", id.text));
        }
        let value =
            |value: &Option<Value<P>>| value.as_ref().map(|value| value.source().at.clone());
        let writer = step.writer.as_ref().and_then(|writer| writer.artifacts().first().copied());
        let for_chunks = [
            ("reader", step.reader.as_ref().map(|reader| reader.name.at.clone())),
            ("processor", step.processors.first().map(|processor| processor.name.at.clone())),
            ("writer", writer.map(|writer| writer.name.at.clone())),
            ("rejects", step.rejects.as_ref().map(|rejects| rejects.name.at.clone())),
            ("checkpoint", step.checkpoint.as_ref().map(|algorithm| algorithm.name.at.clone())),
            ("chunk", value(&step.chunk)),
            ("time_limit", value(&step.time_limit)),
            ("concurrency", value(&step.concurrency)),
            ("skip", step.skip.as_ref().map(|filter| filter.at.clone())),
            ("retry", step.retry.as_ref().map(|filter| filter.at.clone())),
            ("no_rollback", step.no_rollback.as_ref().map(|filter| filter.at.clone())),
        ];
        if let Some((key, at)) = for_chunks.into_iter().find_map(|(key, at)| Some((key, at?))) {
            self.report.error(
                &at,
                format!("step `{}` runs a batchlet, so it has no items and no `{key}`", id.text),
            );
        }
    }

    fn plan(&mut self, plan: &Partition<P>, scope: &Scope<'_>) {
        self.artifacts(plan.mapper.iter().chain(&plan.analyzer).chain(&plan.reducer), scope);
        self.number("the number of threads", 0, plan.threads.as_ref(), scope);
        let count = self.number("the number of partitions", 1, plan.partitions.as_ref(), scope);
        let count = if plan.partitions.is_some() { count } else { Some(1) };
        let fixed =
            plan.partitions.iter().chain(plan.properties.iter().map(|one| &one.index)).next();
        if let (Some(_), Some(fixed)) = (&plan.mapper, fixed) {
            return self.report.error(
                &fixed.source().at,
                "the mapper makes the plan; remove this, or the mapper",
            );
        }
        let mut indexes = HashSet::new();
        let mut unused = HashSet::new();
        for one in &plan.properties {
            self.properties(&one.properties, scope);
            one.properties
                .iter()
                .for_each(|property| self.stored("a partition's property", &property.value));
            let at = &one.index.source().at;
            match (self.number("a partition's index", 0, Some(&one.index), scope), count) {
                (Some(index), Some(count)) if index >= count => {
                    let last = count - 1;
                    self.report.error(
                        at,
                        format!(
                            "there is no partition {index}: the plan has {count}, from 0 to {last}"
                        ),
                    );
                }
                (Some(index), _) if !indexes.insert(index) && self.strict() => {
                    self.report.error(at, format!("partition {index} is given twice"));
                }
                _ => {}
            }
            for At { text: name, at } in one.properties.iter().map(|property| &property.name) {
                if !self.strict() && !self.plan_names.contains(name) && unused.insert(name) {
                    let message = format!(
                        "no artifact is given `{name}`; pass it on with `#{{partitionPlan['{name}']}}`"
                    );
                    self.report.warning(at, message);
                }
            }
        }
    }
}
