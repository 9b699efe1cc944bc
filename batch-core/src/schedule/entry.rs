//! Converts a schedule to and from its row, in which people may have written anything.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use batch_model::schedule::{Calendar, zone};

use super::{Schedule, When};
use crate::Result;
use crate::operator::scheduling::ScheduleText;

impl Schedule {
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
