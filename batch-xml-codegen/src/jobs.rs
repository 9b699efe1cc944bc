//! The result of an import.

use std::collections::HashMap;

use batch_model::Job;
use batch_model::graph::Graph;

use crate::report::Report;
use crate::rust::{self, Role, Types};
use crate::source::{Sources, Span};
use crate::tasks::{self, ClockSettings};
use crate::{Config, Error, Problem, jsl};

/// A job, and the name that starts it.
#[derive(Debug)]
pub(crate) struct Imported {
    pub(crate) launch_name: String,
    /// What its batchlets were in their source.
    pub(crate) batchlets: Role,
    pub(crate) job: Job<Span>,
}

/// Checked jobs, from [`Config::load`].
#[derive(Debug)]
pub struct Jobs {
    jobs: Vec<Imported>,
    /// Given if a task file was read.
    clock: Option<ClockSettings>,
    types: Types,
    sources: Sources,
    warnings: Vec<Problem>,
}

impl Jobs {
    pub(crate) fn load(config: &Config) -> Result<Self, Error> {
        let (mut sources, mut report) = (Sources::default(), Report::default());
        let (mut xml, mut clock) = (config.clone(), None);
        let task_files: Vec<_> =
            xml.inputs.extract_if(.., |path| tasks::is_task_file(path)).collect();
        let (mut jobs, classes) = jsl::read(&xml, &mut sources, &mut report);
        for path in task_files {
            let clock = clock.get_or_insert_default();
            jobs.extend(tasks::read(&path, clock, &mut sources, &mut report).unwrap_or_default());
        }
        let mut files = HashMap::new();
        for Imported { launch_name, job, .. } in &mut jobs {
            report.extend(batch_model::check(job));
            if let Some(other) = files.insert(launch_name.clone(), job.name.at.file) {
                let other = sources.get(other).path.display();
                let message =
                    format!("{other} is also started as `{launch_name}`; rename one file");
                report.error(job.name.at, message);
            }
        }
        let parameters = || jobs.iter().flat_map(|imported| &imported.job.parameters);
        for secret in &config.secrets {
            // A misspelling here would leave the real parameter in plain sight.
            if !parameters().any(|parameter| parameter.name.text == *secret) {
                let hint = batch_model::did_you_mean(secret, parameters().map(|p| &*p.name.text));
                report.error(None, format!("no job uses the secret parameter `{secret}`{hint}"));
            }
        }
        let types = Types::assign(&mut jobs, &classes, config, &mut report);
        let warnings = report.finish(&sources)?;
        Ok(Self { jobs, clock, types, sources, warnings })
    }

    /// The name that starts each job, which is its file's name without `.xml`, or its task's name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.jobs.iter().map(|imported| imported.launch_name.as_str())
    }

    /// What is legal in the files, but probably not what was meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The jobs as `job!` source. The same files always give the same text.
    pub fn source(&self) -> String {
        rust::jobs(&self.jobs, self.clock.as_ref(), &self.types, &self.sources)
    }

    /// Each job's graph, in the order of [`names`](Self::names).
    pub fn graphs(&self) -> Vec<Graph> {
        self.jobs.iter().map(|imported| Graph::of(&imported.job)).collect()
    }

    /// Rust source with a skeleton for each artifact and exception class that [`Config`] gives
    /// no type for. It compiles together with [`source`](Self::source).
    pub fn stubs(&self) -> String {
        rust::stubs(&self.types, &self.sources)
    }
}
