//! PEXA's six fields, as a cron pattern.

use std::ops::RangeInclusive;

use super::{Result, ScheduleError};

/// The pattern, with seconds and years, for "year month day hour minute day-of-week".
pub(super) fn pattern(fields: &str) -> Result<String> {
    let found: Vec<_> = fields.split_whitespace().collect();
    let [year, month, day, hour, minute, weekday] = found[..] else {
        return Err(ScheduleError(format!(
            "`{fields}` has {} fields; give six: year, month, day, hour, minute and day of week",
            found.len()
        )));
    };
    Ok(format!(
        "0 {} {} {} {} {} {}",
        list("minute", minute, 0..=59, 0)?,
        list("hour", hour, 0..=23, 0)?,
        list("day", day, 1..=31, 0)?,
        list("month", month, 1..=12, 0)?,
        // Sunday is 1 here, and 0 in cron.
        list("day of week", weekday, 1..=7, 1)?,
        list("year", year, 1970..=4999, 0)?,
    ))
}

fn list(name: &str, field: &str, range: RangeInclusive<u16>, less: u16) -> Result<String> {
    if field == "*" {
        return Ok(field.to_owned());
    }
    let numbers = field.split(',').map(|number| {
        number.parse().ok().filter(|number| range.contains(number)).map(|n| (n - less).to_string())
    });
    let numbers: Vec<_> = numbers.collect::<Option<_>>().ok_or_else(|| {
        let (least, most) = range.into_inner();
        ScheduleError(format!(
            "the {name} cannot be `{field}`; give `*`, or numbers from {least} to {most} with \
             commas between them"
        ))
    })?;
    Ok(numbers.join(","))
}
