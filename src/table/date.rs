//! Dates as people write them, to `YYYY-MM-DD`.

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

type Date = (u32, u32, u32);

/// Whether a file has dates that can only be day first, and dates that can only be month first.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DateOrder {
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
        let (year, month, day) = match readings(text) {
            (None, None) => return Err("is not a date"),
            (Some(date), None) | (None, Some(date)) => date,
            (Some(date), Some(other)) if date == other => date,
            (Some(date), _) if self.day_first && !self.month_first => date,
            (_, Some(date)) if self.month_first && !self.day_first => date,
            _ => return Err("may be day first or month first"),
        };
        Ok(format!("{year:04}-{month:02}-{day:02}"))
    }
}

/// Whether a text is `YYYY-MM-DD`, and a day that a table can hold.
pub(crate) fn is_day(text: &str) -> bool {
    let fits =
        |(at, byte): (usize, u8)| if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() };
    let number = |digits: &str| digits.parse().unwrap_or(0);
    text.len() == 10
        && text.bytes().enumerate().all(fits)
        && valid((number(&text[..4]), number(&text[5..7]), number(&text[8..]))).is_some()
}

/// The date if the day comes first, and if the month does.
fn readings(text: &str) -> (Option<Date>, Option<Date>) {
    let text = without_time(text);
    let words = text.split(|c: char| !c.is_ascii_alphabetic());
    let month_of =
        |word: &str| MONTHS.iter().position(|it| word.get(..3).is_some_and(|w| w.eq_ignore_ascii_case(it)));
    let named = words.filter_map(month_of).next().map(|index| index as u32 + 1);
    let parts: Vec<&str> =
        text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let number = |part: &str| part.parse::<u32>().ok();
    let date = |year: &str, month: Option<u32>, day: &str| {
        let century = if year.len() == 2 { 2000 } else { 0 };
        valid((number(year)? + century, month?, number(day)?))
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

fn without_time(text: &str) -> String {
    let Some((before, after)) = text.split_once(':') else { return text.into() };
    // `date` prints the year after the time.
    let year = after.rsplit(' ').next().filter(|end| end.len() == 4 && end.starts_with("20")).unwrap_or("");
    format!("{} {year}", before.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// A spreadsheet's day number, or Unix time in seconds or milliseconds.
fn counted_days(digits: &str) -> Option<Date> {
    const SPREADSHEET_DAYS_TO_1970: u64 = 25_569;
    let number: u64 = digits.parse().ok()?;
    let mut days = match digits.len() {
        5 => number.checked_sub(SPREADSHEET_DAYS_TO_1970)?,
        10 => number / 86_400,
        13 => number / 86_400_000,
        _ => return None,
    } as u32;
    for (year, month) in (1970..2200).flat_map(|year| (1..=12).map(move |month| (year, month))) {
        match days.checked_sub(days_in(year, month)) {
            Some(rest) => days = rest,
            None => return valid((year, month, days + 1)),
        }
    }
    None
}

fn days_in(year: u32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year.is_multiple_of(4) && year != 2100),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn valid(date @ (year, month, day): Date) -> Option<Date> {
    let real = (1970..2200).contains(&year)
        && (1..=12).contains(&month)
        && (1..=days_in(year, month)).contains(&day);
    real.then_some(date)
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
    fn another_date_settles_the_order() {
        let mut order = DateOrder::default();
        assert_eq!(order.parse("01/02/2024"), Err("may be day first or month first"));
        order.observe("01/13/2024");
        assert_eq!(order.parse("01/02/2024").as_deref(), Ok("2024-01-02"));
        assert_eq!(order.parse("2023-02-29"), Err("is not a date"));
    }
}
