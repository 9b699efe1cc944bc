//! `run` and `restart`.

use anyhow::anyhow;
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::program::{self, Program};
use super::show::Report;
use super::{Exit, Subcommand, console, jobs, progress, text};
use crate::definition::JobDefinition;
use crate::operator::JobHandle;
use crate::{BatchStatus, Launch, Operator, Restart, Result};

pub(super) const RUN: Subcommand = Subcommand { name: "run", define: define_run, run };
pub(super) const RESTART: Subcommand =
    Subcommand { name: "restart", define: define_restart, run: restart };

fn define_run(command: Command, all: &[JobDefinition]) -> Command {
    let new = Arg::new("new").long("new").action(ArgAction::SetTrue).global(true);
    jobs::with_a_command_for_each(command, all)
        .about("Runs a job, or resumes it if it did not finish with these parameters")
        .arg(new.help("Starts afresh, although the job has run with these parameters"))
}

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (job, arguments) = matches.subcommand().unwrap_or(("", matches));
    if job.contains('=') {
        return Err(program::usage(anyhow!("the job's name comes before its parameters")));
    }
    let parameters = program::parameters(arguments)?;
    program.builder.check(job, &parameters)?;
    let launch = Launch::named(job).parameters(parameters);
    let launch = if matches.get_flag("new") { launch.afresh() } else { launch };
    let operator = program.operator()?;
    program::stop_on_signal(&operator)?;
    see_through(program, &operator, operator.launch(launch)?)
}

fn define_restart(command: Command, _: &[JobDefinition]) -> Command {
    let redo = Arg::new("redo").long("redo").value_name("STEP").action(ArgAction::Append);
    let dry_run = Arg::new("dry-run").long("dry-run").action(ArgAction::SetTrue);
    command
        .about("Resumes an execution that failed or stopped")
        .arg(program::id_argument())
        .arg(program::parameters_argument().help("Parameters to change; the others are kept"))
        .arg(redo.help("Runs this step from its beginning, even if it completed"))
        .arg(dry_run.help("Says what would be passed over, resumed or run, and does nothing"))
}

fn restart(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let restart = Restart::of(program::id(matches)).parameters(program::parameters(matches)?);
    let restart =
        matches.get_many::<String>("redo").into_iter().flatten().fold(restart, Restart::redo);
    let operator = program.existing_operator()?;
    if matches.get_flag("dry-run") {
        return program.answer(&operator.preview_restart(restart)?, |steps| {
            let rows = steps.iter().map(|it| {
                let condition = if it.conditional { ", if the job gets there" } else { "" };
                [it.step.as_str().into(), format!("{}{condition}", it.action).into()]
            });
            text::table(["STEP", "IN A RESTART"], rows)
        });
    }
    program::stop_on_signal(&operator)?;
    see_through(program, &operator, operator.restart(restart)?)
}

/// Waits for the job and sums it up. The exit code is the job's, whatever becomes of the summary.
fn see_through(program: &Program, operator: &Operator, job: JobHandle) -> Result<Exit> {
    progress::show(operator, &job);
    let execution = job.wait()?;
    let (id, status) = (execution.id, execution.status);
    execution.error.iter().for_each(|error| console::error(error));
    let summed =
        Report::of(operator, execution).and_then(|it| program.answer(&it, Report::summary));
    summed.unwrap_or_else(Exit::report);
    if matches!(status, BatchStatus::Failed | BatchStatus::Stopped) {
        console::note(&format!("`show {id}` has the details, and `restart {id}` resumes it"));
    }
    Ok(status.into())
}
