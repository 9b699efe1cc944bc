//! Reads PEXA's `task.entry`: each task becomes a job, and the clock's settings its defaults.
//!
//! A `service_client` has a step for each service, so each has a transaction of its own and the
//! first failure ends the task. A `plugin` has one step, whose properties are the task's entry.

mod keys;
mod parse;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use batch_model::{Artifact, At, Choice, Element, Job, Kind, Property, Step, Value};

use self::keys::Keys;
use self::parse::{Entry, Record};
use crate::jobs::Imported;
use crate::report::Report;
use crate::rust::Role;
use crate::source::{Sources, Span};

/// What the files say of the clock.
#[derive(Debug, Default)]
pub(crate) struct ClockSettings {
    pub(crate) interval_ms: Option<u32>,
    pub(crate) skipped_ticks: Option<u32>,
}

pub(crate) fn is_task_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("entry"))
}

/// The file's tasks, not yet checked.
pub(crate) fn read(
    path: &Path,
    clock: &mut ClockSettings,
    sources: &mut Sources,
    report: &mut Report,
) -> Option<Vec<Imported>> {
    let file = sources.read(path, report)?;
    let parsed = parse::parse(&sources.get(file).text, file);
    let record = parsed.map_err(|(at, message)| report.error(at, message)).ok()?;
    let known = ["task_clock_provider", "task_clock_interval", "task_clock_noexec", "task_infos"];
    let keys = Keys::of(&record, "a task file", Span { file, ..Span::default() }, report)
        .only(&known, report);
    // It names the Java class that reaches the server, and this clock needs none.
    keys.get("task_clock_provider").and_then(|provider| provider.text(report));
    set(&mut clock.interval_ms, keys.get("task_clock_interval"), 1, report);
    set(&mut clock.skipped_ticks, keys.get("task_clock_noexec"), 0, report);

    let records = keys.require("task_infos", report)?.list(report)?;
    let mut tasks: Vec<_> = records.iter().filter_map(|record| task(record, report)).collect();
    let mut names = HashSet::new();
    tasks.retain(|Imported { job: Job { name, .. }, .. }| {
        let is_new = names.insert(name.text.clone());
        if !is_new {
            report.error(name.at, format!("there is already a task `{}`", name.text));
        }
        is_new
    });
    Some(tasks)
}

fn set(setting: &mut Option<u32>, entry: Option<&Entry>, least: u32, report: &mut Report) {
    let Some((key, At { text, at })) = entry.and_then(|it| Some((&it.key.text, it.text(report)?)))
    else {
        return;
    };
    match (text.trim().parse().ok().filter(|number| *number >= least), *setting) {
        (None, _) => report.error(*at, format!("`{key}` must be a whole number, {least} or more")),
        (Some(number), Some(other)) if number != other => {
            report.error(*at, format!("another task file has {other} for `{key}`; keep one"));
        }
        (number, _) => *setting = number,
    }
}

fn task(record: &Record, report: &mut Report) -> Option<Imported> {
    let keys = Keys::of(record, "a task", record.first()?.key.at, report)
        .only(&["task_name", "task_type", "service_client", "plugin"], report);
    let [name, kind] =
        ["task_name", "task_type"].map(|key| keys.require(key, report)?.name(report));
    let kind = kind?;
    let (role, other) = match kind.text.as_str() {
        "service_client" => (Role::Service, "plugin"),
        "plugin" => (Role::Plugin, "service_client"),
        unknown => {
            let message =
                format!("there is no task type `{unknown}`; use `service_client` or `plugin`");
            report.error(kind.at, message);
            return None;
        }
    };
    if let Some(entry) = keys.get(other) {
        report.error(entry.key.at, format!("a `{}` task has no `{other}` block", kind.text));
    }
    let block = keys.require(&kind.text, report)?;
    let (inside, at, name) = (block.block(report)?, block.key.at, name?);
    let elements = if role == Role::Plugin {
        vec![plugin(&Keys::of(inside, "a plugin", at, report), &name, &kind, report)?]
    } else {
        let keys = Keys::of(inside, "a service client", at, report).only(&["services"], report);
        services(keys.require("services", report)?.list(report)?, report)
    };
    let launch_name = name.text.clone();
    Some(Imported { launch_name, batchlets: role, job: Job { name, elements, ..Job::default() } })
}

fn services(list: &[Record], report: &mut Report) -> Vec<Element<Span>> {
    let (mut steps, mut calls) = (Vec::<Element<Span>>::new(), HashMap::new());
    for service in list.iter().flatten() {
        if let Some([first, ..]) = service.block(report).map(Vec::as_slice) {
            report.error(
                first.key.at,
                "a service is called with no parameters; leave its block empty",
            );
        }
        let At { text: name, at } = &service.key;
        // No service's name has a space, so these ids are free.
        let id = match *calls.entry(name).and_modify(|count| *count += 1).or_insert(1) {
            1 => At::new(name, *at),
            count => At::new(format!("{name} {count}"), *at),
        };
        if let Some(before) = steps.last_mut() {
            before.next = Some(id.clone());
        }
        steps.push(step(id, service.key.clone(), Vec::new()));
    }
    steps
}

fn plugin(
    keys: &Keys<'_>,
    name: &At<Span>,
    kind: &At<Span>,
    report: &mut Report,
) -> Option<Element<Span>> {
    let mut entry = vec![property("task_name", name), property("task_type", kind)];
    for setting in keys.entries() {
        let key = &setting.key.text;
        if key != "class" {
            let message = format!("PEXA has no `{key}`; the plugin gets it as `plugin.{key}`");
            report.warning(setting.key.at, message);
        }
        entry.extend(setting.text(report).map(|value| property(&format!("plugin.{key}"), value)));
    }
    let class = keys.require("class", report)?.name(report)?;
    Some(step(At::new("plugin", class.at), class, entry))
}

/// In parentheses the text is a Rust expression, and so never a template.
fn property(name: &str, At { text, at }: &At<Span>) -> Property<Span> {
    Property { name: At::new(name, *at), value: Value::Code(At::new(format!("({text:?})"), *at)) }
}

fn step(id: At<Span>, class: At<Span>, properties: Vec<Property<Span>>) -> Element<Span> {
    let batchlet = Some(Choice::Fixed(Artifact { name: class, properties: Vec::new() }));
    let kind = Kind::Step(Box::new(Step { batchlet, properties, ..Step::default() }));
    Element { id, kind, next: None, transitions: Vec::new() }
}
