//! `purge`.

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command, value_parser};
use jiff::Timestamp;

use super::program::Program;
use super::{Exit, Subcommand, times};
use crate::Result;
use crate::definition::JobDefinition;
use crate::operator::{Purge, Purged};

pub(super) const PURGE: Subcommand = Subcommand { name: "purge", define, run };

fn define(command: Command, _: &[JobDefinition]) -> Command {
    let option = |name, help| Arg::new(name).long(name).help(help);
    command
        .about("Deletes the history of instances that completed or were abandoned")
        .args([
            option("older-than", "Those that ended longer ago than this, such as 90d")
                .value_name("AGE")
                .value_parser(times::ago),
            option("keep", "Spares this many of each job's newest instances")
                .value_name("COUNT")
                .value_parser(value_parser!(u64)),
            option("job", "Only those of this job").value_name("JOB"),
            option("dry-run", "Counts them, and deletes nothing").action(ArgAction::SetTrue),
        ])
        .group(ArgGroup::new("which").args(["older-than", "keep"]).required(true).multiple(true))
}

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let age = matches.get_one("older-than").map(|&then| Timestamp::now().duration_since(then));
    let dry_run = matches.get_flag("dry-run");
    let purge = Purge::older_than(age.unwrap_or_default().unsigned_abs())
        .keep(matches.get_one("keep").copied().unwrap_or(0))
        .dry_run(dry_run);
    let purge = matches.get_one::<String>("job").into_iter().fold(purge, Purge::job);
    let purged = program.existing_operator()?.purge(purge)?;
    program.answer(&purged, |&Purged { instances, executions, spared }| {
        let verb = if dry_run { "would delete" } else { "deleted" };
        let (instances, executions) =
            (count(instances, "instance"), count(executions, "execution"));
        let mut text = format!("{verb} {instances} with {executions}\n");
        if spared > 0 {
            let spared = count(spared, "instance");
            text += &format!("spared {spared} that failed or stopped; `abandon` lets one go\n");
        }
        text
    })
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
