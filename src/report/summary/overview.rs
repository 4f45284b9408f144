//! The first screen's table.

use std::collections::BTreeSet;

use crate::dataset::words::quoted;
use crate::model::{ConfigResult, Metric};
use crate::report::cell::{count, name};
use crate::report::document::Table;
use crate::report::layout::{Page, table};
use crate::report::numbers::Unit;
use crate::report::sections::load;
use crate::report::sections::shared::{config_cell, depth_cell, gain_cell};

/// With more configs than this in several groups, the table gives each group's fastest.
const MOST_CONFIGS: usize = 16;

pub(in crate::report) fn overview(page: &Page) -> Table {
    if load::is_sweep(page) && page.analysis.metric.is_none() {
        return load::overview(page);
    }
    let configs = &page.analysis.configs;
    let baselines = BTreeSet::from_iter(configs.iter().filter_map(baseline));
    let mixes_batches =
        page.groups().any(|group| group.iter().any(|it| it.levels.batch != group[0].levels.batch));
    let has_tokens = page.drafting().any(|config| config.levels.tokens_per_round.is_some());
    let row = |title, config: &ConfigResult, names_baseline: bool| {
        [
            ("Group", name(config.group.as_deref())),
            (title, config_cell(config)),
            ("Tokens per round", Unit::Tokens.cell(config.levels.tokens_per_round.as_ref())),
            (
                "Acceptance rate",
                Unit::Share.cell(config.levels.acceptance_rate.as_ref().filter(|_| !has_tokens)),
            ),
            ("Tokens/s", Unit::Amount.cell(config.levels.decode_tokens_per_s.as_ref())),
            ("Speed-up", Unit::Times.cell(config.pace.speedup.as_ref())),
            ("Throughput gain", gain_cell(config.pace.throughput_speedup.as_ref())),
            ("Over", name(baseline(config).filter(|_| names_baseline))),
            ("Depth", depth_cell(config)),
            ("Batch", count(config.levels.batch.filter(|_| mixes_batches))),
            ("Prompts", count(config.levels.prompts)),
        ]
    };
    let has_throughput = configs.iter().any(|it| it.pace.decided_by == Metric::Throughput);
    let title = if has_throughput { "Best drafting" } else { "Fastest drafting" };
    let fastest = |group: &[ConfigResult]| {
        let ranking = page
            .analysis
            .rankings
            .iter()
            .find(|it| it.group == group[0].group && it.metric == group[0].pace.decided_by)?;
        let best = ranking
            .places
            .iter()
            .filter_map(|place| page.config(&ranking.group, &place.config))
            .find(|it| !it.baseline)?;
        Some(row(title, best, baselines.len() > 1))
    };
    let is_long = configs.len() > MOST_CONFIGS && page.groups().count() > 1;
    let short = page.groups().map(fastest).collect::<Option<Vec<_>>>().filter(|_| is_long);
    let lists_all = short.is_none();
    let mut table = table(
        2,
        short.unwrap_or_else(|| configs.iter().map(|config| row("Config", config, false)).collect()),
    );
    match Vec::from_iter(&baselines)[..] {
        [only] => table.notes.push(format!("Speed-ups are over {}.", quoted(only))),
        [_, _, ..] if lists_all => table.notes.push("Speed-ups are over the baseline of each group.".into()),
        _ => {}
    }
    let is_undivided = |config: &ConfigResult| {
        let [own, plain] = [config, page.baseline_of(config)?].map(|it| it.levels.decode_tokens_per_s);
        Some((own?.value / plain?.value / config.pace.speedup?.value - 1.0).abs() > 0.005)
    };
    if configs.iter().any(|config| is_undivided(config) == Some(true)) {
        table.notes.push(
            "Some configs ran other prompts than their baseline. A speed-up is on those that both ran."
                .into(),
        );
    }
    table
}

/// The baseline behind a config's speed-ups, where it has any.
fn baseline(config: &ConfigResult) -> Option<&str> {
    config.pace.speedup.or(config.pace.throughput_speedup).and(config.pace.baseline_config.as_deref())
}
