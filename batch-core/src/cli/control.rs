//! `stop` and `abandon`.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::program::{self, Program};
use super::{Exit, Subcommand, show};
use crate::Result;

const LOOK_EVERY: Duration = Duration::from_millis(50);

pub(super) const STOP: Subcommand = Subcommand {
    define: |_| {
        let wait = Arg::new("wait").long("wait").action(ArgAction::SetTrue);
        Command::new("stop")
            .about("Asks a running execution to stop at its next checkpoint")
            .arg(program::id_argument())
            .arg(wait.help("Returns only when it has ended"))
    },
    run: stop,
};

pub(super) const ABANDON: Subcommand = Subcommand {
    define: |_| {
        Command::new("abandon")
            .about("Gives up an execution, so that it cannot be restarted")
            .arg(program::id_argument())
    },
    run: abandon,
};

fn stop(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (operator, id) = (program.existing_operator()?, program::id(matches));
    operator.stop(id)?;
    while matches.get_flag("wait") && operator.execution(id)?.status.is_running() {
        std::thread::sleep(LOOK_EVERY);
    }
    program.answer(&operator.execution(id)?, show::headline)
}

fn abandon(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (operator, id) = (program.existing_operator()?, program::id(matches));
    operator.abandon(id)?;
    program.answer(&operator.execution(id)?, show::headline)
}
