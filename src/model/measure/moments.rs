//! Intervals that are known by their day and time, as those of `history` are.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::claim::SAME_WITHIN;
use super::estimate::Over;
use super::pairing::{Columns, Pair, columns, join};
use super::row::{FEWEST_UNITS, Row, add};
use super::study::Study;
use super::units::Units;
use crate::dataset::Covers;
use crate::stats::{self, ChangePoint, Cycle, Point};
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
pub(crate) fn times(study: &Study, rows: &[Row]) -> Option<Vec<i64>> {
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
pub(crate) fn of(study: &Study, rows: &[Row]) -> Option<Vec<Moment>> {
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

/// What two configs are compared on, where they ran side by side.
pub(crate) struct Shared {
    /// From the last step on, since a mean across one describes neither the time before it nor the time after.
    pub intervals: Vec<Columns>,
    /// With those before the step.
    pub count: usize,
    pub step: Option<Step>,
}

/// A step in the ratio of two configs.
pub(crate) struct Step {
    /// In Unix seconds.
    pub time: i64,
    /// Candidate over base, up to it.
    pub ratio_before: f64,
}

/// The intervals that two configs share, or `None` if they ran at different times. An interval has one weight on both
/// sides, so that a canary gains nothing from getting its traffic at an easy hour.
pub(crate) fn shared(study: &Study, sides: [&[Moment]; 2]) -> Option<Shared> {
    let weighed = |sides: [&[Moment]; 2]| {
        let [[base], [candidate]] = sides else { return None };
        let weight = (base.sums[1].recip() + candidate.sums[1].recip()).recip();
        Some((base.time, columns([weight * base.level(), weight], [weight * candidate.level(), weight])))
    };
    let (times, mut intervals): (Vec<i64>, Vec<Columns>) =
        join(sides, |moment| moment.time).filter_map(weighed).unzip();
    let count = intervals.len();
    (count > 0 && count as f64 >= SHARED * sides[0].len().min(sides[1].len()) as f64).then_some(())?;
    let ratio = |(&time, &sums): (&i64, &Columns)| {
        let pair = Pair::of(sums);
        Moment { time, sums: [pair.ratio() * pair.base_cost, pair.base_cost] }
    };
    let ratios = Vec::from_iter(times.iter().zip(&intervals).map(ratio));
    let is_clear = |it: &&ChangePoint| it.margin.centre.abs() > it.margin.half_width().max(SAME_WITHIN);
    let found = if may_step(&ratios) { steps(study, &ratios, Cycle::None) } else { vec![] };
    let step = found.iter().rfind(is_clear).map(|it| {
        let before = Vec::from_iter(intervals.drain(..it.at));
        Step { time: times[it.at], ratio_before: Pair::total(&before).ratio() }
    });
    Some(Shared { intervals, count, step })
}

/// Whether the levels before and after some moment are far enough apart to be worth the slow test.
fn may_step(moments: &[Moment]) -> bool {
    let (all, mut before) = (moments.iter().map(|it| it.sums).fold([0.0; 2], add), [0.0; 2]);
    moments[..moments.len().saturating_sub(2)].iter().any(|moment| {
        before = add(before, moment.sums);
        let after = (all[0] - before[0]) / (all[1] - before[1]);
        (after * before[1] / before[0]).ln().abs() >= SAME_WITHIN
    })
}

/// The steps in the logarithm of the level, or else the likeliest one.
pub(crate) fn steps(study: &Study, moments: &[Moment], cycle: Cycle) -> Vec<ChangePoint> {
    // Beyond the usual traffic, more rounds say no more: what is left is the mix of prompts.
    let usual = stats::mean(moments.iter().map(|it| it.sums[1].ln())).exp();
    let point =
        |it: &Moment| Point { time: it.time, value: it.level().ln(), weight: (it.sums[1] / usual).min(1.0) };
    stats::change_points(&Vec::from_iter(moments.iter().map(point)), cycle, &study.resampling)
}

/// Neighbouring intervals are alike, so they are added up in blocks, as the lines of a log are.
pub(crate) fn in_blocks(intervals: &[Columns]) -> Units<4> {
    let count =
        ((intervals.len() as f64).sqrt().round() as usize).max(FEWEST_UNITS).min(intervals.len() / 2).max(1);
    let mut sums = vec![[0.0; 4]; count];
    for (index, &own) in intervals.iter().enumerate() {
        let sum = &mut sums[index * count / intervals.len()];
        *sum = add(*sum, own);
    }
    Units::plain(Over::Time, sums)
}
