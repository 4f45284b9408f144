//! Tokens per round against prompt length: curves, cliffs, crossovers, and what goes with length.

mod cache;
mod crossover;
mod curve;
mod payoff;
mod points;
mod ranges;

pub(crate) use cache::CacheLink;
pub(crate) use crossover::Crossover;
pub(crate) use curve::{Bend, CurvePoint, Shape};
pub(crate) use payoff::{Pace, Payoff};
pub(crate) use points::LengthPoint;
pub(crate) use ranges::LengthRange;
use serde::Serialize;

use self::curve::Change;
use super::ConfigResult;
use super::cases::{FitCase, FitCases};
use super::levels::stated_tokens_per_round;
use super::row::{Row, Rows};
use super::study::{Config, Study};

/// Beyond this many prompts a figure is a cloud, so they are pooled in bins.
const MOST_POINTS: usize = 300;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ByLength {
    pub points: Vec<LengthPoint>,
    /// Whether a point pools the prompts of a range of lengths.
    pub binned: bool,
    pub shape: Option<Shape>,
    /// For a typical prompt. Empty where the term was refused.
    pub curve: Vec<CurvePoint>,
    pub bend: Option<Bend>,
    /// In place of a curve: one value for each length, with no interval.
    pub joined: Vec<LengthPoint>,
    /// Published in `steps`.
    #[serde(skip)]
    cliff: Option<Change>,
}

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

pub(super) fn by_length<'a>(study: &Study<'a>, config: &Config<'a>, cases: &[FitCase]) -> ByLength {
    let has_both = |row: &Row| {
        let has_level = row.kept().is_some() || stated_tokens_per_round(row).is_some();
        !config.is_baseline && row.prompt_tokens > Some(0) && has_level
    };
    let rows = Rows::All(&config.requests).filtered(has_both);
    // One total for each length says nothing of the spread between prompts, so it gets no band.
    let totals = (!rows.iter().any(|row| row.is_request())).then(|| points::rungs(&rows)).flatten();
    let are_totals = totals.is_some_and(|rungs| rungs.len() == rows.len());
    let fitted = (!are_totals).then(|| curve::fit(study, cases)).flatten();
    let unfitted = || ByLength { joined: points::rungs(&rows).unwrap_or_default(), ..ByLength::default() };
    let binned = cases
        .chunk_by(|a, b| (a.unit, a.prompt_tokens) == (b.unit, b.prompt_tokens))
        .nth(MOST_POINTS)
        .is_some();
    let points = if binned { points::bins(&rows) } else { points::points(study, &rows) };
    ByLength { points, binned, ..fitted.unwrap_or_else(unfitted) }
}

pub(super) fn all_ranges(study: &Study) -> Vec<LengthRange> {
    study.groups().flat_map(|group| ranges::of_group(study, group)).collect()
}

pub(super) fn lengths(
    study: &Study,
    cases: &FitCases,
    configs: &[ConfigResult],
    length_ranges: Vec<LengthRange>,
) -> Lengths {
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
        length_payoffs: payoff::payoffs(&length_ranges, study.run_noise),
        length_ranges,
        cached_with_length: study.configs.iter().filter_map(|config| cache::link(study, config)).collect(),
    }
}

/// The lengths that the first config's cliff lies between, without the rest of the analysis.
#[cfg(test)]
pub(crate) fn cliff_in(
    dataset: &crate::dataset::Dataset,
    resampling: crate::stats::Resampling,
) -> Option<(u32, u32)> {
    let joined = super::requests::join(&dataset.observations);
    let study = Study::new(dataset, &joined, resampling, super::RUN_NOISE);
    let cliff = curve::fit(&study, &FitCases::of(&study).all[0])?.cliff?;
    Some((cliff.below, cliff.above))
}
