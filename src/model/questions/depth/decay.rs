//! How fast logit alpha falls along the draft.

use rayon::prelude::*;
use serde::Serialize;

use crate::acceptance::Projection;
use crate::model::measure::positions::sound_positions;
use crate::model::measure::row::{FEWEST_UNITS, Row, by_unit};
use crate::stats;

/// In logits a position. Several depths may show a gain, where easy tokens come in runs.
const DECAYS: (f64, f64) = (-0.5, 2.0);
/// Requests are pooled in this many bins of acceptance, so that the search costs the same for any number.
const BINS: f64 = 1024.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DecaySource {
    Depths,
    Positions,
    /// Totals at one depth show no decay, so deeper drafts give at most the projection.
    Assumed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Decay {
    pub per_position: f64,
    pub from: DecaySource,
}

/// Each measured depth with its rows.
pub(super) fn decay(measured: &[(usize, Vec<Row>)]) -> Decay {
    match measured {
        [(depth, rows)] => match from_positions(*depth, rows) {
            Some(per_position) => Decay { per_position, from: DecaySource::Positions },
            None => Decay { per_position: 0.0, from: DecaySource::Assumed },
        },
        _ => Decay { per_position: from_depths(measured), from: DecaySource::Depths },
    }
}

/// Accepted tokens and rounds, pooled over requests that accept alike.
fn binned<'r, 'a: 'r>(depth: usize, rows: impl Iterator<Item = &'r Row<'a>>) -> Vec<[f64; 2]> {
    let mut bins = vec![[0.0; 2]; BINS as usize + 1];
    for [accepted, rounds] in rows.filter_map(Row::kept) {
        let bin = &mut bins[((accepted / rounds / depth as f64).min(1.0) * BINS) as usize];
        *bin = [bin[0] + accepted, bin[1] + rounds];
    }
    bins.retain(|bin| bin[1] > 0.0);
    bins
}

/// The decay at which each depth best predicts the others, on the prompts that all of them share.
fn from_depths(measured: &[(usize, Vec<Row>)]) -> f64 {
    let units = measured.iter().flat_map(|(_, rows)| by_unit(rows).map(|rows| rows[0].unit));
    let last_unit = measured.iter().filter_map(|(_, rows)| Some(rows.last()?.unit)).max();
    // For each unit, the number of depths that ran it.
    let mut seen = vec![0; last_unit.map_or(0, |unit| unit as usize + 1)];
    units.for_each(|unit| seen[unit as usize] += 1);
    let shares_enough = seen.iter().filter(|&&depths| depths == measured.len()).count() >= FEWEST_UNITS;
    let is_used = |row: &&Row| !shares_enough || seen[row.unit as usize] == measured.len();
    let bins: Vec<_> = measured
        .par_iter()
        .map(|(depth, rows)| (*depth, binned(*depth, rows.iter().filter(is_used))))
        .collect();
    let deepest = measured.iter().map(|it| it.0).max().unwrap_or(1);
    let error = |decay: f64| {
        let projection = Projection::new(decay, deepest);
        // Each request keeps its tokens, so this is the log of tokens per round, up to the tokens' total.
        let predict = |(from, bins): &(usize, Vec<[f64; 2]>), to: usize| {
            let tokens_per_round = |[accepted, rounds]: [f64; 2]| {
                1.0 + projection.accepted_per_round(projection.level(accepted / rounds, *from), to)
            };
            let rounds: f64 = bins.iter().map(|&bin| (bin[0] + bin[1]) / tokens_per_round(bin)).sum();
            (bins.iter().flatten().sum::<f64>() / rounds).ln()
        };
        let miss = |target: &(usize, _)| {
            let actual = predict(target, target.0);
            bins.iter().map(|source| (predict(source, target.0) - actual).powi(2)).sum::<f64>()
        };
        bins.iter().map(miss).sum::<f64>()
    };
    stats::least(error, DECAYS)
}

/// The decay that gives the counted Σ position × rounds reaching it.
fn from_positions(depth: usize, rows: &[Row]) -> Option<f64> {
    let counted = || rows.iter().filter_map(|row| Some((row, sound_positions(row)?)));
    (depth > 1 && counted().next().is_some()).then_some(())?;
    let observed: f64 = counted()
        .flat_map(|it| it.1.iter().enumerate())
        .map(|(position, &count)| position as f64 * count as f64)
        .sum();
    let bins = binned(depth, counted().map(|it| it.0));
    let predicted = |decay: f64| {
        let projection = Projection::new(decay, depth);
        let moment = |&[accepted, rounds]: &[f64; 2]| {
            let level = projection.level(accepted / rounds, depth);
            (1..depth)
                .map(|before| accepted - rounds * projection.accepted_per_round(level, before))
                .sum::<f64>()
        };
        bins.iter().map(moment).sum::<f64>()
    };
    let decay = stats::least(|decay| (predicted(decay) - observed).abs(), (0.0, DECAYS.1));
    Some(if predicted(0.0) <= observed { 0.0 } else { decay })
}
