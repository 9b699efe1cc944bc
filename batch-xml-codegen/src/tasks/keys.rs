//! Looks up a record's keys, and reports those that are unknown, repeated, missing or misshapen.

use std::collections::BTreeMap;

use batch_model::{At, suggest};

use super::parse::{Content, Entry, Record};
use crate::report::Report;
use crate::source::Span;

pub(super) struct Keys<'a> {
    /// What the record is, for messages.
    owner: &'static str,
    at: Span,
    entries: BTreeMap<&'a str, &'a Entry>,
    /// The keys that unknown ones probably meant.
    misspelt: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    pub(super) fn of(
        record: &'a Record,
        owner: &'static str,
        at: Span,
        report: &mut Report,
    ) -> Self {
        let mut entries = BTreeMap::new();
        for entry in record {
            let first = *entries.entry(entry.key.text.as_str()).or_insert(entry);
            if first.key.at != entry.key.at {
                let comma =
                    if entry.key.text == "task_name" { "; a comma separates tasks" } else { "" };
                report.error(entry.key.at, format!("`{}` is given twice{comma}", entry.key.text));
            }
        }
        Self { owner, at, entries, misspelt: Vec::new() }
    }

    /// Reports any other key.
    pub(super) fn only(mut self, known: &[&'static str], report: &mut Report) -> Self {
        for (key, entry) in self.entries.iter().filter(|(key, _)| !known.contains(key)) {
            let meant = suggest(key, known.iter().copied());
            let hint = match meant {
                Some(meant) => format!("; did you mean `{meant}`?"),
                None => format!("; it takes `{}`", known.join("`, `")),
            };
            self.misspelt.extend(meant);
            report.error(entry.key.at, format!("{} has no `{key}`{hint}", self.owner));
        }
        self
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &'a Entry> {
        self.entries.values().copied()
    }

    pub(super) fn get(&self, key: &str) -> Option<&'a Entry> {
        self.entries.get(key).copied()
    }

    pub(super) fn require(&self, key: &str, report: &mut Report) -> Option<&'a Entry> {
        let found = self.get(key);
        if found.is_none() && !self.misspelt.contains(&key) {
            report.error(self.at, format!("{} needs `{key}`", self.owner));
        }
        found
    }
}

impl Entry {
    pub(super) fn text(&self, report: &mut Report) -> Option<&At<Span>> {
        let Content::Text(text) = &self.value else { return self.misshapen("", " \"..\"", report) };
        Some(text)
    }

    pub(super) fn name(&self, report: &mut Report) -> Option<At<Span>> {
        let At { text, at } = self.text(report)?;
        if text.trim().is_empty() {
            report.error(*at, format!("`{}` is empty", self.key.text));
            return None;
        }
        Some(At::new(text.trim(), *at))
    }

    pub(super) fn block(&self, report: &mut Report) -> Option<&Record> {
        let Content::Block(record) = &self.value else {
            return self.misshapen("(", " ..)", report);
        };
        Some(record)
    }

    pub(super) fn list(&self, report: &mut Report) -> Option<&[Record]> {
        let Content::List(records) = &self.value else {
            return self.misshapen("[", " ..]", report);
        };
        if records.is_empty() {
            report.error(self.key.at, format!("`{}` is empty", self.key.text));
            return None;
        }
        Some(records)
    }

    fn misshapen<T>(&self, before: &str, after: &str, report: &mut Report) -> Option<T> {
        report.error(self.key.at, format!("write this as `{before}{}{after}`", self.key.text));
        None
    }
}
