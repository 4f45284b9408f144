//! Speed-up against load, and throughput against speed, with a panel for each condition.

use super::condition::Condition;
use super::sentences::outcome;
use crate::model::load::{Load, LoadCurve, LoadPoint};
use crate::model::{ConfigResult, Metric};
use crate::report::chart::{Chart, Ink, Plot, Scale};
use crate::report::document::Block;
use crate::report::layout::{MOST_PANELS, Page, axis, figure, left_out, line, mark, speedup_axis};
use crate::report::numbers::{Unit, capital};
use crate::report::places::Places;

/// The first conditions limit the advice. Those whose loads are of another kind cannot share their axis.
fn shown<'c, 'a>(page: &Page, conditions: &'c [Condition<'a>]) -> Vec<&'c Condition<'a>> {
    let is_asked_for = |it: &Condition| {
        it.best
            .iter()
            .filter_map(|(_, point)| point.peak.group.as_deref())
            .any(|group| page.is_asked_for(group))
    };
    let has_choice = conditions.iter().any(is_asked_for);
    let chosen = Vec::from_iter(conditions.iter().filter(|it| !has_choice || is_asked_for(it)));
    chosen.iter().copied().filter(|it| it.axis_title() == chosen[0].axis_title()).take(MOST_PANELS).collect()
}

fn chart(page: &Page, mut plots: Vec<(&Condition, Plot)>) -> Chart {
    if plots.len() == 1 {
        return Chart::Plot(plots.remove(0).1);
    }
    let title = |it: &Condition| page.names.plain_group(it.name.as_deref().unwrap_or_default());
    Chart::Panels(plots.into_iter().map(|(condition, plot)| (title(condition), plot)).collect())
}

pub(super) fn speedups(page: &Page, conditions: &[Condition]) -> Block {
    let shown = shown(page, conditions);
    let points = || shown.iter().flat_map(|it| it.curves).flat_map(|curve| &curve.points);
    let places = Places::of_counts(points().map(|point| point.load.0), |load| load.to_string());
    let plot = |condition: &Condition| {
        let series = |curve: &LoadCurve| {
            let marked = |it: &LoadPoint| {
                let depth = it.peak.best_depth.map_or(String::new(), |depth| format!(", depth {depth}"));
                let label = format!(
                    "{}{depth}, {}",
                    page.names.plain_drafter(&curve.drafter),
                    condition.load(it.load)
                );
                (places.x(it.load.0), mark(&label, Unit::Times, &it.peak.gain.ratio))
            };
            line(
                &page.names.plain_drafter(&curve.drafter),
                page.drafter_ink(&curve.drafter),
                curve.points.iter().map(marked).collect(),
            )
        };
        let users = axis(condition.axis_title(), places.scale.clone(), &[]);
        let plot = Plot::new(
            users,
            speedup_axis(points().map(|point| point.peak.metric)),
            condition.curves.iter().map(series).collect(),
        );
        Plot { rules: vec![(1.0, "no speculation".into())], ..plot }
    };
    let is_mixed =
        [Metric::Speed, Metric::Throughput].iter().all(|&it| points().any(|point| point.peak.metric == it));
    let caption = [
        Some("Each marker is a drafter at its best depth.".into()),
        is_mixed.then(|| "Where nobody queues, as with one user, it is the per-user speed-up.".into()),
        Some(page.whiskers(points().map(|point| &point.peak.gain.ratio))),
        left_out(shown.len(), conditions.len(), "condition"),
    ];
    let title =
        capital(format!("{} speculation {}", shown[0].on(&page.names), outcome(shown[0])).trim_start());
    figure(
        "speedup-by-load",
        title,
        caption.into_iter().flatten(),
        chart(page, shown.iter().map(|&it| (it, plot(it))).collect()),
    )
}

pub(super) fn trade_off(page: &Page, conditions: &[Condition]) -> Option<Block> {
    let plots = Vec::from_iter(
        shown(page, conditions).into_iter().filter_map(|it| Some((it, against_speed(page, it)?))),
    );
    let place = match &plots[..] {
        [] => return None,
        [only] => only.0.on(&page.names),
        _ => String::new(),
    };
    let caption = "Each marker is one load, with each drafter at its best depth. Pick the speed that your users \
                   need, and take the line that is highest there. Speed leaves out the wait for the first token.";
    let title = format!("Throughput against speed{place}");
    Some(figure("throughput-by-speed", title, [caption.into()], chart(page, plots)))
}

fn against_speed(page: &Page, condition: &Condition) -> Option<Plot> {
    let marked = |name: &str, config: &ConfigResult, load: Load| {
        let (speed, throughput) = (config.levels.decode_tokens_per_s?, config.pace.throughput?);
        let label = format!("{name}, {}, {} tokens/s each", condition.load(load), Unit::Amount.value(&speed));
        Some((speed.value, mark(&label, Unit::Amount, &throughput)))
    };
    let config = |point: &LoadPoint| page.config(&point.peak.group, &point.peak.config);
    let plain = condition
        .best
        .iter()
        .filter_map(|(_, point)| marked("no speculation", page.baseline_of(config(point)?)?, point.load));
    let drafting = condition.curves.iter().map(|curve| {
        let marks =
            curve.points.iter().filter_map(|it| marked(&config(it)?.setup.label, config(it)?, it.load));
        line(&page.names.plain_drafter(&curve.drafter), page.drafter_ink(&curve.drafter), marks.collect())
    });
    let mut series =
        Vec::from_iter([line("no speculation", Ink::Neutral, plain.collect())].into_iter().chain(drafting));
    series.retain(|it| it.marks.len() > 1);
    series.first()?;
    Some(Plot::new(
        axis("Per-user speed (tokens/s)", Scale::Linear, &[0.0]),
        axis("Throughput (tokens/s)", Scale::Linear, &[0.0]),
        series,
    ))
}
