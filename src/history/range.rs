//! The intervals that a history is cut into.

use jiff::Timestamp;

use crate::dataset::words::thousands;
use crate::limits::HISTORY_INTERVALS;

const UNITS: [(&str, i64); 5] = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("w", 604_800)];
/// Far under Prometheus's limit of 11,000 points, so that a reply for many pods stays small.
const PAGE: i64 = 1000;

/// The seconds in `10m` or `1h30m`.
pub(crate) fn duration(text: &str) -> Result<i64, String> {
    let part = |part: &str| {
        let (_, seconds) = UNITS.iter().find(|unit| part.ends_with(unit.0))?;
        Some(i64::from(part[..part.len() - 1].parse::<u32>().ok()?) * seconds)
    };
    let seconds = text.split_inclusive(char::is_alphabetic).map(part).sum::<Option<i64>>();
    seconds.filter(|&it| it > 0).ok_or("expected a length of time, such as 30s, 10m, 1h or 7d".into())
}

/// Unix seconds, from RFC 3339, a day in UTC, Unix time, `now`, or how long ago.
pub(crate) fn moment(text: &str) -> Result<i64, String> {
    let stamp = |text: &str| text.parse::<Timestamp>().ok().map(|it| it.as_second());
    let ago =
        if text == "now" { Ok(0) } else { duration(text.trim_start_matches("now").trim_start_matches('-')) };
    let unix = text.parse::<f64>().ok().filter(|it| it.is_finite()).map(|it| it as i64);
    let moment = unix.or(stamp(text)).or(stamp(&format!("{text}T00:00:00Z")));
    // To the year 2199, as for any date. A larger number is in milliseconds, and a much smaller one a day or a year.
    let moment = moment.or(ago.ok().map(|ago| Timestamp::now().as_second() - ago));
    moment.filter(|it| (100_000_000..7_258_118_400).contains(it)).ok_or(
        "expected a time with its zone (2026-03-01T14:00:00Z), a day (2026-03-01), Unix seconds, `now`, or how long ago (7d)".into(),
    )
}

/// Whole intervals on multiples of the step, so that the rows of two histories fall on the same times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub from: i64,
    pub to: i64,
    pub step: i64,
}

impl Range {
    pub fn new(from: i64, to: i64, step: i64) -> Result<Self, String> {
        let range = Self { from: (from + step - 1) / step * step, to: to / step * step, step };
        match range.intervals() {
            ..1 => {
                Err("there is no whole --step from --from to --to; give an earlier --from or a shorter step"
                    .into())
            }
            1..=HISTORY_INTERVALS => Ok(range),
            _ => Err(format!(
                "the range has over the limit of {} intervals; give a longer --step",
                thousands(HISTORY_INTERVALS as u64)
            )),
        }
    }

    pub fn intervals(self) -> i64 {
        (self.to - self.from) / self.step
    }

    pub fn pages(self) -> impl Iterator<Item = Self> {
        let starts = (self.from..self.to).step_by((PAGE * self.step) as usize);
        starts.map(move |from| Self { from, to: self.to.min(from + PAGE * self.step), ..self })
    }
}

#[test]
fn times_and_pages() {
    assert_eq!(duration("1h30m"), Ok(5400));
    for text in ["2026-03-01T01:00:00+01:00", "2026-03-01", "1772323200"] {
        assert_eq!(moment(text), Ok(1_772_323_200), "{text}");
    }
    assert!((moment("now").unwrap() - moment("7d").unwrap() - 604_800).abs() <= 1);
    for bad in ["", "10", "20260301", "1772323200000", "2026-03-01 14:00", "0m", "5é"] {
        assert!(moment(bad).is_err(), "{bad}");
    }
    let pages = Range::new(1, 25_005, 10).unwrap().pages().map(|it| (it.from, it.to));
    assert_eq!(Vec::from_iter(pages), [(10, 10_010), (10_010, 20_010), (20_010, 25_000)]);
}
