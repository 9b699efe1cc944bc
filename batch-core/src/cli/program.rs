//! What every command is given, and the arguments that several take.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::anyhow;
use clap::{Arg, ArgMatches, value_parser};
use serde::Serialize;

use super::settings::SETTINGS;
use super::{App, Exit, console, signals, text};
use crate::database::{Database, Location};
use crate::operator::OperatorBuilder;
use crate::schedule::Clock;
use crate::{Error, Operator, OperatorError, Result};

/// How often a command that waits for another process looks.
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The program, as its options have described it. Nothing is opened until a command asks.
pub(super) struct Program {
    pub(super) builder: OperatorBuilder,
    pub(super) clock: Clock,
    /// Whether results are for a script.
    pub(super) json: bool,
}

impl Program {
    pub(super) fn new(App { builder, clock }: App, matches: &ArgMatches) -> Result<Self> {
        let builder = SETTINGS.iter().try_fold(builder, |it, setting| (setting.apply)(it, matches));
        Ok(Self { builder: builder?, clock, json: matches.get_flag("json") })
    }

    /// The operator. Its repository is made if there is none.
    pub(super) fn operator(&self) -> Result<Operator> {
        Ok(self.builder.clone().build()?)
    }

    /// The operator of a command that only deals with what has run. A mistyped path, or the
    /// wrong folder, leaves no file behind.
    pub(super) fn existing_operator(&self) -> Result<Operator> {
        let database = Database::open(&self.builder.database).map_err(usage)?;
        match database.location() {
            Location::File(path) if !path.try_exists().unwrap_or(true) => {
                console::note(&format!("there is no job repository at {}", path.display()));
                Ok(self.builder.clone().database(":memory:").build()?)
            }
            _ => self.operator(),
        }
    }

    /// Prints a command's result: as JSON, or as `for_people` has it.
    pub(super) fn answer<T: Serialize>(
        &self,
        result: &T,
        for_people: impl FnOnce(&T) -> String,
    ) -> Result<Exit> {
        console::print(&if self.json { text::json(result)? } else { for_people(result) })?;
        Ok(Exit::Done)
    }
}

/// Makes SIGINT and SIGTERM stop the operator's jobs at their next checkpoint.
pub(super) fn stop_on_signal(operator: &Operator) -> Result<()> {
    signals::on_first(operator.stopper())
}

/// Whether an execution has not ended, and still may.
pub(super) fn is_at_work(operator: &Operator, id: i64) -> Result<bool> {
    let execution = operator.execution(id)?;
    Ok(execution.status.is_running() && !operator.has_lost_its_process(&execution)?)
}

/// An error that exits as bad usage.
pub(super) fn usage(error: Error) -> Error {
    OperatorError::Invalid(error).into()
}

/// The id of an execution, for [`id`].
pub(super) fn id_argument() -> Arg {
    Arg::new("ID").required(true).value_parser(value_parser!(i64)).help("The execution's id")
}

pub(super) fn id(matches: &ArgMatches) -> i64 {
    value(matches, "ID")
}

/// The value of an argument that is required, or has a default.
pub(super) fn value<T: Clone + Default + Send + Sync + 'static>(
    matches: &ArgMatches,
    name: &str,
) -> T {
    matches.get_one(name).cloned().unwrap_or_default()
}

/// A job's parameters, for [`parameters`].
pub(super) fn parameters_argument() -> Arg {
    Arg::new("parameters").value_name("NAME=VALUE").num_args(0..).action(clap::ArgAction::Append)
}

pub(super) fn parameters(matches: &ArgMatches) -> Result<BTreeMap<String, String>> {
    pairs(matches, "parameters")
}

/// Reads `name=value` words. One that has no name is not repeated, since it may be a secret.
pub(super) fn pairs(matches: &ArgMatches, argument: &str) -> Result<BTreeMap<String, String>> {
    let words = matches.try_get_many::<String>(argument).ok().flatten().into_iter().flatten();
    let mut pairs = BTreeMap::new();
    for (word, number) in words.zip(1..) {
        let Some((name, value)) = word.split_once('=').filter(|(name, _)| !name.is_empty()) else {
            return Err(usage(anyhow!(
                "parameter {number} is not written as name=value; a value with a space or a `*` \
                 needs quotes"
            )));
        };
        if pairs.insert(name.to_owned(), value.to_owned()).is_some() {
            return Err(usage(anyhow!("`{name}` is given twice")));
        }
    }
    Ok(pairs)
}
