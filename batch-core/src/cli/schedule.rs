//! `schedule add`, `list`, `pause`, `resume`, `remove` and `fires`.

use std::fmt::Write;

use anyhow::anyhow;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::program::{self, Program};
use super::{Exit, Subcommand, console, jobs, text};
use crate::Result;
use crate::definition::JobDefinition;
use crate::schedule::{Fire, Missed, OnCrash, Overlap, Schedule, ScheduleStatus, Scheduler, When};

pub(super) const SCHEDULE: Subcommand = Subcommand { name: "schedule", define, run };

type Notation = fn(String) -> When;

/// The options of which `add` takes exactly one.
const TIMES: [(&str, Notation); 4] =
    [("cron", When::Cron), ("fields", When::Fields), ("at", When::At), ("in", When::In)];

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn define(command: Command, all: &[JobDefinition]) -> Command {
    let name = || Arg::new("NAME").help("The schedule's name");
    let of_one = |command, about| Command::new(command).about(about).arg(name().required(true));
    command
        .about("Keeps the schedules that `clock` runs")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            define_add(all),
            Command::new("list")
                .about("Lists the schedules, their next fires and how they are doing"),
            of_one("pause", "Keeps a schedule from firing"),
            of_one("resume", "Lets a paused schedule fire again, from now on"),
            of_one("remove", "Deletes a schedule, and keeps the record of its fires"),
            Command::new("fires").about("Lists what came of each time, newest first").args([
                name(),
                option("limit", "COUNT", "At most this many [default: 20, or 1000 with --json]")
                    .value_parser(value_parser!(u64).range(1..)),
            ]),
        ])
}

fn define_add(all: &[JobDefinition]) -> Command {
    let options = [
        option("cron", "EXPR", "A cron expression: five fields, or six with seconds first"),
        option("fields", "FIELDS", "Year, month, day, hour, minute and day of week (1 is Sunday)"),
        option("at", "TIME", "Once, at a time such as '2027-01-09 14:30'"),
        option("in", "DELAY", "Once, after a delay such as '7 days'"),
        option("zone", "ZONE", "An IANA time zone [default: UTC]"),
        option("name", "NAME", "The schedule's name [default: the job's]"),
        option("missed", "once|skip|all", "Which missed times to run [default: once]")
            .value_parser(str::parse::<Missed>),
        option("deadline", "DELAY", "How late a fire may start, such as 2h"),
        option("overlap", "skip|queue|allow", "If the last fire still runs [default: skip]")
            .value_parser(str::parse::<Overlap>),
        option("on-crash", "fail|restart", "If the job's process dies [default: fail]")
            .value_parser(str::parse::<OnCrash>),
        Arg::new("paused").long("paused").action(ArgAction::SetTrue).help("Adds it paused"),
    ];
    jobs::with_a_command_for_each(Command::new("add"), all)
        .about("Adds a schedule. In a parameter, #{date}, #{time} and #{timestamp} are the fire's")
        .args(options.map(|option| option.global(true)))
}

fn run(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (command, matches) = matches.subcommand().unwrap_or(("list", matches));
    let scheduler = || program.existing_operator().map(|operator| Scheduler::new(&operator));
    // A declared schedule can be paused before there is a repository.
    let lasting = |name: &str| {
        scheduler()?.status(name, Timestamp::now())?;
        program.operator().map(|operator| Scheduler::new(&operator))
    };
    let (name, now) = (|| program::value::<String>(matches, "NAME"), Timestamp::now());
    match command {
        "add" => add(program, matches),
        "pause" => program.answer(&lasting(&name())?.pause(&name(), now)?, describe),
        "resume" => program.answer(&lasting(&name())?.resume(&name(), now)?, describe),
        "remove" => {
            scheduler()?.remove(&name())?;
            let removed = |_: &_| format!("removed {}\n", text::line(&name()));
            program.answer(&json!({ "removed": name() }), removed)
        }
        "fires" => {
            let limit =
                matches.get_one("limit").copied().unwrap_or(if program.json { 1000 } else { 20 });
            let fires =
                scheduler()?.fires(matches.get_one("NAME").map(String::as_str), 0, limit)?;
            answer_list(program, &fires, "no fires", fire_table)
        }
        _ => answer_list(program, &scheduler()?.list(now)?, "no schedules", |all| {
            all.iter().map(describe).collect::<Vec<_>>().join("\n")
        }),
    }
}

fn answer_list<T: serde::Serialize>(
    program: &Program,
    all: &[T],
    none: &str,
    for_people: fn(&[T]) -> String,
) -> Result<Exit> {
    if all.is_empty() && !program.json {
        console::note(none);
    }
    program.answer(&all, |all| for_people(all))
}

fn add(program: &Program, matches: &ArgMatches) -> Result<Exit> {
    let (job, arguments) = matches.subcommand().unwrap_or(("", matches));
    program.builder.find(job)?;
    let given = |name| matches.get_one::<String>(name).cloned();
    let mut times = TIMES.into_iter().filter_map(|(name, when)| given(name).map(when));
    let (Some(when), None) = (times.next(), times.next()) else {
        return Err(program::usage(anyhow!("give one of --cron, --fields, --at and --in")));
    };
    let schedule = Schedule {
        name: given("name").unwrap_or_default(),
        zone: given("zone"),
        parameters: program::parameters(arguments)?,
        paused: matches.get_flag("paused"),
        missed: program::value(matches, "missed"),
        deadline: given("deadline"),
        overlap: program::value(matches, "overlap"),
        on_crash: program::value(matches, "on-crash"),
        ..Schedule::new(job, when)
    };
    // A trial in memory, so that a mistake leaves no repository behind.
    let trial = program.builder.clone().database(":memory:").build()?;
    Scheduler::new(&trial).add(schedule.clone(), Timestamp::now())?;
    program.answer(&Scheduler::new(&program.operator()?).add(schedule, Timestamp::now())?, describe)
}

fn describe(status: &ScheduleStatus) -> String {
    let zone = status.schedule.as_ref().and_then(|it| TimeZone::get(it.zone.as_ref()?).ok());
    let zone = zone.unwrap_or(TimeZone::UTC);
    let time =
        |at: &Timestamp| at.to_zoned_datetime(zone.clone()).strftime("%a %F %T %:z").to_string();
    let parameters = status.schedule.iter().flat_map(|it| &it.parameters);
    let parameters = parameters.map(|(name, value)| format!(" {name}={value}"));

    let mut lines = vec![("job", status.task.clone() + &parameters.collect::<String>())];
    lines.extend(status.words.clone().map(|words| ("when", words)));
    lines.extend(status.schedule.as_ref().map(|it| ("policies", policies(it))));
    lines.extend(status.next.iter().zip(["next", "", ""]).map(|(at, label)| (label, time(at))));
    if status.next.is_empty() && !status.paused && status.words.is_some() {
        lines.push(("next", "no more fires".to_owned()));
    }
    if let Some(Fire { scheduled_at, outcome, execution, reason, .. }) = &status.last {
        let execution = execution.map_or_default(|id| format!(" (execution {id})"));
        let reason = reason.as_ref().map_or_default(|reason| format!(": {reason}"));
        lines.push(("last", format!("{}  {outcome}{execution}{reason}", time(scheduled_at))));
    }
    lines.extend(
        status.secrets.iter().map(|it| ("secret", format!("the clock takes it from {it}"))),
    );
    lines.extend(status.overdue.map(|since| ("OVERDUE", format!("since {}", time(&since)))));
    lines.extend(status.unfinished.iter().filter_map(|fire| {
        let (at, outcome, id) = (time(&fire.scheduled_at), fire.outcome, fire.execution?);
        Some(("UNDONE", format!("{at}  {outcome}; `restart {id}` resumes it")))
    }));
    lines.extend(status.problem.clone().map(|problem| ("INVALID", problem)));

    let title = text::line(&status.name) + if status.paused { " (paused)\n" } else { "\n" };
    lines.into_iter().fold(title, |mut all, (label, value)| {
        writeln!(all, "  {label:8}  {}", text::line(&value)).unwrap_or_default();
        all
    })
}

fn policies(Schedule { missed, deadline, overlap, on_crash, .. }: &Schedule) -> String {
    let deadline = deadline.as_ref().map_or_default(|it| format!(", deadline: {it}"));
    format!("missed: {missed}{deadline}, overlap: {overlap}, on crash: {on_crash}")
}

fn fire_table(fires: &[Fire]) -> String {
    let rows = fires.iter().map(|fire| {
        [
            fire.schedule.as_str().into(),
            fire.scheduled_at.into(),
            fire.outcome.to_string().into(),
            text::Cell::right(fire.execution.map_or_default(|id| id.to_string())),
            fire.reason.as_deref().unwrap_or_default().into(),
        ]
    });
    text::table(["SCHEDULE", "TIME", "OUTCOME", "EXECUTION", "REASON"], rows)
}
