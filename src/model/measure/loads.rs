//! The groups that differ only in their load, in order of it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::axis::{in_order, split};
use super::measured::Measured;
use super::settings::{GroupSetting, Setup};
use crate::dataset::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LoadAxis {
    Concurrency,
    RequestRate,
}

/// Infinite for a request rate without a limit.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Load(pub f64);

/// The groups of one condition.
pub(crate) struct Line<'m> {
    pub condition: Vec<GroupSetting>,
    /// `None` where no load is stated.
    pub axis: Option<LoadAxis>,
    /// By rising load.
    pub groups: Vec<AtLoad<'m>>,
}

#[derive(Clone, Copy)]
pub(crate) struct AtLoad<'m> {
    pub load: Option<Load>,
    pub configs: &'m [Measured],
}

impl LoadAxis {
    fn load(self, group: &[Measured]) -> Option<f64> {
        let setup = setup(group);
        if self == Self::Concurrency { setup.concurrency() } else { setup.request_rate() }
    }

    fn key(self) -> &'static str {
        if self == Self::Concurrency { "batch" } else { "request_rate" }
    }
}

/// That of a config which ran at its baseline's load, if there is one.
fn setup(group: &[Measured]) -> &Setup {
    &group.iter().find(|it| it.pace.gain().is_some()).unwrap_or(&group[0]).setup
}

pub(crate) fn lines<'m>(groups: impl IntoIterator<Item = &'m [Measured]>) -> Vec<Line<'m>> {
    const AXES: [LoadAxis; 2] = [LoadAxis::Concurrency, LoadAxis::RequestRate];
    let mut lines = Vec::new();
    for (condition, all) in split(groups, |group| setup(group).condition.clone()) {
        let varies = |axis: &LoadAxis| all.iter().any(|group| axis.load(group) != axis.load(all[0]));
        let axis =
            AXES.into_iter().find(varies).or(AXES.into_iter().find(|axis| axis.load(all[0]).is_some()));
        let load = |group: &[Measured]| axis?.load(group);
        // A rate that rises with the concurrency is part of the axis. One that varies beside it is a condition.
        let is_grid =
            BTreeSet::from_iter(all.iter().map(|group| load(group).map(f64::to_bits))).len() < all.len();
        let is_beside =
            |part: &&GroupSetting| is_grid && axis.is_none_or(|axis| !settings::is(&part.key, axis.key()));
        let beside =
            |group: &&[Measured]| Vec::from_iter(setup(group).load_parts.iter().filter(is_beside).cloned());
        for (others, line) in split(all.iter().copied(), beside) {
            let condition = [condition.clone(), others].concat();
            let known = in_order(line.iter().copied(), |configs| load(configs)).into_iter();
            let groups = Vec::from_iter(known.map(|it| AtLoad { load: Some(Load(it.at)), configs: it.item }));
            let unknown = line.into_iter().filter(|configs| load(configs).is_none());
            lines.extend((!groups.is_empty()).then(|| Line { condition: condition.clone(), axis, groups }));
            lines.extend(unknown.map(|configs| Line {
                condition: condition.clone(),
                axis: None,
                groups: vec![AtLoad { load: None, configs }],
            }));
        }
    }
    lines
}
