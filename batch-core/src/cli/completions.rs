//! `completions`.

use clap::{Arg, ArgMatches, value_parser};
use clap_complete::Shell;

use super::program::Program;
use super::{Exit, Subcommand, command_line, console};
use crate::Result;

pub(super) const COMPLETIONS: Subcommand = Subcommand {
    name: "completions",
    define: |command, _| {
        command
            .about("Prints a script that completes commands, options and jobs in a shell")
            .arg(Arg::new("SHELL").required(true).value_parser(value_parser!(Shell)))
    },
    run,
};

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (mut line, mut script) = (command_line(&program.builder.jobs), Vec::new());
    let shell = matches.get_one("SHELL").copied().unwrap_or(Shell::Bash);
    let name = line.get_name().to_owned();
    clap_complete::generate(shell, &mut line, name, &mut script);
    console::print(&String::from_utf8(script)?)?;
    Ok(Exit::Done)
}
