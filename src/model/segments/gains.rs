//! Which segment one config gains in over another.

use serde::Serialize;

use super::{has_both_segments, mean_kept, second_over_first};
use crate::dataset::Segment;
use crate::model::estimate::{Estimate, Over, Units};
use crate::model::row::{Row, by_unit};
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
        group.iter().filter(|config| !config.is_baseline && has_both_segments(config)).collect();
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
    let counts = |unit: &[Row]| {
        Some((unit[0].unit, mean_kept(unit.iter().filter(|row| row.segment == Some(segment)))?))
    };
    let before: Vec<_> = by_unit(&base.segments).filter_map(counts).collect();
    let paired = by_unit(&config.segments).filter_map(counts).filter_map(|(unit, after)| {
        let before = before[before.binary_search_by_key(&unit, |it| it.0).ok()?].1;
        Some([before[0], before[1], after[0], after[1]])
    });
    let units = Units { over: Over::Prompts, sums: paired.collect() };
    (!units.sums.is_empty()).then(|| units.positive(second_over_first, &study.resampling))
}
