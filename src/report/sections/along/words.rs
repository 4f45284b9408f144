//! What the sentences, the table and the figure of a curve share.

use crate::dataset::words::thousands;
use crate::model::Metric;
use crate::model::along::{Curve, Drop};
use crate::report::layout::Page;
use crate::report::numbers::Unit;
use crate::sorting::ShortList;

/// What a curve's points are compared on.
pub(super) struct Measure {
    pub words: &'static str,
    pub unit: Unit,
}

impl Measure {
    pub fn of(curve: &Curve) -> Self {
        let (words, unit) = match (curve.metric, curve.of_speedups) {
            (Metric::TokensPerRound, _) => ("tokens per round", Unit::Tokens),
            (Metric::Speed, true) => ("the per-user speed-up", Unit::Times),
            (Metric::Throughput, true) => ("the throughput gain", Unit::Times),
            (Metric::Speed, false) => ("per-user speed", Unit::Amount),
            (Metric::Throughput, false) => ("throughput", Unit::Amount),
        };
        Self { words, unit }
    }
}

pub(super) fn number(at: f64) -> String {
    if at >= 0.0 && at == (at as u64) as f64 { thousands(at as u64) } else { at.to_string() }
}

/// The curve that gets highest comes first: by its speed-up where it has one.
pub(super) fn in_order<'a>(page: &Page<'a>) -> Vec<&'a Curve> {
    let top = |curve: &Curve| {
        let best = &curve.points[curve.best];
        [best.speedup, best.tokens_per_round, Some(best.level)].map(|it| it.map(|it| it.value))
    };
    let mut curves = Vec::from_iter(&page.analysis.along);
    curves.order_by(|a, b| top(b).partial_cmp(&top(a)).unwrap_or(std::cmp::Ordering::Equal));
    curves
}

pub(super) fn largest_drop(curve: &Curve) -> Option<&Drop> {
    let order = |a: &&Drop, b: &&Drop| {
        let standings = a.contrast.claim.standing().cmp(&b.contrast.claim.standing());
        standings.then(a.contrast.ratio.value.total_cmp(&b.contrast.ratio.value))
    };
    curve.drops.iter().min_by(order)
}
