//! One line of a log, as plain data.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

/// One event. Its text is as the job wrote it, but for secrets: escape it before showing it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LogLine {
    /// Its place among the execution's stored lines, from 1, once it is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
    /// When it happened.
    pub time: Timestamp,
    /// `ERROR`, `WARN`, `INFO`, `DEBUG` or `TRACE`.
    pub level: String,
    /// The job's name, unless the event is from outside any job.
    pub job: Option<String>,
    /// The job execution's id, likewise.
    pub execution: Option<i64>,
    /// The step, or partition, that was running.
    pub step: Option<String>,
    /// The module that wrote it.
    pub target: String,
    /// What it says.
    pub message: String,
    /// Its other fields.
    pub fields: BTreeMap<String, serde_json::Value>,
}

impl LogLine {
    /// An event of this moment, from outside any job.
    pub(crate) fn new(level: tracing::Level, target: &str, message: String) -> Self {
        Self {
            number: None,
            time: super::now(),
            level: level.to_string(),
            job: None,
            execution: None,
            step: None,
            target: target.to_owned(),
            message,
            fields: BTreeMap::new(),
        }
    }

    /// The message, then each field as `name=value`.
    pub fn text(&self) -> String {
        let fields = self.fields.iter().map(|(name, value)| format!(" {name}={}", plain(value)));
        (self.message.clone() + &fields.collect::<String>()).trim_start().to_owned()
    }
}

/// A value without JSON's quotes.
pub(crate) fn plain(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
