//! A schedule as people write it, and its conversion to and from a row.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use batch_model::schedule::{Calendar, zone};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::repository::ScheduleText;

/// When to run which job.
///
/// ```
/// use batch_core::schedule::{Overlap, Schedule};
///
/// let nightly = Schedule::cron("billing", "30 2 * * *")
///     .zone("America/New_York")
///     .parameter("day", "#{date - 1 day}")
///     .overlap(Overlap::Queue);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Schedule {
    /// Unique among schedules. Left empty, it is made from the task's name.
    #[serde(default)]
    pub name: String,
    /// The name that launches the job.
    pub task: String,
    /// Its times.
    pub when: When,
    /// An IANA time zone. The default is UTC, whatever the host's zone.
    pub zone: Option<String>,
    /// The job's parameters. `#{date}`, `#{time}` and `#{timestamp}` give the scheduled time.
    #[serde(default)]
    pub parameters: BTreeMap<String, String>,
    /// Whether it is kept from firing.
    #[serde(default)]
    pub paused: bool,
    /// What to do about times that passed while no clock ran.
    #[serde(default)]
    pub missed: Missed,
    /// How late a fire may start, such as `2h`. A later one is missed.
    pub deadline: Option<String>,
    /// What to do when an earlier fire of the same task and parameters has not ended.
    #[serde(default)]
    pub overlap: Overlap,
    /// What to do when the job's process dies or shuts down.
    #[serde(default)]
    pub on_crash: OnCrash,
}

/// The times of a [`Schedule`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// A crontab's five fields, or six with seconds first.
    Cron(String),
    /// PEXA's year, month, day, hour, minute and day of week, in which 1 is Sunday.
    Fields(String),
    /// Once, at a date and time.
    At(String),
    /// Once, this long after it is added, such as `7 days`. It is stored as [`At`](Self::At).
    In(String),
}

macro_rules! policies {
    ($($(#[$doc:meta])* $policy:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum $policy { $($(#[$about])* $variant,)* }

        impl fmt::Display for $policy {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word,)* })
            }
        }

        impl FromStr for $policy {
            type Err = crate::Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)*
                    _ => bail!("`{text}` is not one of `{}`", [$($word),*].join("`, `")),
                }
            }
        }
    )*};
}

policies! {
    /// What a schedule does about times that passed while no clock ran. The rest are recorded.
    Missed {
        /// Runs the latest.
        #[default]
        Once = "once",
        /// Runs the latest only if it is at most a minute late.
        Skip = "skip",
        /// Runs the latest 100, in order.
        All = "all",
    }
    /// What a fire does when an earlier one of the same task and parameters has not ended.
    Overlap {
        /// It is recorded as skipped.
        #[default]
        Skip = "skip",
        /// It waits, unless another already does.
        Queue = "queue",
        /// It runs beside the other.
        Allow = "allow",
    }
    /// What becomes of a fire whose process died, or shut down, while its job ran.
    OnCrash {
        /// It stays FAILED or STOPPED until somebody restarts it.
        #[default]
        Fail = "fail",
        /// A clock restarts it from its checkpoint, after up to three crashes.
        Restart = "restart",
    }
}

impl Schedule {
    /// Runs the job `task` at the given times, with the default policies.
    pub fn new(task: impl Into<String>, when: When) -> Self {
        Self {
            name: String::new(),
            task: task.into(),
            when,
            zone: None,
            parameters: BTreeMap::new(),
            paused: false,
            missed: Missed::default(),
            deadline: None,
            overlap: Overlap::default(),
            on_crash: OnCrash::default(),
        }
    }

    /// Runs the job `task` by a cron expression.
    pub fn cron(task: impl Into<String>, expression: impl Into<String>) -> Self {
        Self::new(task, When::Cron(expression.into()))
    }

    /// Sets its name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets its time zone.
    pub fn zone(self, zone: impl Into<String>) -> Self {
        Self { zone: Some(zone.into()), ..self }
    }

    /// Gives the job a parameter.
    pub fn parameter(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters.insert(name.into(), value.to_string());
        self
    }

    /// Sets its policy for missed times.
    pub fn missed(self, missed: Missed) -> Self {
        Self { missed, ..self }
    }

    /// Sets how late a fire may start.
    pub fn deadline(self, deadline: impl Into<String>) -> Self {
        Self { deadline: Some(deadline.into()), ..self }
    }

    /// Sets its policy for overlap.
    pub fn overlap(self, overlap: Overlap) -> Self {
        Self { overlap, ..self }
    }

    /// Sets its policy for crashes.
    pub fn on_crash(self, on_crash: OnCrash) -> Self {
        Self { on_crash, ..self }
    }

    pub(super) fn calendar(&self) -> Result<Calendar> {
        let zone = zone(self.zone.as_deref().unwrap_or("UTC"))?;
        Ok(match &self.when {
            When::Cron(expression) => Calendar::cron(expression, zone)?,
            When::Fields(fields) => Calendar::fields(fields, zone)?,
            When::At(time) | When::In(time) => Calendar::once(time, zone)?,
        })
    }

    pub(super) fn to_text(&self) -> ScheduleText {
        let mut text = ScheduleText {
            name: self.name.clone(),
            zone: self.zone.clone().unwrap_or_default(),
            enabled: flag(!self.paused),
            task: self.task.clone(),
            parameters: serde_json::json!(self.parameters).to_string(),
            missed: self.missed.to_string(),
            deadline: self.deadline.clone().unwrap_or_default(),
            overlap: self.overlap.to_string(),
            on_crash: self.on_crash.to_string(),
            ..ScheduleText::default()
        };
        match &self.when {
            When::Cron(expression) => text.cron.clone_from(expression),
            When::At(time) | When::In(time) => text.once_at.clone_from(time),
            When::Fields(fields) => {
                let columns = text.fields.iter_mut().zip(fields.split_whitespace());
                columns.for_each(|(column, field)| field.clone_into(column));
            }
        }
        text
    }

    pub(super) fn from_text(text: &ScheduleText) -> Result<Self> {
        Ok(Self {
            name: text.name.clone(),
            task: text.task.trim().to_owned(),
            when: when(text)?,
            zone: given(&text.zone),
            parameters: parameters(&text.parameters).context("PARAMETERS")?,
            paused: !is_enabled(text)?,
            missed: policy(&text.missed).context("MISSED")?,
            deadline: given(&text.deadline),
            overlap: policy(&text.overlap).context("OVERLAP")?,
            on_crash: policy(&text.on_crash).context("ON_CRASH")?,
        })
    }
}

pub(super) fn flag(enabled: bool) -> String {
    if enabled { "Y" } else { "N" }.to_owned()
}

fn is_enabled(text: &ScheduleText) -> Result<bool> {
    match text.enabled.trim().to_lowercase().as_str() {
        "y" | "yes" | "true" | "1" => Ok(true),
        "n" | "no" | "false" | "0" => Ok(false),
        _ => bail!("ENABLED cannot be `{}`; give `Y` or `N`", text.enabled),
    }
}

/// Whether the row is paused, whatever else is wrong with it.
pub(super) fn is_paused(text: &ScheduleText) -> bool {
    is_enabled(text).is_ok_and(|enabled| !enabled)
}

fn given(column: &str) -> Option<String> {
    Some(column.trim().to_owned()).filter(|text| !text.is_empty())
}

fn policy<P: Default + FromStr<Err = crate::Error>>(column: &str) -> Result<P> {
    given(column).map_or(Ok(P::default()), |word| word.parse())
}

fn when(text: &ScheduleText) -> Result<When> {
    let fields = text.fields.each_ref().map(|field| given(field));
    match (fields.iter().any(Option::is_some), given(&text.cron), given(&text.once_at)) {
        (false, Some(expression), None) => Ok(When::Cron(expression)),
        (false, None, Some(time)) => Ok(When::At(time)),
        (true, None, None) => {
            // Read as `*`, a forgotten minute would fire sixty times.
            let [_, _, _, hour, minute, _] = &fields;
            ensure!(hour.is_some() && minute.is_some(), "give both AT_HOUR and AT_MINUTE");
            let tidy =
                |field: String| field.split(',').map(str::trim).collect::<Vec<_>>().join(",");
            Ok(When::Fields(fields.map(|field| field.map_or("*".into(), tidy)).join(" ")))
        }
        _ => bail!("give just one of CRON, ONCE_AT and the AT_ fields"),
    }
}

fn parameters(column: &str) -> Result<BTreeMap<String, String>> {
    let Some(json) = given(column) else { return Ok(BTreeMap::new()) };
    // serde's own message may quote a secret.
    let values: BTreeMap<String, serde_json::Value> = serde_json::from_str(&json)
        .map_err(|_| anyhow!(r#"give a JSON object, such as {{"input": "orders.csv"}}"#))?;
    let texts = values.into_iter().filter_map(|(name, value)| match value {
        serde_json::Value::Null => None,
        serde_json::Value::String(text) => Some((name, text)),
        other => Some((name, other.to_string())),
    });
    Ok(texts.collect())
}
