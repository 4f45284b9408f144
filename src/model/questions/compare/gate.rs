//! Tests each candidate for a loss beyond a margin.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::caveats::{Caveat, Difference};
use super::comparison::{Comparison, is_control};
use super::failures::{self, Fault};
use crate::dataset::Failures;
use crate::model::measure::contrast::Need;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::group::Group;
use crate::model::measure::measured::Measured;
use crate::model::measure::metric::Metric;
use crate::model::measure::study::Study;

/// A loss is caught four times in five when it lies this many half-widths beyond the margin: (1.96 + 0.84) / 1.96.
const CAUGHT_AT: f64 = 1.43;

/// The outcome of a test for a loss beyond a margin. The worst candidate decides.
///
/// There will be no other outcomes, and they are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// The interval rules such a loss out.
    Pass,
    /// The data cannot show it either way.
    Inconclusive,
    /// The interval shows such a loss, or the candidate drafts nothing or failed many requests.
    Fail,
}

impl Gate {
    /// The outcome by the bounds of the ratio alone.
    pub(crate) fn of((low, high): (f64, f64), margin: f64) -> Self {
        match 1.0 - margin {
            floor if high < floor => Self::Fail,
            floor if low >= floor => Self::Pass,
            _ => Self::Inconclusive,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct GateResult {
    pub group: Option<String>,
    pub base: String,
    pub candidate: String,
    pub metric: Metric,
    pub margin: f64,
    pub outcome: Gate,
    /// Why, where the interval alone did not decide.
    pub why: Option<Why>,
    /// The smallest loss that this sample would fail four times in five.
    pub detectable_loss: Option<f64>,
    /// What would give a pass or a fail four times in five, if the ratio is as measured or is 1.
    pub need: Option<Need>,
}

#[derive(Clone, Debug)]
pub(crate) enum Why {
    Fault(Fault),
    Blocked(Caveat),
    /// The candidate has no rows in this group.
    Absent,
    /// An arm lacks this metric. It may stand in for the one that was asked, since the depths differ.
    Lacks {
        metric: Metric,
        stands_in: bool,
    },
    BatchesDiffer,
    NoInterval(Estimate),
    /// A timing clearly fell, and no baselines show that the machine was the same.
    MayBeTheMachine,
}

impl GateResult {
    pub fn judges(&self, comparison: &Comparison) -> bool {
        (self.metric, &self.candidate, &self.group)
            == (comparison.metric, &comparison.candidate, &comparison.group)
    }
}

/// What a gate was asked.
pub(crate) struct Gating<'g, 'a> {
    pub study: &'g Study<'a>,
    pub groups: &'g [Group<'a>],
    pub comparisons: &'g [Comparison],
    pub base: &'g str,
    pub margin: f64,
    /// No metric was named, so every figure that both sides have is judged.
    pub judges_all: bool,
}

impl Gating<'_, '_> {
    /// One result for each candidate, and each metric that bears on its outcome.
    pub fn results(&self) -> Vec<GateResult> {
        let (dataset, lead) = (self.study.dataset, self.study.asked[0]);
        let unplaced = dataset.design().unplaced.iter().map(|(name, &own)| (dataset.labelled(name), own));
        let unplaced = BTreeMap::from_iter(unplaced);
        let of_base = unplaced.get(self.base).copied().unwrap_or_default();
        let mut results =
            Vec::from_iter(unplaced.iter().filter_map(|(name, &own)| self.broken(&None, name, of_base, own)));

        let configs = || self.groups.iter().flat_map(|group| &group.measured);
        let bases = configs().filter(|config| config.levels.name == self.base).map(|config| config.failures);
        let worst_base = bases.max_by(|a, b| a.share().total_cmp(&b.share())).unwrap_or_default();
        let names = BTreeSet::from_iter(configs().map(|config| &config.levels.name));
        for group in self.groups {
            let Some(place) = group.configs.iter().position(|config| config.name == self.base) else {
                // Failures may be the very reason why a run's prompts are not the base's.
                let broken = |it: &Measured| self.broken(&it.group, &it.levels.name, worst_base, it.failures);
                results.extend(group.measured.iter().filter_map(broken));
                continue;
            };
            let base = &group.measured[place];
            for candidate in group.measured.iter().filter(|config| config.levels.name != self.base) {
                results.extend(self.of_candidate(base, candidate));
            }
            // A config that ran only in other groups may have crashed in this one.
            let absent = names.iter().filter(|&&name| group.configs.iter().all(|it| it.name != name));
            let absent = absent.filter(|_| !is_control(self.study, &group.configs[place]));
            results.extend(absent.map(|name| self.unjudged(&base.group, name, lead, Why::Absent)));
        }
        if results.is_empty() {
            let others = names.iter().filter(|&&name| name != self.base);
            results.extend(
                others.map(|name| {
                    self.unjudged(&None, name, lead, Why::Lacks { metric: lead, stands_in: false })
                }),
            );
        }
        results
    }

    fn unjudged(&self, group: &Option<String>, candidate: &str, metric: Metric, why: Why) -> GateResult {
        GateResult {
            group: group.clone(),
            base: self.base.to_owned(),
            candidate: candidate.to_owned(),
            metric,
            margin: self.margin,
            outcome: if matches!(why, Why::Fault(_)) { Gate::Fail } else { Gate::Inconclusive },
            why: Some(why),
            detectable_loss: None,
            need: None,
        }
    }

    fn broken(
        &self,
        group: &Option<String>,
        name: &str,
        of_base: Failures,
        own: Failures,
    ) -> Option<GateResult> {
        Some(self.unjudged(group, name, self.study.asked[0], Why::Fault(failures::fault(of_base, own)?)))
    }

    fn of_candidate(&self, base: &Measured, candidate: &Measured) -> Vec<GateResult> {
        let (group, name, asked) = (&candidate.group, &candidate.levels.name, &self.study.asked);
        let is_idle = candidate.baseline && !base.baseline;
        if let Some(fault) =
            failures::fault(base.failures, candidate.failures).or(is_idle.then_some(Fault::DraftsNothing))
        {
            return vec![self.unjudged(group, name, asked[0], Why::Fault(fault))];
        }
        let own =
            Vec::from_iter(self.comparisons.iter().filter(|it| (&it.group, &it.candidate) == (group, name)));
        if own.iter().any(|it| it.is_control) {
            return vec![];
        }
        let find = |metric| own.iter().copied().find(|it| it.metric == metric);
        let has_timing = find(candidate.pace.decided_by).is_some();
        let gives_way = base.baseline
            || find(Metric::TokensPerRound).map_or(has_timing && self.judges_all, |it| !it.comparable);
        let (mut results, mut required) = (Vec::new(), Vec::new());
        for &asked in asked {
            let metric = if gives_way && !asked.is_timed() { candidate.pace.decided_by } else { asked };
            if !required.contains(&metric) {
                required.push(metric);
                let lacks = Why::Lacks { metric, stands_in: metric != asked };
                results.push(
                    find(metric)
                        .map_or_else(|| self.unjudged(group, name, asked, lacks), |it| self.judge(it, base)),
                );
            }
        }
        let others =
            own.iter().filter(|it| self.judges_all && it.comparable && !required.contains(&it.metric));
        for comparison in others.filter(|it| it.metric.is_timed()) {
            // A timing that cannot be distinguished does not hold up a pass.
            let result = self.judge(comparison, base);
            let queues = comparison
                .caveats
                .iter()
                .any(|it| it.blocks_gate && matches!(it.difference, Difference::Queueing(_)));
            if result.outcome != Gate::Inconclusive || comparison.judged().claim.is_down() || queues {
                results.push(result);
            }
        }
        results
    }

    fn judge(&self, comparison: &Comparison, base: &Measured) -> GateResult {
        let (contrast, floor) = (comparison.judged(), 1.0 - self.margin);
        let bounds = contrast.ratio.bounds().filter(|_| comparison.comparable);
        let blocker = comparison.caveats.iter().find(|caveat| caveat.blocks_gate).cloned().map(Why::Blocked);
        let has_baselines = base.baseline || comparison.of_speedups.is_some();
        let (outcome, why) = match bounds.map(|bounds| Gate::of(bounds, self.margin)) {
            Some(Gate::Fail) if self.judges_all && comparison.metric.is_timed() && !has_baselines => {
                (Gate::Inconclusive, Some(Why::MayBeTheMachine))
            }
            Some(Gate::Fail) => (Gate::Fail, None),
            _ if blocker.is_some() => (Gate::Inconclusive, blocker),
            Some(outcome) => (outcome, None),
            None if !comparison.comparable => (Gate::Inconclusive, Some(Why::BatchesDiffer)),
            None => (Gate::Inconclusive, Some(Why::NoInterval(contrast.ratio))),
        };
        // The plan must also pass a candidate that equals the base.
        let room = (contrast.ratio.value / floor).ln().abs();
        let room = if self.margin > 0.0 { room.min(-floor.ln()) } else { room } / CAUGHT_AT;
        let interval = contrast.ratio.interval().filter(|_| why.is_none());
        GateResult {
            group: comparison.group.clone(),
            base: comparison.base.clone(),
            candidate: comparison.candidate.clone(),
            metric: comparison.metric,
            margin: self.margin,
            outcome,
            detectable_loss: interval.map(|(low, high)| 1.0 - floor * (low / high).powf(CAUGHT_AT / 2.0)),
            need: (outcome == Gate::Inconclusive && why.is_none()).then(|| contrast.need(room)),
            why,
        }
    }
}
