//! The `tracing` layer that finds an event's execution.

use std::fmt;

use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::journal::{self, Owner};
use super::{LogLine, Redaction, plain};

/// The most bytes of a message, or of one field.
const LONGEST_TEXT: usize = 8 * 1024;

type Echo = Box<dyn Fn(&LogLine) + Send + Sync>;

/// Stores the events of jobs with their executions. [`App`](crate::App) installs it; a program
/// that embeds an [`Operator`](crate::Operator) adds it to its own subscriber.
///
/// An event belongs to a job if it is inside the job's span. Every thread of the engine is; a
/// thread or task that an artifact starts must be given `Span::current()`.
///
/// ```
/// use batch_core::logs::LogLayer;
/// use tracing_subscriber::prelude::*;
///
/// let logs = LogLayer::new().echo(|line| eprintln!("{} {:?}", line.level, line.text()));
/// tracing_subscriber::registry().with(logs).init();
/// ```
#[must_use]
pub struct LogLayer {
    level: Level,
    echo: Option<Echo>,
    one_job: bool,
}

impl Default for LogLayer {
    fn default() -> Self {
        Self { level: Level::INFO, echo: None, one_job: false }
    }
}

impl LogLayer {
    /// Takes events of level INFO and above.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes events of this level and above.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Also hands each event, from a job or not, to `echo`. Other layers see events as they were
    /// written, so this is the way to print them with secrets masked.
    pub fn echo(self, echo: impl Fn(&LogLine) + Send + Sync + 'static) -> Self {
        Self { echo: Some(Box::new(echo)), ..self }
    }

    /// Says that the process does nothing but run one job, so an event outside any span is its.
    pub(crate) fn one_job(self, one_job: bool) -> Self {
        Self { one_job, ..self }
    }
}

/// The name in a step's span.
#[derive(Clone)]
struct Step(String);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let metadata = attributes.metadata();
        if metadata.name() == "step" && metadata.target().starts_with("batch_core::") {
            let mut line = LogLine::new(self.level, "", String::new());
            attributes.record(&mut Fields(&mut line));
            if let (Some(span), Some(step)) = (context.span(id), line.fields.get("step")) {
                span.extensions_mut().replace(Step(plain(step)));
            }
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let metadata = event.metadata();
        if *metadata.level() > self.level {
            return;
        }
        let (mut step, mut owner) = (None, None);
        for span in context.event_scope(event).into_iter().flatten() {
            let extensions = span.extensions();
            step = step.or_else(|| extensions.get::<Step>().cloned());
            owner = extensions.get::<Owner>().cloned();
            if owner.is_some() {
                break;
            }
        }
        if owner.is_none() && self.echo.is_none() {
            return;
        }

        let mut line = LogLine::new(*metadata.level(), metadata.target(), String::new());
        event.record(&mut Fields(&mut line));
        line.step = step.map(|step| step.0);
        // An event from nowhere may hold the secret of any job that is running.
        let suspects = owner.clone().map_or_else(journal::all_open, |owner| vec![owner]);
        let redactions: Vec<_> = suspects.iter().map(|owner| &owner.redaction).collect();
        tidy(&mut line, &redactions);
        let owner = owner.as_ref().or(suspects.first().filter(|_| self.one_job));
        if let Some(owner) = owner {
            (line.job, line.execution) = (Some(owner.job.clone()), Some(owner.execution));
        }
        self.echo.iter().for_each(|echo| echo(&line));
        if let Some(owner) = owner {
            owner.add(line);
        }
    }
}

/// Masks secrets, and only then cuts what is too long, so that no part of one is left.
fn tidy(line: &mut LogLine, redactions: &[&Redaction]) {
    let tidy = |text: &str| {
        let masked = redactions.iter().fold(text.to_owned(), |text, it| it.apply(&text));
        // PostgreSQL cannot store NUL.
        let mut text = crate::database::mask_passwords(&masked).replace('\0', "\u{fffd}");
        if text.len() > LONGEST_TEXT {
            text.truncate(text.floor_char_boundary(LONGEST_TEXT));
            text.push('…');
        }
        text
    };
    line.message = tidy(&line.message);
    for value in line.fields.values_mut() {
        let text = plain(value);
        *value =
            Some(tidy(&text)).filter(|tidied| *tidied != text).map_or(value.take(), Value::from);
    }
}

struct Fields<'a>(&'a mut LogLine);

impl Fields<'_> {
    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        match field.name() {
            "message" => self.0.message = plain(&value.into()),
            name => drop(self.0.fields.insert(name.to_owned(), value.into())),
        }
    }
}

impl Visit for Fields<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, value);
    }
}
