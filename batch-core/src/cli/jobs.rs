//! `jobs` and `graph`, and what `--help` says of jobs.

use std::collections::BTreeMap;

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::json;

use super::program::{self, Program};
use super::{Exit, Subcommand, console, text};
use crate::Result;
use crate::definition::{JobDefinition, ParameterDefinition};
use crate::operator::secrets;

pub(super) const JOBS: Subcommand = Subcommand {
    name: "jobs",
    define: |command, _| command.about("Lists the program's jobs and their parameters"),
    run: |program, _| {
        let jobs = &program.builder.jobs;
        program.answer(&Vec::from_iter(jobs.iter().map(JobDefinition::to_json)), |_| {
            describe(jobs, "")
        })
    },
};

pub(super) const GRAPH: Subcommand = Subcommand {
    name: "graph",
    define: |command, _| {
        command.about("Draws a job's steps and transitions").args([
            Arg::new("JOB").required(true).help("The job"),
            Arg::new("format")
                .long("format")
                .value_parser(["mermaid", "svg"])
                .default_value("mermaid")
                .help("The kind of drawing"),
            Arg::new("execution")
                .long("execution")
                .value_name("ID")
                .value_parser(value_parser!(i64))
                .help("Gives each step its status in this execution"),
        ])
    },
    run: graph,
};

fn graph(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let mut graph = (program.builder.find(&program::value::<String>(matches, "JOB"))?.graph)();
    if let Some(&id) = matches.get_one("execution") {
        let steps = program.existing_operator()?.steps(id)?;
        let status = |id: &str| steps.iter().find(|step| step.name == id).map(|step| step.status);
        graph = graph.with_statuses(|id| status(id).map(|status| status.to_string()));
    }
    let format: String = program::value(matches, "format");
    let drawing = if format == "svg" { graph.svg() } else { graph.mermaid() };
    match program.json {
        true => console::print(&text::json(&json!({ format: drawing }))?)?,
        false => console::print(&drawing)?,
    }
    Ok(Exit::Done)
}

/// Makes each job a subcommand that takes [`program::parameters`], for `--help` and completions.
/// Another name gets through, so that the operator can say what was meant.
pub(super) fn with_a_command_for_each(command: Command, jobs: &[JobDefinition]) -> Command {
    // Two jobs of one name are the operator's to refuse.
    let jobs: BTreeMap<_, _> = jobs.iter().map(|job| (job.launch_name, job)).collect();
    let jobs = jobs.into_values().map(|job| {
        let parameters = Some(parameters(job, "  ")).filter(|list| !list.is_empty());
        Command::new(job.launch_name)
            .about(job.summary())
            .long_about(job.about)
            .arg(program::parameters_argument().help("The job's parameters"))
            .after_help(parameters.map_or(String::new(), |list| format!("Parameters:\n{list}")))
    });
    command
        .subcommands(jobs)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .allow_external_subcommands(true)
        .disable_help_subcommand(true)
        .subcommand_value_name("JOB")
        .subcommand_help_heading("Jobs")
}

/// Says how to give a parameter that was written as an option.
pub(super) fn advise(mut error: clap::Error, jobs: &[JobDefinition]) -> clap::Error {
    let option = error.get(ContextKind::InvalidArg).map_or_default(ToString::to_string);
    let given = option.strip_prefix("--").unwrap_or_default().replace('-', "_");
    let mut names = jobs.iter().flat_map(|job| job.parameters.iter()).map(|it| it.name);
    if let Some(name) = names.find(|name| *name == given) {
        let tip = format!("a job's parameter is written as `{name}=VALUE`");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// Each job, with its parameters beneath it.
pub(super) fn describe(jobs: &[JobDefinition], indent: &str) -> String {
    let described = jobs.iter().map(|job| {
        let title = format!("{indent}{}  {}", job.launch_name, job.summary());
        format!("{}\n{}", title.trim_end(), parameters(job, &format!("{indent}    ")))
    });
    described.collect::<Vec<_>>().join("\n")
}

fn parameters(job: &JobDefinition, indent: &str) -> String {
    let usage = |it: &ParameterDefinition| format!("{}=<{}>", it.name, it.value_type());
    let width = job.parameters.iter().map(|it| usage(it).chars().count()).max().unwrap_or(0);
    let lines = job.parameters.iter().map(|it| {
        let need = if it.required { "required" } else { "optional" };
        let mut notes =
            vec![it.shown_default().map_or(need.into(), |value| format!("default: {value}"))];
        notes.extend(it.secret.then(|| format!("secret, or {}", secrets::variable(it.name))));
        let about = it.about.split_whitespace().collect::<Vec<_>>().join(" ");
        let about = format!("{about} [{}]", notes.join("; "));
        format!("{indent}{:width$}  {}\n", usage(it), text::line(about.trim_start()))
    });
    lines.collect()
}
