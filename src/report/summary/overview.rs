//! The first screen's table.

use crate::model::{ConfigResult, Metric};
use crate::report::cell::{Cell, count, name, unknown};
use crate::report::document::Table;
use crate::report::layout::{Page, table};
use crate::report::numbers::Unit;
use crate::report::sections::shared::{config_cell, depth_cell};

/// With more configs than this in several groups, the table gives each group's fastest.
const MOST_CONFIGS: usize = 16;

pub(in crate::report) fn overview(page: &Page) -> Table {
    let configs = &page.analysis.configs;
    let mixes_batches =
        page.groups().any(|group| group.iter().any(|it| it.levels.batch != group[0].levels.batch));
    let has_tokens = page.drafting().any(|config| config.levels.tokens_per_round.is_some());
    let row = |config: &ConfigResult| -> Vec<Cell> {
        vec![
            name(config.group.as_deref()),
            config_cell(config),
            Unit::Tokens.cell(config.levels.tokens_per_round.as_ref()),
            Unit::Share.cell(config.levels.acceptance_rate.as_ref().filter(|_| !has_tokens)),
            Unit::Amount.cell(config.levels.decode_tokens_per_s.as_ref()),
            config.pace.speedup.as_ref().map_or(unknown(), |it| Unit::Times.cell(Some(it))),
            depth_cell(config),
            count(config.levels.batch.filter(|_| mixes_batches)),
            count(config.levels.prompts),
        ]
    };
    let mut titles = [
        "Group",
        "Config",
        "Tokens per round",
        "Acceptance rate",
        "Tokens/s",
        "Speed-up",
        "Depth",
        "Batch",
        "Prompts",
    ];
    let fastest = |group: &[ConfigResult]| {
        let ranking = page
            .analysis
            .rankings
            .iter()
            .find(|it| it.group == group[0].group && it.metric == Metric::Speed)?;
        let best = ranking
            .places
            .iter()
            .filter_map(|place| page.config(&ranking.group, &place.config))
            .find(|it| !it.baseline)?;
        Some(row(best))
    };
    let is_long = configs.len() > MOST_CONFIGS && page.groups().count() > 1;
    match page.groups().map(fastest).collect::<Option<Vec<_>>>().filter(|_| is_long) {
        Some(rows) => {
            titles[1] = "Fastest drafting";
            table(2, &titles, rows)
        }
        None => table(2, &titles, configs.iter().map(row)),
    }
}
