//! What makes a config's figures suspect.

pub(crate) mod baselines;
pub(crate) mod counts;
pub(crate) mod design;
pub(crate) mod extremes;
pub(crate) mod kind;
pub(crate) mod mixtures;
pub(crate) mod prompts;
pub(crate) mod subject;

use rayon::prelude::*;

use self::kind::{Finding, Kind};
use self::subject::{Subject, Suspicion};
use crate::model::measure::claim::Claim;
use crate::model::measure::doubts::Doubts;
use crate::model::measure::measured::Measured;
use crate::model::measure::study::Study;
use crate::sorting::ShortList;

/// When more configs than this share a code, one finding describes the worst and names the others.
const MOST_APART: usize = 2;

/// Saturated requests are serious when leaving them out lowers tokens per round by this share.
const SATURATION_MATTERS: f64 = 0.05;

type Check = fn(&Subject) -> Option<Suspicion>;

/// Most serious first.
const CHECKS: [Check; 19] = [
    extremes::stopped_drafting,
    mixtures::runs_disagree,
    extremes::at_ceiling,
    extremes::at_floor,
    extremes::looping,
    extremes::other_traffic,
    extremes::rounded_counters,
    counts::counts_disagree,
    mixtures::hidden_variation,
    mixtures::split_by_tag,
    prompts::repeated_requests,
    prompts::dominant_prompt,
    extremes::saturated,
    counts::undrafted_steps,
    counts::missing_counts,
    counts::stated_apart,
    counts::positions_mismatch,
    prompts::all_equal,
    prompts::identical_repeats,
];

/// `length` is the claim that prompt length matters, for all configs together.
pub(crate) fn findings(study: &Study, configs: &[&Measured], doubts: &Doubts, length: Claim) -> Vec<Finding> {
    let (settings, tags) = (&mixtures::settings(study), &mixtures::unused_tags(study));
    let subjects = Vec::from_iter(study.configs.iter().zip(configs).map(|(config, result)| Subject {
        study,
        config,
        result,
        settings,
        tags,
    }));
    let run =
        |check: &Check| merged(subjects.par_iter().filter_map(|it| Some((it.result, check(it)?))).collect());
    let of_each = CHECKS.par_iter().flat_map_iter(run).collect();
    [
        baselines::findings(configs, study.base.as_deref()),
        of_each,
        design::findings(study, configs, doubts, length),
    ]
    .concat()
}

fn merged(mut found: Vec<(&Measured, Suspicion)>) -> Vec<Finding> {
    found.order_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    let others = if found.len() > MOST_APART { found.split_off(1) } else { vec![] };
    let finding = |(config, it): (&Measured, Suspicion)| {
        let serious = match it.kind {
            Kind::DominantInWorkloads(_) | Kind::IdenticalRepeats { .. } => false,
            Kind::Saturated => config.saturated_share() >= SATURATION_MATTERS,
            // That is how some drafters work, and the report leads with tokens per step for them.
            Kind::UndraftedSteps { .. } => false,
            _ => true,
        };
        Finding {
            count: it.count + others.iter().map(|(_, other)| other.count).sum::<usize>(),
            subject: Some(config.full_name()),
            configs: [config]
                .into_iter()
                .chain(others.iter().map(|it| it.0))
                .map(Measured::full_name)
                .collect(),
            serious,
            ..Finding::new(it.kind, it.count)
        }
    };
    found.into_iter().map(finding).collect()
}
