//! Prompt length: each prompt on a log axis, with the fitted curves.

use crate::dataset::words::{counted, thousands};
use crate::model::{ByLength, ConfigResult, LengthPoint, Levels, NARROW_LENGTHS, Term, Trend};
use crate::report::chart::{Chart, Ink, Mark, Plot, Scale, Series};
use crate::report::document::{Block, Section};
use crate::report::layout::{self, Page, axis, figure, fold, name, table, tokens_axis};
use crate::report::numbers::{Unit, count};
use crate::report::terms;

/// With more configs than this, dots and bands would hide the curves.
const MOST_CLOUDS: usize = 4;
/// So few points are drawn as full markers, and listed.
const FEW_POINTS: usize = 16;

pub(in crate::report) fn section(page: &Page) -> Option<Section> {
    let (opening, fits) = terms::blocks(page, Term::PromptTokens);
    let groups = page.by_group(|configs| {
        let varies = |config: &&ConfigResult| {
            let points = &config.by_length.points;
            let is_wide =
                points[points.len() - 1].prompt_tokens >= NARROW_LENGTHS.exp2() * points[0].prompt_tokens;
            is_wide || !config.by_length.curve.is_empty()
        };
        let shown: Vec<_> = configs.iter().filter(|config| !config.by_length.points.is_empty()).collect();
        if !shown.iter().any(varies) {
            return vec![];
        }
        [plot(page, &shown)].into_iter().chain(numbers(&shown)).collect()
    });
    layout::section("prompt-length", "Prompt length", [opening, groups, fits].concat())
}

fn tooltip(config: &ConfigResult, point: &LengthPoint) -> String {
    let what = match (&point.prompt, &point.workload) {
        _ if point.prompts > 1 => format!(", {}", counted(point.prompts, "prompt")),
        (Some(prompt), Some(workload)) => format!(", {prompt:.16} ({workload})"),
        (Some(label), None) | (None, Some(label)) => format!(", {label:.16}"),
        (None, None) => String::new(),
    };
    let (tokens, level) = (thousands(point.prompt_tokens as u64), Unit::Tokens.plain(point.tokens_per_round));
    format!("{}{what}: {level} at {tokens} tokens", config.levels.name)
}

fn plot(page: &Page, configs: &[&ConfigResult]) -> Block {
    let has_curves = configs.iter().any(|config| !config.by_length.curve.is_empty());
    let is_detailed = configs.len() <= MOST_CLOUDS;
    let series = |config: &&ConfigResult| {
        let (points, curve) = (&config.by_length.points, &config.by_length.curve);
        let are_marks = curve.is_empty() && points.len() <= FEW_POINTS;
        let are_dots = !are_marks && (is_detailed || curve.is_empty());
        Series {
            name: Some(config.levels.name.clone()),
            ink: page.ink(&config.levels.name),
            dots: points
                .iter()
                .filter(|_| are_dots)
                .map(|it| (it.prompt_tokens, it.tokens_per_round, tooltip(config, it)))
                .collect(),
            marks: points.iter().filter(|_| are_marks).map(|it| full_mark(config, it)).collect(),
            band: curve
                .iter()
                .filter(|_| is_detailed)
                .map(|it| (it.prompt_tokens, it.low, it.high))
                .collect(),
            line: curve.iter().map(|it| (it.prompt_tokens, it.value)).collect(),
            ..Series::default()
        }
    };
    let verdict = page.only_in(Term::PromptTokens, &configs[0].group).map(|effect| effect.verdict);
    let title = match verdict {
        Some(Trend::CannotTell) => "These prompts do not settle whether length matters",
        Some(verdict) => terms::claim(Term::PromptTokens, verdict),
        None if has_curves => "The configs do not share one verdict on prompt length",
        None => "Tokens per round at each prompt length, as stated",
    };
    let prompts = configs.iter().filter_map(|config| config.levels.prompts).max().unwrap_or(0);
    let points = match configs.iter().any(|config| config.by_length.binned) {
        _ if has_curves && !is_detailed => {
            format!("Each config rests on up to {}.", counted(prompts, "prompt"))
        }
        true => format!(
            "Each point pools the prompts of a narrow range of lengths ({} in all).",
            thousands(prompts as u64)
        ),
        false => format!("Each point is one prompt ({} for a config).", thousands(prompts as u64)),
    };
    let lines = match (has_curves, is_detailed) {
        (true, true) => {
            format!("Lines are the fit for a typical prompt, and bands its {}.", page.interval_name())
        }
        (true, false) => "Lines are the fit for a typical prompt; their intervals are in the table.".into(),
        (false, _) => "No curve is drawn, since the data cannot support one.".into(),
    };
    let chart = Plot {
        x: axis("Prompt length (tokens, log scale)", Scale::Tokens, &[]),
        y: tokens_axis(),
        series: by_workload(configs).unwrap_or_else(|| configs.iter().map(series).collect()),
        ..Plot::default()
    };
    figure("prompt-length", title.into(), format!("{points} {lines}"), Chart::Plot(chart))
}

/// A lone config without a curve is drawn by workload, which is the usual reason that it has none.
fn by_workload(configs: &[&ConfigResult]) -> Option<Vec<Series>> {
    let [config] = configs else { return None };
    let ByLength { points, curve, .. } = &config.by_length;
    let are_named = points.iter().all(|point| point.workload.is_some());
    (curve.is_empty() && are_named && (2..=6).contains(&config.by_workload.len())).then_some(())?;
    let series = |(index, workload): (usize, &Levels)| {
        let own = points.iter().filter(|point| point.workload.as_ref() == Some(&workload.name));
        Series {
            name: Some(workload.name.clone()),
            // Ink 0 is the config's own.
            ink: Ink::Config(index + 1),
            marks: own.map(|point| full_mark(config, point)).collect(),
            ..Series::default()
        }
    };
    Some(config.by_workload.iter().enumerate().map(series).collect())
}

fn full_mark(config: &ConfigResult, point: &LengthPoint) -> (f64, Mark) {
    let tooltip = tooltip(config, point);
    (
        point.prompt_tokens,
        Mark { value: point.tokens_per_round, interval: None, tentative: point.stated, tooltip },
    )
}

/// The points themselves, where they are few enough to read.
fn numbers(configs: &[&ConfigResult]) -> Option<Block> {
    let rows = configs.iter().flat_map(|config| {
        config.by_length.points.iter().map(|point| {
            vec![
                name(Some(&*config.levels.name).filter(|_| configs.len() > 1)),
                name(point.workload.as_deref()),
                count(Some(point.prompt_tokens as u64)),
                Unit::Tokens.plain_cell(Some(point.tokens_per_round)),
            ]
        })
    });
    let points = table(2, &["Config", "Workload", "Prompt tokens", "Tokens per round"], rows);
    (points.rows.len() <= 4 * FEW_POINTS).then(|| fold("The points in numbers", vec![Block::Table(points)]))
}

pub(in crate::report) fn answer(page: &Page) -> Option<crate::report::document::Answer> {
    terms::answer(page, Term::PromptTokens)
}
