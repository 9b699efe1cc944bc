//! When a schedule fires, and what it gives its job.
//!
//! `job!` checks a declared schedule with this, and the clock runs every schedule with it.

mod calendar;
mod fields;
mod placeholders;

use std::fmt;

use jiff::Span;
use jiff::tz::TimeZone;

pub use self::calendar::Calendar;
pub use self::placeholders::fill;
use crate::did_you_mean;

/// What is wrong with part of a schedule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScheduleError(String);

impl fmt::Display for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ScheduleError {}

type Result<T> = std::result::Result<T, ScheduleError>;

/// The time zone with this IANA name.
pub fn zone(name: &str) -> Result<TimeZone> {
    if name.eq_ignore_ascii_case("UTC") {
        return Ok(TimeZone::UTC);
    }
    // These name the host's zone, on which machines may disagree.
    let is_local = ["localtime", "posixrules"].iter().any(|local| name.eq_ignore_ascii_case(local));
    TimeZone::get(name).ok().filter(|zone| !is_local && !zone.is_unknown()).ok_or_else(|| {
        let known: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let hint = match did_you_mean(name, known.iter().map(String::as_str)) {
            _ if known.is_empty() => "; this machine has no time zone database (tzdata)".into(),
            hint if hint.is_empty() => "; give an IANA name, such as `Asia/Tokyo`".into(),
            hint => hint,
        };
        ScheduleError(format!("there is no time zone `{name}`{hint}"))
    })
}

/// A length of time above zero, such as `90s`, `2h 30m` or `7 days`.
pub fn length(text: &str) -> Result<Span> {
    text.trim().parse().ok().filter(|span: &Span| span.is_positive()).ok_or_else(|| {
        ScheduleError(format!("`{text}` is not a length of time, such as `90s`, `2h` or `7 days`"))
    })
}
