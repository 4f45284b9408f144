//! The first screen's table: what to run in each group, and what is tied with it.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::words::counted;
use crate::model::{ConfigResult, Ranking};
use crate::report::cell::{Cell, count, text, unknown};
use crate::report::document::Table;
use crate::report::layout::{Page, has_several_drafters, table};
use crate::report::names::Names;
use crate::report::numbers::Unit;
use crate::report::sections::comparison::tables::{assumption_note, mix_note, standing};
use crate::report::sections::load;
use crate::report::sections::shared::{config_cell, depth_cell, gain_cells};
use crate::sorting::ShortList;

/// With more configs than this, the table has one row for each group.
const MOST_CONFIGS: usize = 16;
const MOST_TIES: usize = 4;

pub(in crate::report) fn overview(page: &Page) -> Table {
    let is_long = page.analysis.configs.len() > MOST_CONFIGS || load::is_sweep(page);
    let mut table = if is_long && page.has_groups() {
        Table { title: "The best config of each group".into(), ..winners(page) }
    } else {
        Table { title: "Each config as measured".into(), ..each_config(page) }
    };
    let gains = Vec::from_iter(page.analysis.configs.iter().filter_map(|it| Some(it.pace.gain()?.ratio)));
    table.notes.extend(assumption_note(&gains));
    table
}

fn each_config(page: &Page) -> Table {
    let all = &page.analysis.configs;
    let mut configs = Vec::from_iter(
        page.groups().flat_map(|group| group.iter().zip(std::iter::repeat(page.ranking(group)))),
    );
    if configs.len() > MOST_CONFIGS {
        let place = |config: &ConfigResult, ranking: &Ranking| {
            ranking.places.iter().position(|it| it.config == config.levels.name)
        };
        configs
            .order_by_key(|(config, ranking)| ranking.and_then(|it| place(config, it)).unwrap_or(usize::MAX));
        configs.truncate(MOST_CONFIGS);
    }
    let mixes_batches =
        page.groups().any(|group| group.iter().any(|it| it.levels.batch != group[0].levels.batch));
    let has_tokens = page.drafting().any(|config| config.levels.tokens_per_round.is_some());
    let has_drafts = page.drafting().next().is_some();
    // Pods are set against their median, which a ranking of every pair would only seem to contradict.
    let is_fleet = page.analysis.breakdowns.timelines.iter().any(|it| it.against_others.is_some());
    let row = |&(config, ranking): &(&ConfigResult, Option<&Ranking>)| {
        let ranking = ranking.filter(|it| !is_fleet || it.metric.is_timed());
        let rate =
            config.levels.acceptance_rate.as_ref().filter(|_| config.levels.tokens_per_round.is_none());
        let tokens = config.levels.tokens_per_round.as_ref().filter(|_| has_tokens || !has_drafts);
        let [throughput, per_user] = gain_cells(config);
        let of_steps = config.tokens_if_it_skips_steps();
        [
            ("Group", page.names.group_cell(config.group.as_deref())),
            ("Config", config_cell(&page.names, config)),
            ("Standing", ranking.map_or_else(unknown, |it| standing(&page.names, it, &config.levels.name))),
            ("Tokens per step", Unit::Tokens.cell(of_steps.as_ref())),
            ("Tokens per round", Unit::Tokens.cell(tokens)),
            ("Acceptance rate", Unit::Share.cell(rate)),
            ("Tokens/s per user", Unit::Amount.cell(config.levels.decode_tokens_per_s.as_ref())),
            throughput,
            per_user,
            (
                "Stated speed-up",
                Unit::Times.plain_cell(config.pace.stated_speedup.filter(|_| config.pace.gain().is_none())),
            ),
            ("Depth", depth_cell(config)),
            ("Batch", count(config.levels.batch.filter(|_| mixes_batches))),
            ("Prompts", count(config.levels.prompts)),
        ]
    };
    let mut table = table(3, configs.iter().map(row));
    table.notes.extend(mix_note(all.iter().filter_map(|it| it.levels.tokens_per_round.as_ref())));
    table.notes.extend(
        all.iter().any(|it| it.tokens_if_it_skips_steps().is_some()).then(|| {
            "A step is one pass of the model, and a round is a step that had a draft to check.".into()
        }),
    );
    table.notes.extend(baseline_note(&page.names, all));
    let is_undivided = |config: &ConfigResult| {
        let [own, plain] = [config, page.baseline_of(config)?].map(|it| it.levels.decode_tokens_per_s);
        Some((own?.value / plain?.value / config.pace.speedup()?.value - 1.0).abs() > 0.005)
    };
    if all.iter().any(|config| is_undivided(config) == Some(true)) {
        table.notes.push(
            "Some configs ran other prompts than their baseline. A speed-up is on those that both ran."
                .into(),
        );
    }
    if configs.len() < all.len() {
        table.notes.push(format!(
            "These are the first {} of {}.",
            configs.len(),
            counted(all.len(), "config")
        ));
    }
    table
}

fn baseline_note(naming: &Names, configs: &[ConfigResult]) -> Option<String> {
    let paced = configs.iter().filter(|it| it.pace.speedup().or(it.pace.throughput_speedup()).is_some());
    match Vec::from_iter(BTreeSet::from_iter(paced.filter_map(|it| it.pace.baseline_config.as_deref())))[..] {
        [] => None,
        [only] => Some(format!("Speed-ups are over {}.", naming.config(only))),
        _ => Some("Speed-ups are over the baseline of each group.".into()),
    }
}

fn winners(page: &Page) -> Table {
    let is_sweep = load::is_sweep(page);

    let row = |group: &[ConfigResult]| {
        let ranking = page.ranking(group);
        let places = ranking.into_iter().flat_map(|it| &it.places);
        let ranked =
            Vec::from_iter(places.filter_map(|it| Some((page.config(&group[0].group, &it.config)?, it))));
        let best = ranked.first().map(|it| it.0).or(group.first().filter(|_| group.len() == 1));

        let rival = ranked
            .iter()
            .map(|it| it.0)
            .find(|it| !it.baseline && Some(&it.drafter) != best.map(|it| &it.drafter));
        let has_rivals = has_several_drafters(group);
        let rival = rival.filter(|_| has_rivals || best.is_some_and(|it| it.baseline)).map(|it| {
            match it.pace.gain() {
                Some(gain) => {
                    format!("{}: {}", page.names.config(&it.levels.name), Unit::Times.value(&gain.ratio))
                }
                None => page.names.config(&it.levels.name),
            }
        });
        let is_provisional = ranking.is_some_and(|it| it.is_provisional());
        let tied = ranked.iter().skip(1).filter(|it| it.1.is_tied() && !is_provisional).map(|it| it.0);
        let is_too_noisy =
            ranked.get(1).and_then(|(_, place)| place.of_best).is_some_and(|it| it.is_too_noisy());
        let run = match best {
            _ if is_too_noisy && ranked.iter().all(|(_, place)| place.is_tied()) => text("too noisy to tell"),
            Some(best) if best.baseline => text("no speculation"),
            Some(best) => page.names.config_cell(Some(&best.levels.name)),
            None => text("no winner"),
        };
        let drafting = best.filter(|it| !it.baseline);
        let [throughput, per_user] = gain_cells(best.unwrap_or(&group[0]))
            .map(|(title, cell)| (title, if drafting.is_some() { cell } else { unknown() }));
        [
            ("Group", page.names.group_cell(group[0].group.as_deref())),
            ("Best", run.remark(is_provisional.then_some("provisional"))),
            ("Next drafter", rival.map_or_else(unknown, text)),
            ("Tied with the best", ties(&page.names, tied, has_rivals)),
            throughput,
            per_user,
            (
                "Tokens per round",
                Unit::Tokens
                    .cell(drafting.and_then(|it| it.levels.tokens_per_round.as_ref()).filter(|_| !is_sweep)),
            ),
        ]
    };
    let mut table = table(4, page.groups().map(row));
    table.notes.extend(baseline_note(&page.names, &page.analysis.configs));
    if page.analysis.rankings.iter().any(|it| !it.is_provisional() && it.places[1].is_tied()) {
        table.notes.push("Since the best was picked from several, a config can be tied with it although their ranges do not overlap. More runs would leave fewer ties.".into());
    }
    table
}

/// `depth 2–4, 6`, after each drafter's name where there are several.
fn ties<'c>(naming: &Names, tied: impl Iterator<Item = &'c ConfigResult>, has_rivals: bool) -> Cell {
    let (mut words, mut depths) = (Vec::new(), BTreeMap::<&str, Vec<usize>>::new());
    for config in tied {
        match config.whole_depth().filter(|_| config.drafter != config.levels.name) {
            _ if config.baseline => words.push("no speculation".into()),
            Some(depth) => depths.entry(&config.drafter).or_default().push(depth),
            None => words.push(naming.config(&config.levels.name)),
        }
    }
    let of_drafter = |(drafter, mut depths): (&str, Vec<usize>)| {
        depths.sort();
        let runs = depths.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        });
        let whose = if has_rivals { naming.drafter(drafter) + " " } else { String::new() };
        format!("{whose}depth {}", Vec::from_iter(runs).join(", "))
    };
    let mut all = Vec::from_iter(depths.into_iter().map(of_drafter).chain(words));
    if all.len() > MOST_TIES {
        let more = all.split_off(MOST_TIES).len();
        all.push(format!("{more} more"));
    }
    let all = all.join("; ");
    if all.is_empty() { unknown() } else { text(all) }
}
