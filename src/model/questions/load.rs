//! Speed-up against load, for each drafter under each condition.

use std::collections::BTreeMap;

use crate::dataset::natural_order;
use crate::model::measure::axis::split;
use crate::model::measure::claim::Claim;
use crate::model::measure::loads::Line;
pub(crate) use crate::model::measure::loads::{Load, LoadAxis};
use crate::model::measure::peak::Peak;
use crate::model::measure::settings::GroupSetting;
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

/// The curves of a condition stand together. A curve takes two loads.
pub(crate) fn curves(lines: &[Line], peaks: &[Peak]) -> Vec<LoadCurve> {
    let of_group =
        BTreeMap::from_iter(peaks.chunk_by(|a, b| a.group == b.group).map(|own| (&own[0].group, own)));
    let mut curves = Vec::new();
    for line in lines {
        let Some(axis) = line.axis else { continue };
        let peaks = line.groups.iter().filter_map(|it| it.load.zip(of_group.get(&it.configs[0].group)));
        let points =
            peaks.flat_map(|(load, own)| own.iter().map(move |peak| LoadPoint { load, peak: peak.clone() }));
        let mut drafters = split(points, |point| point.peak.drafter.clone());
        drafters.order_by(|a, b| natural_order(&a.0, &b.0));
        curves.extend(drafters.into_iter().filter(|(_, points)| points.len() > 1).map(
            |(drafter, points)| LoadCurve {
                condition: line.condition.clone(),
                drafter,
                axis,
                turn: Turn::of(&points),
                points,
            },
        ));
    }
    curves
}
