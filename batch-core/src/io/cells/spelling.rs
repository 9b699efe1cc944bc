//! How a file spells numbers and dates. Only what is stated is understood: nothing is guessed.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use jiff::fmt::strtime;

#[derive(Clone, Default)]
pub(crate) struct Spelling {
    decimal: Option<char>,
    thousands: Option<char>,
    times: Vec<String>,
    /// Whether `1.234` could be either a fraction or a thousand.
    doubtful: bool,
}

impl Spelling {
    pub(super) const NUMBER_HINT: &str =
        "; if it has separators, state them with `decimal_separator` and `thousands_separator`";
    pub(super) const TIME_HINT: &str =
        "; if it is not in ISO 8601, state its form with `date_format` or `timestamp_format`";

    pub(crate) fn new(
        decimal: Option<char>,
        thousands: Option<char>,
        times: [&Option<String>; 2],
    ) -> Result<Self> {
        ensure!(
            Some(decimal.unwrap_or('.')) != thousands,
            "`decimal_separator` and `thousands_separator` must differ"
        );
        let times = times.into_iter().flatten().cloned().collect();
        Ok(Self { decimal, thousands, times, doubtful: false })
    }

    /// For a file that may come from a country where the point separates thousands.
    pub(crate) fn doubt_points(&mut self) {
        self.doubtful = self.decimal.is_none() && self.thousands.is_none();
    }

    /// Whether whatever Rust parses as a number means that number.
    #[inline]
    pub(super) fn is_plain(&self, whole: bool) -> bool {
        whole || !(self.doubtful || self.decimal.is_some())
    }

    /// `text` as Rust spells numbers, as far as it follows the stated format.
    pub(super) fn number<'a>(
        &self,
        text: &'a str,
        whole: bool,
    ) -> Result<Cow<'a, str>, &'static str> {
        let decimal = self.decimal.unwrap_or('.');
        let (integer, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let could_be_thousands =
            self.decimal.is_none() && self.thousands.is_none() && is_grouped(text, '.');
        if could_be_thousands && (self.doubtful || whole) {
            return Err(
                "the point in the value could mark decimals or thousands; state `decimal_separator`, and `thousands_separator` if there is one",
            );
        }
        let integer: Cow<str> = match self.thousands {
            Some(mark) if is_grouped(integer, mark) => {
                integer.replace(|c| same_mark(c, mark), "").into()
            }
            _ => integer.into(),
        };
        if integer.contains('.') {
            return Err("the value does not follow `decimal_separator` and `thousands_separator`");
        }
        let drops_fraction =
            fraction.is_empty() || whole && fraction.bytes().all(|digit| digit == b'0');
        Ok(if drops_fraction { integer } else { format!("{integer}.{fraction}").into() })
    }

    /// `text` in ISO 8601, if it follows a stated format.
    pub(super) fn time<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let iso = self.times.iter().find_map(|format| {
            let time = strtime::parse(format, text).ok()?;
            Some(match (time.hour(), time.offset()) {
                (_, Some(offset)) => {
                    time.to_timestamp().ok()?.display_with_offset(offset).to_string()
                }
                (None, None) => time.to_date().ok()?.to_string(),
                (Some(_), None) if time.year().is_none() => time.to_time().ok()?.to_string(),
                (Some(_), None) => time.to_datetime().ok()?.to_string(),
            })
        });
        iso.map_or(text.into(), Cow::Owned)
    }
}

/// Spreadsheets write no-break spaces where people type spaces.
fn same_mark(found: char, mark: char) -> bool {
    found == mark || found.is_whitespace() && mark.is_whitespace()
}

/// Whether `mark` splits `integer` into thousands, or into India's lakhs and crores.
fn is_grouped(integer: &str, mark: char) -> bool {
    let mut groups = integer.trim_start_matches(['+', '-']).split(|c| same_mark(c, mark));
    let digits = |group: &str, least| {
        (least..=3).contains(&group.len()) && group.bytes().all(|byte| byte.is_ascii_digit())
    };
    groups.next().is_some_and(|first| digits(first, 1) && !first.starts_with('0'))
        && groups.next_back().is_some_and(|last| digits(last, 3))
        && groups.all(|group| digits(group, 2))
}
