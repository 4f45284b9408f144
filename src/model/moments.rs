//! Intervals that are known by their day and time, as those of `history` are.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::estimate::{Over, Units};
use super::pairing::{Columns, columns, join};
use super::row::{FEWEST_UNITS, Row, add};
use super::study::Study;
use crate::dataset::Covers;
pub(crate) use crate::stats::{DAY, HOUR};

/// Two configs are compared interval by interval when they share this much of the shorter one's.
const SHARED: f64 = 0.5;

/// The rows of a config that start at one time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    /// In Unix seconds.
    pub time: i64,
    /// Tokens and rounds.
    pub sums: [f64; 2],
}

impl Moment {
    pub fn level(&self) -> f64 {
        self.sums[0] / self.sums[1]
    }
}

/// The time of each row, unless one is no interval or has none.
pub(super) fn times(study: &Study, rows: &[Row]) -> Option<Vec<i64>> {
    let mut days = HashMap::default();
    let time = |row: &Row| {
        let (date, time) = row.date.zip(row.time).filter(|_| row.covers == Covers::Interval)?;
        let midnight =
            || TimeZone::UTC.to_timestamp(study.dataset.strings.get(date).parse::<Date>().ok()?.into()).ok();
        Some((*days.entry(date).or_insert_with(midnight))?.as_second() + time.seconds())
    };
    rows.iter().map(time).collect()
}

/// In order of time. `None` unless the rows are such intervals, and some of them drafted.
pub(super) fn of(study: &Study, rows: &[Row]) -> Option<Vec<Moment>> {
    let mut sums = BTreeMap::new();
    for (time, row) in times(study, rows)?.into_iter().zip(rows) {
        let Some([accepted, rounds]) = row.kept() else { continue };
        let sum = sums.entry(time).or_insert([0.0; 2]);
        *sum = add(*sum, [accepted + rounds, rounds]);
    }
    (!sums.is_empty()).then(|| sums.into_iter().map(|(time, sums)| Moment { time, sums }).collect())
}

/// `2026-03-01 14:10`.
pub(crate) fn written(time: i64) -> String {
    let pattern = if time % 60 == 0 { "%F %H:%M" } else { "%F %T" };
    Timestamp::from_second(time).unwrap_or_default().strftime(pattern).to_string()
}

/// The intervals that two configs share, or `None` if they ran at different times. An interval has one weight on both
/// sides, so that a canary gains nothing from getting its traffic at an easy hour.
pub(super) fn shared(sides: [&[Moment]; 2]) -> Option<Vec<Columns>> {
    let weighed = |sides: [&[Moment]; 2]| {
        let [[base], [candidate]] = sides else { return None };
        let weight = (base.sums[1].recip() + candidate.sums[1].recip()).recip();
        Some(columns([weight * base.level(), weight], [weight * candidate.level(), weight]))
    };
    let shared = Vec::from_iter(join(sides, |moment| moment.time).filter_map(weighed));
    (shared.len() as f64 >= SHARED * sides[0].len().min(sides[1].len()) as f64).then_some(shared)
}

/// Neighbouring intervals are alike, so they are added up in blocks, as the lines of a log are.
pub(super) fn in_blocks(intervals: &[Columns]) -> Units<4> {
    let count =
        ((intervals.len() as f64).sqrt().round() as usize).max(FEWEST_UNITS).min(intervals.len() / 2).max(1);
    let mut sums = vec![[0.0; 4]; count];
    for (index, &own) in intervals.iter().enumerate() {
        let sum = &mut sums[index * count / intervals.len()];
        *sum = add(*sum, own);
    }
    Units { over: Over::Time, sums }
}
