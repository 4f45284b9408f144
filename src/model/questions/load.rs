//! Speed-up against load, for each drafter under each condition.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::dataset::{natural_order, settings};
use crate::model::measure::claim::Claim;
use crate::model::measure::measured::Measured;
use crate::model::measure::peak::Peak;
use crate::model::measure::settings::{GroupSetting, Setup};
use crate::sorting::ShortList;

#[derive(Clone, Debug)]
pub(crate) struct LoadCurve {
    pub condition: Vec<GroupSetting>,
    pub drafter: String,
    pub axis: LoadAxis,
    pub turn: Turn,
    /// By rising load.
    pub points: Vec<LoadPoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LoadAxis {
    Concurrency,
    RequestRate,
}

/// Infinite for a request rate without a limit.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Load(pub f64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    /// The highest load that pays.
    pub pays_up_to: Option<Load>,
    /// The lowest load above it that loses.
    pub loses_from: Option<Load>,
}

#[derive(Clone, Debug)]
pub(crate) struct LoadPoint {
    pub load: Load,
    pub peak: Peak,
}

pub(crate) struct DepthMove {
    pub from: usize,
    pub to: usize,
    pub claim: Claim,
}

impl Turn {
    /// The points come by rising load.
    pub fn of<'p>(points: impl IntoIterator<Item = &'p LoadPoint>) -> Self {
        let step = |turn: Self, point: &LoadPoint| match point.peak.gain.claim.is_up() {
            true => Self { pays_up_to: Some(point.load), loses_from: None },
            false => Self {
                loses_from: turn.loses_from.or(point.peak.gain.claim.is_down().then_some(point.load)),
                ..turn
            },
        };
        points.into_iter().fold(Self { pays_up_to: None, loses_from: None }, step)
    }
}

impl LoadCurve {
    /// The best depth at the lowest load and at the highest that pays, with the claim that they differ: one load's best
    /// depth is behind at the other.
    pub fn depth_move(&self) -> Option<DepthMove> {
        let first = &self.points[0];
        let last =
            self.points.iter().find(|it| Some(it.load) == self.turn.pays_up_to && it.load > first.load)?;
        let (from, to) = (first.peak.best_depth?, last.peak.best_depth?);
        let behind = [last.peak.others.behind(from), first.peak.others.behind(to)];
        Some(DepthMove { from, to, claim: Claim::any(behind.into_iter().filter(|claim| claim.is_down())) })
    }
}

impl LoadAxis {
    fn load(self, setup: &Setup) -> Option<f64> {
        if self == Self::Concurrency { setup.concurrency() } else { setup.request_rate() }
    }

    fn key(self) -> &'static str {
        if self == Self::Concurrency { "batch" } else { "request_rate" }
    }
}

/// One drafter at its best depth in one group, with that config's settings.
type AtLoad<'r> = (&'r Peak, &'r Setup);

/// The curves of a condition stand together. A curve takes two loads.
pub(crate) fn curves(configs: &[&Measured], peaks: &[Peak]) -> Vec<LoadCurve> {
    let setups = BTreeMap::from_iter(configs.iter().map(|it| ((&it.group, &it.levels.name), &it.setup)));
    let measured = peaks.iter().map(|peak| (peak, setups[&(&peak.group, &peak.config)]));
    let mut curves = Vec::new();
    for (condition, all) in split(measured, |it| it.1.condition.clone()) {
        let varies = |axis: &LoadAxis| all.iter().any(|it| axis.load(it.1) != axis.load(all[0].1));
        let Some(axis) = [LoadAxis::Concurrency, LoadAxis::RequestRate].into_iter().find(varies) else {
            continue;
        };
        // A rate that rises with the concurrency is part of the axis. One that varies beside it is a condition.
        let groups = BTreeSet::from_iter(all.iter().map(|it| &it.0.group));
        let loads = BTreeSet::from_iter(all.iter().map(|it| axis.load(it.1).map(f64::to_bits)));
        let is_grid = loads.len() < groups.len();
        let is_beside = |part: &&GroupSetting| is_grid && !settings::is(&part.key, axis.key());
        let beside = |it: &AtLoad| Vec::from_iter(it.1.load_parts.iter().filter(is_beside).cloned());
        for (others, line) in split(all.iter().copied(), beside) {
            let mut drafters = split(line, |it| it.0.drafter.as_str());
            drafters.order_by(|a, b| natural_order(a.0, b.0));
            let condition = [condition.clone(), others].concat();
            curves.extend(drafters.iter().filter_map(|(_, own)| curve(&condition, axis, own)));
        }
    }
    curves
}

fn curve(condition: &[GroupSetting], axis: LoadAxis, measured: &[AtLoad]) -> Option<LoadCurve> {
    let point =
        |&(peak, setup): &AtLoad| Some(LoadPoint { load: Load(axis.load(setup)?), peak: peak.clone() });
    let mut points = Vec::from_iter(measured.iter().filter_map(point));
    points.order_by(|a, b| a.load.0.total_cmp(&b.load.0));
    let (condition, drafter) = (condition.to_vec(), measured[0].0.drafter.clone());
    (points.len() > 1).then(|| LoadCurve { condition, drafter, axis, turn: Turn::of(&points), points })
}

/// The items under each key, in the order in which the keys first appear.
fn split<T, K: PartialEq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let mut parts: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = key(&item);
        match parts.iter_mut().find(|part| part.0 == key) {
            Some(part) => part.1.push(item),
            None => parts.push((key, vec![item])),
        }
    }
    parts
}
