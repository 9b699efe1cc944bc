//! `history`.

use std::collections::BTreeSet;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::program::Program;
use super::text::{self, Cell};
use super::{Exit, Subcommand, console, times};
use crate::definition::JobDefinition;
use crate::operator::{ExecutionFilter, Listed, Seen};
use crate::{BatchStatus, Result};

pub(super) const HISTORY: Subcommand = Subcommand { name: "history", define, run };

fn define(command: Command, _: &[JobDefinition]) -> Command {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    command.about("Lists executions, newest first").args([
        option("job", "JOB", "Only those of this job"),
        option("status", "STATUS", "Only those with one of these statuses, such as failed,stopped")
            .value_parser(str::parse::<BatchStatus>)
            .value_delimiter(',')
            .action(ArgAction::Append),
        option("since", "TIME", "Only those launched at this date, time or age (12h), or later")
            .value_parser(times::moment),
        option("until", "TIME", "Only those launched before this").value_parser(times::moment),
        option("before", "ID", "Only those older than this execution: the next page")
            .value_parser(value_parser!(i64)),
        option("limit", "COUNT", "At most this many [default: 20, or 1000 with --json]")
            .value_parser(value_parser!(u32).range(1..)),
    ])
}

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let limit =
        matches.get_one("limit").copied().unwrap_or(if program.json { 1000 } else { 20_u32 });
    let statuses = matches.get_many("status").into_iter().flatten().copied();
    let mut filter = ExecutionFilter::default().statuses(statuses).limit(u64::from(limit) + 1);
    filter = matches.get_one("before").copied().into_iter().fold(filter, ExecutionFilter::before);
    filter = matches.get_one("since").copied().into_iter().fold(filter, ExecutionFilter::since);
    filter = matches.get_one("until").copied().into_iter().fold(filter, ExecutionFilter::until);
    let job = matches.get_one::<String>("job");

    let operator = program.existing_operator()?;
    let mut found = operator.executions(job.into_iter().fold(filter, ExecutionFilter::job))?;
    if let Some(job) = job.filter(|_| found.is_empty()) {
        operator.job_name(job)?;
    }
    let more = found.len() > limit as usize;
    found.truncate(limit as usize);
    let found = Listed::all(&operator, found)?;
    program.answer(&found, |found| table(found))?;
    match found.last() {
        Some(last) if more => {
            console::note(&format!("`--before {}` lists older ones", last.seen.execution.id))
        }
        None if !program.json => console::note("no executions"),
        _ => {}
    }
    Ok(Exit::Done)
}

fn table(executions: &[Listed]) -> String {
    let rows = executions.iter().map(|Listed { seen, workers }| {
        let Seen { execution: it, process_died } = seen;
        let took = text::duration(it.created_at, it.ended_at);
        [
            it.id.into(),
            it.launch_name.as_str().into(),
            if *process_died {
                format!("{} (process died)", it.status).into()
            } else {
                it.status.into()
            },
            it.created_at.into(),
            Cell::right(if *process_died { String::new() } else { took }),
            text::parameters(&it.parameters).into(),
            on(workers.values().map(String::as_str).collect()).into(),
        ]
    });
    text::table(["ID", "JOB", "STATUS", "STARTED", "TOOK", "PARAMETERS", ""], rows)
}

fn on(workers: BTreeSet<&str>) -> String {
    match workers.len() {
        0 => String::new(),
        1..=3 => format!("on {}", Vec::from_iter(workers).join(", ")),
        many => format!("on {many} workers"),
    }
}
