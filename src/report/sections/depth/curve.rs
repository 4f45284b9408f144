//! Tokens per round against depth, with measured and projected drawn apart.

use crate::dataset::words::quoted;
use crate::model::ConfigResult;
use crate::model::depth::{Bound, DecaySource, DepthPoint};
use crate::report::cell::{count, name, text};
use crate::report::chart::{Chart, Ink, Plot, Scale, Series};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, axis, dashed_line, figure, fold, table, tokens_axis};
use crate::report::numbers::Unit;
use crate::report::sections::shared::depth_mark;

/// The deepest config of each drafter. Its curve includes the points of the shallower ones.
fn sweeps(configs: &[ConfigResult]) -> Vec<&ConfigResult> {
    let mut sweeps: Vec<_> = configs.iter().filter(|config| config.depth_curve.len() > 1).collect();
    sweeps.sort_by_key(|config| (&config.drafter, std::cmp::Reverse(config.depth_curve.len())));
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
    Some(Answer { tone: Tone::CannotTell, claim: claim.into(), detail, section: "depth" })
}

pub(super) fn blocks(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let sweeps = sweeps(configs);
    let most = |config: &ConfigResult| {
        let measured = config.depth_curve.iter().filter(|point| point.measured);
        measured.map(|point| point.tokens_per_round.value).fold(0.0, f64::max)
    };
    let Some(lead) = sweeps.iter().max_by(|a, b| most(a).total_cmp(&most(b))) else { return vec![] };
    let series = |config: &&ConfigResult| {
        let curve = &config.depth_curve;
        let marked = |it: &DepthPoint| {
            depth_mark(&config.drafter, it.depth, it.measured, Unit::Tokens, &it.tokens_per_round)
        };
        let band = |point: &DepthPoint| {
            point.tokens_per_round.interval().map(|(low, high)| (point.depth as f64, low, high))
        };
        let is_alone = sweeps.len() == 1 && config.drafter != config.levels.name;
        let ink = if is_alone { Ink::Neutral } else { page.drafter_ink(configs, &config.drafter) };
        let has_band = config.decay.is_some() && sweeps.len() <= 3;
        let band = curve.iter().filter(|_| has_band).filter_map(band).collect();
        Series { band, ..dashed_line(&config.drafter, ink, curve.iter().map(marked).collect()) }
    };
    let (deepest, last) = (
        lead.depth_curve.iter().rfind(|point| point.measured),
        &lead.depth_curve[lead.depth_curve.len() - 1],
    );
    let at = |point: &DepthPoint| format!("at depth {}", point.depth);
    let from = deepest.filter(|_| !last.measured);
    let first = from.unwrap_or(last);
    let mut title =
        format!("{} yields {} tokens per round {}", quoted(&lead.drafter), bounded(first), at(first));
    if from.is_some() {
        title += &format!(", and would yield {} {}", bounded(last), at(last));
    }
    let measured = sweeps.iter().flat_map(|config| &config.depth_curve).filter(|point| point.measured);
    let mut caption = format!(
        "Filled markers are measured. {}",
        page.whiskers(measured.map(|point| &point.tokens_per_round))
    );
    let series: Vec<_> = sweeps.iter().map(series).collect();
    let has = |source| sweeps.iter().any(|config| config.decay.is_some_and(|decay| decay.from == source));
    if sweeps.iter().any(|config| config.decay.is_some()) {
        caption += " Hollow markers are projected. Their intervals leave out the error of the projection's model, so prefer a measured depth.";
    }
    if series.iter().any(|it| !it.band.is_empty()) {
        caption += " Shading joins the intervals at each depth.";
    }
    if has(DecaySource::Assumed) {
        caption += " Totals at one depth cannot show acceptance fading along the draft, so deeper values are upper limits and shallower ones lower limits.";
    }
    let chart = Plot::new(axis("Draft depth (tokens)", Scale::Whole, &[]), tokens_axis(), series);
    let rows = sweeps.iter().flat_map(|config| {
        config.depth_curve.iter().map(|point| {
            let source =
                if point.measured { "measured".into() } else { format!("projected from {}", point.from) };
            let tokens = Unit::Tokens
                .qualified_cell(point.bound.map_or("", |_| qualifier(point)), &point.tokens_per_round);
            [
                ("Drafter", name(Some(&config.drafter))),
                ("Source", text(source)),
                ("Depth", count(Some(point.depth))),
                ("Tokens per round", tokens),
            ]
        })
    });
    let numbers = Block::Table(table(2, rows));
    vec![
        figure("tokens-by-depth", title, caption, Chart::Plot(chart)),
        fold("Tokens per round at each depth in numbers", vec![numbers]),
    ]
}
