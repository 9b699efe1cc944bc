//! Database URLs, and keeping their passwords out of sight.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::Dialect;
use crate::Result;

/// What is stored and shown in place of a secret.
pub(crate) const MASK: &str = "***";

/// The database that a URL names.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Location {
    File(PathBuf),
    /// SQLite in memory, under a name that the connections of one pool share.
    Memory(String),
    /// The URL as its driver takes it, password and all.
    Server(Dialect, String),
}

impl Location {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let path = match url.split_once(':') {
            Some(("sqlite", path)) => path.strip_prefix("//").unwrap_or(path),
            Some(("postgres" | "postgresql", rest)) => {
                return Ok(Self::Server(Dialect::Postgres, format!("postgres:{rest}")));
            }
            Some(("mysql" | "mariadb", rest)) => {
                return Ok(Self::Server(Dialect::Mysql, format!("mysql:{rest}")));
            }
            Some((scheme, rest)) if rest.starts_with("//") => bail!(
                "cannot open `{scheme}:` databases; give a path, `sqlite:`, `postgres:` or `mysql:`"
            ),
            _ => url,
        };
        ensure!(!path.is_empty(), "the database URL is empty");
        Ok(match path {
            ":memory:" => Self::Memory(format!("batch-{:032x}", fastrand::u128(..))),
            path => Self::File(std::path::absolute(path)?),
        })
    }
}

/// The passwords of the URLs in `text`.
pub(crate) fn passwords(text: &str) -> impl Iterator<Item = &str> {
    password_ranges(text).into_iter().map(|range| &text[range])
}

/// `text`, with the password of each URL in it masked.
pub(crate) fn mask_passwords(text: &str) -> String {
    let mut masked = text.to_owned();
    for range in password_ranges(text).into_iter().rev() {
        masked.replace_range(range, MASK);
    }
    masked
}

/// In order, and apart: `scheme://user:PASSWORD@host` and `?password=PASSWORD`.
fn password_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut from = 0;
    while let Some(found) = text[from..].find("://") {
        let start = from + found + "://".len();
        let end = text[start..].find(char::is_whitespace).map_or(text.len(), |at| start + at);
        let url = &text[start..end];
        // People leave `/` and `@` unescaped in passwords, so the last `@` before the query ends it.
        let first_at = url.find('@').unwrap_or(0);
        let query = url[first_at..].find('?').map_or(url.len(), |at| first_at + at);
        let mut rest = 0;
        if let (Some(colon), Some(at)) = (url.find(':'), url[..query].rfind('@')) {
            let is_port = |text: &str| {
                text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
            };
            if colon < at && !url[..colon].contains('/') && !is_port(&url[colon + 1..at]) {
                ranges.push(start + colon + 1..start + at);
                rest = at;
            }
        }
        let mut at = start + rest;
        for option in url[rest..].split(['?', '&', ';']) {
            if let Some((key, _)) = option.split_once('=')
                && key.to_ascii_lowercase().ends_with("password")
            {
                ranges.push(at + key.len() + 1..at + option.len());
            }
            at += option.len() + 1;
        }
        from = end;
    }
    ranges.retain(|range| !range.is_empty());
    ranges
}
