//! The comparisons and rankings of one group.

use rayon::prelude::*;
use serde::Serialize;

use super::caveats::{self, Caveat};
use super::parts::{self, Mover, Part};
use super::side::{Side, depths_differ};
use super::verdict::{SETTLING, Verdict, units_needed};
use super::{coverage, failures};
use crate::model::arm::{Arm, Metric};
use crate::model::configs::ConfigResult;
use crate::model::estimate::Estimate;
use crate::model::ranking::{Standing, rank};
use crate::model::ratio::{Ratio, over_base};
use crate::model::row::Rows;
use crate::model::speed::TimedArms;
use crate::model::study::{Config, Study};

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
    /// It is better or worse even within the first screen's budget.
    #[serde(skip)]
    pub is_firm: bool,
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
    /// The best leads all others even within the first screen's budget.
    #[serde(skip)]
    pub is_firm: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Place {
    pub config: String,
    /// `None` for the best itself.
    pub of_best: Option<Estimate>,
    pub tied_for_best: bool,
}

/// The comparisons and rankings of one group. Throughput has them only where it decides.
pub(crate) fn compare<'a>(
    study: &Study<'a>,
    group: &'a [Config<'a>],
    results: &[ConfigResult],
    timed: &TimedArms<'a>,
) -> (Vec<Comparison>, Vec<Ranking>) {
    let (mut comparisons, mut rankings) = (Vec::new(), Vec::new());
    if group.len() < 2 {
        return (comparisons, rankings);
    }
    let base = study.base.as_deref();
    let has_speeds = timed.deciding().iter().flatten().count() > 1;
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
    let metrics = [(Metric::TokensPerRound, &token_arms[..]), (Metric::Speed, &timed.speed)];
    let throughput =
        (timed.decided_by == Metric::Throughput).then_some((Metric::Throughput, &timed.throughput[..]));
    for (metric, arms) in metrics.into_iter().chain(throughput) {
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
            // The first of several baselines may belong to none of the others.
            None if metric.is_timed() && study.has_many_baselines(group) => vec![],
            None => default_pairs(&sides, metric, has_speeds),
        };
        pairs.retain(|(base, candidate)| {
            metric.is_timed() || !(base.config.is_baseline && candidate.config.is_baseline)
        });
        comparisons.extend(compare_pairs(study, &pairs, metric));
        sides.retain(|side| metric.is_timed() || !side.config.is_baseline);
        rankings.extend(ranking(study, &sides, metric));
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
        sides.iter().filter(|side| metric.is_timed() || !side.config.is_baseline).collect();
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
        let caveats = [
            failures::caveats(base.result, candidate.result),
            coverage::caveats(study, base, candidate),
            caveats::caveats(study, base, candidate, metric),
        ];
        (parts::movers(study, base.arm, candidate.arm), caveats.concat())
    };
    let ((overall, [workloads, lengths, segments]), remarks) = rayon::join(
        || (over_base(study, &arms), parts::parts(study, pairs, metric)),
        || pairs.par_iter().map(remarks).collect::<Vec<_>>(),
    );
    let comparison =
        |(index, (&(base, candidate), ratio)): (usize, (&(&Side<'_, 'a>, &Side<'_, 'a>), Ratio))| {
            let comparable = base.is_comparable(candidate, metric);
            let verdict = Verdict::of(&ratio, comparable);
            let needed =
                (comparable && verdict == Verdict::CannotTell).then(|| units_needed(&ratio, SETTLING));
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
                is_firm: false,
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

fn ranking<'a>(study: &Study<'a>, sides: &[Side<'_, 'a>], metric: Metric) -> Option<Ranking> {
    let peers = |side: &Side| sides.iter().filter(|other| side.is_comparable(other, metric)).count();
    let usual = sides.iter().rev().max_by_key(|side| peers(side))?;
    let (sides, others): (Vec<_>, Vec<_>) = sides.iter().partition(|side| side.is_comparable(usual, metric));
    let are_comparable = sides.iter().all(|a| sides.iter().all(|b| a.is_comparable(b, metric)));
    // Tokens per round is ranked only at a single depth: a ranking of some configs would read as one of all.
    (sides.len() > 1 && are_comparable && (others.is_empty() || metric.is_timed())).then_some(())?;
    let standings = rank(study, &Vec::from_iter(sides.iter().map(|side| side.arm)));
    let place = |it: &Standing| Place {
        config: sides[it.arm].config.name.to_owned(),
        of_best: it.of_best.map(|ratio| ratio.ratio),
        tied_for_best: it.is_tied,
    };
    Some(Ranking {
        group: sides[0].config.group_name(),
        metric,
        provisional: standings.iter().filter_map(|it| it.of_best).any(|it| it.judged.is_none()),
        places: standings.iter().map(place).collect(),
        is_firm: false,
        left_out: others.iter().map(|side| side.config.name.to_owned()).collect(),
    })
}
