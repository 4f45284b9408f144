//! Tests each candidate for a loss beyond a margin.

use std::collections::BTreeSet;

use serde::Serialize;

use super::failures;
use super::group::Comparison;
use super::verdict::units_needed;
use crate::dataset::Failures;
use crate::dataset::words::quoted;
use crate::model::arm::Metric;
use crate::model::configs::ConfigResult;
use std::collections::BTreeMap;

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

#[derive(Clone, Debug, Serialize)]
pub(crate) struct GateResult {
    pub group: Option<String>,
    pub candidate: String,
    pub metric: Metric,
    pub margin: f64,
    pub outcome: Gate,
    /// Why, where the interval alone did not decide.
    pub reason: Option<String>,
    /// The smallest loss that this sample would fail four times in five.
    pub detectable_loss: Option<f64>,
    /// About how many prompts would give a pass or a fail four times in five, if the ratio is as measured or is 1.
    pub units_needed: Option<usize>,
}

impl GateResult {
    pub fn judges(&self, comparison: &Comparison) -> bool {
        (self.metric, &self.candidate, &self.group)
            == (comparison.metric, &comparison.candidate, &comparison.group)
    }
}

/// One result for each config other than the base, and each metric that it is judged on.
pub(crate) fn gate(
    configs: &[ConfigResult],
    unplaced: &BTreeMap<String, Failures>,
    comparisons: &[Comparison],
    base: &str,
    margin: f64,
    wanted: &[Metric],
) -> Vec<GateResult> {
    let unjudged_in = |group: &Option<String>, candidate: &str, metric, outcome, reason: String| GateResult {
        group: group.clone(),
        candidate: candidate.to_owned(),
        metric,
        margin,
        outcome,
        reason: Some(reason),
        detectable_loss: None,
        units_needed: None,
    };
    let broken = |group, name: &str, of_base, own| {
        Some(unjudged_in(group, name, wanted[0], Gate::Fail, failures::fault(of_base, name, own)?))
    };
    let of_base = unplaced.get(base).copied().unwrap_or_default();
    let mut results =
        Vec::from_iter(unplaced.iter().filter_map(|(name, &own)| broken(&None, name, of_base, own)));
    let bases = configs.iter().filter(|config| config.levels.name == base).map(|config| config.failures);
    let worst_base = bases.max_by(|a, b| a.share().total_cmp(&b.share())).unwrap_or_default();
    for group in configs.chunk_by(|a, b| a.group == b.group) {
        let Some(ours) = group.iter().find(|config| config.levels.name == base) else {
            // Failures may be the very reason why a run's prompts are not the base's.
            results.extend(
                group.iter().filter_map(|it| broken(&it.group, &it.levels.name, worst_base, it.failures)),
            );
            continue;
        };
        let unjudged =
            |name: &str, metric, outcome, reason| unjudged_in(&ours.group, name, metric, outcome, reason);
        for candidate in group.iter().filter(|config| config.levels.name != base) {
            let name = &candidate.levels.name;
            let is_idle = candidate.baseline && !ours.baseline;
            let fault = failures::fault(ours.failures, name, candidate.failures)
                .or_else(|| is_idle.then(|| format!("{} drafts nothing.", quoted(name))));
            if let Some(fault) = fault {
                results.push(unjudged(name, wanted[0], Gate::Fail, fault));
                continue;
            }
            let find = |metric| {
                comparisons
                    .iter()
                    .find(|it| (&it.group, &it.candidate, it.metric) == (&candidate.group, name, metric))
            };
            let gives_way = ours.baseline || find(Metric::TokensPerRound).is_some_and(|it| !it.comparable);
            let mut judged = Vec::new();
            for &asked in wanted {
                let metric = if gives_way && !asked.is_timed() { candidate.pace.decided_by } else { asked };
                if !judged.contains(&metric) {
                    judged.push(metric);
                    results.push(match find(metric) {
                        Some(comparison) => judge(comparison, margin),
                        None => unjudged(name, asked, Gate::Inconclusive, lacking(metric, asked).into()),
                    });
                }
            }
        }
        // A config that ran only in other groups may have crashed in this one.
        let names = BTreeSet::from_iter(configs.iter().map(|config| &config.levels.name));
        let absent = names.into_iter().filter(|&name| group.iter().all(|it| it.levels.name != *name));
        let reason = |name: &str| format!("{} has no rows in this group.", quoted(name));
        results.extend(absent.map(|name| unjudged(name, wanted[0], Gate::Inconclusive, reason(name))));
    }
    results
}

/// Why two configs have no comparison on the metric that must decide.
fn lacking(metric: Metric, wanted: Metric) -> &'static str {
    match metric {
        Metric::Speed if metric != wanted => {
            "The depths differ, so only speed can be judged. Record `decode_s` in both arms."
        }
        Metric::Speed => "An arm has no timings. Record `decode_s` in both.",
        Metric::Throughput => {
            "An arm has no throughput. Record `output_throughput`, or `duration_s`, in both."
        }
        Metric::TokensPerRound => "An arm has no counts of rounds and accepted tokens.",
    }
}

fn judge(comparison: &Comparison, margin: f64) -> GateResult {
    let (ratio, floor) = (comparison.ratio, 1.0 - margin);
    let bounds = ratio.judged.filter(|_| comparison.comparable);
    let blocker =
        comparison.caveats.iter().find(|caveat| caveat.blocks_gate).map(|caveat| caveat.message.clone());
    let (outcome, reason) = match bounds.map(|bounds| Gate::of(bounds, margin)) {
        Some(Gate::Fail) => (Gate::Fail, None),
        _ if blocker.is_some() => (Gate::Inconclusive, blocker),
        Some(outcome) => (outcome, None),
        None if !comparison.comparable => (Gate::Inconclusive, Some("The batch sizes differ.".into())),
        None => (Gate::Inconclusive, Some(ratio.ratio.over.needs().into())),
    };
    // The plan must also pass a candidate that equals the base.
    let room = (ratio.ratio.value / floor).ln().abs();
    let room = if margin > 0.0 { room.min(-floor.ln()) } else { room } / CAUGHT_AT;
    GateResult {
        group: comparison.group.clone(),
        candidate: comparison.candidate.clone(),
        metric: comparison.metric,
        margin,
        outcome,
        detectable_loss: bounds
            .filter(|_| reason.is_none() && ratio.ratio.interval().is_some())
            .map(|(low, high)| 1.0 - floor * (low / high).powf(CAUGHT_AT / 2.0)),
        units_needed: (outcome == Gate::Inconclusive && reason.is_none())
            .then(|| units_needed(&ratio, room))
            .flatten(),
        reason,
    }
}
