//! Candidates against a base: which is better, by how much, and what was not comparable.

mod caveats;
mod coverage;
mod gate;
mod parts;

pub(crate) use caveats::Caveat;
pub use gate::Gate;
pub(crate) use gate::{GateResult, gate};
pub(crate) use parts::{Mover, Part};
use rayon::prelude::*;
use serde::Serialize;

use super::arm::{Arm, Metric};
use super::estimate::{FEWEST_UNITS, Over};
use super::ranking::Ranker;
use super::ratio::{Ratio, ratios};
use super::row::Rows;
use super::study::{Config, Study};
use super::{ConfigResult, Estimate};

/// Ratios within this share of 1 are the same for any purpose.
const SAME_WITHIN: f64 = 0.02;

/// How a candidate stands to its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The whole interval lies above 1.
    Better,
    /// The whole interval lies below 1.
    Worse,
    /// Any difference is too small to matter.
    Same,
    /// The data does not settle it, or the two cannot be compared on this metric.
    CannotTell,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub group: Option<String>,
    pub base: String,
    pub candidate: String,
    pub metric: Metric,
    #[serde(flatten)]
    pub ratio: Ratio,
    pub verdict: Verdict,
    /// False for tokens per round across depths, and for speed across batch sizes: these get no verdict.
    pub comparable: bool,
    /// About how many prompts (or runs, where those are the unit) would settle a `cannot_tell`.
    pub units_needed: Option<usize>,
    /// More prompts would not help: it takes 3 runs of each arm.
    pub needs_runs: bool,
    pub caveats: Vec<Caveat>,
    pub by_workload: Vec<Part>,
    pub by_length: Vec<Part>,
    pub by_segment: Vec<Part>,
    pub gained_most: Vec<Mover>,
    pub lost_most: Vec<Mover>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Ranking {
    pub group: Option<String>,
    pub metric: Metric,
    /// Some ratio has no interval, so the order is all that is known.
    pub provisional: bool,
    /// Best first.
    pub places: Vec<Place>,
    /// Configs at another batch size.
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Place {
    pub config: String,
    /// `None` for the best itself.
    pub of_best: Option<Estimate>,
    pub tied_for_best: bool,
}

/// A config of the group, with its rows for one metric.
pub(super) struct Side<'r, 'a> {
    config: &'r Config<'a>,
    result: &'r ConfigResult,
    arm: &'r Arm<'a>,
}

impl Side<'_, '_> {
    /// Deeper drafts always give more tokens per round, and larger batches are always slower for each user.
    fn is_comparable(&self, other: &Self, metric: Metric) -> bool {
        match metric {
            Metric::TokensPerRound => !depths_differ(self.result, other.result),
            Metric::Speed => {
                self.result.levels.batch.zip(other.result.levels.batch).is_none_or(|(a, b)| a == b)
            }
        }
    }
}

fn depths_differ(a: &ConfigResult, b: &ConfigResult) -> bool {
    match (a.depth_setting, b.depth_setting) {
        _ if a.baseline || b.baseline => a.baseline != b.baseline,
        (Some(a), Some(b)) => a != b,
        _ => a.levels.depth.zip(b.levels.depth).is_some_and(|(a, b)| (a / b).ln().abs() > 0.1),
    }
}

impl Verdict {
    pub(super) fn of(ratio: &Ratio) -> Self {
        match ratio.judged {
            Some((low, high)) if low >= 1.0 - SAME_WITHIN && high <= 1.0 + SAME_WITHIN => Self::Same,
            Some((low, _)) if low > 1.0 => Self::Better,
            Some((_, high)) if high < 1.0 => Self::Worse,
            _ => Self::CannotTell,
        }
    }
}

/// The comparisons and rankings of one group. `base` is the user's choice, if any.
pub(super) fn compare<'r, 'a>(
    study: &Study<'a>,
    group: &'a [Config<'a>],
    results: &[ConfigResult],
    speed_arms: &'r [Option<Arm<'a>>],
    ranker: Ranker<'r, 'a>,
    base: Option<&str>,
) -> (Vec<Comparison>, Vec<Ranking>) {
    let (mut comparisons, mut rankings) = (Vec::new(), Vec::new());
    if group.len() < 2 {
        return (comparisons, rankings);
    }
    let has_speeds = speed_arms.iter().flatten().count() > 1;
    let has_peer = |index: usize| {
        !results[index].baseline
            && results[..index].iter().any(|other| !depths_differ(other, &results[index]))
    };
    // A timed sweep of depths is compared on speed alone, unless a base is named.
    let needs_tokens = base.is_some() || !has_speeds || (0..group.len()).any(has_peer);
    let token_arm = |it: &'a Config<'a>| {
        needs_tokens.then(|| Arm::of(study, Rows::All(&it.requests), Metric::TokensPerRound))?
    };
    let token_arms: Vec<_> = group.par_iter().map(token_arm).collect();
    let metrics =
        [(Metric::TokensPerRound, &token_arms[..], Ranker::default()), (Metric::Speed, speed_arms, ranker)];
    for (metric, arms, mut ranker) in metrics {
        let side = |index: usize| {
            Some(Side { config: &group[index], result: &results[index], arm: arms[index].as_ref()? })
        };
        let mut sides: Vec<_> = (0..group.len()).filter_map(side).collect();
        let chosen = base.and_then(|name| sides.iter().position(|side| side.config.name == name));
        let mut pairs: Vec<_> = match chosen {
            Some(base) => sides
                .iter()
                .filter(|it| it.config.name != sides[base].config.name)
                .map(|it| (&sides[base], it))
                .collect(),
            None if group.iter().any(|config| Some(config.name) == base) => vec![],
            None => default_pairs(&sides, metric, has_speeds),
        };
        pairs.retain(|(base, candidate)| {
            metric == Metric::Speed || !(base.config.is_baseline && candidate.config.is_baseline)
        });
        comparisons.extend(compare_pairs(study, &pairs, metric));
        sides.retain(|side| metric == Metric::Speed || !side.config.is_baseline);
        rankings.extend(ranking(study, &sides, metric, &mut ranker));
    }
    (comparisons, rankings)
}

/// Each config against the first that it can be compared with: for speed, that is the baseline.
fn default_pairs<'s, 'r, 'a>(
    sides: &'s [Side<'r, 'a>],
    metric: Metric,
    has_speeds: bool,
) -> Vec<(&'s Side<'r, 'a>, &'s Side<'r, 'a>)> {
    let eligible: Vec<_> =
        sides.iter().filter(|side| metric == Metric::Speed || !side.config.is_baseline).collect();
    let with_base = |(index, &side): (usize, &&'s Side<'r, 'a>)| {
        Some((*eligible[..index].iter().find(|it| it.is_comparable(side, metric))?, side))
    };
    let pairs: Vec<_> = eligible.iter().enumerate().filter_map(with_base).collect();
    if pairs.is_empty() && !has_speeds {
        eligible.iter().skip(1).map(|&side| (eligible[0], side)).collect()
    } else {
        pairs
    }
}

fn compare_pairs<'a>(
    study: &Study<'a>,
    pairs: &[(&Side<'_, 'a>, &Side<'_, 'a>)],
    metric: Metric,
) -> Vec<Comparison> {
    let arms = Vec::from_iter(pairs.iter().map(|(base, candidate)| (base.arm, candidate.arm)));
    let remarks = |&(base, candidate): &(&Side<'_, 'a>, &Side<'_, 'a>)| {
        (parts::movers(study, base.arm, candidate.arm), caveats::caveats(study, base, candidate, metric))
    };
    let ((overall, [workloads, lengths, segments]), remarks) = rayon::join(
        || (ratios(study, &arms), parts::parts(study, pairs, metric)),
        || pairs.par_iter().map(remarks).collect::<Vec<_>>(),
    );
    let comparison =
        |(index, (&(base, candidate), ratio)): (usize, (&(&Side<'_, 'a>, &Side<'_, 'a>), Ratio))| {
            let comparable = base.is_comparable(candidate, metric);
            let verdict = if comparable { Verdict::of(&ratio) } else { Verdict::CannotTell };
            // It is settled by an interval that excludes no change, or by one that fits within `SAME_WITHIN`.
            let change = ratio.ratio.value.ln().abs();
            let needed = (comparable && verdict == Verdict::CannotTell)
                .then(|| units_needed(&ratio, change.max(SAME_WITHIN - change)));
            let ((lost_most, gained_most), caveats) = remarks[index].clone();
            Comparison {
                group: base.config.group_name(),
                base: base.config.name.to_owned(),
                candidate: candidate.config.name.to_owned(),
                metric,
                ratio,
                verdict,
                comparable,
                units_needed: needed.flatten(),
                needs_runs: needed == Some(None),
                caveats,
                by_workload: workloads[index].clone(),
                by_length: lengths[index].clone(),
                by_segment: segments[index].clone(),
                gained_most,
                lost_most,
            }
        };
    pairs.iter().zip(overall).enumerate().map(comparison).collect()
}

/// Units for an interval that reaches no further than this on the log scale.
/// `None` where the noise between runs alone reaches further.
fn units_needed(ratio: &Ratio, reach: f64) -> Option<usize> {
    let estimate = ratio.ratio;
    let room = reach.powi(2) - ratio.run_noise.unwrap_or(0.0).powi(2);
    let Some((low, high)) = estimate.interval() else {
        return (room > 0.0 && estimate.over != Over::Runs).then_some(FEWEST_UNITS.max(estimate.units + 1));
    };
    let needed = estimate.units as f64 * ((high / low).ln() / 2.0).powi(2) / room;
    // One figure and a half are all that this can bear.
    let step = 10f64.powf((needed.log10() - 1.0).floor().max(0.0));
    (room > 0.0).then(|| (((needed / step).ceil() * step) as usize).max(estimate.units + 1))
}

fn ranking<'r, 'a>(
    study: &Study<'a>,
    sides: &[Side<'r, 'a>],
    metric: Metric,
    ranker: &mut Ranker<'r, 'a>,
) -> Option<Ranking> {
    let peers = |side: &Side| sides.iter().filter(|other| side.is_comparable(other, metric)).count();
    let usual = sides.iter().rev().max_by_key(|side| peers(side))?;
    let (sides, others): (Vec<_>, Vec<_>) = sides.iter().partition(|side| side.is_comparable(usual, metric));
    let are_comparable = sides.iter().all(|a| sides.iter().all(|b| a.is_comparable(b, metric)));
    // Among several depths, a ranking of one depth's configs would pass for a ranking of all.
    (sides.len() > 1 && are_comparable && (others.is_empty() || metric == Metric::Speed)).then_some(())?;
    let standings = ranker.rank(study, sides.iter().map(|side| side.arm).collect());
    let place = |it: &super::ranking::Standing| Place {
        config: sides[it.arm].config.name.to_owned(),
        of_best: it.of_best.map(|ratio| ratio.ratio),
        tied_for_best: it.is_tied,
    };
    Some(Ranking {
        group: sides[0].config.group_name(),
        metric,
        provisional: standings.iter().filter_map(|it| it.of_best).any(|it| it.judged.is_none()),
        places: standings.iter().map(place).collect(),
        left_out: others.iter().map(|side| side.config.name.to_owned()).collect(),
    })
}
