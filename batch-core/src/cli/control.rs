//! `stop` and `abandon`.

use clap::{Arg, ArgAction, ArgMatches};

use super::program::{self, Program};
use super::show::Seen;
use super::{Exit, Subcommand};
use crate::Result;

pub(super) const STOP: Subcommand = Subcommand {
    name: "stop",
    define: |command, _| {
        let wait = Arg::new("wait").long("wait").action(ArgAction::SetTrue);
        command
            .about("Asks a running execution to stop at its next checkpoint")
            .arg(program::id_argument())
            .arg(wait.help("Returns only when it has ended"))
    },
    run: stop,
};

pub(super) const ABANDON: Subcommand = Subcommand {
    name: "abandon",
    define: |command, _| {
        command
            .about("Gives up an execution, so that it cannot be restarted")
            .arg(program::id_argument())
    },
    run: abandon,
};

fn stop(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (operator, id) = (program.existing_operator()?, program::id(matches));
    operator.stop(id)?;
    while matches.get_flag("wait") && program::is_at_work(&operator, id)? {
        std::thread::sleep(program::LOOK_EVERY);
    }
    program.answer(&Seen::by(&operator, operator.execution(id)?)?, Seen::headline)
}

fn abandon(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (operator, id) = (program.existing_operator()?, program::id(matches));
    operator.abandon(id)?;
    program.answer(&Seen::by(&operator, operator.execution(id)?)?, Seen::headline)
}
