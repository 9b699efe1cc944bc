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
    /// Someone else's SQLite file, which keeps its own journal mode.
    Source(PathBuf),
    /// SQLite in memory, under a name that the connections of one pool share.
    Memory(String),
    /// The URL as its driver takes it, password and all.
    Server(Dialect, String),
}

impl Location {
    pub(super) fn parse(url: &str) -> Result<Self> {
        let path = match url.strip_prefix("sqlite:") {
            Some(path) => path.strip_prefix("//").unwrap_or(path),
            None if url.contains("://") => return Self::server(url),
            None => url,
        };
        // Each of these would become a SQLite file with a password in its name.
        let is_setting =
            |word: &str| ["host=", "dbname=", "password="].iter().any(|key| word.starts_with(key));
        ensure!(
            !path.split([' ', ';']).any(is_setting)
                && path
                    .split_once(':')
                    .is_none_or(|(scheme, _)| scheme.parse::<Dialect>().is_err()),
            "a server is named by a URL, such as `postgres://user:password@host/database`"
        );
        ensure!(!path.is_empty(), "the database URL is empty");
        Ok(match path {
            ":memory:" => Self::Memory(format!("batch-{:032x}", fastrand::u128(..))),
            path => Self::File(std::path::absolute(path)?),
        })
    }

    fn server(url: &str) -> Result<Self> {
        ensure!(!url.contains(char::is_whitespace), "a database URL must have `%20` for a space");
        let url = replace_passwords(url, escape_password);
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (address, options) = rest.split_once('?').unwrap_or((rest, ""));
        let options: Vec<_> = options.split('&').filter(|option| !option.is_empty()).collect();
        let dialect = scheme.to_ascii_lowercase().parse()?;
        let options = match dialect {
            Dialect::Sqlite => bail!("write `sqlite:` in lower case"),
            // Of an option that is given twice, the later counts.
            Dialect::Postgres => {
                [&["connect_timeout=10", "keepalives_idle=60"], &*options].concat()
            }
            Dialect::Mysql => {
                // The driver ignores any other, so a misspelt one would go without TLS.
                for key in options.iter().filter_map(|option| option.split('=').next()) {
                    let known = MYSQL_OPTIONS.join("`, `");
                    ensure!(
                        MYSQL_OPTIONS.contains(&key),
                        "a MySQL URL has no option `{key}`; it takes `{known}`"
                    );
                }
                options
            }
        };
        Ok(Self::Server(dialect, format!("{dialect}://{address}?{}", options.join("&"))))
    }
}

const MYSQL_OPTIONS: [&str; 6] =
    ["ssl_mode", "ssl_ca", "ssl_cert", "ssl_key", "unix_socket", "local_infile"];

/// Escapes what a driver would take for the password's end, and then quote as a host or port.
fn escape_password(password: &str) -> String {
    let is_escape = |at: usize| {
        let digits = password.as_bytes().get(at + 1..at + 3);
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit) && digits != b"00")
    };
    let escaped = password.bytes().enumerate().map(|(at, byte)| {
        match byte.is_ascii_alphanumeric() || byte == b'%' && is_escape(at) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        }
    });
    escaped.collect()
}

/// The passwords of the URLs in `text`.
pub(crate) fn passwords(text: &str) -> impl Iterator<Item = &str> {
    password_ranges(text).into_iter().map(|range| &text[range])
}

/// `text`, with the password of each URL in it masked.
pub(crate) fn mask_passwords(text: &str) -> String {
    replace_passwords(text, |_| MASK.to_owned())
}

fn replace_passwords(text: &str, with: impl Fn(&str) -> String) -> String {
    let mut replaced = text.to_owned();
    for range in password_ranges(text).into_iter().rev() {
        replaced.replace_range(range.clone(), &with(&text[range]));
    }
    replaced
}

/// In order, and apart: `scheme://user:PASSWORD@host` and `?password=PASSWORD`.
fn password_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut from = 0;
    while let Some(found) = text[from..].find("://") {
        let start = from + found + "://".len();
        let end = start + url_length(&text[start..]);
        let url = &text[start..end];
        // People leave `/` and `@` unescaped in passwords, so the last `@` before the query ends it.
        let first_at = url.find('@').unwrap_or(0);
        let query = url[first_at..].find('?').map_or(url.len(), |at| first_at + at);
        let mut rest = 0;
        if let (Some(colon), Some(at)) = (url.find(':'), url[..query].rfind('@')) {
            // `host:80/@name` has no password; but a database's name never holds `@`.
            let names_database = ["postgres", "postgresql", "mysql", "mariadb"]
                .iter()
                .any(|scheme| text[..from + found].ends_with(scheme));
            let is_port = |text: &str| {
                let port = text.split_once(['/', '?']).map(|(port, _)| port.parse::<u16>());
                port.is_some_and(|port| port.is_ok()) && (!names_database || text.contains('?'))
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

/// A URL ends at white space, or where the next one of a list begins.
fn url_length(text: &str) -> usize {
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let is_scheme = |letter: char| letter.is_ascii_alphanumeric() || "+-".contains(letter);
    let mut before_each =
        word.match_indices("://").map(|(at, _)| word[..at].trim_end_matches(is_scheme));
    let before_next = before_each.find(|before| before.ends_with([',', ';', '|', '"', '\'', '=']));
    before_next.map_or(word.len(), |before| before.len() - 1)
}
