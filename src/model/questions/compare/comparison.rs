//! A candidate against its base on one metric, with what qualifies that.

use rayon::prelude::*;

use super::caveats::{Caveat, Side};
use super::{coverage, failures, setup};
use crate::model::measure::claim::{Claim, Verdict};
use crate::model::measure::contrast::{Contrast, Need, SETTLING};
use crate::model::measure::group::Group;
use crate::model::measure::metric::Metric;
use crate::model::measure::pairs::Compared;
use crate::model::measure::parts::Parts;
use crate::model::measure::settings::Setup;
use crate::model::measure::study::{Config, Study};

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub group: Option<String>,
    pub base: String,
    pub candidate: String,
    pub metric: Metric,
    pub contrast: Contrast,
    /// For a timing where each side has a baseline of its own: the candidate's speed-up over the base's.
    pub of_speedups: Option<Contrast>,
    /// False for tokens per round across depths, and for speed across batch sizes: these get no verdict.
    pub comparable: bool,
    /// Both are baselines of sides that also draft, so what differs between them is the machine.
    pub is_control: bool,
    pub caveats: Vec<Caveat>,
    pub parts: Parts,
}

impl Comparison {
    /// The contrast that the gate and the headline go by.
    pub fn judged(&self) -> &Contrast {
        self.of_speedups.as_ref().unwrap_or(&self.contrast)
    }

    /// What would settle it, if it is open.
    pub fn need(&self) -> Option<Need> {
        (self.comparable && self.judged().claim.verdict() == Verdict::CannotTell)
            .then(|| self.judged().need(SETTLING))
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        let contrasts = self.parts.contrasts_mut().chain(&mut self.of_speedups).chain([&mut self.contrast]);
        contrasts.map(|contrast| &mut contrast.claim)
    }
}

/// Whether this baseline's side of a comparison also holds a config that drafts.
pub(super) fn is_control(study: &Study, config: &Config) -> bool {
    config.is_baseline && study.configs.iter().any(|other| other.name == config.name && !other.is_baseline)
}

pub(crate) fn comparisons<'a>(study: &Study<'a>, groups: &[Group<'a>]) -> Vec<Comparison> {
    let all =
        Vec::from_iter(groups.iter().flat_map(|group| group.compared.iter().map(move |it| (group, it))));
    let comparison = |&(group, compared): &(&Group<'a>, &Compared)| {
        let parts = compared.parts.clone()?;
        let sides = [compared.base, compared.candidate]
            .map(|index| Side { config: &group.configs[index], result: &group.measured[index] });
        let ([base, candidate], metric, contrast) = (sides, compared.metric, compared.contrast);
        let caveats = [
            failures::caveats(study, sides),
            coverage::caveats(study, &base, &candidate),
            setup::caveats(study, sides, metric, contrast.pairing),
        ];
        let comparison = Comparison {
            group: base.config.group_name(),
            base: base.config.name.to_owned(),
            candidate: candidate.config.name.to_owned(),
            metric,
            contrast,
            of_speedups: None,
            comparable: base.result.is_comparable(candidate.result, metric),
            is_control: candidate.config.is_baseline && is_control(study, base.config),
            caveats: caveats.concat(),
            parts,
        };
        Some((comparison, base.result.setup.clone()))
    };
    let found: Vec<_> = all.par_iter().filter_map(comparison).collect();
    let controls = Vec::from_iter(found.iter().filter(|(it, _)| it.is_control && it.comparable));
    let with_speedups = |(own, setup): &(Comparison, Setup)| {
        let is_its_control = |(control, other): &&&(Comparison, Setup)| {
            (&control.base, &control.candidate, control.metric) == (&own.base, &own.candidate, own.metric)
                && setup.differs_in_one_part(other)
        };
        let of_speedups = match Vec::from_iter(controls.iter().filter(is_its_control))[..] {
            [(control, _)] if own.comparable && !own.is_control => {
                Some(own.contrast.relative_to(&study.budget, &control.contrast))
            }
            _ => None,
        };
        Comparison { of_speedups, ..own.clone() }
    };
    found.iter().map(with_speedups).collect()
}
