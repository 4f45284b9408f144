//! Gives two unpaired arms one mix of workloads, so that neither wins by running more of an easy one.

use std::collections::BTreeMap;

use super::arm::Arm;
use super::by_workload::Workloads;
use super::estimate::Over;
use super::row::add;
use super::study::Study;
use super::units::Units;

/// Each arm on the workloads that both ran, each of which has its share of both arms' tokens. `None` where the arms
/// ran the same mix, or have no workload in common.
pub(super) fn weighted<'a>(study: &Study<'a>, arms: [&Arm<'a>; 2]) -> Option<[Units<2>; 2]> {
    if study.workloads.len() <= 2 {
        return None;
    }
    let over = arms[0].over.max(arms[1].over).filter(|&over| over != Over::Time)?;
    let sides = arms.map(|arm| arm.by_workload(study));
    let [ours, theirs] = &sides;
    let counts = sides.each_ref().map(|side| side.values().map(Vec::len).sum::<usize>());
    let has_same_share = |(workload, own): (&u32, &Vec<[f64; 2]>)| {
        theirs.get(workload).is_some_and(|other| own.len() * counts[1] == other.len() * counts[0])
    };
    let shared = ours
        .iter()
        .filter_map(|(workload, own)| Some((*workload, sum(own)[0] + sum(theirs.get(workload)?)[0])));
    let weights = BTreeMap::from_iter(shared);
    if weights.is_empty() || ours.iter().all(has_same_share) {
        return None;
    }
    Some(sides.each_ref().map(|side| with_weights(side, &weights, over.in_study(study))))
}

pub(super) fn level(units: &Units<2>) -> f64 {
    let [tokens, cost] = units.total();
    tokens / cost
}

fn sum(units: &[[f64; 2]]) -> [f64; 2] {
    units.iter().copied().fold([0.0; 2], add)
}

/// A workload's tokens are fixed by its weight, so its units share them equally. Each keeps its own surplus of cost.
fn with_weights(side: &Workloads, weights: &BTreeMap<u32, f64>, over: Over) -> Units<2> {
    let (mut sums, mut strata) = (Vec::new(), Vec::new());
    for (workload, weight) in weights {
        let units = &side[workload];
        let [all_tokens, all_cost] = sum(units);
        let (share, cost_per_token) = (weight / units.len() as f64, all_cost / all_tokens);
        for [tokens, cost] in units {
            let surplus = (cost - cost_per_token * tokens) * weight / all_tokens;
            sums.push([share, share * cost_per_token + surplus]);
            strata.push(*workload);
        }
    }
    Units { over, sums, strata: Some(strata) }
}
