//! The views of what sets configs against each other.

use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

use crate::model::ladder::{Ladder, Rung};
use crate::model::measure::parts::Parts;
use crate::model::measure::peak::WorkloadPeak;
use crate::model::questions::compare::caveats::Caveat;
use crate::model::questions::compare::comparison::Comparison;
use crate::model::questions::compare::gate::GateResult;
use crate::model::questions::depth::advice::{DepthAdvice, DepthPace};
use crate::model::questions::load::{Load, LoadCurve, LoadPoint};
use crate::model::questions::recommend::{Recommendation, Step};
use crate::model::questions::traffic::{Prediction, Predictions};
use crate::model::{Contrast, Mover, Need, Part, Peak, Place, Ranking};
use crate::report::names::Names;
use crate::report::sections::comparison::{caveats, gate};

view! {
    Contrast, it:
    ratio, base_value, candidate_value, paired_prompts = it.paired_prompts(),
    judged = it.ratio.bounds().map(|(low, high)| Bounds { low, high }), run_noise, run_order = it.run_order(),
    verdict = it.claim.verdict(), claim,
}
view! {
    Comparison, it:
    group, base, candidate, metric, ..it.contrast, of_speedups, comparable,
    units_needed = it.need().and_then(Need::units), needs_runs = it.need() == Some(Need::Runs),
    too_noisy = it.need() == Some(Need::Quiet), caveats = worded_caveats(it), ..it.parts,
}
view! { Parts, it: by_workload, by_length, by_segment, gained_most, lost_most }
view! { Part, it: name, ..it.contrast }
view! { Mover, it: prompt, base_value = it.base, candidate_value = it.candidate, ratio }
view! {
    GateResult, it:
    group, candidate, metric, margin, outcome, reason = gate::reason(&Names::default(),  it), detectable_loss,
    units_needed = it.need.and_then(Need::units),
}
view! { Ranking, it: group, metric, provisional = it.is_provisional(), claim = it.claim(), places, left_out }
view! {
    Place, it:
    config, of_best = it.of_best.map(|contrast| contrast.ratio), tied_for_best = it.is_tied(),
    claim = it.claim(), beaten_by = it.beaten_by.as_ref().map(|beaten| &beaten.config),
}
view! {
    DepthAdvice, it:
    group, drafter, metric, best_depth, tied_depths = it.others.tied(), provisional, claim = it.claim(),
    next_depth, depths,
}
view! {
    DepthPace, it:
    depth, config, measured, round_ms, decode_tokens_per_s, break_even, speedup, throughput,
    throughput_speedup,
}
view! {
    Peak, it:
    group, drafter, metric, config, best_depth, tied_depths = it.others.tied(), speedup = it.gain.ratio,
    loses_from_depth, by_workload,
}
view! { WorkloadPeak, it: workload, best_depth, speedup }
view! {
    LoadCurve, it:
    condition = BTreeMap::from_iter(it.condition.iter().map(|part| (&part.key, &part.value))), drafter, axis,
    pays_up_to = it.turn.pays_up_to, loses_from = it.turn.loses_from, points,
}
view! {
    LoadPoint, it:
    load, metric = it.peak.metric.word(), best_depth = it.peak.best_depth,
    tied_depths = it.peak.others.tied(), speedup = it.peak.gain.ratio, claim = it.peak.gain.claim,
}
view! {
    Ladder, it:
    condition = BTreeMap::from_iter(it.condition.iter().map(|part| (&part.key, &part.value))), drafter, depth,
    rungs,
}
view! {
    Rung, it:
    prompt_tokens, group, config, speedup, decode_tokens_per_s, ttft_ms, tokens_per_round, acceptance_rate,
}
view! {
    Recommendation, it:
    condition = BTreeMap::from_iter(it.condition.iter().map(|part| (&part.key, &part.value))), axis, drafter, steps,
    worst_loss, command = it.steps[0].command,
}
view! { Step, it: up_to_load = it.picks.last().and_then(|pick| pick.load), depth, command }
view! { Predictions, it: traffic, traffic_rankings }
view! {
    Prediction, it:
    config, group, tokens_per_round, decode_tokens_per_s, speedup, outside_measured, not_allowed_for,
}

#[derive(Serialize)]
struct Bounds {
    low: f64,
    high: f64,
}

#[derive(Serialize)]
struct WordedCaveat {
    code: &'static str,
    message: String,
    count: usize,
    blocks_gate: bool,
}

fn worded_caveats(comparison: &Comparison) -> Vec<WordedCaveat> {
    let worded = |caveat: &Caveat| WordedCaveat {
        code: caveats::code(&caveat.difference),
        message: caveats::message(&Names::default(), caveat, &comparison.base, &comparison.candidate),
        count: caveat.count,
        blocks_gate: caveat.blocks_gate,
    };
    comparison.caveats.iter().map(worded).collect()
}

impl Serialize for Load {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        super::Number(self.0).serialize(out)
    }
}
