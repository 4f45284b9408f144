//! A config's level along intervals of known time: where it stepped, and how it stands among the others.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use rayon::prelude::*;

use super::breakdown::{By, mean_depth};
use super::shift::Shift;
use super::track::{Subject, Track};
use crate::dataset::names::ALL_CONFIGS;
use crate::model::measure::claim::{Claim, SAME_WITHIN};
use crate::model::measure::divide;
use crate::model::measure::estimate::{Estimate, Over};
use crate::model::measure::moments::{self, Moment};
use crate::model::measure::row::{FEWEST_UNITS, Row, add, total};
use crate::model::measure::study::Study;
use crate::stats::{self, Cycle, DAY};

/// A line has about so many points, whatever its length.
const MOST_POINTS: i64 = 170;
/// A config lasts if it has this share of all the intervals.
const LASTING: f64 = 0.9;

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub subject: Subject,
    pub intervals: usize,
    /// The intervals between its first and its last that have no counts.
    pub missing: usize,
    /// The time that one of `points` pools.
    pub point_s: i64,
    pub points: Vec<Level>,
    /// Its level over the median of the other configs in the same intervals, where there are two or more of those.
    pub against_others: Option<Estimate>,
    /// Where that ratio stepped, the time from which it is taken.
    pub since: Option<i64>,
    /// That this ratio is not 1, by enough to matter.
    pub off: Claim,
    /// Its level over its first and its last 24 hours, where it lasts two days.
    pub ends: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Level {
    /// Its start, in Unix seconds.
    pub time: i64,
    pub tokens_per_round: f64,
}

/// A track's moments, if they are enough for a line.
pub(super) fn moments_of(study: &Study, track: &Track) -> Option<Vec<Moment>> {
    moments::of(study, &track.rows).filter(|moments| moments.len() >= FEWEST_UNITS)
}

pub(super) fn timelines(study: &Study, series: &[(&Track, Vec<Moment>)]) -> Vec<Timeline> {
    let mut peers = BTreeMap::<_, Vec<f64>>::new();
    for (track, moments) in series.iter().filter(|it| it.0.subject.config != ALL_CONFIGS) {
        moments
            .iter()
            .for_each(|it| peers.entry((&track.subject.setting, it.time)).or_default().push(it.level()));
    }
    peers.values_mut().for_each(|levels| levels.sort_by(f64::total_cmp));
    let times = || peers.keys().map(|key| key.1);
    let span = times().max().zip(times().min()).map_or(0, |(last, first)| last - first);
    let family = study.resampling.shared_by(series.len().max(1));
    let timeline = |(track, own): &(&Track, Vec<Moment>)| {
        let spacing = stats::spacing(own.iter().map(|it| it.time)).unwrap_or(1);
        let (first, last) = (own[0].time, own[own.len() - 1].time);
        let over = |times: RangeInclusive<i64>| pooled(own.iter().filter(|it| times.contains(&it.time)));
        let point_s = (span / MOST_POINTS / spacing + 1) * spacing;
        let level =
            |own: &[Moment]| Level { time: own[0].time / point_s * point_s, tokens_per_round: pooled(own) };
        let typical = |it: &Moment| {
            let median = median_without(&peers[&(&track.subject.setting, it.time)], it.level())?;
            Some(Moment { sums: [median * it.sums[1], it.sums[1]], ..*it })
        };
        let others =
            Vec::from_iter(own.iter().filter(|_| track.subject.config != ALL_CONFIGS).filter_map(typical));
        let shared = moments::shared(study, [&others, own]);
        let contrast = shared.as_ref().map(|it| divide::of_intervals(study, &it.intervals, &family));
        Timeline {
            subject: track.subject.clone(),
            intervals: own.len(),
            missing: (((last - first) / spacing) as usize + 1).saturating_sub(own.len()),
            point_s,
            points: own.chunk_by(|a, b| a.time / point_s == b.time / point_s).map(level).collect(),
            against_others: contrast.map(|it| it.ratio),
            since: shared.and_then(|it| Some(it.step?.time)),
            off: contrast.map_or(Claim::OPEN, |it| it.claim),
            ends: (last - first >= 2 * DAY)
                .then(|| [over(first..=first + DAY - 1), over(last - DAY + 1..=last)]),
        }
    };
    let mut all = series.par_iter().map(timeline).collect::<Vec<_>>();
    let distance = |it: &Timeline| {
        let matters = |ratio: &Estimate| it.off.differs() && (ratio.value - 1.0).abs() >= SAME_WITHIN;
        it.against_others.filter(matters).map_or(0.0, |it| it.value.ln().abs())
    };
    // A median of two others is pulled along by an odd one, which makes the rest seem half as far off.
    let least = 0.6 * all.iter().map(distance).fold(0.0, f64::max);
    all.iter_mut().filter(|it| distance(it) <= least).for_each(|it| it.off = Claim::OPEN);
    all
}

fn pooled<'m>(moments: impl IntoIterator<Item = &'m Moment>) -> f64 {
    let [tokens, rounds] = moments.into_iter().map(|it| it.sums).fold([0.0; 2], add);
    tokens / rounds
}

/// Where configs take over from each other, as pods do in a deploy, none shows the step. Their sum in each setting does.
pub(super) fn sums<'s, 'a>(series: &[(&Track<'_, 'a>, Vec<Moment>)]) -> Vec<Track<'s, 'a>> {
    let mut settings = BTreeMap::<_, Vec<_>>::new();
    series.iter().for_each(|it| settings.entry(&it.0.subject.setting).or_default().push(it));
    let sum = |(setting, own): (&Option<String>, Vec<&(&Track<'_, 'a>, Vec<Moment>)>)| {
        let times = HashSet::from_iter(own.iter().flat_map(|it| &it.1).map(|it| it.time)).len();
        let lasting = own.iter().filter(|it| it.1.len() as f64 >= LASTING * times as f64).count();
        let subject = Subject { config: ALL_CONFIGS.into(), setting: setting.clone() };
        (2 * lasting < own.len())
            .then(|| Track { subject, rows: own.iter().flat_map(|it| it.0.rows.iter().copied()).collect() })
    };
    settings.into_iter().filter_map(sum).collect()
}

/// Of sorted levels but for one of them. It takes two others.
fn median_without(sorted: &[f64], own: f64) -> Option<f64> {
    let (own, last) = (sorted.partition_point(|&it| it < own), sorted.len().checked_sub(3)? + 1);
    let other = |index: usize| sorted[index + usize::from(index >= own)];
    Some((other(last / 2) + other(last.div_ceil(2))) / 2.0)
}

/// The steps in a track's level, or else the likeliest one.
pub(super) fn shifts(study: &Study, track: &Track, moments: &[Moment]) -> Vec<Shift> {
    let found = moments::steps(study, moments, Cycle::Daily);
    let edges = [vec![0], found.iter().map(|it| it.at).collect(), vec![moments.len()]].concat();
    let times = moments::times(study, &track.rows).unwrap_or_default();
    let shift = |(step, edges): (&stats::ChangePoint, &[usize])| {
        let sides = [&moments[edges[0]..edges[1]], &moments[edges[1]..edges[2]]];
        let rows = sides.map(|side| {
            let within = side[0].time..=side[side.len() - 1].time;
            Vec::from_iter(track.rows.iter().zip(&times).filter(|it| within.contains(it.1)).map(|it| *it.0))
        });
        let length = |rows: &[Row]| {
            let weighed =
                |row: &Row| Some([f64::from(row.prompt_tokens.get()?) * row.kept()?[1], row.kept()?[1]]);
            total(rows, weighed).map(|[sum, rounds]| sum / rounds)
        };
        let change =
            Estimate::from_log(step.margin.centre.exp(), Over::Time, moments.len(), Some(step.margin));
        let names = [sides[0][sides[0].len() - 1], sides[1][0]].map(|it| moments::written(it.time));
        let levels = sides.map(pooled);
        let depths = mean_depth(&rows[0]).zip(mean_depth(&rows[1]));
        Shift {
            periods: Some(sides.map(<[_]>::len)),
            time: Some(sides[1][0].time),
            prompt_tokens: length(&rows[0]).zip(length(&rows[1])).map(Into::into),
            ..Shift::of_total(By::Time, track, names, levels, depths, change)
        }
    };
    found.iter().zip(edges.windows(3)).map(shift).collect()
}
