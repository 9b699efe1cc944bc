//! Finds the passwords of URLs in any text, to keep them out of sight.

use std::ops::Range;

/// What is stored and shown in place of a secret.
pub(crate) const MASK: &str = "***";

/// The passwords of the URLs in `text`.
pub(crate) fn passwords(text: &str) -> impl Iterator<Item = &str> {
    password_ranges(text).into_iter().map(|range| &text[range])
}

/// `text`, with the password of each URL in it masked.
pub(crate) fn mask_passwords(text: &str) -> String {
    replace_passwords(text, |_| MASK.to_owned())
}

pub(super) fn replace_passwords(text: &str, with: impl Fn(&str) -> String) -> String {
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
