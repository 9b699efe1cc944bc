//! Decides what becomes of the times of one row that have come. It touches no database.

use batch_model::schedule::Calendar;
use jiff::Timestamp;

use super::task::Task;
use super::{Missed, second};
use crate::Result;
use crate::operator::scheduling::{FireRow, FireState, ScheduleRow};

/// How many times of one row a tick runs, or records one by one.
const MOST: usize = 100;

pub(super) const PAST_DEADLINE: &str = "it was too late to start";

pub(super) struct Due {
    /// Oldest first; each is waiting or missed.
    pub(super) fires: Vec<FireRow>,
    pub(super) next: Option<Timestamp>,
}

/// A row that is new, resumed or given other times begins at `from`, and never reaches back.
pub(super) fn due(task: &Task, row: &ScheduleRow, from: Timestamp, now: Timestamp) -> Result<Due> {
    let missed = |at, reason: &str| -> Result<FireRow> {
        Ok(FireRow { state: FireState::Missed, reason: Some(reason.into()), ..task.fire(at)? })
    };
    let (calendar, mut fires, mut first) = (&task.calendar, Vec::new(), row.next_fire);
    if row.is_retimed() {
        if let Some(left) = row.next_fire.filter(|left| *left < from) {
            fires.push(missed(left, "the schedule was paused or changed before a clock came")?);
        }
        if task.schedule.paused {
            return Ok(Due { fires, next: None });
        }
        if let Some(past) = calendar.only_instant().filter(|only| *only < from) {
            fires.push(missed(past, "it had passed when the schedule was added or resumed")?);
        }
        first = calendar.after(second(from, -1)).next();
    }
    let Some(first) = first.filter(|first| *first <= now) else {
        return Ok(Due { fires, next: first });
    };

    let first = under_todays_rules(calendar, first);
    let mut times: Vec<_> = calendar.back(now, first).take(MOST + 1).collect();
    if let Some(last) = times.drain(times.len().min(MOST)..).next() {
        fires.push(missed(first, &format!("no clock started it, or any time up to {last}"))?);
    }
    for (later, at) in times.into_iter().enumerate().rev() {
        let fire = task.fire(at)?;
        fires.push(if later > 0 && task.schedule.missed != Missed::All {
            missed(at, "no clock started it before the next time came")?
        } else if fire.expires_at.is_some_and(|deadline| now > deadline) {
            missed(at, PAST_DEADLINE)?
        } else {
            fire
        });
    }
    Ok(Due { fires, next: calendar.after(now).next() })
}

/// A stored time was worked out under the zone's rules of its day. If they have since moved it to
/// an earlier instant, that one is due.
fn under_todays_rules(calendar: &Calendar, stored: Timestamp) -> Timestamp {
    const GREATEST_SHIFT: i64 = 3 * 3600;
    let is_nearest = |earlier: &Timestamp| {
        let as_far = second(stored, stored.as_second() - earlier.as_second());
        *earlier == stored || calendar.after(stored).next().is_none_or(|later| later >= as_far)
    };
    let earlier = calendar.back(stored, second(stored, -GREATEST_SHIFT)).next();
    earlier.filter(is_nearest).unwrap_or(stored)
}
