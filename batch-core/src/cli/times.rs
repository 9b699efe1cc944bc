//! Times and ages as people type them.

use anyhow::{Context, ensure};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::Result;

/// The moment that lies an age, such as `30d` or `12h`, in the past.
pub(super) fn ago(age: &str) -> Result<Timestamp> {
    let age: Span = age.parse().ok().context("an age is written as 90m, 12h, 30d, 6mo or 1y")?;
    ensure!(!age.is_negative(), "an age cannot be negative");
    Ok(Timestamp::now().to_zoned_datetime(TimeZone::system()).checked_sub(age)?.timestamp())
}

/// A time with an offset, a local time or date, or an age.
pub(super) fn moment(text: &str) -> Result<Timestamp> {
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(local).or_else(|| ago(text).ok()).context(
        "a time is written as 2027-01-31, 2027-01-31T03:00 or 2027-01-31T03:00Z, or as an age \
         such as 12h or 30d",
    )
}
