//! What makes a config's figures suspect.

pub(super) mod baselines;
mod counts;
pub(super) mod design;
mod extremes;
mod mixtures;
mod prompts;
mod subject;

use rayon::prelude::*;

use self::subject::{Subject, Suspicion};
use super::configs::ConfigResult;
use super::study::Study;
use crate::dataset::Finding;
use crate::dataset::words::listed;
use crate::sorting::ShortList;

/// When more configs than this share a code, one finding describes the worst and names the others.
const MOST_APART: usize = 2;

/// Saturated requests are serious when leaving them out lowers tokens per round by this share.
const SATURATION_MATTERS: f64 = 0.05;

type Check = fn(&Subject) -> Option<Suspicion>;

/// Most serious first.
const CHECKS: [(&str, Check); 17] = [
    ("runs_disagree", mixtures::runs_disagree),
    ("at_ceiling", extremes::at_ceiling),
    ("at_floor", extremes::at_floor),
    ("looping", extremes::looping),
    ("other_traffic", extremes::other_traffic),
    ("counts_disagree", counts::counts_disagree),
    ("hidden_variation", mixtures::hidden_variation),
    ("split_by_tag", mixtures::split_by_tag),
    ("repeated_requests", prompts::repeated_requests),
    ("dominant_prompt", prompts::dominant_prompt),
    ("saturated", extremes::saturated),
    ("undrafted_steps", counts::undrafted_steps),
    ("missing_counts", counts::missing_counts),
    ("stated_apart", counts::stated_apart),
    ("positions_mismatch", counts::positions_mismatch),
    ("all_equal", prompts::all_equal),
    ("identical_repeats", prompts::identical_repeats),
];

pub(super) fn findings(study: &Study, configs: &[ConfigResult]) -> Vec<Finding> {
    let (settings, tags) = (&mixtures::settings(study), &mixtures::unused_tags(study));
    let subjects: Vec<_> = study
        .configs
        .iter()
        .zip(configs)
        .map(|(config, result)| Subject { study, config, result, settings, tags })
        .collect();
    let run = |&(code, check): &(&'static str, Check)| {
        merged(code, subjects.par_iter().filter_map(|it| Some((it.result, check(it)?))).collect())
    };
    CHECKS.par_iter().flat_map_iter(run).collect()
}

fn merged(code: &'static str, mut found: Vec<(&ConfigResult, Suspicion)>) -> Vec<Finding> {
    found.order_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    let mut also = Vec::new();
    if found.len() > MOST_APART {
        let others = found.split_off(1);
        also.extend(others.iter().map(|it| (it.0.group.clone(), it.0.levels.name.clone())));
        let worst = &mut found[0].1;
        worst.count += others.iter().map(|it| it.1.count).sum::<usize>();
        worst.message += &format!(" This also affects {}.", listed(others.iter().map(|it| it.0.quoted()), 2));
    }
    let finding = |(config, it): (&ConfigResult, Suspicion)| {
        let mut finding = config.qualified_by(Finding::new(code, it.count as u64, it.message));
        finding.configs.extend(also.clone());
        finding.serious &= match code {
            // A weight of at most 1 means that the prompt dominates one workload, not the whole config.
            "dominant_prompt" => it.weight > 1.0,
            "saturated" => config.saturated_share() >= SATURATION_MATTERS,
            _ => true,
        };
        finding
    };
    found.into_iter().map(finding).collect()
}
