//! Depth: how far into the draft rounds get.

use crate::dataset::words::{listed, quoted};
use crate::model::{ConfigResult, Term};
use crate::report::chart::{Chart, Plot, Scale, Series};
use crate::report::document::{Block, Section};
use crate::report::layout::{self, Page, axis, figure, fold, mark, name, table};
use crate::report::numbers::{Unit, count};
use crate::report::terms;

pub(in crate::report) fn section(page: &Page) -> Option<Section> {
    let (opening, fits) = terms::blocks(page, Term::Depth);
    let mut assumed: Vec<_> =
        page.drafting().filter(|it| it.drafter_assumed).map(|it| quoted(&it.drafter)).collect();
    assumed.sort();
    assumed.dedup();
    let assumption = (!assumed.is_empty()).then(|| {
        Block::Paragraph(format!(
            "Configs whose names differ only in their depth are taken to be one drafter: {}. A `drafter` column overrides this.",
            listed(assumed, 4)
        ))
    });
    let blocks =
        [opening, Vec::from_iter(assumption), page.by_group(|configs| positions(page, configs)), fits];
    layout::section("depth", "Depth", blocks.concat())
}

fn positions(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let shown: Vec<_> = configs.iter().filter(|config| !config.positions.is_empty()).collect();
    let Some(deepest) = shown.iter().max_by_key(|config| config.positions.len()) else { return vec![] };
    let series = |config: &&ConfigResult| {
        let label = |position| format!("{}, position {position}", config.levels.name);
        let positions = config.positions.iter();
        Series {
            name: Some(config.levels.name.clone()),
            ink: page.ink(&config.levels.name),
            line: positions.clone().map(|it| (it.position as f64, it.share.value)).collect(),
            marks: positions
                .map(|it| (it.position as f64, mark(&label(it.position), Unit::Share, &it.share)))
                .collect(),
            ..Series::default()
        }
    };
    let first = &deepest.positions[0];
    let later = deepest.positions.iter().skip(1).take_while(|it| it.share.value >= 0.1).last();
    let title = format!(
        "{} keeps its first draft token in {:.0}% of rounds{}",
        quoted(&deepest.levels.name),
        100.0 * first.share.value,
        later.map_or(String::new(), |it| format!(
            ", and its first {} in {:.0}%",
            it.position,
            100.0 * it.share.value
        )),
    );
    let mut caption = page.whiskers(shown.iter().flat_map(|config| &config.positions).map(|it| &it.share));
    if shown.iter().any(|config| config.tree) {
        caption += " The source does not record the drafts' shape: for a tree, a position is a depth along the best branch.";
    }
    if shown.iter().any(|config| config.varying_length) {
        caption +=
            " Drafts vary in length, so a late position may be rarely drafted rather than rarely accepted.";
    }
    let chart = Plot {
        x: axis("Position in the draft", Scale::Whole, &[]),
        y: axis("Rounds that reach it", Scale::Percent, &[0.0, 1.0]),
        series: shown.iter().map(series).collect(),
        ..Plot::default()
    };
    let rows = shown.iter().flat_map(|config| {
        config.positions.iter().map(|it| {
            let config = name(Some(&config.levels.name));
            vec![
                config,
                count(Some(it.position)),
                Unit::Share.cell(Some(&it.share)),
                Unit::Share.cell(it.conditional.as_ref()),
            ]
        })
    });
    let numbers =
        table(1, &["Config", "Position", "Rounds that reach it", "Kept, given the one before"], rows);
    vec![
        figure("positions", title, caption, Chart::Plot(chart)),
        fold("Each position in numbers", vec![Block::Table(numbers)]),
    ]
}

pub(in crate::report) fn answer(page: &Page) -> Option<crate::report::document::Answer> {
    terms::answer(page, Term::Depth)
}
