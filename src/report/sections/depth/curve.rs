//! Tokens per round against depth, with measured and projected drawn apart.

use crate::model::ConfigResult;
use crate::model::depth::{Bound, DecaySource, DepthPoint};
use crate::report::cell::{count, text};
use crate::report::chart::{Chart, Plot, Scale};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, axis, figure, line, table, tokens_axis};
use crate::report::numbers::Unit;
use crate::report::sections::shared::depth_mark;
use crate::sorting::ShortList;

/// The deepest config of each drafter. Its curve includes the points of the shallower ones.
fn sweeps(configs: &[ConfigResult]) -> Vec<&ConfigResult> {
    let mut sweeps: Vec<_> = configs.iter().filter(|config| config.depth_curve.len() > 1).collect();
    sweeps.order_by_key(|config| (&config.drafter, std::cmp::Reverse(config.depth_curve.len())));
    sweeps.dedup_by_key(|config| &config.drafter);
    sweeps
}

fn qualifier(point: &DepthPoint) -> &'static str {
    match point.bound {
        Some(Bound::AtMost) => "at most ",
        Some(Bound::AtLeast) => "at least ",
        None if point.measured => "",
        None => "about ",
    }
}

fn bounded(point: &DepthPoint) -> String {
    format!("{}{}", qualifier(point), Unit::Tokens.value(&point.tokens_per_round))
}

/// The answer where fewer than two depths were timed: tokens per round at other depths, but not speed.
pub(super) fn answer(page: &Page) -> Option<Answer> {
    let all: Vec<_> = page.groups().flat_map(sweeps).collect();
    let [config] = all[..] else { return None };
    let measured: Vec<_> = config.depth_curve.iter().filter(|point| point.measured).collect();
    let (claim, detail) = match measured[..] {
        [only] => {
            let doubled = config.depth_curve.last().filter(|point| !point.measured)?;
            let other = if only.depth > 1 { only.depth.div_ceil(2) } else { 2 };
            let detail = format!(
                "only depth {} was run; depth {} would yield {} tokens per round, at an unknown cost. Time depth {other} on the same prompts.",
                only.depth,
                doubled.depth,
                bounded(doubled)
            );
            ("Cannot tell whether another depth would be faster", detail)
        }
        [first, .., last] => {
            let detail = format!(
                "tokens per round goes from {} at depth {} to {} at depth {}, but deeper rounds cost more. Record `decode_s` too.",
                bounded(first),
                first.depth,
                bounded(last),
                last.depth
            );
            ("Cannot tell which depth is fastest", detail)
        }
        [] => return None,
    };
    Some(Answer { tone: Tone::CannotTell, claim: claim.into(), detail, remedy: None, section: "depth" })
}

pub(super) fn blocks(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let sweeps = sweeps(configs);
    let most = |config| measured(config).map(|point| point.tokens_per_round.value).fold(0.0, f64::max);
    let drawn = Vec::from_iter(sweeps.iter().copied().filter(|it| measured(it).next().is_some()));
    // With one measured depth, all the rest of a figure would be projection.
    let lead = drawn.iter().filter(|it| measured(it).count() > 1).max_by(|a, b| most(a).total_cmp(&most(b)));
    let figure = lead.and_then(|lead| plot(page, &drawn, lead));
    let rows = sweeps.iter().flat_map(|config| {
        config.depth_curve.iter().map(|point| {
            let source =
                if point.measured { "measured".into() } else { format!("projected from {}", point.from) };
            let tokens = Unit::Tokens
                .qualified_cell(point.bound.map_or("", |_| qualifier(point)), &point.tokens_per_round);
            [
                ("Drafter", page.names.drafter_cell(Some(&config.drafter))),
                ("Source", text(source)),
                ("Depth", count(Some(point.depth))),
                ("Tokens per round", tokens),
            ]
        })
    });
    let mut numbers = table(2, rows);
    let has = |source| sweeps.iter().any(|config| config.decay.is_some_and(|decay| decay.from == source));
    if sweeps.iter().any(|config| config.decay.is_some()) {
        numbers.notes.push(
            "A projection's interval leaves out the error of its model, so prefer a measured depth.".into(),
        );
    }
    if has(DecaySource::Assumed) {
        numbers.notes.push("Totals at one depth cannot show acceptance fading along the draft, so deeper values are upper limits and shallower ones lower limits.".into());
    }
    figure
        .into_iter()
        .chain(
            (!sweeps.is_empty())
                .then(|| numbers.detail("Tokens per round at each depth, measured and projected")),
        )
        .collect()
}

fn measured(config: &ConfigResult) -> impl DoubleEndedIterator<Item = &DepthPoint> {
    config.depth_curve.iter().filter(|point| point.measured)
}

/// The measured depths, and a projection up to a quarter of their span beyond the deepest.
fn plot(page: &Page, sweeps: &[&ConfigResult], lead: &ConfigResult) -> Option<Block> {
    let series = |config: &&ConfigResult| {
        let label = page.names.plain_drafter(&config.drafter);
        let marked =
            |it: &DepthPoint| depth_mark(&label, it.depth, it.measured, Unit::Tokens, &it.tokens_per_round);
        let mut series =
            line(&label, page.drafter_ink(&config.drafter), measured(config).map(marked).collect());
        let (first, last) = (measured(config).next()?.depth, measured(config).next_back()?.depth);
        let beyond =
            config.depth_curve.iter().filter(|it| (last..=last + (last - first) / 4).contains(&it.depth));
        let beyond = Vec::from_iter(beyond.map(marked));
        series.dashed_line = beyond.iter().map(|it| (it.0, it.1.value)).collect();
        series.marks.extend(beyond.into_iter().skip(1).next_back());
        Some(series)
    };
    let series = Vec::from_iter(sweeps.iter().filter_map(series));
    let (first, last) = (measured(lead).next()?, measured(lead).next_back()?);
    let title = format!(
        "Tokens per round of {} goes from {} at depth {} to {} at depth {}",
        page.names.drafter(&lead.drafter),
        bounded(first),
        first.depth,
        bounded(last),
        last.depth
    );
    let whiskers =
        page.whiskers(sweeps.iter().flat_map(|it| measured(it)).map(|point| &point.tokens_per_round));
    let projects = series.iter().any(|it| it.dashed_line.len() > 1);
    let caption = [whiskers].into_iter().chain(projects.then(|| "Hollow markers are projected.".into()));
    let chart = Plot::new(axis("Draft depth (tokens)", Scale::Whole, &[]), tokens_axis(), series);
    Some(figure("tokens-by-depth", title, caption, Chart::Plot(chart)))
}
