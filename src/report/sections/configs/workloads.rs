//! Each config's level by workload.

use super::whiskers::{extremes, whiskers_figure};
use crate::dataset::words::quoted;
use crate::model::{ConfigResult, Levels};
use crate::report::cell::{count, name};
use crate::report::chart::WhiskerRow;
use crate::report::document::Block;
use crate::report::layout::{Page, fold, table, whisker};
use crate::report::numbers::Unit;

/// More rows than this make a figure taller than a screen.
pub(super) const MOST_ROWS: usize = 30;

pub(super) fn blocks(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let mut parts: Vec<_> =
        configs.iter().flat_map(|config| config.by_workload.iter().map(move |it| (config, it))).collect();
    if configs.iter().all(|config| config.by_workload.len() < 2) {
        return vec![];
    }
    parts.sort_by(|a, b| crate::dataset::natural_order(&a.1.name, &b.1.name));
    let row = |&(config, levels): &(&ConfigResult, &Levels)| {
        [
            ("Workload", name(Some(&levels.name))),
            ("Config", name(Some(&*config.levels.name).filter(|_| configs.len() > 1))),
            ("Prompts", count(levels.prompts)),
            ("Tokens per round", Unit::Tokens.cell(levels.tokens_per_round.as_ref())),
            ("Acceptance rate", Unit::Share.cell(levels.acceptance_rate.as_ref())),
            ("Tokens/s", Unit::Amount.cell(levels.decode_tokens_per_s.as_ref())),
            ("At batch", count(levels.batch.filter(|_| parts.iter().any(|it| it.1.batch != levels.batch)))),
        ]
    };
    let numbers = Block::Table(table(2, parts.iter().map(row)));
    let numbers = if parts.len() > 8 { fold("Each workload in numbers", vec![numbers]) } else { numbers };
    parts.retain(|(config, _)| !config.baseline);
    workload_figure(page, configs, &parts).into_iter().chain([numbers]).collect()
}

fn workload_figure(
    page: &Page,
    configs: &[ConfigResult],
    parts: &[(&ConfigResult, &Levels)],
) -> Option<Block> {
    let drafting: Vec<_> = configs.iter().filter(|config| !config.baseline).collect();
    // Where all configs would take too many rows, only the middle one is drawn.
    let shown = if parts.len() < MOST_ROWS { &drafting[..] } else { &drafting[drafting.len() / 2..][..1] };
    let is_shown = |config: &ConfigResult| shown.iter().any(|it| it.levels.name == config.levels.name);
    let parts: Vec<_> = parts
        .iter()
        .filter(|it| is_shown(it.0))
        .filter_map(|&(config, it)| Some((config, it, it.tokens_per_round.as_ref()?)))
        .collect();
    let lead =
        shown.iter().max_by_key(|config| config.levels.accepted).filter(|_| parts.len() < MOST_ROWS)?;
    let [(hardest, least), (easiest, most)] = extremes(lead.by_workload.iter())?;
    let (mut rows, mut estimates) = (Vec::new(), Vec::new());
    if let ([only], Some(all)) = (shown, &lead.levels.tokens_per_round) {
        rows.push(whisker("All workloads", page.ink(&only.levels.name), Unit::Tokens, all));
        estimates.push(all);
    }
    for workload in parts.chunk_by(|a, b| a.1.name == b.1.name) {
        for (index, &(config, levels, estimate)) in workload.iter().enumerate() {
            let label = if shown.len() > 1 { &config.levels.name } else { &levels.name };
            let heading = (shown.len() > 1 && index == 0).then(|| levels.name.clone());
            let ink = page.ink(&config.levels.name);
            rows.push(WhiskerRow { heading, ..whisker(label, ink, Unit::Tokens, estimate) });
            estimates.push(estimate);
        }
    }
    let title = format!(
        "{} yields {} tokens per round on {} and {} on {}",
        quoted(&lead.levels.name),
        Unit::Tokens.value(most),
        quoted(&easiest.name),
        Unit::Tokens.value(least),
        quoted(&hardest.name),
    );
    let mut remark = String::new();
    if least.interval().zip(most.interval()).is_some_and(|(least, most)| most.0 <= least.1) {
        remark += " The two intervals behind the title overlap, so their order may be chance.";
    }
    if shown.len() < drafting.len() {
        remark += &format!(" Only the middle one of {} configs is drawn; the table has all.", drafting.len());
    }
    Some(whiskers_figure(page, "workloads", title, rows, estimates, &remark))
}
