//! Speed: tokens per round over round time, against the baseline.

use super::shared::{config_cell, gain_cells};
use crate::model::{ConfigResult, NoInterval};
use crate::report::document::Block;
use crate::report::layout::{Page, SectionKind, table};
use crate::report::names::Names;
use crate::report::numbers::Unit;

pub(super) const SECTION: SectionKind = SectionKind::new("speed", "Speed", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let groups = page.by_group(|configs| {
        [rounds(&page.names, configs), super::serving::blocks(&page.names, configs)].concat()
    });
    let opening = "Speed is tokens per round over round time. Drafting pays when a round yields more than its break-even: \
                   the tokens that the baseline makes in the same time.";
    let has_baseline = page.drafting().any(|config| config.pace.against().is_some());
    has_baseline.then(|| Block::Paragraph(opening.into())).into_iter().chain(groups).collect()
}

fn rounds(naming: &Names, configs: &[ConfigResult]) -> Vec<Block> {
    let timed: Vec<_> = configs
        .iter()
        .filter(|config| config.pace.round_ms.is_some() || config.pace.speedup().is_some())
        .collect();
    if timed.is_empty() {
        return vec![];
    }
    // Steps without a draft take time too, so where there are any it is tokens per step that sets the speed.
    let skips_steps = timed.iter().any(|it| it.tokens_if_it_skips_steps().is_some());
    let row = |config: &&ConfigResult| {
        let (levels, pace) = (&config.levels, &config.pace);
        let [throughput, per_user] = gain_cells(config);
        [
            ("Config", config_cell(naming, config)),
            ("Round time (ms)", Unit::Amount.cell(pace.round_ms.as_ref())),
            ("Break-even", Unit::Tokens.plain_cell(pace.break_even)),
            ("Tokens per round", Unit::Tokens.cell(levels.tokens_per_round.as_ref())),
            ("Tokens per step", Unit::Tokens.cell(levels.tokens_per_step.as_ref().filter(|_| skips_steps))),
            ("Tokens/s per user", Unit::Amount.cell(levels.decode_tokens_per_s.as_ref())),
            throughput,
            per_user,
        ]
    };
    let mut table = table(1, timed.iter().map(row));
    table.notes.push(match timed.iter().find_map(|config| config.pace.against()) {
        Some(_) if configs[0].group.is_some() => "Speed-ups are against the baseline of each group.".into(),
        Some(baseline) => format!("Speed-ups are against {}.", naming.config(baseline)),
        None if timed.iter().any(|config| config.pace.has_many_baselines) => {
            "There are several baselines, so no speed-up is claimed.".into()
        }
        None => "Where no baseline was timed at the same load, no speed-up is claimed. Run the same prompts with speculation off.".into(),
    });
    if timed.iter().any(|it| {
        !it.baseline && it.pace.round_ms.is_some_and(|it| it.no_interval() == Some(NoInterval::Stated))
    }) {
        table.notes.push("A round time “as stated” is tokens per round times the time per token. It holds only if both came from the same run.".into());
    }
    if skips_steps {
        table.notes.push("Some steps drafted nothing, so round time is per step, and tokens per step is what must beat break-even.".into());
    }
    vec![table.titled("Round time and break-even")]
}
