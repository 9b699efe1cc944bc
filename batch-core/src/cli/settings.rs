//! The options, given before a command, that describe the operator.

use clap::{Arg, ArgAction, ArgMatches};

use super::program::pairs;
use crate::Result;
use crate::operator::OperatorBuilder;

/// One option, and what it does to the operator.
pub(super) struct Setting {
    pub(super) define: fn() -> Arg,
    pub(super) apply: fn(OperatorBuilder, &ArgMatches) -> Result<OperatorBuilder>,
}

pub(super) const SETTINGS: &[Setting] = &[DATABASE, SYSTEM_PROPERTY];

const DATABASE: Setting = Setting {
    define: || {
        Arg::new("db")
            .long("db")
            .value_name("URL")
            .env("BATCH_DATABASE_URL")
            .hide_env_values(true)
            .global(true)
            .help("The job repository: a path or a database URL [default: batch.db]")
    },
    apply: |builder, matches| {
        Ok(matches.get_one::<String>("db").into_iter().fold(builder, OperatorBuilder::database))
    },
};

const SYSTEM_PROPERTY: Setting = Setting {
    define: || {
        Arg::new("define")
            .short('D')
            .value_name("NAME=VALUE")
            .action(ArgAction::Append)
            .help("Sets what #{systemProperties['NAME']} gives")
    },
    apply: |builder, matches| {
        let properties = pairs(matches, "define")?.into_iter();
        Ok(properties.fold(builder, |builder, (name, value)| builder.system_property(name, value)))
    },
};
