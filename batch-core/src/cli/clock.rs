//! `clock`.

use std::time::Duration;

use clap::{Arg, ArgMatches, Command, value_parser};
use jiff::SignedDuration;

use super::program::Program;
use super::{Exit, Subcommand, console, signals};
use crate::Result;
use crate::definition::JobDefinition;
use crate::schedule::{Clock, Scheduler};

pub(super) const CLOCK: Subcommand = Subcommand { name: "clock", define, run };

fn define(command: Command, _: &[JobDefinition]) -> Command {
    let option = |name, value| Arg::new(name).long(name).value_name(value);
    let limit =
        format!("Runs at most this many jobs at once [default: {}]", Scheduler::DEFAULT_LIMIT);
    command.about("Starts scheduled jobs when they are due, until a signal stops it").args([
        option("interval", "TIME")
            .value_parser(interval)
            .help("How often to look for edits to the schedules, such as 500ms or 1m"),
        option("skip-ticks", "COUNT")
            .value_parser(value_parser!(u32))
            .help("Runs nothing for this many intervals at first"),
        option("limit", "COUNT").value_parser(value_parser!(u16).range(1..)).help(limit),
        #[cfg(feature = "web")]
        super::serve::remote_argument(),
    ])
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let interval = text.parse::<SignedDuration>().ok().and_then(|it| it.try_into().ok());
    interval.filter(|it| *it >= Duration::from_millis(1)).ok_or("give a time such as 500ms or 1m")
}

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let clock = Clock {
        interval: matches.get_one("interval").copied().unwrap_or(program.clock.interval),
        skipped_ticks: matches
            .get_one("skip-ticks")
            .copied()
            .unwrap_or(program.clock.skipped_ticks),
    };
    let limit = matches.get_one::<u16>("limit").map_or(Scheduler::DEFAULT_LIMIT, |it| (*it).into());
    let start = || -> Result<_> {
        #[cfg(feature = "web")]
        if let Some(running) = super::serve::remote_clock(clock, matches)? {
            return Ok(running);
        }
        Ok(clock.start(&Scheduler::new(&program.operator()?).limit(limit))?)
    };

    let (signal, signalled) = std::sync::mpsc::channel();
    signals::on_first(move || signal.send(()).unwrap_or_default())?;
    let running = start()?;
    console::note("the clock is running; Ctrl-C or SIGTERM stops it");
    signalled.recv()?;
    running.stop()?;
    Ok(Exit::Done)
}
