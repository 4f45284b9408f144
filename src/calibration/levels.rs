//! Our interval for tokens per round, beside two that are in common use.

use std::collections::BTreeMap;

use super::Rate;
use crate::dataset::Dataset;
use crate::model::Estimate;
use crate::stats::Resampling;

pub(super) const METHODS: [&str; 3] = ["Level", "Percentile bootstrap", "Binomial"];

/// Whether the interval of each method holds the truth. No interval is a miss.
pub(super) fn covered(ours: Estimate, dataset: &Dataset, depth: u32, truth: f64) -> [bool; 3] {
    let mut prompts = BTreeMap::<_, [f64; 2]>::new();
    for row in dataset.observations.iter().filter(|row| row.depth.get() == Some(depth as f32)) {
        let sums = prompts.entry(row.prompt).or_default();
        *sums = add(*sums, [row.accepted.get(), row.rounds.get()].map(|count| count.unwrap() as f64));
    }
    let prompts = Vec::from_iter(prompts.into_values());
    [ours.interval(), Some(percentile(&prompts)), Some(binomial(&prompts, depth.into()))]
        .map(|interval| interval.is_some_and(|(low, high)| (low..=high).contains(&truth)))
}

pub(super) fn rates(trials: &[[bool; 3]]) -> [Rate; 3] {
    [0, 1, 2].map(|method| Rate::of(trials.iter().map(|trial| trial[method])))
}

fn add(left: [f64; 2], right: [f64; 2]) -> [f64; 2] {
    [left[0] + right[0], left[1] + right[1]]
}

fn percentile(prompts: &[[f64; 2]]) -> (f64, f64) {
    let mut random = Resampling::default().stream();
    let mut draws = Vec::from_iter((0..999).map(|_| {
        let resample = prompts.iter().map(|_| prompts[random.below(prompts.len())]);
        let [accepted, rounds] = resample.fold([0.0; 2], add);
        1.0 + accepted / rounds
    }));
    draws.sort_unstable_by(f64::total_cmp);
    (draws[24], draws[974])
}

/// Takes every draft token for an independent trial.
fn binomial(prompts: &[[f64; 2]], depth: f64) -> (f64, f64) {
    let [accepted, rounds] = prompts.iter().copied().fold([0.0; 2], add);
    let rate = accepted / (rounds * depth);
    let margin = 1.96 * (rate * (1.0 - rate) / (rounds * depth)).sqrt();
    (1.0 + depth * (rate - margin), 1.0 + depth * (rate + margin))
}
