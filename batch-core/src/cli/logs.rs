//! `logs`.

use clap::{Arg, ArgAction, ArgMatches};

use super::program::{self, Program};
use super::{Exit, Subcommand, console, text};
use crate::Result;

const LINES_AT_ONCE: u64 = 1000;

pub(super) const LOGS: Subcommand = Subcommand {
    name: "logs",
    define: |command, _| {
        let follow = Arg::new("follow").long("follow").short('f').action(ArgAction::SetTrue);
        command
            .about("Prints an execution's log; with --json, an object on each line")
            .arg(program::id_argument())
            .arg(follow.help("Goes on until the execution ends"))
    },
    run,
};

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (operator, id) = (program.existing_operator()?, program::id(matches));
    let format = |line| if program.json { text::json(&line) } else { Ok(text::log_line(&line)) };
    let mut after = 0;
    loop {
        // An execution stores its last lines before it ends, so this is asked first.
        let more_may_come = matches.get_flag("follow") && program::is_at_work(&operator, id)?;
        let lines = operator.logs(id, after, LINES_AT_ONCE)?;
        match lines.last() {
            Some(last) => after = last.number.unwrap_or(u64::MAX),
            None if more_may_come => std::thread::sleep(program::LOOK_EVERY),
            None => return Ok(Exit::Done),
        }
        console::print(&lines.into_iter().map(format).collect::<Result<String>>()?)?;
    }
}
