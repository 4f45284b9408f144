//! Ladders: one config at several prompt lengths, each over the baseline at that length.

use crate::dataset::settings::PROMPT_LENGTH;
use crate::model::measure::axis::{self, At};
use crate::model::measure::estimate::Estimate;
use crate::model::measure::measured::Measured;
use crate::model::measure::settings::GroupSetting;

#[derive(Clone, Debug)]
pub(crate) struct Ladder {
    /// The settings of its groups, without the length.
    pub condition: Vec<GroupSetting>,
    /// `None` for the baseline.
    pub drafter: Option<String>,
    pub depth: Option<usize>,
    /// By rising length.
    pub rungs: Vec<Rung>,
}

#[derive(Clone, Debug)]
pub(crate) struct Rung {
    pub prompt_tokens: u32,
    pub group: Option<String>,
    pub config: String,
    pub speedup: Option<Estimate>,
    pub decode_tokens_per_s: Option<Estimate>,
    pub ttft_ms: Option<f64>,
    pub tokens_per_round: Option<Estimate>,
    pub acceptance_rate: Option<Estimate>,
}

/// A ladder takes two lengths.
pub(crate) fn ladders(configs: &[&Measured]) -> Vec<Ladder> {
    let all = configs.iter().filter_map(|config| at_one_length(config));
    let rest = |own: &Ladder| (own.condition.clone(), own.drafter.clone(), own.depth);
    let curves = axis::curves(all, rest, |own| Some(own.rungs[0].prompt_tokens.into()));
    let ladder = |((condition, drafter, depth), line): (_, Vec<At<Ladder>>)| Ladder {
        condition,
        drafter,
        depth,
        rungs: line.into_iter().flat_map(|it| it.item.rungs).collect(),
    };
    curves.into_iter().map(ladder).collect()
}

fn at_one_length(config: &Measured) -> Option<Ladder> {
    let parts = config.setup.condition.iter().chain(&config.setup.load_parts).cloned();
    let (length, condition): (Vec<_>, Vec<_>) = parts.partition(|part| part.key == PROMPT_LENGTH);
    let drafts = |level: Option<Estimate>| level.filter(|_| !config.baseline);
    let rung = Rung {
        prompt_tokens: length.first()?.value.parse().ok()?,
        group: config.group.clone(),
        config: config.levels.name.clone(),
        speedup: config.pace.gain().map(|gain| gain.ratio),
        decode_tokens_per_s: config.levels.decode_tokens_per_s,
        ttft_ms: config.serving.ttft_ms(),
        tokens_per_round: drafts(config.levels.tokens_per_round),
        acceptance_rate: drafts(config.levels.acceptance_rate),
    };
    let drafter = (!config.baseline).then(|| config.drafter.clone());
    Some(Ladder {
        condition,
        drafter,
        depth: config.whole_depth().filter(|_| !config.baseline),
        rungs: vec![rung],
    })
}
