//! Reasoning and answer: each prompt's two values, and the pooled level of each.

use crate::dataset::Basis;
use crate::model::{ConfigResult, Levels, Term};
use crate::report::chart::{Chart, Plot, Scale, Series};
use crate::report::document::{Block, Section};
use crate::report::layout::{self, Page, axis, figure, mark, name, table, tokens_axis};
use crate::report::numbers::{Unit, count, text};
use crate::report::terms;

/// With more configs than this, single prompts would hide the pooled values.
const MOST_THREADED: usize = 3;

pub(in crate::report) fn section(page: &Page) -> Option<Section> {
    let (opening, fits) = terms::blocks(page, Term::Segment);
    let groups = page.by_group(|configs| {
        let of_basis = |basis| {
            let has_it = |config: &&ConfigResult| !config.baseline && config.segment_basis == Some(basis);
            let shown: Vec<_> = configs.iter().filter(has_it).collect();
            let figure =
                shown.iter().any(|config| config.by_segment.len() == 2).then(|| plot(page, &shown, basis));
            figure.into_iter().chain((!shown.is_empty()).then(|| numbers(&shown, basis))).collect::<Vec<_>>()
        };
        [Basis::Counted, Basis::Estimated, Basis::Inferred].into_iter().flat_map(of_basis).collect()
    });
    layout::section("segments", "Reasoning and answer", [opening, groups, fits].concat())
}

fn plot(page: &Page, configs: &[&ConfigResult], basis: Basis) -> Block {
    let is_threaded = configs.len() <= MOST_THREADED && configs.iter().any(|it| !it.segment_pairs.is_empty());
    let series = |config: &&ConfigResult| {
        let marked = |levels: &Levels| {
            let label = format!("{}, {}", config.levels.name, levels.name);
            Some((
                f64::from(levels.name == "answer"),
                mark(&label, Unit::Tokens, levels.tokens_per_round.as_ref()?),
            ))
        };
        let marks: Vec<_> = config.by_segment.iter().filter_map(marked).collect();
        let pairs = config.segment_pairs.iter().filter(|_| is_threaded);
        Series {
            name: Some(config.levels.name.clone()),
            ink: page.ink(&config.levels.name),
            threads: pairs.map(|pair| vec![(0.0, pair.reasoning), (1.0, pair.answer)]).collect(),
            line: marks.iter().map(|(x, mark)| (*x, mark.value)).collect(),
            marks,
            ..Series::default()
        }
    };
    let effect = page.only_in(Term::Segment, &configs[0].group);
    let title = effect.map_or("Tokens per round while reasoning and while answering", |it| {
        terms::claim(Term::Segment, it.verdict)
    });
    let estimates =
        configs.iter().flat_map(|config| &config.by_segment).filter_map(|it| it.tokens_per_round.as_ref());
    let threads = if is_threaded {
        "Thin lines join one prompt's two values (60 prompts at most); markers"
    } else {
        "Markers"
    };
    let caption = format!(
        "{threads} are pooled. {} The split is {}.",
        page.whiskers(estimates),
        terms::basis_words(basis)
    );
    let chart = Plot {
        x: axis("Segment", Scale::Categories(vec!["Reasoning".into(), "Answer".into()]), &[]),
        y: tokens_axis(),
        series: configs.iter().map(series).collect(),
        ..Plot::default()
    };
    figure("segments", title.into(), caption, Chart::Plot(chart))
}

fn numbers(configs: &[&ConfigResult], basis: Basis) -> Block {
    let rows = configs.iter().flat_map(|config| {
        config.by_segment.iter().map(|levels| {
            vec![
                name(Some(&config.levels.name)),
                text(&levels.name),
                count(levels.prompts),
                Unit::Tokens.cell(levels.tokens_per_round.as_ref()),
                Unit::Share.cell(levels.acceptance_rate.as_ref()),
                Unit::Amount.cell(levels.decode_tokens_per_s.as_ref()),
            ]
        })
    });
    let mut table =
        table(2, &["Config", "Segment", "Prompts", "Tokens per round", "Acceptance rate", "Tokens/s"], rows);
    table.notes.push(format!("The split is {}.", terms::basis_words(basis)));
    Block::Table(table)
}

pub(in crate::report) fn answer(page: &Page) -> Option<crate::report::document::Answer> {
    terms::answer(page, Term::Segment)
}
