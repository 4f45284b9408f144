//! The views of a curve along a numeric setting.

use super::Number;
use crate::model::along::{Curve, Point};

view! {
    Curve, it:
    key, group = it.name.group, series = it.name.series, metric, of_speedups, points, best = Number(it.points[it.best].at),
    levels_off = it.levels_off().map(|point| Number(point.at)), provisional = it.is_provisional(), claim = it.claim(),
    drops = Vec::from_iter(it.drops.iter().map(|drop| Number(it.points[drop.to].at))),
}
view! {
    Point, it:
    at = Number(it.at), group, config, tokens_per_round, speedup, of_best = it.of_best.map(|contrast| contrast.ratio),
    tied_for_best = it.is_tied(),
}
