//! Which segment one config gains in over another, as their comparison found.

use crate::dataset::Segment;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::group::Group;
use crate::model::measure::pairs::Compared;

/// Tokens per round of `config` over that of `base`, on the prompts that both have.
#[derive(Clone, Debug)]
pub(crate) struct Gain {
    pub group: Option<String>,
    pub base: String,
    pub config: String,
    pub reasoning: Option<Estimate>,
    pub answer: Option<Estimate>,
}

pub(super) fn gains(group: &Group) -> Vec<Gain> {
    let gain = |compared: &Compared| {
        let [base, config] = [compared.base, compared.candidate].map(|index| &group.configs[index]);
        let parts = &compared.parts.as_ref().filter(|_| !base.is_baseline && !config.is_baseline)?.by_segment;
        let ratio =
            |segment: Segment| Some(parts.iter().find(|part| part.name == segment.name())?.contrast.ratio);
        (!parts.is_empty()).then(|| Gain {
            group: config.group_name(),
            base: base.name.into(),
            config: config.name.into(),
            reasoning: ratio(Segment::Reasoning),
            answer: ratio(Segment::Answer),
        })
    };
    group.compared.iter().filter(|it| !it.metric.is_timed()).filter_map(gain).collect()
}
