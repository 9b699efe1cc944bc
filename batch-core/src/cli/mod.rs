//! The command line that every [`App`] has.
//!
//! It is thin: what a command does is a call of the [`Operator`](crate::Operator). Results go to
//! standard output, progress and logs to standard error.

mod clock;
mod completions;
mod console;
mod control;
mod exit;
mod history;
mod jobs;
mod logs;
mod program;
mod progress;
mod purge;
mod run;
mod schedule;
mod schema;
#[cfg(feature = "web")]
mod serve;
mod settings;
mod show;
mod signals;
mod text;
mod times;
mod worker;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgMatches, Command};

use self::exit::Exit;
use self::program::Program;
use crate::Result;
use crate::definition::{Job, JobDefinition};
use crate::operator::OperatorBuilder;
use crate::schedule::Clock;

/// One command: what it takes, given the program's jobs, and what it does.
struct Subcommand {
    name: &'static str,
    define: fn(Command, &[JobDefinition]) -> Command,
    run: fn(&Program, &ArgMatches) -> Result<Exit>,
}

/// In the order of `--help`.
const COMMANDS: &[Subcommand] = &[
    run::RUN,
    run::RESTART,
    control::STOP,
    control::ABANDON,
    history::HISTORY,
    show::SHOW,
    show::SKIPS,
    logs::LOGS,
    purge::PURGE,
    jobs::JOBS,
    jobs::GRAPH,
    schedule::SCHEDULE,
    clock::CLOCK,
    #[cfg(feature = "web")]
    serve::SERVE,
    worker::WORKER,
    schema::SCHEMA,
    completions::COMPLETIONS,
];

/// A program's jobs and resources, and a command line for them.
///
/// ```no_run
/// use batch_core::prelude::*;
///
/// #[batchlet]
/// fn greet() -> Result<()> {
///     println!("hello");
///     Ok(())
/// }
///
/// job! {
///     job Hello { step greet { batchlet: Greet } }
/// }
///
/// fn main() -> std::process::ExitCode {
///     App::new().job::<Hello>().main()
/// }
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct App {
    builder: OperatorBuilder,
    clock: Clock,
}

impl App {
    /// A program with no jobs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a job.
    pub fn job<J: Job>(self) -> Self {
        Self { builder: self.builder.job::<J>(), ..self }
    }

    /// Adds several jobs.
    pub fn jobs(self, jobs: impl IntoIterator<Item = JobDefinition>) -> Self {
        Self { builder: self.builder.jobs(jobs), ..self }
    }

    /// Lends a value to every `#[resource]` of its type.
    pub fn resource<T: Send + Sync + 'static>(self, resource: T) -> Self {
        Self { builder: self.builder.resource(resource), ..self }
    }

    /// The same for a value that the caller keeps too, or for a `dyn Trait`.
    pub fn shared_resource<T: ?Sized + Send + Sync + 'static>(self, resource: Arc<T>) -> Self {
        Self { builder: self.builder.shared_resource(resource), ..self }
    }

    /// Sets how the `clock` command ticks, unless its options say otherwise.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Carries out the process's command line. Return the result from `main`: it is 0 for a job
    /// that completed, 1 failed, 2 bad usage, 3 stopped and 4 refused.
    ///
    /// It installs a `tracing` subscriber unless there is one, and handles SIGINT and SIGTERM
    /// while jobs run.
    #[must_use = "`main` must return it, or a job that failed exits with 0"]
    pub fn main(self) -> ExitCode {
        self.carry_out().unwrap_or_else(Exit::report).into()
    }

    fn carry_out(self) -> Result<Exit> {
        let jobs = &self.builder.jobs;
        let matches = (named_part(jobs).try_get_matches())
            .or_else(|_| command_line(jobs).try_get_matches())
            .map_err(|error| jobs::advise(error, jobs))?;
        console::install(&matches);
        let program = Program::new(self, &matches)?;
        let chosen = matches.subcommand().and_then(|(name, arguments)| {
            Some((COMMANDS.iter().find(|it| it.name == name)?, arguments))
        });
        chosen.map_or(Ok(Exit::Usage), |(command, arguments)| (command.run)(&program, arguments))
    }
}

/// A program whose operator is described already. `--db` overrides its repository.
impl From<OperatorBuilder> for App {
    fn from(builder: OperatorBuilder) -> Self {
        Self { builder, ..Self::default() }
    }
}

/// Only the commands and jobs that the process's arguments name. Defining all of them would take a
/// tenth of a small job's time, and only help and errors need that.
fn named_part(jobs: &[JobDefinition]) -> Command {
    let words = Vec::from_iter(std::env::args_os().skip(1));
    let is_named = |name: &str| words.iter().any(|word| word == name);
    let jobs = Vec::from_iter(jobs.iter().filter(|job| is_named(job.launch_name)).cloned());
    with_commands(COMMANDS.iter().filter(|command| is_named(command.name)), &jobs)
}

fn command_line(jobs: &[JobDefinition]) -> Command {
    let help = format!("Jobs:\n{}\n{}", jobs::describe(jobs, "  "), Exit::HELP);
    with_commands(COMMANDS.iter(), jobs).after_help(help)
}

fn with_commands<'a>(
    commands: impl Iterator<Item = &'a Subcommand>,
    jobs: &[JobDefinition],
) -> Command {
    let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = path.file_stem().unwrap_or("batch".as_ref()).to_string_lossy().into_owned();
    Command::new(name)
        .about("Runs batch jobs, and keeps their history")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(settings::SETTINGS.iter().map(|setting| (setting.define)()))
        .args(console::arguments())
        .subcommands(commands.map(|command| (command.define)(Command::new(command.name), jobs)))
}
