//! Which segment one config gains in over another.

use serde::Serialize;

use crate::dataset::Segment;
use crate::model::arm::{Arm, Metric};
use crate::model::estimate::{Estimate, Over, Units};
use crate::model::pairing::{Pair, pair};
use crate::model::row::Rows;
use crate::model::study::{Config, Study};

/// Tokens per round of `config` over that of `base`, on the prompts that both have.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Gain {
    pub group: Option<String>,
    pub base: String,
    #[serde(rename = "candidate")]
    pub config: String,
    pub reasoning: Option<Estimate>,
    pub answer: Option<Estimate>,
}

/// Each config against the first of its group that has the same basis.
pub(super) fn gains(study: &Study, group: &[Config]) -> Vec<Gain> {
    let split: Vec<_> =
        group.iter().filter(|config| !config.is_baseline && config.has_both_segments()).collect();
    let gain = |(index, config): (usize, &&Config)| {
        let base = split[..index].iter().find(|base| base.segment_basis() == config.segment_basis())?;
        let [reasoning, answer] =
            [Segment::Reasoning, Segment::Answer].map(|it| ratio(study, base, config, it));
        reasoning.or(answer)?;
        Some(Gain {
            group: config.group_name(),
            base: base.name.into(),
            config: config.name.into(),
            reasoning,
            answer,
        })
    };
    split.iter().enumerate().filter_map(gain).collect()
}

fn ratio(study: &Study, base: &Config, config: &Config, segment: Segment) -> Option<Estimate> {
    let [base, candidate] = [base, config].map(|config| {
        let rows =
            Rows::All(&config.segments).filtered(|row| row.segment == Some(segment) && row.kept().is_some());
        Arm::of(study, rows, Metric::TokensPerRound)
    });
    let paired = pair(&base?, &candidate?);
    let units = Units::clustered(study, Over::Prompts, paired.units.into_iter(), paired.sums);
    (!units.sums.is_empty()).then(|| units.positive(|sums| Pair::of(sums).ratio(), &study.resampling))
}
