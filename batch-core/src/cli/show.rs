//! `show` and `skips`, and the summary that ends a run.

use clap::{Arg, ArgMatches, value_parser};
use serde::Serialize;

use super::program::{self, Program};
use super::text::{self, Cell};
use super::{Exit, Subcommand, console};
pub(super) use crate::operator::Seen;
use crate::{BatchStatus, JobExecution, Operator, Result, Skip, StepExecution};

pub(super) const SHOW: Subcommand = Subcommand {
    name: "show",
    define: |command, _| {
        command
            .about("Shows an execution: its parameters, steps, counts and error")
            .arg(program::id_argument())
    },
    run: |program, matches| {
        let operator = program.existing_operator()?;
        let execution = operator.execution(program::id(matches))?;
        program.answer(&Report::of(&operator, execution)?, Report::details)
    },
};

pub(super) const SKIPS: Subcommand = Subcommand {
    name: "skips",
    define: |command, _| {
        let count =
            |name| Arg::new(name).long(name).value_name("COUNT").value_parser(value_parser!(u32));
        command.about("Lists the records that an execution skipped, and why").args([
            program::id_argument(),
            count("limit").default_value("1000").help("At most this many"),
            count("offset").default_value("0").help("After this many"),
        ])
    },
    run: skips,
};

impl Seen {
    /// One line on where it stands.
    pub(super) fn headline(&self) -> String {
        let JobExecution { id, status, launch_name, created_at, ended_at, exit_status, .. } =
            &self.execution;
        let exit = own_exit_status(*status, exit_status.as_deref())
            .map_or(String::new(), |exit| format!(" with exit status {}", text::line(exit)));
        let rest = match (self.process_died, text::duration(*created_at, *ended_at)) {
            (true, _) => format!(", but its process has died; `restart {id}` resumes it"),
            (_, took) if ended_at.is_some() => format!("{exit} after {took}"),
            (_, took) => format!(", running for {took}"),
        };
        format!("{} (execution {id}): {}{rest}\n", text::line(launch_name), text::status(*status))
    }
}

/// An execution with its steps and partitions.
#[derive(Serialize)]
pub(super) struct Report {
    #[serde(flatten)]
    job: Seen,
    steps: Vec<StepExecution>,
}

impl Report {
    pub(super) fn of(operator: &Operator, execution: JobExecution) -> Result<Self> {
        let steps = operator.steps_and_partitions(execution.id)?;
        Ok(Self { job: Seen::by(operator, execution)?, steps })
    }

    pub(super) fn summary(&self) -> String {
        self.counts(|step| !step.is_partition()) + &self.job.headline()
    }

    fn details(&self) -> String {
        let Self { job: Seen { execution, .. }, steps } = self;
        let mut facts = vec![
            ("instance", execution.instance_id.to_string()),
            ("started", text::time(execution.created_at)),
        ];
        facts.extend(execution.ended_at.map(|ended| ("ended", text::time(ended))));
        facts.extend(execution.parameters.iter().map(|it| {
            let note = if it.identifying { "" } else { " (not identifying)" };
            ("parameter", format!("{}={}{note}", it.name, it.value))
        }));
        let facts = facts.iter().map(|(name, fact)| format!("{name:<10} {}\n", text::line(fact)));

        let mut parts = vec![self.job.headline(), facts.collect(), self.counts(|_| true)];
        let whole = execution.error.as_deref().unwrap_or_default();
        let of_steps = steps.iter().filter_map(|step| step.error_beyond(whole));
        let errors = execution.error.iter().cloned().chain(of_steps);
        parts.extend(errors.map(|error| format!("error: {}\n", text::lines(&error, "  "))));
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn counts(&self, listed: impl Fn(&StepExecution) -> bool) -> String {
        let rows = self.steps.iter().filter(|step| listed(step)).map(|step| {
            let took = Some(text::duration(step.started_at, step.ended_at));
            let took = took.filter(|_| step.ended_at.is_some() || !self.job.process_died);
            let progress = step.progress.filter(|_| step.status != BatchStatus::Completed);
            let progress = progress.map(|done| format!("at {:.0}%", (done * 100.0).floor()));
            let exit = own_exit_status(step.status, step.exit_status.as_deref()).map(str::to_owned);
            let worker = step.worker.as_ref().map(|worker| format!("on {worker}"));
            [
                step.name.as_str().into(),
                step.status.into(),
                step.counts.read.into(),
                step.counts.write.into(),
                step.counts.filter.into(),
                step.counts.skipped().into(),
                step.counts.commit.into(),
                step.counts.rollback.into(),
                Cell::right(took.unwrap_or_default()),
                Vec::from_iter(exit.or(progress).into_iter().chain(worker)).join(", ").into(),
            ]
        });
        let titles = [
            "STEP",
            "STATUS",
            "READ",
            "WRITTEN",
            "FILTERED",
            "SKIPPED",
            "COMMITS",
            "ROLLBACKS",
            "TOOK",
            "",
        ];
        text::table(titles, rows)
    }
}

fn own_exit_status(status: BatchStatus, exit_status: Option<&str>) -> Option<&str> {
    exit_status.filter(|exit_status| *exit_status != status.as_str())
}

fn skips(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let [limit, offset] =
        ["limit", "offset"].map(|name| u64::from(program::value::<u32>(matches, name)));
    let mut found = program.existing_operator()?.skips(program::id(matches), offset, limit + 1)?;
    let more = found.len() as u64 > limit;
    found.truncate(limit as usize);
    program.answer(&found, |found| {
        let rows = found.iter().map(|Skip { step, item, phase, place, cause }| {
            let place = place.as_deref().unwrap_or_default();
            let cause = cause.replace("\ncaused by", "");
            [
                step.as_str().into(),
                (*item).into(),
                phase.as_str().into(),
                place.into(),
                cause.into(),
            ]
        });
        text::table(["STEP", "ITEM", "PHASE", "PLACE", "CAUSE"], rows)
    })?;
    if more {
        console::note(&format!("`--offset {}` lists more", offset + limit));
    } else if found.is_empty() && !program.json {
        console::note("no skipped records");
    }
    Ok(Exit::Done)
}
