//! Dates as people write them, to `YYYY-MM-DD`, and their times of day.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use crate::dataset::TimeOfDay;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Whether a file has dates that can only be day first, and dates that can only be month first.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DateOrder {
    day_first: bool,
    month_first: bool,
}

impl DateOrder {
    pub fn observe(&mut self, text: &str) {
        let (day_first, month_first) = readings(text);
        self.day_first |= day_first.is_some() && month_first.is_none();
        self.month_first |= month_first.is_some() && day_first.is_none();
    }

    pub fn parse(self, text: &str) -> Result<String, &'static str> {
        let date = match readings(text) {
            (None, None) => return Err("is not a date"),
            (Some(date), None) | (None, Some(date)) => date,
            (Some(date), Some(other)) if date == other => date,
            (Some(date), _) if self.day_first && !self.month_first => date,
            (_, Some(date)) if self.month_first && !self.day_first => date,
            _ => return Err("may be day first or month first"),
        };
        Ok(date.to_string())
    }
}

/// The day of a time stamp that can be read in only one way.
pub(crate) fn day(stamp: &str) -> Option<String> {
    DateOrder::default().parse(stamp).ok()
}

/// The time of day in a time stamp, in the zone that its date is in.
pub(crate) fn time_of_day(stamp: &str) -> Option<TimeOfDay> {
    let is_no_digit = |c: char| !c.is_ascii_digit();
    let mut numbers = stamp.split(is_no_digit);
    let time = match (stamp.split_once(':'), numbers.next()?, numbers.next()) {
        (Some((before, after)), ..) => {
            let hour: i8 = before.rsplit(is_no_digit).next()?.parse().ok()?;
            let says = |letter: u8| {
                let mut ends = memchr::memchr2_iter(b'm', b'M', stamp.as_bytes());
                ends.any(|end| {
                    stamp.as_bytes()[..end].last().is_some_and(|it| it.eq_ignore_ascii_case(&letter))
                })
            };
            let hour = match (says(b'p'), says(b'a')) {
                (true, _) => hour % 12 + 12,
                (_, true) => hour % 12,
                _ => hour,
            };
            let second = after.get(2..5).and_then(|text| text.strip_prefix(':')?.parse().ok());
            Time::new(hour, after.get(..2)?.parse().ok()?, second.unwrap_or(0), 0).ok()?
        }
        (None, day, Some(time)) if (day.len(), time.len()) == (8, 6) => {
            Time::strptime("%H%M%S", time).ok()?
        }
        (None, digits, _) if digits.len() == 14 => Time::strptime("%H%M%S", &digits[8..]).ok()?,
        (None, unix, _) if matches!(unix.len(), 10 | 13) => {
            TimeZone::UTC.to_datetime(Timestamp::from_second(unix[..10].parse().ok()?).ok()?).time()
        }
        _ => return None,
    };
    Some(time.into())
}

/// The date if the day comes first, and if the month does.
fn readings(text: &str) -> (Option<Date>, Option<Date>) {
    let text = without_time(text);
    let words = text.split(|c: char| !c.is_ascii_alphabetic());
    let month_of =
        |word: &str| MONTHS.iter().position(|it| word.get(..3).is_some_and(|w| w.eq_ignore_ascii_case(it)));
    let named = words.filter_map(month_of).next().map(|index| index as i16 + 1);
    let parts: Vec<&str> =
        text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let number = |part: &str| part.parse::<i16>().ok();
    let date = |year: &str, month: Option<i16>, day: &str| {
        let century = if year.len() == 2 { 2000 } else { 0 };
        let (month, day) = (month?.try_into().ok()?, day.parse().ok()?);
        Date::new(number(year)? + century, month, day).ok().filter(is_plausible)
    };
    let sure = match (named, &parts[..]) {
        (Some(_), [year, day]) if year.len() == 4 => date(year, named, day),
        (Some(_), [day, year, ..]) => date(year, named, day),
        (None, [year, month, day, ..]) if year.len() == 4 => date(year, number(month), day),
        (None, [digits, ..]) if matches!(digits.len(), 8 | 14) => {
            date(&digits[..4], number(&digits[4..6]), &digits[6..8])
        }
        (None, [day, month, year]) if text.contains('.') => date(year, number(month), day),
        (None, [a, b, year]) => return (date(year, number(b), a), date(year, number(a), b)),
        (None, [digits] | [digits, _]) => counted_days(digits),
        _ => None,
    };
    (sure, sure)
}

/// The part of a time stamp that its day is read from.
pub(crate) fn without_time(text: &str) -> Cow<'_, str> {
    let Some((before, after)) = text.split_once(':') else { return text.into() };
    let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
    // `date` prints the year after the time.
    let year = after.rsplit(' ').next().filter(|end| end.len() == 4 && end.starts_with("20"));
    year.map_or(day.into(), |year| format!("{day} {year}").into())
}

/// A spreadsheet's day number, or Unix time in seconds or milliseconds.
fn counted_days(digits: &str) -> Option<Date> {
    const SPREADSHEET_DAYS_TO_1970: i64 = 25_569;
    let number: i64 = digits.parse().ok()?;
    let seconds = match digits.len() {
        5 => (number - SPREADSHEET_DAYS_TO_1970) * 86_400,
        10 => number,
        13 => number / 1000,
        _ => return None,
    };
    Some(TimeZone::UTC.to_datetime(Timestamp::from_second(seconds).ok()?).date()).filter(is_plausible)
}

fn is_plausible(date: &Date) -> bool {
    (1970..2200).contains(&date.year())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_day() {
        let spellings = "2024-03-15|2024/3/15|2024-03-15T23:10:00+02:00|20240315-101500|15.03.2024|15/03/24|\
            3/15/2024 1:05 PM|15-Mar-24|March 15th, 2024|Fri Mar 15 10:00:00 UTC 2024|45366|1710500000.25|1710500000000";
        for text in spellings.split('|') {
            assert_eq!(DateOrder::default().parse(text).as_deref(), Ok("2024-03-15"), "{text}");
        }
    }

    #[test]
    fn unix_times_fall_on_the_right_day() {
        let dates = ["1709164800", "1735689599.9", "1735689600"].map(|it| day(it).unwrap());
        assert_eq!(dates, ["2024-02-29", "2024-12-31", "2025-01-01"]);
    }

    #[test]
    fn another_date_settles_the_order() {
        let mut order = DateOrder::default();
        assert_eq!(order.parse("01/02/2024"), Err("may be day first or month first"));
        order.observe("01/13/2024");
        assert_eq!(order.parse("01/02/2024").as_deref(), Ok("2024-01-02"));
        assert_eq!(order.parse("2023-02-29"), Err("is not a date"));
    }
}
