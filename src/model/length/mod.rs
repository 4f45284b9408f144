//! Tokens per round against prompt length: curves, cliffs, crossovers, and what goes with length.

mod baseline;
mod cache;
mod crossover;
pub(super) mod curve;
mod payoff;
mod points;
mod ranges;

pub(crate) use baseline::Pace;
pub(crate) use cache::CacheLink;
pub(crate) use crossover::Crossover;
pub(crate) use curve::{Bend, ByLength, Shape};
pub(crate) use payoff::Payoff;
pub(crate) use points::LengthPoint;
pub(crate) use ranges::LengthRange;
use serde::Serialize;

use self::curve::Change;
use super::cases::FitCases;
use super::compare::Comparison;
use super::configs::ConfigResult;
use super::study::Study;

/// What prompt length does to the configs of a group, taken together.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Lengths {
    pub steps: Vec<Step>,
    pub crossovers: Vec<Crossover>,
    /// The curve of all configs together, where it bends.
    pub length_bend: Option<Bend>,
    pub length_ranges: Vec<LengthRange>,
    pub length_payoffs: Vec<Payoff>,
    pub cached_with_length: Vec<CacheLink>,
}

/// A cliff, or a sharp rise.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Step {
    pub group: Option<String>,
    pub config: String,
    #[serde(flatten)]
    pub change: Change,
}

pub(super) fn lengths(study: &Study, cases: &FitCases, configs: &[ConfigResult]) -> Lengths {
    let step = |config: &ConfigResult| {
        let change = config.by_length.cliff?;
        Some(Step { group: config.group.clone(), config: config.levels.name.clone(), change })
    };
    let drafting: Vec<_> = configs.iter().filter(|config| !config.baseline).collect();
    let length_bend = match drafting[..] {
        [only] => only.by_length.bend,
        _ if drafting.iter().all(|config| config.by_length.bend.is_none()) => None,
        _ => curve::shared_bend(study, &cases.all),
    };

    Lengths {
        steps: configs.iter().filter_map(step).collect(),
        crossovers: configs
            .chunk_by(|a, b| a.group == b.group)
            .flat_map(|group| crossover::in_group(group, &study.resampling))
            .collect(),
        length_bend,
        length_payoffs: vec![],
        length_ranges: vec![],
        cached_with_length: study.configs.iter().filter_map(|config| cache::link(study, config)).collect(),
    }
}

pub(super) fn ranges(study: &Study) -> Vec<LengthRange> {
    study.groups().flat_map(|group| ranges::of_group(study, group)).collect()
}

impl Lengths {
    /// The ranges come last, since they quote the comparisons.
    pub(super) fn add_ranges(
        &mut self,
        study: &Study,
        mut ranges: Vec<LengthRange>,
        comparisons: &[Comparison],
    ) {
        ranges.iter_mut().for_each(|range| ranges::quote(range, comparisons));
        self.length_ranges = ranges;
        self.length_payoffs = payoff::payoffs(&self.length_ranges, study.run_noise);
    }
}
