//! A curve along a numeric setting: its best point, where it levels off, and its drops.

use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::model::along::{Curve, Drop, Point};
use crate::model::{Claim, Metric};
use crate::report::cell::{name, text, unknown};
use crate::report::chart::{Chart, Ink, Plot, Scale};
use crate::report::document::{Answer, Block, Table, Tone};
use crate::report::layout::{
    Page, SectionKind, axis, figure, left_out, line, mark, speedup_axis, table, tokens_axis,
};
use crate::report::numbers::{Unit, capital};
use crate::report::places::Places;
use crate::report::remedy;
use crate::sorting::ShortList;

pub(in crate::report) const FIGURE: &str = "curve";
pub(in crate::report) const SECTION: SectionKind = SectionKind::new("along", "The curve", blocks);

/// More lines than this cannot be distinguished in one figure.
const MOST_LINES: usize = 8;

/// What a curve's points are compared on.
struct Measure {
    words: &'static str,
    unit: Unit,
}

impl Measure {
    fn of(curve: &Curve) -> Self {
        let (words, unit) = match (curve.metric, curve.of_speedups) {
            (Metric::TokensPerRound, _) => ("tokens per round", Unit::Tokens),
            (Metric::Speed, true) => ("the per-user speed-up", Unit::Times),
            (Metric::Throughput, true) => ("the throughput gain", Unit::Times),
            (Metric::Speed, false) => ("per-user speed", Unit::Amount),
            (Metric::Throughput, false) => ("throughput", Unit::Amount),
        };
        Self { words, unit }
    }
}

fn number(at: f64) -> String {
    if at >= 0.0 && at == (at as u64) as f64 { thousands(at as u64) } else { at.to_string() }
}

/// `checkpoint 10,000`, with the key set as a name.
fn called(curve: &Curve, point: &Point) -> String {
    format!("{} {}", quoted(&curve.key), number(point.at))
}

/// Whose curve it is, where there are several.
fn whose(page: &Page, curve: &Curve) -> String {
    let series = curve.name.series.as_ref().map(|series| format!(" for {}", quoted(series)));
    let group = curve.name.group.as_ref().map(|group| format!(" {}", page.names.place(group)));
    series.into_iter().chain(group).filter(|_| page.analysis.along.len() > 1).collect()
}

/// The curves with the most points first, and of those the one that gets highest.
fn in_order<'a>(page: &Page<'a>) -> Vec<&'a Curve> {
    let mut curves = Vec::from_iter(&page.analysis.along);
    let top = |curve: &Curve| curve.points[curve.best].level.value;
    curves.order_by(|a, b| b.points.len().cmp(&a.points.len()).then(top(b).total_cmp(&top(a))));
    curves
}

fn answer(tone: Tone, claim: String, detail: String, remedy: Option<&str>) -> Answer {
    Answer { tone, claim: capital(&claim), detail, remedy: remedy.map(String::from), section: SECTION.id }
}

fn best(page: &Page, curve: &Curve) -> Answer {
    let (Measure { words, unit }, top, claim) =
        (Measure::of(curve), &curve.points[curve.best], curve.claim());
    let (whose, at_top) = (whose(page, curve), called(curve, top));
    let level = format!("{} ({})", unit.value(&top.level), page.support(unit, &top.level));
    let caveat = match curve.drafts_differ {
        true => " Longer drafts always yield more tokens per round, so this is no ranking by speed.",
        false => "",
    };
    if curve.is_provisional() {
        let detail = format!(
            "it is {level} there. Without intervals, no drop can be distinguished from chance.{caveat}"
        );
        let claim = format!("{words}{whose} measured highest at {at_top} (provisional)");
        return answer(Tone::Result, claim, detail, Some(remedy::FOR_STATED));
    }
    if !claim.differs() {
        let lowest =
            curve.points.iter().filter_map(|point| point.of_best?.ratio.bounds()).map(|bounds| bounds.0);
        let detail = format!(
            "it measured highest at {}, with {level}, and every other value may be as good. None is over {} behind.{caveat}",
            number(top.at),
            Unit::Share.plain(1.0 - lowest.fold(1.0, f64::min))
        );
        let claim = format!("cannot tell whether {words}{whose} changes with {}", quoted(&curve.key));
        return answer(Tone::CannotTell, claim, detail, Some("Run more prompts at each value."));
    }
    let ties = curve.points.iter().filter(|point| point.of_best.is_some() && point.is_tied());
    let ties = Vec::from_iter(ties.map(|point| number(point.at)));
    let mut others = curve.points.iter().filter(|point| point.of_best.is_some());
    let leads_all = ties.is_empty() && others.all(|point| point.claim().is_fact());
    let ties = match ties.len() {
        0 if leads_all => "and every other value is behind".to_owned(),
        0 => "and every other value measured lower".to_owned(),
        count => format!("and {} {} tied with it", listed(ties, 6), if count == 1 { "is" } else { "are" }),
    };
    let is_rising = curve.best + 1 == curve.points.len() && !curve.points[curve.best - 1].is_tied();
    let shape = match curve.levels_off().and_then(|point| Some((point.at, point.of_best?.ratio.bounds()?.0)))
    {
        Some((at, share)) => {
            format!(
                " It levels off at {}, from where it gains at most {}.",
                number(at),
                Unit::Share.plain(1.0 / share - 1.0)
            )
        }
        None if is_rising => " It has not levelled off by the last value.".into(),
        None => String::new(),
    };
    let place = match (claim.is_fact(), leads_all) {
        (_, true) => "is highest at",
        (true, false) => "is highest around",
        (false, false) => "may be highest around",
    };
    let detail = format!("it is {level} there, {ties}.{shape}{caveat}");
    answer(Tone::of(claim), format!("{words}{whose} {place} {at_top}"), detail, None)
}

fn largest_drop(curve: &Curve) -> Option<&Drop> {
    let order = |a: &&Drop, b: &&Drop| {
        let standings = a.contrast.claim.standing().cmp(&b.contrast.claim.standing());
        standings.then(a.contrast.ratio.value.total_cmp(&b.contrast.ratio.value))
    };
    curve.drops.iter().min_by(order)
}

fn dropping(page: &Page, curve: &Curve) -> Option<Answer> {
    let (Measure { words, unit }, Drop { from, to, contrast }) = (Measure::of(curve), largest_drop(curve)?);
    let [before, after] = [from, to].map(|&place| &curve.points[place]);
    let others =
        curve.drops.iter().filter(|drop| drop.to != *to).map(|drop| number(curve.points[drop.to].at));
    let others = Some(listed(others, 4))
        .filter(|list| !list.is_empty())
        .map(|list| format!(" It also drops at {list}."));
    let detail = format!(
        "it goes from {} at {} to {} ({}).{}",
        unit.plain(contrast.base_value),
        number(before.at),
        unit.plain(contrast.candidate_value),
        page.change(&contrast.ratio),
        others.unwrap_or_default()
    );
    let verb = if contrast.claim.is_fact() { "drops" } else { "may drop" };
    let claim = format!("{words}{} {verb} at {}", whose(page, curve), called(curve, after));
    Some(answer(Tone::warning(contrast.claim), claim, detail, None))
}

/// The best point of the leading curve, and the clearest drop of any.
pub(in crate::report) fn answers(page: &Page) -> Vec<Answer> {
    let curves = in_order(page);
    let claim = |curve: &Curve| largest_drop(curve).map_or(Claim::OPEN, |drop| drop.contrast.claim);
    let clearest = curves.iter().min_by_key(|curve| claim(curve).standing());
    let best = curves.first().map(|curve| best(page, curve));
    best.into_iter().chain(clearest.and_then(|curve| dropping(page, curve))).collect()
}

pub(in crate::report) fn points(page: &Page) -> Option<Table> {
    let curves = in_order(page);
    let row = |curve: &Curve, place: usize| {
        let (point, has_others) = (&curve.points[place], curves.len() > 1);
        let standing = match point.claim() {
            _ if place == curve.best => "★ best",
            _ if curve.drops.iter().any(|drop| drop.to == place) => "▼ drop",
            _ if curve.is_provisional() => "",
            _ if point.is_tied() => "☆ tied",
            claim if claim.is_fact() => "behind",
            _ => "may be behind",
        };
        let speed = (curve.metric.is_timed() && !curve.of_speedups).then_some(&point.level);
        [
            ("Group".to_owned(), page.names.group_cell(curve.name.group.as_deref().filter(|_| has_others))),
            ("Curve".into(), name(curve.name.series.as_deref().filter(|_| has_others))),
            (quoted(&curve.key), text(number(point.at))),
            ("Standing".into(), if standing.is_empty() { unknown() } else { text(standing) }),
            ("Tokens per round".into(), Unit::Tokens.cell(point.tokens_per_round.as_ref())),
            ("Tokens/s".into(), Unit::Amount.cell(speed)),
            ("Speed-up".into(), Unit::Times.cell(point.speedup.as_ref())),
            ("Against the best".into(), Unit::Change.cell(point.of_best.map(|it| it.ratio).as_ref())),
        ]
    };
    let first = curves.first()?;
    let mut numbers =
        table(4, curves.iter().flat_map(|curve| (0..curve.points.len()).map(|place| row(curve, place))));
    numbers.notes.push(format!(
        "The last column is the change in {}. It is paired by prompt where the prompts are the same, and allows for the best being picked.",
        Measure::of(first).words
    ));
    Some(Table { title: format!("Each value of {}", quoted(&first.key)), ..numbers })
}

fn blocks(page: &Page) -> Vec<Block> {
    let curves = in_order(page);
    let Some(lead) = curves.first() else { return Vec::new() };
    let findings =
        curves.iter().take(MOST_LINES).flat_map(|curve| [Some(best(page, curve)), dropping(page, curve)]);
    findings.flatten().map(Block::Finding).chain([plot(page, lead, &curves)]).collect()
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
    if let Some(drop) = largest_drop(lead).filter(|_| shown.len() == 1) {
        let [from, to] = [drop.from, drop.to].map(|place| places.x(lead.points[place].at));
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
