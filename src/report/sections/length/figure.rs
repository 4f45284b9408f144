//! Each prompt on a log axis, with the fitted curves; and break-even at each length.

use super::sentences;
use crate::dataset::words::{counted, thousands};
use crate::model::length::LengthRange;
use crate::model::{ByLength, ConfigResult, LengthPoint, Levels, Shape, Term, Trend};
use crate::report::cell::{count, name};
use crate::report::chart::{Axis, Chart, Ink, Mark, Plot, Scale, Series};
use crate::report::document::Block;
use crate::report::layout::{Page, axis, figure, line, mark, table, tokens_axis};
use crate::report::numbers::Unit;
use crate::report::sections::shared::commonest_claim;
use crate::report::terms;

/// With more configs than this, dots and bands would hide the curves.
const MOST_CLOUDS: usize = 4;
/// So few points are drawn as full markers, and listed.
const FEW_POINTS: usize = 16;
const UNSETTLED: &str = "These prompts do not settle whether length matters";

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

pub(super) fn plot(page: &Page, configs: &[&ConfigResult]) -> Block {
    let has_curves = configs.iter().any(|config| !config.by_length.curve.is_empty());
    let has_joins = configs.iter().any(|config| !config.by_length.joined.is_empty());
    let is_detailed = configs.len() <= MOST_CLOUDS;
    let series = |config: &&ConfigResult| {
        let (points, curve) = (&config.by_length.points, &config.by_length.curve);
        let are_marks = curve.is_empty() && points.len() <= FEW_POINTS;
        let are_dots = !are_marks && (is_detailed || curve.is_empty());
        Series {
            name: Some(page.names.plain_config(&config.levels.name)),
            ink: page.ink(&config.levels.name),
            dots: points
                .iter()
                .filter(|_| are_dots)
                .map(|it| (it.prompt_tokens, it.tokens_per_round, tooltip(config, it)))
                .collect(),
            marks: (points.iter().filter(|_| are_marks).map(|it| full_mark(config, it)))
                .chain(curve_ends(config).filter(|_| !is_detailed))
                .collect(),
            band: curve
                .iter()
                .filter(|_| is_detailed)
                .map(|it| (it.prompt_tokens, it.low, it.high))
                .collect(),
            line: match &curve[..] {
                [] => {
                    config.by_length.joined.iter().map(|it| (it.prompt_tokens, it.tokens_per_round)).collect()
                }
                _ => curve.iter().map(|it| (it.prompt_tokens, it.value)).collect(),
            },
            ..Series::default()
        }
    };
    let prompts = page.drafting().filter_map(|config| config.levels.prompts).max().unwrap_or(0);
    let points = match configs.iter().any(|config| config.by_length.binned) {
        _ if has_curves && !is_detailed => {
            format!("Each config rests on up to {}.", counted(prompts, "prompt"))
        }
        true => format!(
            "Each point pools the prompts of a narrow range of lengths, of up to {} for a config.",
            thousands(prompts as u64)
        ),
        false if configs.iter().flat_map(|it| &it.by_length.points).all(|it| it.stated) => {
            "Each point is a ratio as stated, with no count behind it.".into()
        }
        false if !has_curves && has_joins => {
            "Each point is one row of the input, or one prompt's repeats.".into()
        }
        false => format!("Each point is one prompt (up to {} per config).", thousands(prompts as u64)),
    };
    let lines = match (has_curves, is_detailed) {
        (true, true) => {
            format!("Lines are the fit for a typical prompt, and bands its {}.", page.interval_name())
        }
        (true, false) => format!(
            "Lines are the fit for a typical prompt, and whiskers its {} at each end.",
            page.interval_name()
        ),
        (false, _) if has_joins => "No curve is fitted.".into(),
        (false, _) => "No curve is drawn, since the data cannot support one.".into(),
    };
    let joins = if has_joins { " Lines without a band only join the values at each length." } else { "" };
    // With one config the sentence quotes its own curve, and with a bend or a cliff no straight line.
    let lengths = &page.analysis.lengths;
    let is_straight = has_curves && lengths.length_bend.is_none() && lengths.steps.is_empty();
    let quoted =
        terms::quoted_series(page, Term::PromptTokens).filter(|_| is_straight && page.drafting().count() > 1);
    let caption =
        [points.as_str(), &lines, joins.trim(), quoted.as_ref().map_or("", |_| terms::QUOTED_SERIES)]
            .map(String::from);
    let chart = Plot {
        x: length_axis(),
        spans: spans(page, &configs[0].group),
        y: tokens_axis(),
        series: by_workload(configs).unwrap_or_else(|| configs.iter().map(series).chain(quoted).collect()),
        ..Plot::default()
    };
    figure("tokens-by-prompt-length", title(page, configs), caption, Chart::Plot(chart))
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
        Mark { value: point.tokens_per_round, tentative: point.stated, tooltip, ..Mark::default() },
    )
}

/// Where no dots or bands are drawn, these give a curve its marker, its interval and values to hover over.
fn curve_ends(config: &ConfigResult) -> impl Iterator<Item = (f64, Mark)> {
    let curve = &config.by_length.curve;
    curve.first().into_iter().chain(curve.last()).map(|end| {
        let [value, low, high] = [end.value, end.low, end.high].map(|it| Unit::Tokens.plain(it));
        let tokens = thousands(end.prompt_tokens.round() as u64);
        let tooltip = format!("{}, fitted: {value} ({low} to {high}) at {tokens} tokens", config.levels.name);
        (
            end.prompt_tokens,
            Mark { value: end.value, interval: Some((end.low, end.high)), tooltip, ..Mark::default() },
        )
    })
}

/// The points themselves, where they are few enough to read.
pub(super) fn numbers(page: &Page, configs: &[&ConfigResult]) -> Option<Block> {
    let rows = configs.iter().flat_map(|config| {
        config.by_length.points.iter().map(|point| {
            [
                (
                    "Config",
                    page.names.config_cell(
                        Some(&*config.levels.name).filter(|_| configs.len() > 1 || page.has_groups()),
                    ),
                ),
                ("Workload", name(point.workload.as_deref())),
                ("Prompt tokens", count(Some(point.prompt_tokens as u64))),
                ("Tokens per round", Unit::Tokens.plain_cell(Some(point.tokens_per_round))),
            ]
        })
    });
    let points = table(2, rows);
    (points.rows.len() <= 4 * FEW_POINTS).then(|| points.detail("The points in numbers"))
}

fn length_axis() -> Axis {
    axis("Prompt length (tokens, log scale)", Scale::LogCount, &[])
}

fn title(page: &Page, configs: &[&ConfigResult]) -> String {
    let group = &configs[0].group;
    let all = |shape| configs.iter().all(|config| config.by_length.shape == shape);
    let trend = || match page.only_in(Term::PromptTokens, group).map(|effect| (effect.verdict(), effect)) {
        _ if configs.iter().all(|it| !it.by_length.joined.is_empty()) => {
            "Tokens per round at each prompt length, without intervals".into()
        }
        Some((Trend::CannotTell | Trend::Flat, _)) if all(Some(Shape::Bent)) => {
            sentences::bends(page.analysis.lengths.length_bend.is_some_and(|it| it.change.claim.is_fact()))
                .into()
        }
        Some((Trend::CannotTell, _)) => UNSETTLED.into(),
        Some((_, effect)) => terms::claim_of(effect).into(),
        None if all(None) => "Tokens per round at each prompt length, as stated".into(),
        None => commonest_claim(page, Term::PromptTokens, group).unwrap_or_else(|| UNSETTLED.into()),
    };
    let lengths = &page.analysis.lengths;
    let crossover = lengths.crossovers.iter().find(|it| &it.group == group).map(sentences::crossover_title);
    let cliff = || sentences::steepest(lengths.steps.iter().filter(|it| &it.group == group));
    crossover.or_else(|| Some(sentences::cliff_title(cliff()?))).unwrap_or_else(trend)
}

/// Where cliffs lie and curves cross. Stretches of one kind that overlap are shaded as one.
fn spans(page: &Page, group: &Option<String>) -> Vec<(f64, f64, String)> {
    let lengths = &page.analysis.lengths;
    let cliffs = lengths.steps.iter().filter(|it| &it.group == group).map(|step| {
        let label = if step.change.ratio.value < 1.0 { "sharp drop" } else { "sharp rise" };
        (label, step.change.below, step.change.above)
    });
    let crossovers = lengths.crossovers.iter().filter(|it| &it.group == group);
    let gaps =
        crossovers.flat_map(|it| it.ranges.windows(2)).map(|it| ("curves cross", it[0].to, it[1].from));
    let mut spans: Vec<_> = cliffs.chain(gaps).collect();
    spans.sort_unstable();
    spans.dedup_by(|next, span| {
        let overlaps = next.0 == span.0 && next.1 < span.2;
        if overlaps {
            span.2 = span.2.max(next.2);
        }
        overlaps
    });
    spans.into_iter().map(|(label, from, to)| (from.into(), to.into(), label.into())).collect()
}

/// Tokens per round beside its break-even, for each config that was timed at two lengths or more.
pub(super) fn break_even(page: &Page, ranges: &[&LengthRange]) -> Option<Block> {
    let timed: Vec<_> = ranges
        .iter()
        .filter_map(|it| Some((*it, it.tokens_per_round?, it.speed.as_ref()?.break_even?)))
        .collect();
    let configs: Vec<_> = timed.chunk_by(|a, b| a.0.config == b.0.config).filter(|it| it.len() > 1).collect();
    let group = &configs.first()?[0].0.group;
    let series = configs.iter().map(|ranges| {
        let config = &ranges[0].0.config;
        let at = |range: &LengthRange| f64::from(range.prompt_tokens);
        let label =
            |range: &LengthRange| format!("{config} near {} tokens", thousands(range.prompt_tokens.into()));
        let marks = ranges.iter().map(|it| (at(it.0), mark(&label(it.0), Unit::Tokens, &it.1))).collect();
        let dashed_line = ranges.iter().map(|it| (at(it.0), it.2.value)).collect();
        Series { dashed_line, ..line(&page.names.plain_config(config), page.ink(config), marks) }
    });
    let payoffs: Vec<_> =
        page.analysis.lengths.length_payoffs.iter().filter(|it| &it.group == group).collect();
    let caption = format!(
        "Points are pooled tokens per round in each range of lengths. A dashed line is the break-even of the config in its colour: speculation pays where the points lie above it. {}",
        page.whiskers(timed.iter().map(|it| &it.1))
    );
    let chart = Plot::new(
        length_axis(),
        axis("Tokens per round and break-even", Scale::Linear, &[1.0]),
        series.collect(),
    );
    Some(figure(
        "break-even-by-prompt-length",
        sentences::payoff_title(&payoffs, ranges),
        [caption],
        Chart::Plot(chart),
    ))
}
