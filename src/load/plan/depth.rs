//! What counts show of a depth setting that no file states.

use std::collections::BTreeMap;

use super::run::{DEPTH, Run};
use crate::dataset::{Depth, Observation, Readings, flag};

/// Drafts shrink near the token limit, so a fixed depth measures a little under its setting.
const FULL_DRAFTS: f64 = 0.9;
/// A fixed depth varies less than this from request to request, as a share of itself.
const FIXED_WITHIN: f64 = 0.04;
/// A drafter that picks its own length is seldom set deeper than this.
const DEEPEST_UNSEEN: f64 = 16.0;

/// The counts of a request that drafted and states no depth.
#[derive(Clone, Copy)]
pub(super) struct Drafted {
    rounds: f64,
    drafted: f64,
    accepted: f64,
}

impl Drafted {
    pub fn of(row: &Observation) -> Option<Self> {
        let (accepted, rounds) = row.accepted_and_rounds().filter(|_| row.depth.is_none())?;
        Some(Self { rounds: rounds as f64, drafted: row.drafted.get()? as f64, accepted: accepted as f64 })
    }

    fn length(self) -> f64 {
        self.drafted / self.rounds
    }
}

/// The setting of one config's requests, unless the drafter picks its own length.
pub(super) fn inferred(requests: &[Drafted]) -> Depth {
    let sum = |value: &dyn Fn(&Drafted) -> f64| requests.iter().map(value).sum::<f64>();
    let rounds = sum(&|it| it.rounds);
    let pooled = sum(&|it| it.drafted) / rounds;
    let deviation = sum(&|it| (it.length() - pooled).abs() * it.rounds) / rounds;
    let is_fixed = deviation <= FIXED_WITHIN * pooled
        && (pooled / pooled.round() - 1.0).abs() <= 1.0 - FULL_DRAFTS
        && sum(&|it| it.accepted) <= pooled.round() * rounds;
    match () {
        _ if are_several(requests) => Depth::OfEachRequest,
        _ if is_fixed => Depth::Fixed(pooled.round() as f32),
        _ => Depth::Unset,
    }
}

/// Whether the draft lengths sit on several whole numbers: exactly, or nearly and often on each.
fn are_several(requests: &[Drafted]) -> bool {
    let lengths = || requests.iter().map(|request| request.length());
    let mut counts = BTreeMap::<u64, usize>::new();
    lengths().for_each(|length| *counts.entry(length.round() as u64).or_default() += 1);
    let is_near = |length: &f64| (-0.02..=(0.03 * length).min(0.35)).contains(&(length.round() - length));
    let are_near = || {
        10 * lengths().filter(is_near).count() >= 9 * requests.len()
            && counts.values().all(|&count| count >= 3)
    };
    counts.len() > 1
        && !counts.contains_key(&0)
        && (lengths().all(|length| length.fract() == 0.0) || are_near())
}

/// Whether a file's counts may come from a depth that its path has, and it states no other.
pub(super) fn allows(readings: &Readings, runs: &[Run], depth: f64) -> bool {
    let drafting = || runs.iter().filter(|run| !run.is_baseline());
    let rows = || drafting().flat_map(|run| run.observations(readings)).filter(|row| !row.drafted_nothing());
    let is_within = |row: &Observation| {
        let most = row.accepted.get().max(row.drafted.get()).zip(row.rounds.get());
        // Rounds that were worked out from the output miss the last one, which a stop token cut short.
        most.is_none_or(|(tokens, rounds)| tokens as f64 <= depth * (rounds + 1) as f64)
    };
    let sums = rows()
        .filter_map(|row| row.drafted.get().zip(row.rounds.get()))
        .reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    let length = sums.map(|(drafted, rounds)| drafted as f64 / rounds as f64);
    let is_another_setting =
        |length: f64| length < 0.8 * depth && (length.round() - length).abs() < 0.03 * length;
    depth >= 1.0
        && depth.fract() == 0.0
        && drafting().all(|run| run.get(&DEPTH).is_none())
        && rows().next().is_some()
        && rows().all(|row| is_within(row) && !readings.has_flag(row, flag::TREE))
        && !length.is_some_and(is_another_setting)
        && (depth <= DEEPEST_UNSEEN || length.is_some_and(|length| length > depth / 2.0))
}
