//! The prompts that two arms share, and the margin of the ratio on them.

use super::contrast::{Contrast, Pairing};
use super::estimate::{Estimate, Over};
use super::pairing::Pair;
use super::study::Study;
use super::units::{Units, has_floor};
use crate::dataset::FEWEST_UNITS;
use crate::stats::{self, Jackknifed, Margin, Member};

/// What a contrast needs of the shared prompts. A family's are all held at once, so the sums of many are not kept.
pub(super) struct Shared {
    pub prompts: usize,
    /// Each has the same sums on both sides.
    pub are_identical: bool,
    total: Pair,
    /// The number of prompts, or of the clusters that they are in.
    units: usize,
    over: Over,
    /// The units, if they have [a floor](Units::floor).
    floored: Option<Units<4>>,
    uncertainty: Uncertainty,
}

enum Uncertainty {
    /// Within the workloads of a fixed mix, at the family's level.
    Stratified(Option<Margin>),
    Joint(Jackknifed<4>),
    TooFew,
}

impl Shared {
    /// `family` is the number of contrasts whose intervals must hold together.
    pub fn of(study: &Study, paired: Member<4>, family: usize) -> Self {
        let (prompts, total) = (paired.units.len(), Pair::total(&paired.sums));
        let are_identical = paired.sums.iter().all(|&sums| Pair::of(sums).is_identical());
        let (over, strata, resampled) = match study.by_cluster(paired.units.iter().copied(), &paired.sums) {
            Some(clusters) => (Over::Clusters, None, clusters),
            None => (Over::Prompts, study.strata(&paired.units), paired),
        };
        let units = resampled.units.len();
        let floored = has_floor(over, units).then(|| Units {
            over,
            sums: resampled.sums.clone(),
            strata: strata.clone(),
        });
        let uncertainty = match &strata {
            Some(strata) => {
                let level = study.resampling.in_family(family, units);
                Uncertainty::Stratified(stats::stratified_margin(
                    &resampled.sums,
                    strata,
                    &Pair::log_ratio(),
                    &level,
                ))
            }
            None if units < FEWEST_UNITS => Uncertainty::TooFew,
            None => Uncertainty::Joint(Jackknifed::new(resampled, &Pair::log_ratio(), &study.resampling)),
        };
        Self { prompts, are_identical, total, units, over, floored, uncertainty }
    }

    pub fn contrast(&self, margin: Option<Margin>) -> Contrast {
        let value = if (self.total.ratio() - 1.0).abs() < 1e-12 { 1.0 } else { self.total.ratio() };
        let ratio = Estimate::from_log(value, self.over, self.units, margin);
        Contrast::new(ratio, self.total.levels(), Pairing::Prompts(self.prompts))
    }

    /// The prompts weigh as they do in the side that drafts.
    pub fn floor(&self, base_drafts: bool) -> f64 {
        let cost = |sums| if base_drafts { Pair::of(sums).base_cost } else { Pair::of(sums).candidate_cost };
        self.floored.as_ref().map_or(0.0, |units| units.floor(|sums| Pair::of(sums).ratio(), cost))
    }
}

/// The margins of their log ratios, which hold for a family of so many.
pub(super) fn margins(study: &Study, all: &[Shared], family: usize) -> Vec<Option<Margin>> {
    let usual = &study.resampling;
    let members = all.iter().filter_map(|shared| match &shared.uncertainty {
        Uncertainty::Joint(member) => Some(member),
        _ => None,
    });
    let mut joint = stats::joint_margins(&Vec::from_iter(members), &Pair::log_ratio(), usual).into_iter();
    let without_strata =
        all.iter().filter(|shared| !matches!(shared.uncertainty, Uncertainty::Stratified(_))).count();
    let margin = |shared: &Shared| match shared.uncertainty {
        Uncertainty::Stratified(margin) => margin,
        Uncertainty::TooFew => None,
        Uncertainty::Joint(_) => {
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
