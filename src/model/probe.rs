//! Single results of the model, for studies that cannot afford a whole analysis in every trial.

use super::cells::Cells;
use super::fit::{Sample, Term};
use super::study::Study;
use super::{Estimate, levels, refusal, requests};
use crate::dataset::Dataset;
use crate::stats::{Margin, Resampling};

pub(crate) struct Probe<'a> {
    study: Study<'a>,
    cells: Cells,
}

pub(crate) fn probe<T>(dataset: &Dataset, look: impl FnOnce(&Probe) -> T) -> T {
    let joined = requests::join(&dataset.observations);
    let study = Study::new(dataset, &joined, Resampling::default());
    look(&Probe { cells: Cells::of(&study), study })
}

impl Probe<'_> {
    /// Tokens per round of the last config, which is the deepest.
    pub fn level(&self) -> Estimate {
        levels::tokens_per_round(&self.study, &self.study.configs.last().unwrap().requests).unwrap()
    }

    /// A term's slope over all configs, unless it is refused.
    pub fn slope(&self, term: Term) -> Option<Margin> {
        let cells = if term == Term::Segment { &self.cells.by_segment } else { &self.cells.all };
        let fit = refusal::fit_or_refuse(&self.study, &Sample::new(term, cells.iter().flatten())).ok()?;
        Some(fit.margin(&fit.coefficient(0), &self.study.resampling))
    }
}

#[test]
fn a_probe_gives_what_the_analysis_reports() {
    let dataset = crate::simulate::Truth::from_flags("--prompts 20").unwrap().simulate();
    let analysis = super::analyse(&dataset, Default::default());
    probe(&dataset, |probe| {
        assert_eq!(Some(probe.level()), analysis.configs.last().unwrap().levels.tokens_per_round);
        for term in Term::ALL {
            let effect = analysis.effects.iter().find(|it| it.term == term && it.config.is_none()).unwrap();
            assert_eq!(Some(probe.slope(term).unwrap().bounds()), effect.estimate.unwrap().interval());
        }
    });
}
