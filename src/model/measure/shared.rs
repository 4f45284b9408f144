//! The prompts that two arms share, and the margin of the ratio on them.

use super::contrast::{Contrast, Pairing};
use super::estimate::{Estimate, Over};
use super::pairing::{Columns, Pair};
use super::study::Study;
use super::units::Units;
use crate::dataset::FEWEST_UNITS;
use crate::stats::{self, Fraction, Jackknifed, MOST_RESAMPLED, Margin, Member, Statistic};

/// What a contrast needs of them. A family holds all of its own at once, so the sums of many prompts are not kept.
pub(super) struct Shared {
    pub prompts: usize,
    /// Each has the same sums on both sides.
    pub are_identical: bool,
    total: Pair,
    /// The number of prompts, or of the clusters that they are in.
    units: usize,
    /// Without sums where the units are too many for [a floor](Units::floor).
    for_floor: Units<4>,
    error: Error,
}

enum Error {
    /// Within the workloads of a fixed mix, at the family's level.
    Stratified(Option<Margin>),
    Joint(Jackknifed<4>),
    TooFew,
}

fn log_ratio() -> Statistic<impl Fn(Columns) -> Fraction + Sync, 4> {
    Statistic::logarithm_of(|sums| Pair::of(sums).fraction())
}

impl Shared {
    /// For one of a `family` of so many.
    pub fn of(study: &Study, paired: Member<4>, family: usize) -> Self {
        let (prompts, total) = (paired.units.len(), Pair::total(&paired.sums));
        let are_identical = paired.sums.iter().all(|&sums| Pair::of(sums).is_identical());
        let (over, strata, resampled) = match study.by_cluster(paired.units.iter().copied(), &paired.sums) {
            Some(clusters) => (Over::Clusters, None, clusters),
            None => (Over::Prompts, study.strata(&paired.units), paired),
        };
        let units = resampled.units.len();
        let sums = if units <= MOST_RESAMPLED { resampled.sums.clone() } else { vec![] };
        let error = match &strata {
            Some(strata) => {
                let level = study.resampling.in_family(family, units);
                Error::Stratified(stats::stratified_margin(&resampled.sums, strata, &log_ratio(), &level))
            }
            None if units < FEWEST_UNITS => Error::TooFew,
            None => Error::Joint(Jackknifed::new(resampled, &log_ratio(), &study.resampling)),
        };
        Self { prompts, are_identical, total, units, for_floor: Units { over, sums, strata }, error }
    }

    pub fn contrast(&self, margin: Option<Margin>) -> Contrast {
        let value = if (self.total.ratio() - 1.0).abs() < 1e-12 { 1.0 } else { self.total.ratio() };
        let ratio = Estimate::from_log(value, self.for_floor.over, self.units, margin);
        Contrast::new(ratio, self.total.levels(), Pairing::Prompts(self.prompts))
    }

    /// The prompts weigh as they do in the side that drafts.
    pub fn floor(&self, base_drafts: bool) -> f64 {
        let cost = |sums| if base_drafts { Pair::of(sums).base_cost } else { Pair::of(sums).candidate_cost };
        self.for_floor.floor(|sums| Pair::of(sums).ratio(), cost)
    }
}

/// The margins of their log ratios, which hold for a family of so many.
pub(super) fn margins(study: &Study, all: &[Shared], family: usize) -> Vec<Option<Margin>> {
    let usual = &study.resampling;
    let members = all.iter().filter_map(|shared| match &shared.error {
        Error::Joint(member) => Some(member),
        _ => None,
    });
    let mut joint = stats::joint_margins(&Vec::from_iter(members), &log_ratio(), usual).into_iter();
    let without_strata = all.iter().filter(|shared| !matches!(shared.error, Error::Stratified(_))).count();
    let margin = |shared: &Shared| match shared.error {
        Error::Stratified(margin) => margin,
        Error::TooFew => None,
        Error::Joint(_) => {
            let mut margin = joint.next()??;
            if family > without_strata {
                let student = |count| usual.shared_by(count).student(margin.freedom);
                margin.quantile *= student(family) / student(without_strata);
            }
            Some(margin)
        }
    };
    all.iter().map(margin).collect()
}
