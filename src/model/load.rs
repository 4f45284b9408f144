//! Speed-up against load, for each drafter under each condition.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};

use super::arm::Metric;
use super::configs::ConfigResult;
use super::depth::Peak;
use super::settings::{GroupSetting, Setup};
use super::speed::Gain;
use crate::dataset::natural_order;
use crate::dataset::settings;
use crate::sorting::ShortList;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LoadCurve {
    #[serde(serialize_with = "keys_and_values")]
    pub condition: Vec<GroupSetting>,
    pub drafter: String,
    pub axis: LoadAxis,
    #[serde(flatten)]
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

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Turn {
    /// The highest load that pays.
    pub pays_up_to: Option<Load>,
    /// The lowest load above it that loses.
    pub loses_from: Option<Load>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LoadPoint {
    pub load: Load,
    #[serde(serialize_with = "short_name")]
    pub metric: Metric,
    pub best_depth: Option<usize>,
    pub tied_depths: Vec<usize>,
    #[serde(flatten)]
    pub gain: Gain,
    /// The group and the name of the config at the best depth.
    #[serde(skip)]
    pub config: (Option<String>, String),
    /// It pays or loses even within the first screen's budget.
    #[serde(skip)]
    pub is_firm: bool,
}

impl Turn {
    /// The points come by rising load.
    pub fn of<'p>(points: impl IntoIterator<Item = &'p LoadPoint>) -> Self {
        let step = |turn: Self, point: &LoadPoint| match point.gain.pays() {
            true => Self { pays_up_to: Some(point.load), loses_from: None },
            false => {
                Self { loses_from: turn.loses_from.or(point.gain.loses().then_some(point.load)), ..turn }
            }
        };
        points.into_iter().fold(Self { pays_up_to: None, loses_from: None }, step)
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
type Measured<'r> = (&'r Peak, &'r Setup);

/// The curves of a condition stand together. A curve takes two loads.
pub(super) fn curves(configs: &[ConfigResult], peaks: &[Peak]) -> Vec<LoadCurve> {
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
        let beside = |it: &Measured| Vec::from_iter(it.1.load_parts.iter().filter(is_beside).cloned());
        for (others, line) in split(all.iter().copied(), beside) {
            let mut drafters = split(line, |it| it.0.drafter.as_str());
            drafters.order_by(|a, b| natural_order(a.0, b.0));
            let condition = [condition.clone(), others].concat();
            curves.extend(drafters.iter().filter_map(|(_, own)| curve(&condition, axis, own)));
        }
    }
    curves
}

fn curve(condition: &[GroupSetting], axis: LoadAxis, measured: &[Measured]) -> Option<LoadCurve> {
    let point = |&(peak, setup): &Measured| {
        Some(LoadPoint {
            load: Load(axis.load(setup)?),
            metric: peak.metric,
            best_depth: peak.best_depth,
            tied_depths: peak.tied_depths.clone(),
            gain: peak.gain,
            config: (peak.group.clone(), peak.config.clone()),
            is_firm: false,
        })
    };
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

impl Serialize for Load {
    /// JSON has no infinity.
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            f64::INFINITY => out.serialize_str("inf"),
            load if load == load as u64 as f64 => out.serialize_u64(load as u64),
            load => out.serialize_f64(load),
        }
    }
}

fn keys_and_values<S: Serializer>(parts: &[GroupSetting], out: S) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(parts.iter().map(|part| (&part.key, &part.value))).serialize(out)
}

fn short_name<S: Serializer>(metric: &Metric, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(metric.word())
}
