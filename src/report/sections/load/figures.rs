//! The figures of one condition: speed-up against load, and throughput against speed.

use std::collections::BTreeSet;

use super::condition::Condition;
use super::sentences::outcome;
use crate::model::load::{Load, LoadCurve, LoadPoint};
use crate::model::{ConfigResult, Metric};
use crate::report::chart::{Chart, Ink, Plot, Scale};
use crate::report::document::Block;
use crate::report::layout::{Page, axis, figure, line, mark};
use crate::report::numbers::{Unit, capital};

/// A drafter keeps its ink from one condition to the next, whatever its configs are called.
fn ink(page: &Page, drafter: &str) -> Ink {
    let drafters = BTreeSet::from_iter(page.analysis.load_curves.iter().map(|it| it.drafter.as_str()));
    Ink::Config(drafters.range(..drafter).count())
}

pub(super) fn speedups(page: &Page, condition: &Condition) -> Block {
    let loads = Vec::from_iter(condition.best.iter().map(|it| it.1.load));
    // The logarithmic axis has no place for an unlimited rate, and no ticks under 1.
    let are_counts = loads.iter().all(|load| (1.0..f64::INFINITY).contains(&load.0));
    let names = || loads.iter().map(|load| load.0.to_string()).collect();
    let scale = if are_counts { Scale::LogCount } else { Scale::Categories(names()) };
    let x = |load: Load| if are_counts { load.0 } else { loads.partition_point(|it| *it < load) as f64 };
    let series = |curve: &LoadCurve| {
        let marked = |it: &LoadPoint| {
            let depth = it.best_depth.map_or(String::new(), |depth| format!(", depth {depth}"));
            let label = format!("{}{depth}, {}", curve.drafter, condition.load(it.load));
            (x(it.load), mark(&label, Unit::Times, &it.gain.speedup))
        };
        line(&curve.drafter, ink(page, &curve.drafter), curve.points.iter().map(marked).collect())
    };
    let points = || condition.curves.iter().flat_map(|curve| &curve.points);
    let measure = match [Metric::Speed, Metric::Throughput].map(|it| points().all(|point| point.metric == it))
    {
        [true, _] => "speed",
        [_, true] => "throughput",
        _ => "speed or throughput, whichever decides at that load,",
    };
    let caption = format!(
        "Each marker is a drafter at its best depth: its {measure} over that of the baseline at the same load. {}",
        page.whiskers(points().map(|point| &point.gain.speedup))
    );
    let plot = Plot {
        rules: vec![(1.0, "no speculation".into())],
        ..Plot::new(
            axis(condition.axis_title(), scale, &[]),
            axis("Speed-up over the baseline", Scale::Linear, &[1.0]),
            condition.curves.iter().map(series).collect(),
        )
    };
    let title = capital(format!("{} speculation {}", condition.on(), outcome(condition)).trim_start());
    figure("speedup-by-load", title, caption, Chart::Plot(plot))
}

pub(super) fn trade_off(page: &Page, condition: &Condition) -> Option<Block> {
    let marked = |name: &str, config: &ConfigResult, load: Load| {
        let (speed, throughput) = (config.levels.decode_tokens_per_s?, config.pace.throughput?);
        let label = format!("{name}, {}, {} tokens/s each", condition.load(load), Unit::Amount.value(&speed));
        Some((speed.value, mark(&label, Unit::Amount, &throughput)))
    };
    let config = |point: &LoadPoint| page.config(&point.config.0, &point.config.1);
    let plain = condition
        .best
        .iter()
        .filter_map(|(_, point)| marked("no speculation", page.baseline_of(config(point)?)?, point.load));
    let drafting = condition.curves.iter().map(|curve| {
        let marks =
            curve.points.iter().filter_map(|it| marked(&config(it)?.setup.label, config(it)?, it.load));
        line(&curve.drafter, ink(page, &curve.drafter), marks.collect())
    });
    let mut series =
        Vec::from_iter([line("no speculation", Ink::Neutral, plain.collect())].into_iter().chain(drafting));
    series.retain(|it| it.marks.len() > 1);
    series.first()?;
    let plot = Plot::new(
        axis("Speed for one user (tokens/s)", Scale::Linear, &[0.0]),
        axis("Throughput (tokens/s)", Scale::Linear, &[0.0]),
        series,
    );
    let caption = "Each marker is one load, with each drafter at its best depth. Pick the speed that your users \
                   need, and take the line that is highest there. Speed leaves out the wait for the first token.";
    let title = format!("Throughput against speed{}", condition.on());
    Some(figure("throughput-by-speed", title, caption.into(), Chart::Plot(plot)))
}
