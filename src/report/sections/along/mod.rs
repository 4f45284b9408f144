//! A curve along a numeric setting, as a figure and a table.

mod sentences;
mod words;

pub(in crate::report) use self::sentences::answers;
use self::words::{Measure, in_order, largest_drop, number};
use crate::dataset::words::{counted, quoted};
use crate::model::along::{Curve, Point};
use crate::report::cell::{count, name, text, unknown};
use crate::report::chart::{Chart, Ink, Plot, Scale};
use crate::report::document::{Block, Table};
use crate::report::layout::{
    Page, SectionKind, axis, figure, left_out, line, mark, speedup_axis, spread, table, tokens_axis,
};
use crate::report::numbers::{Unit, capital};
use crate::report::places::Places;

pub(in crate::report) const FIGURE: &str = "curve";
pub(in crate::report) const SECTION: SectionKind = SectionKind::new("along", "The curve", blocks);

/// More lines than this cannot be distinguished in one figure.
const MOST_LINES: usize = 8;
/// The first screen's table has about so many rows, so that the warnings under it stay in sight.
const OPENING_ROWS: usize = 12;

/// The places that a sentence names, the last, and an even spread of so many.
fn telling(curve: &Curve, most: usize) -> Vec<usize> {
    let (last, even) = (curve.points.len() - 1, spread(Vec::from_iter(0..curve.points.len()), most));
    let (drop, levels_off) = (largest_drop(curve), curve.levels_off());
    let is_named = |&place: &usize| {
        [curve.best, last].contains(&place)
            || drop.is_some_and(|drop| [drop.from, drop.to].contains(&place))
            || levels_off.is_some_and(|point| point.at == curve.points[place].at)
    };
    (0..=last).filter(|place| even.contains(place) || is_named(place)).collect()
}

fn standing(curve: &Curve, place: usize) -> Option<&'static str> {
    let point = &curve.points[place];
    match point.claim() {
        _ if place == curve.best => Some("★ best"),
        _ if curve.drops.iter().any(|drop| drop.to == place) => Some("▼ drop"),
        _ if point.is_thin => Some("too few prompts"),
        _ if point.is_tied() => Some("☆ tied"),
        claim if claim.is_fact() => Some("behind"),
        claim => claim.is_down().then_some("may be behind"),
    }
}

/// About `most` rows, with those that matter among them.
fn points(page: &Page, most: usize) -> Option<Table> {
    let curves = in_order(page);
    let (first, has_others) = (curves.first()?, curves.len() > 1);
    let all = || curves.iter().flat_map(|curve| &curve.points);
    // Names such as `early` and `late` were joined by their drafter and depth alone, which the reader should see.
    let shows_names = all().any(|point| {
        point.config != first.points[0].config
            && point.group == first.points[0].group
            && !point.config.contains(|c: char| c.is_ascii_digit())
    });
    let shows_prompts = all().any(|point| point.prompts != first.points[0].prompts);
    let row = |curve: &Curve, place: usize| {
        let point = &curve.points[place];
        let speed = (curve.metric.is_timed() && !curve.of_speedups).then_some(&point.level);
        [
            ("Group".to_owned(), page.names.group_cell(curve.name.group.as_deref().filter(|_| has_others))),
            ("Curve".into(), name(curve.name.series.as_deref().filter(|_| has_others))),
            (quoted(&curve.key), text(number(point.at))),
            ("Config".into(), page.names.config_cell(shows_names.then_some(&*point.config))),
            ("Standing".into(), standing(curve, place).map_or(unknown(), text)),
            ("Prompts".into(), count(point.prompts.filter(|_| shows_prompts))),
            ("Tokens per round".into(), Unit::Tokens.cell(point.tokens_per_round.as_ref())),
            ("Tokens/s".into(), Unit::Amount.cell(speed)),
            ("Speed-up".into(), Unit::Times.cell(point.speedup.as_ref())),
            ("Against the best".into(), Unit::Change.cell(point.of_best.map(|it| it.ratio).as_ref())),
        ]
    };
    let each = if all().count() <= most { most } else { (most / 2 / curves.len()).max(1) };
    let shown =
        curves.iter().flat_map(|curve| telling(curve, each).into_iter().map(|place| row(curve, place)));
    let mut numbers = table(5, shown);
    numbers.notes.push(format!(
        "The last column is the change in {}, with an interval that allows for the best being picked from the same data.",
        Measure::of(first).words
    ));
    let (shown, whole) = (numbers.rows.len(), all().count());
    numbers.notes.extend(left_out(shown, whole, "point"));
    let title =
        format!("{} of {}", if shown < whole { "Some values" } else { "Each value" }, quoted(&first.key));
    Some(Table { title, ..numbers })
}

/// For the first screen.
pub(in crate::report) fn overview(page: &Page) -> Option<Table> {
    points(page, OPENING_ROWS)
}

fn blocks(page: &Page) -> Vec<Block> {
    let curves = in_order(page);
    let findings = curves
        .iter()
        .take(MOST_LINES)
        .flat_map(|curve| [Some(sentences::best(page, curve)), sentences::dropping(page, curve)]);
    let findings = findings.chain([sentences::left_out(page)]).flatten().map(Block::Finding);
    let all = curves.iter().map(|curve| curve.points.len()).sum();
    let whole = (all > OPENING_ROWS).then(|| points(page, all)).flatten();
    let whole = whole.map(|table| Table { is_detail: true, ..table }.into());
    findings.chain(curves.first().map(|lead| plot(page, lead, &curves))).chain(whole).collect()
}

/// The curves that are of the same figure as the leading one.
fn plot(page: &Page, lead: &Curve, curves: &[&Curve]) -> Block {
    let Measure { words, unit } = Measure::of(lead);
    let shown =
        Vec::from_iter(curves.iter().filter(|curve| Measure::of(curve).words == words).take(MOST_LINES));
    let places = Places::of_settings(shown.iter().flat_map(|curve| &curve.points).map(|point| point.at));
    let series = |(curve, hue): (&&&Curve, usize)| {
        let group = curve.name.group.as_deref().map(|group| page.names.plain_group(group));
        let label = Vec::from_iter(curve.name.series.iter().cloned().chain(group)).join(", ");
        let marked = |point: &Point| {
            let tooltip = format!("{label} {} {}", curve.key, number(point.at));
            (places.x(point.at), mark(tooltip.trim_start(), unit, &point.level))
        };
        let mut series = line(&label, Ink::Config(hue), curve.points.iter().map(marked).collect());
        series.name.take_if(|_| shown.len() == 1);
        series
    };
    let upright = match unit {
        Unit::Tokens => tokens_axis(),
        Unit::Times => speedup_axis([lead.metric]),
        _ => axis(&format!("{} (tokens/s)", capital(words)), Scale::Linear, &[0.0]),
    };
    let mut plot = Plot::new(
        axis(&lead.key, places.scale.clone(), &[]),
        upright,
        shown.iter().zip(0..).map(series).collect(),
    );
    plot.rules.extend((unit == Unit::Times).then(|| (1.0, "no speculation".into())));
    if let Some(drop) = largest_drop(lead).filter(|_| shown.len() == 1 && lead.drops.len() == 1) {
        let [from, to] = [drop.to - 1, drop.to].map(|place| places.x(lead.points[place].at));
        plot.spans.push((from, to, "drop".into()));
    }
    let levels = Vec::from_iter(shown.iter().flat_map(|curve| &curve.points).map(|point| &point.level));
    let caption = [
        Some(format!("Each marker is one of {}.", counted(levels.len(), "config"))),
        Some(page.whiskers(levels)),
        Some(
            "Points whose whiskers overlap can still differ, since they are compared prompt by prompt."
                .into(),
        )
        .filter(|_| lead.points.iter().filter_map(|point| point.of_best).any(|it| it.paired_prompts() > 0)),
        left_out(shown.len(), curves.len(), "curve"),
    ];
    figure(
        FIGURE,
        capital(&format!("{words} against {}", quoted(&lead.key))),
        caption.into_iter().flatten(),
        Chart::Plot(plot),
    )
}
