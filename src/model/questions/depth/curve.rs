//! Tokens per round at every depth up to twice the deepest that was measured.

use rayon::prelude::*;
use serde::Serialize;

use super::decay::{Decay, DecaySource, decay};
use crate::acceptance::Projection;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::levels::tokens_per_round;
use crate::model::measure::measured::Measured;
use crate::model::measure::row::{Row, split_by};
use crate::model::measure::study::{Config, Study};
use crate::model::measure::units::{UnitSums, Units};
use crate::sorting::ShortList;

/// No drafter is run deeper, and a curve has a point for each depth.
const DEEPEST: f32 = 64.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct DepthPoint {
    pub depth: usize,
    pub tokens_per_round: Estimate,
    pub measured: bool,
    /// The measured depth that a projection starts from.
    pub from: usize,
    /// Set where decay is unknown, so that the projection errs to one side.
    pub bound: Option<Bound>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bound {
    AtLeast,
    AtMost,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DepthCurve {
    pub points: Vec<DepthPoint>,
    pub decay: Option<Decay>,
}

/// The curve of one drafter. Trees, and drafters that pick their own length, get measured points only.
pub(super) fn curve<'a>(
    study: &Study<'a>,
    sweep: &[Config<'a>],
    results: &[Measured],
) -> (Vec<DepthPoint>, Option<Decay>) {
    let whole = |row: &Row| {
        row.setting.filter(|it| f32::from(*it as u8) == *it && *it <= DEEPEST).map(|it| it as usize)
    };
    let mut measured = split_by(sweep.iter().flat_map(Config::drafting), whole);
    measured.iter_mut().for_each(|(_, rows)| rows.sort_by_key(|row| row.unit));
    let point = |&(depth, ref rows): &(usize, Vec<Row<'a>>)| {
        // Mostly a depth is one config, whose interval is known already.
        let has_all_rows = |config: &Config| {
            config.setting == Some(depth as f64) && config.idle == 0 && config.requests.len() == rows.len()
        };
        let tokens_per_round = match sweep.iter().position(has_all_rows) {
            Some(config) => results[config].levels.tokens_per_round?,
            None => tokens_per_round(study, rows)?,
        };
        Some(DepthPoint { depth, tokens_per_round, measured: true, from: depth, bound: None })
    };
    let mut points: Vec<_> = measured.par_iter().filter_map(point).collect();
    measured.retain(|(_, rows)| rows.iter().any(|row| row.kept().is_some()));
    let is_chain = !sweep
        .iter()
        .any(|config| config.picks_its_length || study.has_flag(config, crate::dataset::flag::TREE));
    let Some(deepest) = measured.last().map(|it| it.0).filter(|_| is_chain) else { return (points, None) };

    let decay = decay(&measured);
    let projection = Projection::new(decay.per_position, 2 * deepest);
    let source = |depth: usize| {
        let distance = |from: &usize| (depth as f64 / *from as f64).ln().abs();
        let reaching = measured.iter().rev().map(|it| it.0).filter(|from| depth <= 2 * from);
        reaching.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    };
    let project = |&(from, ref rows): &(usize, Vec<Row<'a>>)| {
        let is_wanted =
            |&depth: &usize| source(depth) == Some(from) && points.iter().all(|it| it.depth != depth);
        projected(study, &projection, decay, from, rows, &Vec::from_iter((1..=2 * deepest).filter(is_wanted)))
    };
    points.extend(Vec::from_par_iter(measured.par_iter().flat_map_iter(project)));
    points.order_by_key(|point| point.depth);
    (points, Some(decay))
}

/// The points at other `depths` of rows that were measured at the depth `from`.
fn projected<'a>(
    study: &Study<'a>,
    projection: &Projection,
    decay: Decay,
    from: usize,
    rows: &[Row<'a>],
    depths: &[usize],
) -> Vec<DepthPoint> {
    // A request's place among the projection's curves is slow to find, and the same for every depth.
    let tokens_and_place = |row: &Row| {
        row.kept().map(|[accepted, rounds]| (accepted + rounds, projection.level(accepted / rounds, from)))
    };
    let places = Vec::from_iter(rows.iter().take_while(|_| !depths.is_empty()).map(tokens_and_place));
    let point = |&depth: &usize| {
        // Each request keeps its tokens, and takes as many rounds as they would need.
        let moved = |(tokens, place)| {
            let kept = projection.accepted_per_round(place, depth);
            let rounds = tokens / (1.0 + kept);
            [kept * rounds, rounds]
        };
        let mut sums = UnitSums::with_room(rows.len());
        rows.iter().zip(&places).for_each(|(row, place)| sums.add(row, place.map(moved)));
        let units = Units::summed(study, rows, |row| tokens_and_place(row).map(moved), sums)?;
        let accepted = units.count_ratio(Some(depth as f64), Some(1.0), &study.resampling);
        let side = if depth > from { Bound::AtMost } else { Bound::AtLeast };
        let bound = (decay.from == DecaySource::Assumed).then_some(side);
        Some(DepthPoint {
            depth,
            tokens_per_round: accepted.map(|it| 1.0 + it),
            measured: false,
            from,
            bound,
        })
    };
    depths.par_iter().filter_map(point).collect()
}
