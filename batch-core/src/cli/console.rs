//! Standard output and standard error. Neither panics when it is closed.

use std::io::{ErrorKind, Write};

use anyhow::Context;
use clap::{Arg, ArgAction, ArgMatches};

use super::text;
use crate::Result;
use crate::database::mask_passwords;

/// Standard output is a pipe whose reader, such as `head`, has seen enough.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub(super) struct NobodyReads;

pub(super) fn arguments() -> [Arg; 1] {
    let json = Arg::new("json").long("json").action(ArgAction::SetTrue).global(true);
    [json.help("Prints results as JSON")]
}

pub(super) fn install(_: &ArgMatches) {
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false);
    drop(logs.with_target(false).log_internal_errors(false).try_init());
}

/// Writes a result, which [`text`] has made harmless, to standard output.
pub(super) fn print(result: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(result.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(NobodyReads.into()),
        written => written.context("cannot write to standard output"),
    }
}

pub(super) fn error(message: &str) {
    note(&format!("error: {message}"));
}

/// Tells the person, on standard error, what is no part of the result.
pub(super) fn note(message: &str) {
    drop(writeln!(std::io::stderr(), "{}", text::lines(&mask_passwords(message), "")));
}

/// Prints the help that was asked for, or what is wrong with the command line.
pub(super) fn explain_usage(error: &clap::Error) {
    match error.use_stderr() {
        true => note(error.to_string().trim_end()),
        false => drop(error.print()),
    }
}
