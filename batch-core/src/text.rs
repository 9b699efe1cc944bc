//! Text for people, the same on a terminal and in a page.

use jiff::{SignedDuration, Timestamp};

/// How every message about stored state that cannot be used ends.
pub(crate) const AFRESH: &str = "start afresh with `run --new` or `Launch::afresh`";

/// Control characters, and those that reorder the text around them.
fn is_harmful(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn escape(text: &str, escaped: impl Fn(char) -> String) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut all, c| {
        match is_harmful(c) {
            true => all.push_str(&escaped(c)),
            false => all.push(c),
        }
        all
    })
}

/// The text on one line, with harmful characters spelled out.
pub(crate) fn line(text: &str) -> String {
    escape(text, |c| c.escape_default().to_string())
}

/// The same, but line breaks stay, each followed by `indent`.
pub(crate) fn lines(text: &str, indent: &str) -> String {
    text.split('\n').map(line).collect::<Vec<_>>().join(&format!("\n{indent}"))
}

/// How long something took, or has taken so far.
pub(crate) fn duration(started: Timestamp, ended: Option<Timestamp>) -> String {
    let took = ended.unwrap_or_else(Timestamp::now).duration_since(started);
    match took.max(SignedDuration::ZERO).as_millis() {
        millis @ ..1000 => format!("{millis}ms"),
        ..60_000 => format!("{:.1}s", took.as_secs_f64()),
        _ => format!("{:#}", SignedDuration::from_secs(took.as_secs())),
    }
}
