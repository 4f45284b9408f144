//! Each config's level by workload.

use super::whiskers::{extremes, whiskers_figure};
use crate::dataset::words::quoted;
use crate::model::{ConfigResult, Levels};
use crate::report::cell::{count, name};
use crate::report::chart::WhiskerRow;
use crate::report::document::Block;
use crate::report::layout::{Page, table, whisker};
use crate::report::names::Names;
use crate::report::numbers::Unit;
use crate::sorting::ShortList;

/// More rows than this make a figure taller than a screen.
pub(super) const MOST_ROWS: usize = 30;

/// Other configs are drawn only while all take so few rows.
const MOST_BESIDE: usize = 12;

pub(super) fn numbers(naming: &Names, configs: &[ConfigResult]) -> Option<Block> {
    let mut parts: Vec<_> =
        configs.iter().flat_map(|config| config.by_workload.iter().map(move |it| (config, it))).collect();
    if configs.iter().all(|config| config.by_workload.len() < 2) {
        return None;
    }
    parts.order_by(|a, b| crate::dataset::natural_order(&a.1.name, &b.1.name));
    let row = |&(config, levels): &(&ConfigResult, &Levels)| {
        [
            ("Workload", name(Some(&levels.name))),
            ("Config", naming.config_cell(Some(&*config.levels.name).filter(|_| configs.len() > 1))),
            ("Prompts", count(levels.prompts)),
            ("Tokens per round", Unit::Tokens.cell(levels.tokens_per_round.as_ref())),
            ("Acceptance rate", Unit::Share.cell(levels.acceptance_rate.as_ref())),
            ("Tokens/s per user", Unit::Amount.cell(levels.decode_tokens_per_s.as_ref())),
            ("At batch", count(levels.batch.filter(|_| parts.iter().any(|it| it.1.batch != levels.batch)))),
        ]
    };
    Some(table(2, parts.iter().map(row)).detail("Each workload in numbers"))
}

/// The recommended config, beside the others where they fit.
pub(super) fn figure<'a>(page: &Page<'a>, configs: &'a [ConfigResult]) -> Option<Block> {
    let lead = page.recommended(configs).filter(|it| (2..MOST_ROWS).contains(&it.by_workload.len()))?;
    let [(hardest, least), (easiest, most)] = extremes(lead.by_workload.iter())?;
    let mut shown = Vec::from_iter(configs.iter().filter(|config| !config.baseline));
    let has_all =
        shown.len() == 1 || !page.has_groups() && shown.len() * lead.by_workload.len() <= MOST_BESIDE;
    shown.retain(|it| has_all || std::ptr::eq(*it, lead));
    let mut parts = Vec::from_iter(shown.iter().flat_map(|&config| {
        config.by_workload.iter().filter_map(move |it| Some((config, it, it.tokens_per_round.as_ref()?)))
    }));
    parts.order_by(|a, b| crate::dataset::natural_order(&a.1.name, &b.1.name));
    let (mut rows, mut estimates) = (Vec::new(), Vec::new());
    if let Some(all) =
        lead.levels.tokens_per_round.as_ref().filter(|_| shown.len() == 1 && !page.has_groups())
    {
        rows.push(whisker("All workloads", page.ink(&lead.levels.name), Unit::Tokens, all));
        estimates.push(all);
    }
    for workload in parts.chunk_by(|a, b| a.1.name == b.1.name) {
        for (index, &(config, levels, estimate)) in workload.iter().enumerate() {
            let (label, heading) = match shown.len() {
                1 => (
                    levels.name.clone(),
                    (page.has_groups() && rows.is_empty())
                        .then(|| page.names.plain_config(&config.levels.name)),
                ),
                _ => {
                    (page.names.plain_config(&config.levels.name), (index == 0).then(|| levels.name.clone()))
                }
            };
            rows.push(WhiskerRow {
                heading,
                ..whisker(&label, page.ink(&config.levels.name), Unit::Tokens, estimate)
            });
            estimates.push(estimate);
        }
    }
    let title = format!(
        "{} yields {} tokens per round on {} and {} on {}",
        page.names.config(&lead.levels.name),
        Unit::Tokens.value(most),
        quoted(&easiest.name),
        Unit::Tokens.value(least),
        quoted(&hardest.name),
    );
    let mut remark = String::new();
    if least.interval().zip(most.interval()).is_some_and(|(least, most)| most.0 <= least.1) {
        remark += " Where intervals overlap, the order may be chance.";
    }
    if !has_all {
        remark += " Only the best config is drawn.";
    }
    Some(whiskers_figure(page, "workload", title, rows, estimates, &remark))
}
