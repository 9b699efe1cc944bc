//! The options, given before a command, that describe the operator.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::program::pairs;
use super::worker::{TASK_QUEUE, TEMPORAL};
use crate::Result;
use crate::operator::OperatorBuilder;

/// One option, and what it does to the operator.
pub(super) struct Setting {
    pub(super) define: fn() -> Arg,
    pub(super) apply: fn(OperatorBuilder, &ArgMatches) -> Result<OperatorBuilder>,
}

pub(super) const SETTINGS: &[Setting] = &[DATABASE, LEASE, TEMPORAL, TASK_QUEUE, SYSTEM_PROPERTY];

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

const LEASE: Setting = Setting {
    define: || {
        Arg::new("lease")
            .long("lease")
            .value_name("SECONDS")
            .value_parser(value_parser!(u64))
            .global(true)
            .help("On a database server, how soon a silent process counts as dead [default: 30]")
    },
    apply: |builder, matches| {
        let lease = matches.get_one("lease").copied().map(Duration::from_secs);
        Ok(lease.into_iter().fold(builder, OperatorBuilder::lease))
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
