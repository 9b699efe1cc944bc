//! Standard output and standard error. Neither panics when it is closed.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches};
use tracing::Level;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;

use super::progress::BARS;
use super::{program, text};
use crate::Result;
use crate::database::{MASK, mask_passwords};
use crate::logs::{LogLayer, LogLine};

/// Whether every line of standard error is JSON.
static JSON_LINES: AtomicBool = AtomicBool::new(false);

/// Standard output is a pipe whose reader, such as `head`, has seen enough.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub(super) struct NobodyReads;

pub(super) fn arguments() -> [Arg; 3] {
    let option = |name, help| Arg::new(name).long(name).global(true).help(help);
    let levels = PossibleValuesParser::new(["error", "warn", "info", "debug", "trace"]);
    [
        option("json", "Prints results as JSON").action(ArgAction::SetTrue),
        option("log-level", "The least level of the log lines that are printed")
            .value_name("LEVEL")
            .env("BATCH_LOG_LEVEL")
            .value_parser(levels.try_map(|level| level.parse::<Level>()))
            .ignore_case(true)
            .default_value("info"),
        option("log-format", "How log lines are printed")
            .value_name("FORMAT")
            .env("BATCH_LOG_FORMAT")
            .value_parser(["text", "json"])
            .default_value("text"),
    ]
}

/// Prints and stores log lines, unless the program has a subscriber of its own.
pub(super) fn install(matches: &ArgMatches) {
    let json = program::value::<String>(matches, "log-format") == "json";
    JSON_LINES.store(json, Ordering::Relaxed);
    let printed = matches.get_one("log-level").copied().unwrap_or(Level::INFO);
    let one_job = matches!(matches.subcommand_name(), Some("run" | "restart"));
    let has_bars = one_job && draws_bars();
    let echo = move |line: &LogLine| {
        let level = line.level.parse().unwrap_or(Level::ERROR);
        // On a terminal the bars and the summary say the same.
        let said =
            has_bars && level != Level::WARN && line.target.starts_with("batch_core::engine");
        if level <= printed && !said {
            write_line(line, || text::log_line(line));
        }
    };
    let stored = printed.max(Level::INFO);
    let layer = LogLayer::new().level(stored).one_job(one_job).echo(echo);
    let subscriber = tracing_subscriber::registry().with(LevelFilter::from(stored)).with(layer);
    if tracing::subscriber::set_global_default(subscriber).is_ok() {
        // A panic's message may hold a secret too, and belongs in the log.
        std::panic::set_hook(Box::new(|panic| match Backtrace::capture() {
            trace if trace.status() == BacktraceStatus::Captured => {
                tracing::error!("{panic}\n{trace}");
            }
            _ => tracing::error!("{panic}"),
        }));
    }
}

/// Whether standard error is a terminal that a person reads.
pub(super) fn draws_bars() -> bool {
    !JSON_LINES.load(Ordering::Relaxed) && !BARS.is_hidden()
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
    say(Level::ERROR, "error: ", message);
}

/// Tells the person, on standard error, what is no part of the result.
pub(super) fn note(message: &str) {
    say(Level::INFO, "", message);
}

/// Prints the help that was asked for, or what is wrong with the command line.
pub(super) fn explain_usage(error: &clap::Error) {
    match error.use_stderr() {
        true => {
            let lines = mask_passwords(&without_values(&error.to_string()));
            drop(write!(std::io::stderr(), "{}", text::lines(&lines, "")));
        }
        false => drop(error.print()),
    }
}

/// A `name=value` word that is out of place may be a secret parameter.
fn without_values(message: &str) -> String {
    let words = std::env::args_os().filter_map(|word| word.into_string().ok());
    words.fold(message.to_owned(), |message, word| match word.split_once('=') {
        Some((name, _)) => message.replace(&word, &format!("{name}={MASK}")),
        None => message,
    })
}

fn say(level: Level, prefix: &str, message: &str) {
    let line = LogLine::new(level, module_path!(), mask_passwords(message));
    write_line(&line, || format!("{prefix}{}\n", text::lines(&line.message, "  ")));
}

fn write_line(line: &LogLine, as_text: impl FnOnce() -> String) {
    let text = match JSON_LINES.load(Ordering::Relaxed) {
        true => text::json(line).unwrap_or_default(),
        false => as_text(),
    };
    BARS.suspend(|| drop(std::io::stderr().write_all(text.as_bytes())));
}
