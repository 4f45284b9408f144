//! Configurations: each one's level, overall and by workload.

mod whiskers;
mod workloads;

use self::whiskers::{extremes, whiskers_figure};
use self::workloads::MOST_ROWS;
use super::shared::{config_cell, depth_cell};
use crate::dataset::words::{listed, quoted};
use crate::model::{ConfigResult, Estimate};
use crate::report::cell::{count, name, unknown};
use crate::report::document::{Block, Table};
use crate::report::layout::{Page, SectionKind, table, whisker};
use crate::report::names::Names;
use crate::report::numbers::Unit;

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("configs", "Configurations", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    page.by_group(|configs| {
        let numbers = levels_table(page, configs).titled("Each config in numbers");
        let figures = [workloads::figure(page, configs), levels_figure(page, configs)];
        let details = [
            workloads::numbers(&page.names, configs),
            counts(&page.names, configs),
            stated(&page.names, configs),
        ];
        figures.into_iter().chain([Some(numbers)]).chain(details).flatten().collect()
    })
}

fn levels_figure(page: &Page, configs: &[ConfigResult]) -> Option<Block> {
    let drafting = || configs.iter().filter(|config| !config.baseline);
    let [(bottom, least), (top, most)] = extremes(drafting().map(|config| &config.levels))?;
    let known: Vec<_> =
        configs.iter().filter_map(|it| Some((it, it.levels.tokens_per_round.as_ref()?))).collect();
    // A lone config is drawn with its workloads, and the depths of a drafter in their own section.
    if page.drafting().any(|it| it.depth_curve.iter().filter(|point| point.measured).count() > 2) {
        return None;
    }
    if matches!(configs, [only] if only.by_workload.len() > 1 && only.by_workload.len() < MOST_ROWS) {
        return None;
    }
    let [least, most] = [least, most].map(|it| Unit::Tokens.value(it));
    let title = match drafting().count() {
        1 => format!("{} yields {most} tokens per round", page.names.config(&top.name)),
        _ if least == most => format!("Every config that drafts yields {most} tokens per round"),
        _ => format!(
            "Tokens per round ranges from {least} for {} to {most} for {}",
            page.names.config(&bottom.name),
            page.names.config(&top.name)
        ),
    };
    let row = |(config, estimate): &(&ConfigResult, &Estimate)| {
        let mut row = whisker(
            &page.names.plain_config(&config.levels.name),
            page.ink(&config.levels.name),
            Unit::Tokens,
            estimate,
        );
        if let Some(floor) = config.noise_floor {
            let [value, low, high] = [estimate.value, floor.low, floor.high].map(|it| Unit::Tokens.plain(it));
            row.value_text = format!("{value} (noise floor {low} to {high})");
            (row.mark.interval, row.mark.tentative) = (Some((floor.low, floor.high)), true);
        }
        row
    };
    let remark = if configs.iter().any(|config| config.noise_floor.is_some()) {
        " A dashed whisker is a noise floor, not an interval: a difference inside it is noise, and one outside it may be too."
    } else {
        ""
    };
    let (rows, estimates) = (known.iter().map(row).collect(), known.iter().map(|it| it.1).collect());
    Some(whiskers_figure(page, "config", title, rows, estimates, remark))
}

fn levels_table(page: &Page, configs: &[ConfigResult]) -> Table {
    let row = |config: &ConfigResult| {
        let levels = &config.levels;
        [
            ("Config", config_cell(&page.names, config)),
            (
                "Name in the files",
                if page.names.plain_config(&levels.name) == levels.name {
                    unknown()
                } else {
                    name(Some(&levels.name))
                },
            ),
            ("Depth", depth_cell(config)),
            ("Prompts", count(levels.prompts)),
            ("Tokens per round", Unit::Tokens.cell(levels.tokens_per_round.as_ref())),
            (
                "Accepted per round",
                Unit::Tokens.cell(levels.accepted_per_round.as_ref().filter(|_| !config.baseline)),
            ),
            ("Acceptance rate", Unit::Share.cell(levels.acceptance_rate.as_ref())),
            ("Tokens/s per user", Unit::Amount.cell(levels.decode_tokens_per_s.as_ref())),
        ]
    };
    let mut table = table(2, configs.iter().map(row));
    let any = |has: fn(&ConfigResult) -> bool| configs.iter().any(has);
    let rated: Vec<_> =
        configs.iter().filter(|it| it.levels.acceptance_rate.is_some()).map(|it| it.depth_setting).collect();
    let notes = [
        (
            true,
            format!(
                "Ranges are {}s. Tokens per round counts the target's own token; accepted per round does not.",
                page.interval_name()
            ),
        ),
        (
            rated.windows(2).any(|pair| pair[0] != pair[1]),
            "The acceptance rate always falls with depth, so do not compare it across depths.".into(),
        ),
        (
            any(|it| it.wall_time),
            "Speed is total tokens over total time, and these times include prefill.".into(),
        ),
        (
            any(|it| it.levels.estimated),
            "Estimated: some counts were worked out from rounded figures.".into(),
        ),
    ];
    table.notes = notes.into_iter().filter(|note| note.0).map(|note| note.1).collect();
    let remedies: std::collections::BTreeSet<_> =
        configs.iter().filter_map(crate::report::remedy::for_interval).collect();
    table.remedies.extend(remedies);
    for finding in page.findings.iter().filter(|finding| finding.serious) {
        let is_own = |config: &&ConfigResult| {
            finding.configs.iter().any(|it| (&it.0, &it.1) == (&config.group, &config.levels.name))
        };
        let names = listed(configs.iter().filter(is_own).map(|config| config.called(&page.names)), 4);

        table.notes.extend(
            (!names.is_empty())
                .then(|| format!("⚠ {names}: see the finding {} under Data.", quoted(finding.code))),
        );
    }
    table
}

/// Folded away, unless the plain mean over requests is more than 20% off the pooled figure.
fn counts(naming: &Names, configs: &[ConfigResult]) -> Option<Block> {
    let counted: Vec<_> = configs.iter().filter(|it| !it.baseline && it.levels.accepted.is_some()).collect();
    let row = |config: &&ConfigResult| {
        let levels = &config.levels;
        let mean = levels.mean_of_requests.filter(|_| levels.observations > 1);
        [
            ("Config", config_cell(naming, config)),
            ("Observations", count(Some(levels.observations))),
            ("Rounds", count(levels.rounds)),
            ("Drafted", count(levels.drafted)),
            ("Accepted", count(levels.accepted)),
            ("Mean of observations", Unit::Tokens.plain_cell(mean)),
        ]
    };
    let mut table = table(1, counted.iter().map(row));
    table.notes.push("Many scripts print the plain mean of tokens per round. It gives a short answer the weight of a long one, so this report divides totals.".into());
    (!counted.is_empty()).then(|| table.detail("The counts"))
}

fn stated(naming: &Names, configs: &[ConfigResult]) -> Option<Block> {
    let listing: Vec<_> =
        configs.iter().filter(|it| it.levels.observations > 1 && !it.stated.is_empty()).collect();
    let rows = listing.iter().flat_map(|config| {
        config.stated.iter().map(|row| {
            [
                ("Config", naming.config_cell(Some(&config.levels.name))),
                ("Workload", name(row.workload.as_deref())),
                ("Prompt", name(row.prompt.as_deref())),
                ("Prompt tokens", count(row.prompt_tokens)),
                ("Tokens per round", Unit::Tokens.plain_cell(row.tokens_per_round)),
                ("Acceptance rate", Unit::Share.plain_cell(row.acceptance_rate)),
                ("Tokens/s per user", Unit::Amount.plain_cell(row.decode_tokens_per_s)),
            ]
        })
    });
    let mut table = table(3, rows);
    table.notes.push(
        "These figures came without counts to weight them by, so a config's figure is their plain mean."
            .into(),
    );
    (!table.rows.is_empty()).then(|| table.detail("The rows as stated"))
}
