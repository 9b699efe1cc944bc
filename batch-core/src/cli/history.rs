//! `history`.

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::program::{self, Program};
use super::text::{self, Cell};
use super::{Exit, Subcommand, console};
use crate::definition::JobDefinition;
use crate::operator::ExecutionFilter;
use crate::{BatchStatus, JobExecution, Result};

pub(super) const HISTORY: Subcommand = Subcommand { define, run };

fn define(_: &[JobDefinition]) -> Command {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    Command::new("history").about("Lists executions, newest first").args([
        option("job", "JOB", "Only those of this job"),
        option("status", "STATUS", "Only those with one of these statuses, such as failed,stopped")
            .value_parser(str::parse::<BatchStatus>)
            .value_delimiter(',')
            .action(ArgAction::Append),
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
    if let Some(&id) = matches.get_one("before") {
        filter = filter.before(id);
    }
    if matches.contains_id("job") {
        filter = filter.job(program::value::<String>(matches, "job"));
    }

    let mut found = program.existing_operator()?.executions(filter)?;
    let more = found.len() > limit as usize;
    found.truncate(limit as usize);
    program.answer(&found, |found| table(found))?;
    match found.last() {
        Some(last) if more => console::note(&format!("`--before {}` lists older ones", last.id)),
        None if !program.json => console::note("no executions"),
        _ => {}
    }
    Ok(Exit::Done)
}

fn table(executions: &[JobExecution]) -> String {
    let rows = executions.iter().map(|it| {
        [
            it.id.into(),
            it.launch_name.as_str().into(),
            it.status.into(),
            it.created_at.into(),
            Cell::right(text::duration(it.created_at, it.ended_at)),
            text::parameters(&it.parameters).into(),
        ]
    });
    text::table(["ID", "JOB", "STATUS", "STARTED", "TOOK", "PARAMETERS"], rows)
}
