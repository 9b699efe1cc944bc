//! Puts the scheduled date and time into a parameter.

use jiff::ZonedDateTime;
use jiff::fmt::strtime;

use super::{Result, ScheduleError, length};

/// `text`, with each `#{date}`, `#{time}` or `#{timestamp}` replaced from `scheduled`.
///
/// An offset and a `strftime` format may follow the name. `#{#}` gives `#`.
///
/// ```
/// let scheduled = "2027-03-01T02:00[UTC]".parse()?;
/// let name = batch_model::schedule::fill("orders-#{date - 1 day:%Y%m%d}.csv", &scheduled)?;
/// assert_eq!(name, "orders-20270228.csv");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn fill(mut text: &str, scheduled: &ZonedDateTime) -> Result<String> {
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("#{") {
        let inside;
        (inside, text) = rest.split_once('}').ok_or(ScheduleError("a `#{` has no `}`".into()))?;
        filled.push_str(before);
        filled.push_str(&placeholder(inside, scheduled)?);
    }
    Ok(filled + text)
}

fn placeholder(inside: &str, scheduled: &ZonedDateTime) -> Result<String> {
    let wrong = |why: &dyn ToString| ScheduleError(format!("`#{{{inside}}}`: {}", why.to_string()));
    let (head, format) = inside.split_once(':').map_or((inside, None), |(a, b)| (a, Some(b)));
    let (name, offset) = head.split_at(head.find(['+', '-']).unwrap_or(head.len()));
    let usual = match name.trim() {
        "date" => "%F",
        "time" => "%T",
        "timestamp" => "%FT%T%:z",
        "#" => return Ok("#".to_owned()),
        _ => return Err(wrong(&"the placeholders are `date`, `time` and `timestamp`")),
    };
    let moved = match offset.split_at_checked(1) {
        Some(("+", span)) => scheduled.checked_add(length(span.trim())?),
        Some((_, span)) => scheduled.checked_sub(length(span.trim())?),
        None => Ok(scheduled.clone()),
    };
    moved.and_then(|moved| strtime::format(format.unwrap_or(usual), &moved)).map_err(|e| wrong(&e))
}
