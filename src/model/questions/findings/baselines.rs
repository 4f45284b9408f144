//! What qualifies a speed-up: no single baseline, a queue, or a machine that is too noisy.

use std::collections::BTreeSet;

use super::kind::{Finding, Kind};
use crate::model::measure::measured::Measured;

pub(super) fn findings(configs: &[&Measured], base: Option<&str>) -> Vec<Finding> {
    let found = [
        several_baselines(configs),
        no_baseline(configs, base),
        queueing(configs),
        hidden_queue(configs),
        estimated(configs),
        noise(configs),
    ];
    found.into_iter().flatten().collect()
}

fn those<'m>(configs: &[&'m Measured], has_it: impl Fn(&Measured) -> bool) -> Option<Vec<&'m Measured>> {
    Some(Vec::from_iter(configs.iter().copied().filter(|config| has_it(config))))
        .filter(|found| !found.is_empty())
}

fn is_timed(config: &Measured) -> bool {
    config.levels.decode_tokens_per_s.or(config.pace.throughput).is_some()
}

/// The configs whose group lacks a baseline and the base, where other groups have a baseline.
fn no_baseline(configs: &[&Measured], base: Option<&str>) -> Option<Finding> {
    configs.iter().find(|it| it.baseline && is_timed(it))?;
    let groups = configs.chunk_by(|a, b| a.group == b.group);
    let alone = groups.filter(|group| group.iter().all(|it| !it.baseline && Some(&*it.levels.name) != base));
    let found = those(&Vec::from_iter(alone.flatten().copied()), is_timed)?;
    // A config that was only ever run apart from the baselines may not be meant for a speed-up.
    let paced = configs.iter().filter(|it| it.pace.baseline_config.is_some());
    let paced = BTreeSet::from_iter(paced.flat_map(|it| [&it.levels.name, &it.drafter]));
    let serious = found.iter().any(|it| paced.contains(&it.levels.name) || paced.contains(&it.drafter));
    Some(Finding { serious, ..Finding::of_configs(Kind::NoBaseline, &found) })
}

fn several_baselines(configs: &[&Measured]) -> Option<Finding> {
    let found = those(configs, |it| it.pace.has_many_baselines && is_timed(it))?;
    let baselines = configs.iter().filter(|it| it.baseline && it.group == found[0].group);
    Some(Finding::of_configs(
        Kind::SeveralBaselines(baselines.map(|it| it.levels.name.clone()).collect()),
        &found,
    ))
}

/// One finding, which describes the widest gap.
fn queueing(configs: &[&Measured]) -> Option<Finding> {
    let found = those(configs, |it| it.pace.figures_disagree())?;
    let gap = |it: &Measured| {
        it.pace
            .speedup()
            .zip(it.pace.throughput_speedup())
            .map_or(0.0, |(a, b)| (a.value / b.value).ln().abs())
    };
    let worst = found.iter().max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
    Some(Finding::of_configs(Kind::Queueing(worst.full_name()), &found))
}

fn hidden_queue(configs: &[&Measured]) -> Option<Finding> {
    let found = those(configs, |it| it.serving.queues && it.pace.throughput.is_none())?;
    Some(Finding::of_configs(Kind::HiddenQueue(found[0].full_name()), &found))
}

fn estimated(configs: &[&Measured]) -> Option<Finding> {
    Some(Finding::of_configs(
        Kind::EstimatedThroughput,
        &those(configs, |it| it.serving.is_throughput_estimated)?,
    ))
}

fn noise(configs: &[&Measured]) -> Option<Finding> {
    let found = those(configs, |it| it.pace.gain().is_some_and(|gain| gain.is_too_noisy()))?;
    let spread =
        |it: &Measured| it.pace.gain().and_then(|gain| gain.repeats).map_or(1.0, |repeats| repeats.spread);
    let worst = found.iter().max_by(|a, b| spread(a).total_cmp(&spread(b)))?;
    Some(Finding::of_configs(Kind::NoisyRuns { worst: worst.full_name(), spread: spread(worst) }, &found))
}
