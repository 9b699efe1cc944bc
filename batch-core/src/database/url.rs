//! Reads database URLs.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::passwords::replace_passwords;
use super::{Dialect, tls};
use crate::Result;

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
            Some(path) => path.trim_prefix("//"),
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
        let options =
            [tls::default_option(dialect, address, &options).as_slice(), &options].concat();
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
