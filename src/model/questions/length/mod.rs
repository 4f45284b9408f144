//! Tokens per round against prompt length: curves, cliffs, crossovers, and what goes with length.

pub(crate) mod baseline;
pub(crate) mod cache;
pub(crate) mod crossover;
pub(crate) mod payoff;
pub(crate) mod ranges;

pub(crate) use cache::CacheLink;
pub(crate) use crossover::Crossover;
pub(crate) use payoff::Payoff;
pub(crate) use ranges::LengthRange;

use crate::model::measure::cases::FitCases;
use crate::model::measure::claim::Claim;
use crate::model::measure::curve::{self, Bend, Change};
use crate::model::measure::group::Group;
use crate::model::measure::measured::Measured;
use crate::model::measure::study::Study;

/// What prompt length does to the configs of a group, taken together.
#[derive(Clone, Debug)]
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
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub group: Option<String>,
    pub config: String,
    pub change: Change,
}

/// The curve of all configs together, where it bends.
pub(crate) fn bend(study: &Study, cases: &FitCases, configs: &[Measured]) -> Option<Bend> {
    let drafting = Vec::from_iter(configs.iter().filter(|config| !config.baseline));
    match drafting[..] {
        [only] => only.by_length.bend,
        _ if drafting.iter().all(|config| config.by_length.bend.is_none()) => None,
        _ => curve::shared_bend(study, &cases.all),
    }
}

pub(crate) fn lengths<'a>(study: &Study<'a>, groups: &[Group<'a>], length_bend: Option<Bend>) -> Lengths {
    let configs = || groups.iter().flat_map(|group| &group.measured);
    let step = |config: &Measured| {
        let change = config.by_length.cliff?;
        Some(Step { group: config.group.clone(), config: config.levels.name.clone(), change })
    };
    let length_ranges = Vec::from_iter(groups.iter().flat_map(|group| ranges::of_group(study, group)));
    Lengths {
        steps: configs().filter_map(step).collect(),
        crossovers: groups.iter().flat_map(|group| crossover::in_group(study, &group.measured)).collect(),
        length_bend,
        length_payoffs: payoff::payoffs(&length_ranges, study.run_noise),
        length_ranges,
        cached_with_length: study.configs.iter().filter_map(|config| cache::link(study, config)).collect(),
    }
}

impl Lengths {
    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        let steps = self.steps.iter_mut().map(|step| &mut step.change);
        let changes = steps.chain(self.length_bend.iter_mut().map(|bend| &mut bend.change));
        let speeds = self.length_ranges.iter_mut().flat_map(|range| &mut range.speed);
        changes
            .flat_map(|change| [&mut change.claim, &mut change.direction])
            .chain(self.crossovers.iter_mut().map(|it| &mut it.claim))
            .chain(speeds.map(|it| &mut it.speedup.claim))
            .chain(self.length_payoffs.iter_mut().map(|it| &mut it.claim))
    }
}
