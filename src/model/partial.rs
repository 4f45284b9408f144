//! Single results of the model, for studies that cannot afford a whole analysis in every trial.

use std::cell::OnceCell;

use super::measure::arm::Arm;
use super::measure::cases::FitCases;
use super::measure::contrast::Contrast;
use super::measure::divide::{Family, contrasts};
use super::measure::estimate::Estimate;
use super::measure::fit::{Sample, Term};
use super::measure::group::Group;
use super::measure::measured::Measured;
use super::measure::metric::Metric;
use super::measure::ranking::best_of;
use super::measure::row::Rows;
use super::measure::study::{RUN_NOISE, Study};
use super::measure::{curve, levels, no_fit};
use super::questions::compare::Gate;
use super::questions::traffic::{self, Predictions};
use crate::dataset::traffic::Slice;
use crate::dataset::{Dataset, requests};
use crate::stats::{Margin, Resampling};

pub(crate) struct PartialAnalysis<'a> {
    study: Study<'a>,
    cases: OnceCell<FitCases>,
}

pub(crate) fn analyse_in_part<T>(dataset: &Dataset, look: impl FnOnce(&PartialAnalysis) -> T) -> T {
    analyse_with(Resampling::default(), dataset, look)
}

pub(crate) fn analyse_with<T>(
    resampling: Resampling,
    dataset: &Dataset,
    look: impl FnOnce(&PartialAnalysis) -> T,
) -> T {
    let joined = requests::join(&dataset.observations);
    let study = Study::new(dataset, &joined, resampling, RUN_NOISE);
    look(&PartialAnalysis { study, cases: OnceCell::new() })
}

impl<'a> PartialAnalysis<'a> {
    /// Tokens per round of the last config, which is the deepest.
    pub fn level(&self) -> Estimate {
        levels::tokens_per_round(&self.study, &self.study.configs.last().unwrap().requests).unwrap()
    }

    /// A term's slope over all configs, unless it is refused.
    pub fn slope(&self, term: Term) -> Option<Margin> {
        let cases = self.cases.get_or_init(|| FitCases::of(&self.study));
        let cases = if term == Term::Segment { &cases.by_segment } else { &cases.all };
        let sample = Sample::new(term, cases.iter().map(Vec::as_slice));
        let fit = no_fit::try_fit(&self.study, &sample).ok()?;
        Some(fit.margin(&fit.coefficient(0), &self.study.resampling))
    }

    /// The lengths that the first config's cliff lies between.
    pub fn cliff(&self) -> Option<(u32, u32)> {
        let cliff = curve::fit(&self.study, &FitCases::of(&self.study).all[0])?.cliff?;
        Some((cliff.below, cliff.above))
    }

    /// What each config would yield on the dataset's traffic.
    pub fn predictions(&self) -> Predictions {
        traffic::predictions(&self.study, &self.groups())
    }

    /// The slices of that traffic which the first config's prediction is for.
    pub fn measured_slices(&self) -> Vec<Slice> {
        traffic::measured_slices(&self.study, &self.groups()[0].measured[0])
    }

    fn groups(&self) -> Vec<Group<'_>> {
        Group::all(
            &self.study,
            Measured::all(&self.study, self.cases.get_or_init(|| FitCases::of(&self.study))),
        )
    }

    /// Each later config over the first.
    pub fn contrasts(&self, metric: Metric) -> Vec<Contrast> {
        let arms = self.arms(metric);
        contrasts(&self.study, &Vec::from_iter(arms[1..].iter().map(|arm| [&arms[0], arm])), Family::OverBase)
    }

    /// How many configs are tied for the most tokens per round.
    pub fn tied_for_best(&self) -> usize {
        self.of_best().iter().filter(|it| it.is_none_or(|it| !it.claim.is_down())).count()
    }

    /// The config that is ranked first in tokens per round.
    pub fn best(&self) -> &'a str {
        self.study.configs[self.of_best().iter().position(Option::is_none).unwrap()].name
    }

    fn of_best(&self) -> Vec<Option<Contrast>> {
        best_of(&self.study, &Vec::from_iter(&self.arms(Metric::TokensPerRound)))
    }

    fn arms(&self, metric: Metric) -> Vec<Arm<'_>> {
        self.study
            .configs
            .iter()
            .map(|it| Arm::of(&self.study, Rows::All(&it.requests), metric).unwrap())
            .collect()
    }
}

pub(crate) fn is_distinguished(ratio: &Contrast) -> bool {
    ratio.claim.differs()
}

/// The gate's outcome where no caveat blocks it.
pub(crate) fn gate(ratio: &Contrast, margin: f64) -> Gate {
    ratio.ratio.bounds().map_or(Gate::Inconclusive, |bounds| Gate::of(bounds, margin))
}

#[test]
fn a_partial_analysis_gives_what_the_whole_reports() {
    let dataset =
        crate::load::of_named_rows(crate::simulate::Truth::from_flags("--prompts 20").unwrap().simulate());
    let analysis = super::analysis::analyse(&dataset, Default::default());
    analyse_in_part(&dataset, |part| {
        assert_eq!(Some(part.level()), analysis.configs.last().unwrap().levels.tokens_per_round);
        for term in Term::ALL {
            let effect = analysis.effects.iter().find(|it| it.term == term && it.config.is_none()).unwrap();
            assert_eq!(Some(part.slope(term).unwrap().bounds()), effect.estimate.unwrap().interval());
        }
    });
}
