//! `worker`, and the options that say where Temporal is.

use anyhow::anyhow;
use clap::{Arg, ArgMatches, Command, value_parser};

use super::program::{Program, usage};
use super::settings::Setting;
use super::{Exit, Subcommand};
use crate::Result;
use crate::definition::JobDefinition;
use crate::operator::OperatorBuilder;

/// A program that cannot use them does not offer them, and says why if they are used.
const HIDDEN: bool = !cfg!(feature = "temporal");

pub(super) const WORKER: Subcommand = Subcommand { name: "worker", define, run };

pub(super) const TEMPORAL: Setting = Setting {
    define: || {
        option("temporal", "URL", "Runs partitions on the workers of this Temporal service")
            .global(true)
    },
    apply: use_temporal,
};

pub(super) const TASK_QUEUE: Setting = Setting {
    define: || {
        option("task-queue", "NAME", "Their task queue [default: batch]")
            .env("TEMPORAL_TASK_QUEUE")
            .global(true)
    },
    // `--temporal` reads it.
    apply: |builder, _| Ok(builder),
};

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help).hide(HIDDEN)
}

fn define(command: Command, _: &[JobDefinition]) -> Command {
    command
        .about("Runs partitions from Temporal's task queue, until a signal stops it")
        .hide(HIDDEN)
        .args([
            option("limit", "COUNT", "Runs at most this many at once [default: one for each core]")
                .value_parser(value_parser!(u16).range(1..)),
            option("name", "NAME", "What its partitions show as their worker [default: pid@host]"),
        ])
}

#[cfg(feature = "temporal")]
fn use_temporal(mut builder: OperatorBuilder, matches: &ArgMatches) -> Result<OperatorBuilder> {
    use crate::remote::Temporal;

    let given = matches.get_one::<String>("temporal").map(Temporal::new);
    let queue = matches.get_one::<String>("task-queue");
    let temporal = given.or(builder.temporal);
    builder.temporal = temporal.map(|it| queue.into_iter().fold(it, Temporal::task_queue));
    Ok(builder)
}

#[cfg(feature = "temporal")]
fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    use crate::remote::Worker;

    if program.builder.temporal.is_none() {
        return Err(usage(anyhow!("`worker` needs `--temporal URL`")));
    }
    let limit = matches.get_one::<u16>("limit").map(|limit| usize::from(*limit));
    let worker = limit.into_iter().fold(Worker::new(&program.operator()?), Worker::limit);
    let mut running =
        matches.get_one::<String>("name").into_iter().fold(worker, Worker::name).start()?;
    let stop = running.stopper();
    super::signals::on_first(move || stop.request())?;
    super::console::note("the worker is running; Ctrl-C or SIGTERM stops it");
    running.join()?;
    Ok(Exit::Done)
}

#[cfg(not(feature = "temporal"))]
fn use_temporal(builder: OperatorBuilder, matches: &ArgMatches) -> Result<OperatorBuilder> {
    if matches.contains_id("temporal") { Err(not_built()) } else { Ok(builder) }
}

#[cfg(not(feature = "temporal"))]
fn run(_: &Program, _: &ArgMatches) -> Result<Exit> {
    Err(not_built())
}

#[cfg(not(feature = "temporal"))]
fn not_built() -> crate::Error {
    usage(anyhow!("this program was built without the feature `temporal` of batch-core"))
}
