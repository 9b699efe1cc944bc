//! The instants at which a schedule fires. Each is a whole second.
//!
//! A schedule that names its hours fires once for a time that daylight saving repeats, on the
//! first pass, and once for the times that it removes, just after the gap. One that fires in
//! every hour follows real time.

use std::fmt;
use std::iter::successors;

use croner::Cron;
use croner::parser::{CronParser, CronParserBuilder, FixedTimeRule};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{RoundMode, Timestamp, TimestampRound, Unit, ZonedDateTime};

use super::{Result, ScheduleError, fields};

/// The instants at which a schedule fires. It displays in words.
///
/// ```
/// use batch_model::schedule::{Calendar, zone};
///
/// let mondays = Calendar::fields("* * * 0 0 2", zone("UTC")?)?;
/// let next = mondays.after("2027-01-02T00:00Z".parse()?).next();
/// assert_eq!(next, Some("2027-01-04T00:00Z".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Calendar {
    rule: Rule,
    zone: TimeZone,
}

#[derive(Debug, Clone)]
enum Rule {
    Repeating(Box<Cron>),
    Once(Timestamp),
}

impl Calendar {
    /// A crontab's five fields, or six with seconds first. A day fires if either day field has it.
    pub fn cron(expression: &str, zone: TimeZone) -> Result<Self> {
        let fields: Vec<_> = expression.split_whitespace().collect();
        let (day, weekday) = match fields[..] {
            [nickname] if nickname.starts_with('@') => ("*", "*"),
            [_, _, day, _, weekday] | [_, _, _, day, _, weekday] => (day, weekday),
            _ => {
                return Err(ScheduleError(format!(
                    "`{expression}` has {} fields; a cron expression has five (minute, hour, day, \
                     month, day of week), or six with seconds first",
                    fields.len()
                )));
            }
        };
        // In a crontab a day field that begins with a star, as `*/2` does, narrows the other.
        let both_days = day.starts_with('*') || weekday.starts_with('*');
        Self::repeating(expression, expression, both_days, zone)
    }

    /// PEXA's year, month, day, hour, minute and day of week (1 is Sunday). All must match.
    pub fn fields(fields: &str, zone: TimeZone) -> Result<Self> {
        Self::repeating(fields, &fields::pattern(fields)?, true, zone)
    }

    /// One instant: a date and time with an offset, or without one for the time in `zone`.
    pub fn once(text: &str, zone: TimeZone) -> Result<Self> {
        let local = || first_at_or_after(text.parse().ok()?, &zone);
        let up = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil);
        let instant = text.parse().ok().or_else(local).and_then(|at: Timestamp| at.round(up).ok());
        let instant = instant.filter(|at| at.as_second() >= 0).ok_or_else(|| {
            ScheduleError(format!("`{text}` is not a date and time, such as `2027-01-09 14:30`"))
        })?;
        Ok(Self { rule: Rule::Once(instant), zone })
    }

    fn repeating(written: &str, pattern: &str, both_days: bool, zone: TimeZone) -> Result<Self> {
        let parse = |rule| {
            let parsed =
                parser().dom_and_dow(both_days).fixed_time_rule(rule).build().parse(pattern);
            let why = |error| wrong_field(pattern).unwrap_or_else(|| format!("{error}"));
            parsed.map_err(|error| {
                ScheduleError(format!("`{written}` is not a cron expression: {}", why(error)))
            })
        };
        let mut cron = parse(FixedTimeRule::All)?;
        if cron.pattern.hours.values().len() == 24 {
            cron = parse(FixedTimeRule::SingleValue)?;
        }
        let calendar = Self { rule: Rule::Repeating(cron.into()), zone };
        if calendar.after(Timestamp::UNIX_EPOCH).next().is_none() {
            return Err(ScheduleError(format!("`{written}` names a date that never occurs")));
        }
        Ok(calendar)
    }

    /// The fires after `instant`, earliest first.
    pub fn after(&self, instant: Timestamp) -> impl Iterator<Item = Timestamp> {
        let mut last = instant;
        std::iter::from_fn(move || {
            last = match &self.rule {
                Rule::Once(at) => Some(*at).filter(|at| *at > last)?,
                Rule::Repeating(cron) => {
                    cron.find_next_occurrence(&self.second_of(last)?, false).ok()?.timestamp()
                }
            };
            Some(last)
        })
    }

    /// The fires from `first` to `last`, both included, latest first.
    pub fn back(&self, last: Timestamp, first: Timestamp) -> impl Iterator<Item = Timestamp> {
        let previous = move |from: Timestamp, inclusive: bool| {
            let found = match &self.rule {
                Rule::Once(at) => Some(*at).filter(|at| inclusive && *at <= from)?,
                Rule::Repeating(cron) => cron
                    .find_previous_occurrence(&self.second_of(from)?, inclusive)
                    .ok()?
                    .timestamp(),
            };
            Some(found).filter(|found| *found >= first)
        };
        successors(previous(last, true), move |later| previous(*later, false))
    }

    /// The instant, if there is only one.
    pub fn only_instant(&self) -> Option<Timestamp> {
        match self.rule {
            Rule::Once(at) => Some(at),
            Rule::Repeating(_) => None,
        }
    }

    /// `instant` as the schedule's zone has it.
    pub fn local(&self, instant: Timestamp) -> ZonedDateTime {
        instant.to_zoned_datetime(self.zone.clone())
    }

    fn second_of(&self, instant: Timestamp) -> Option<ZonedDateTime> {
        Some(self.local(Timestamp::from_second(instant.as_second()).ok()?))
    }
}

fn parser() -> CronParserBuilder {
    CronParser::builder().sloppy_ranges(true)
}

/// The parser does not say which field it refuses, so each is tried alone.
fn wrong_field(pattern: &str) -> Option<String> {
    const FIELDS: [(&str, &str); 6] = [
        ("second", "0 to 59"),
        ("minute", "0 to 59"),
        ("hour", "0 to 23"),
        ("day", "1 to 31"),
        ("month", "1 to 12"),
        ("day of week", "0 to 7"),
    ];
    let fields = pattern.split_whitespace().rev().zip((0..FIELDS.len()).rev());
    fields.filter(|_| !pattern.trim().starts_with('@')).find_map(|(field, at)| {
        let (mut alone, (name, range)) = (["*"; FIELDS.len()], FIELDS[at]);
        alone[at] = field;
        parser().build().parse(&alone.join(" ")).err()?;
        Some(format!("the {name} cannot be `{field}`; its values are {range}"))
    })
}

/// The first pass of a repeated time, or the end of the gap that removed one.
fn first_at_or_after(time: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    let earlier = zone.to_ambiguous_timestamp(time).earlier().ok()?;
    if zone.to_datetime(earlier) == time {
        return Some(earlier);
    }
    Some(zone.following(earlier).next()?.timestamp())
}

impl fmt::Display for Calendar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.rule {
            Rule::Repeating(cron) => f.write_str(cron.describe().trim_end_matches('.'))?,
            Rule::Once(at) => write!(f, "Once, at {}", self.local(*at).strftime("%F %T"))?,
        }
        write!(f, " ({})", self.zone.iana_name().unwrap_or("UTC"))
    }
}
