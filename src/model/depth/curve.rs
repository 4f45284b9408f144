//! Tokens per round at every depth up to twice the deepest that was measured.

use std::sync::OnceLock;

use rayon::prelude::*;
use serde::Serialize;

use super::decay::{Decay, DecaySource, decay};
use crate::acceptance::{Level, Projection};
use crate::model::estimate::{Estimate, UnitSums, Units};
use crate::model::levels::{Levels, tokens_per_round};
use crate::model::row::{Row, Rows, split_by};
use crate::model::study::{Config, Study};

/// No drafter is run deeper, and a curve has a point for each depth.
const DEEPEST: f32 = 64.0;

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct DepthPoint {
    pub depth: usize,
    pub tokens_per_round: Estimate,
    pub measured: bool,
    /// The measured depth that a projection starts from.
    #[serde(rename = "from_depth")]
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

pub(in crate::model) type Curve = (Vec<DepthPoint>, Option<Decay>);

/// The curve of one drafter. Trees, and drafters that pick their own length, get measured points only.
pub(super) fn curve<'a>(study: &Study<'a>, sweep: &'a [Config<'a>], levels: &[&Levels]) -> Curve {
    let whole = |row: &Row| {
        row.setting
            .filter(|it| f32::from(*it as u8) == *it && *it <= DEEPEST && !row.drafted_nothing())
            .map(|it| it as usize)
    };
    let depths = |config: &'a Config<'a>| match config.requests.first().and_then(whole) {
        Some(depth) if config.setting.is_some() && config.idle == 0 => {
            vec![(depth, Rows::All(&config.requests))]
        }
        _ => Vec::from_iter(split_by(&config.requests, whole).into_iter().map(|it| (it.0, Rows::Some(it.1)))),
    };
    let mut parts: Vec<_> = sweep.par_iter().flat_map_iter(depths).collect();
    parts.sort_by_key(|it| it.0);
    let mut measured = Vec::new();
    for same in parts.chunk_by_mut(|a, b| a.0 == b.0) {
        let rows = match same {
            [only] => std::mem::replace(&mut only.1, Rows::All(&[])),
            _ => {
                let mut rows = Vec::from_iter(same.iter().flat_map(|it| it.1.iter().copied()));
                rows.sort_by_key(|row| row.unit);
                Rows::Some(rows)
            }
        };
        measured.push((same[0].0, rows));
    }
    let point = |(depth, rows): &(usize, Rows<'a>)| {
        let known = sweep.iter().zip(levels).find(|it| std::ptr::eq(&it.0.requests[..], &rows[..]));
        Some(DepthPoint {
            depth: *depth,
            tokens_per_round: known
                .map_or_else(|| tokens_per_round(study, rows), |it| it.1.tokens_per_round)?,
            measured: true,
            from: *depth,
            bound: None,
        })
    };
    let mut points: Vec<_> = measured.par_iter().filter_map(point).collect();
    measured.retain(|(_, rows)| rows.iter().any(|row| row.kept().is_some()));
    let is_chain = !sweep
        .iter()
        .any(|config| config.picks_its_length || study.has_flag(config, crate::dataset::flag::TREE));
    let Some(deepest) = measured.last().map(|it| it.0).filter(|_| is_chain) else { return (points, None) };

    let decay = decay(&measured);
    let projection = Projection::new(decay.per_position, 2 * deepest);
    let place = |row: &Row, from: usize| {
        row.kept().map(|[accepted, rounds]| (projection.level(accepted / rounds, from), accepted + rounds))
    };
    // Several depths start from the same measured one, whose requests are placed once.
    let placed = Vec::from_iter(measured.iter().map(|_| OnceLock::<Vec<_>>::new()));
    let project = |depth: usize| {
        let distance = |from: usize| (depth as f64 / from as f64).ln().abs();
        let reaching = measured.iter().zip(&placed).rev().filter(|it| depth <= 2 * it.0.0);
        let ((from, rows), placed) = reaching.min_by(|a, b| distance(a.0.0).total_cmp(&distance(b.0.0)))?;
        // Each request keeps its tokens, and takes as many rounds as they would need.
        let moved = |(level, tokens): (Level, f64)| {
            let kept = projection.accepted_per_round(level, depth);
            let rounds = tokens / (1.0 + kept);
            [kept * rounds, rounds]
        };
        let placed = placed.get_or_init(|| rows.iter().map(|row| place(row, *from)).collect());
        let mut sums = UnitSums::new(study, rows);
        rows.iter().zip(placed).for_each(|(row, placed)| sums.add(row, placed.map(moved)));
        let units = Units::from_sums(study, rows, |row| place(row, *from).map(moved), sums)?;
        let accepted = units.count_ratio(Some(depth as f64), &study.resampling);
        let side = if depth > *from { Bound::AtMost } else { Bound::AtLeast };
        let bound = (decay.from == DecaySource::Assumed).then_some(side);
        Some(DepthPoint {
            depth,
            tokens_per_round: accepted.map(|it| 1.0 + it),
            measured: false,
            from: *from,
            bound,
        })
    };
    let wanted = (1..=2 * deepest).into_par_iter().filter(|&depth| points.iter().all(|it| it.depth != depth));
    points.extend(wanted.filter_map(project).collect::<Vec<_>>());
    points.sort_by_key(|point| point.depth);
    (points, Some(decay))
}
