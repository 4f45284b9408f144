//! A curve in words: its best point, where it levels off, its drops, and what is not on it.

use super::words::{Measure, in_order, largest_drop, number};
use crate::dataset::words::{counted, listed, quoted};
use crate::model::along::{Curve, Drop, Point};
use crate::model::{Claim, ConfigResult, Metric};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::numbers::{Unit, capital};
use crate::report::remedy;

/// More values than this are given as a range.
const MOST_LISTED: usize = 4;
/// A curve falls, and does not merely drop once, when its lowest point is this much further down than its drop takes it.
const FURTHER: f64 = 0.03;

/// `checkpoint 10,000`, with the key set as a name.
fn called(curve: &Curve, point: &Point) -> String {
    format!("{} {}", quoted(&curve.key), number(point.at))
}

/// Whose curve it is, where there are several.
fn whose(page: &Page, curve: &Curve) -> String {
    let series = curve.name.series.as_ref().map(|series| format!(" for {}", quoted(series)));
    let group = curve.name.group.as_ref().map(|group| format!(" {}", page.names.place(group)));
    series
        .into_iter()
        .chain(group)
        .filter(|_| page.analysis.along.len() > 1 || off_curve(page).next().is_some())
        .collect()
}

fn answer(tone: Tone, claim: String, detail: String, remedy: Option<&str>) -> Answer {
    Answer { tone, claim: capital(&claim), detail, remedy: remedy.map(String::from), section: "along" }
}

fn values<'p>(points: impl Iterator<Item = &'p Point>) -> Vec<String> {
    points.map(|point| number(point.at)).collect()
}

/// `1, 2 and 3`, or `40 values from 1 to 90`.
fn in_brief(values: Vec<String>) -> String {
    match &values[..] {
        [first, .., last] if values.len() > MOST_LISTED => {
            format!("{} from {first} to {last}", counted(values.len(), "value"))
        }
        _ => listed(values, MOST_LISTED),
    }
}

/// What limits the comparison of a curve's points, as sentences that each start with a space.
fn caveats(curve: &Curve) -> String {
    let thin = values(curve.points.iter().filter(|point| point.is_thin));
    let has_counts = curve.points.iter().all(|point| point.prompts.is_some());
    let caveats = [
        (curve.drafts_differ && curve.metric == Metric::TokensPerRound)
            .then(|| " Longer drafts always yield more tokens per round, so this is no ranking by speed.".to_owned()),
        (has_counts && !curve.has_same_prompts() && !curve.of_speedups && !curve.is_provisional()).then(|| {
            " The values did not all run the same prompts, so each two are compared on the prompts that they share, if any.".into()
        }),
        (!thin.is_empty()).then(|| format!(" Too few prompts ran at {} for a comparison.", in_brief(thin))),
    ];
    caveats.into_iter().flatten().collect()
}

fn shape(curve: &Curve) -> String {
    let is_rising = curve.best + 1 == curve.points.len() && curve.points[curve.best - 1].claim().is_down();
    match curve.levels_off().and_then(|point| Some((point.at, point.of_best?.ratio.bounds()?.0))) {
        Some((at, share)) => {
            format!(
                " It levels off at {}, from where it gains at most {}.",
                number(at),
                Unit::Share.plain(1.0 / share - 1.0)
            )
        }
        None if is_rising => " It has not levelled off by the last value.".into(),
        None => String::new(),
    }
}

pub(super) fn best(page: &Page, curve: &Curve) -> Answer {
    let (Measure { words, unit }, top, claim) =
        (Measure::of(curve), &curve.points[curve.best], curve.claim());
    let (whose, at_top, caveats) = (whose(page, curve), called(curve, top), caveats(curve));
    let level = format!("{} ({})", unit.value(&top.level), page.support(unit, &top.level));
    if curve.is_provisional() {
        let no_drops = if curve.drops.is_empty() {
            " Without intervals, no drop can be distinguished from chance."
        } else {
            ""
        };
        let claim = format!("{words}{whose} measured highest at {at_top} (provisional)");
        let detail = format!("it is {level} there.{no_drops}{caveats}");
        return answer(Tone::Result, claim, detail, Some(remedy::for_stated(curve.metric)));
    }
    if !claim.differs() {
        let lowest =
            curve.points.iter().filter_map(|point| point.of_best?.ratio.bounds()).map(|bounds| bounds.0);
        let detail = format!(
            "it measured highest at {}, with {level}. The other values may be as good, or up to {} lower.{caveats}",
            number(top.at),
            Unit::Share.plain(1.0 - lowest.fold(1.0, f64::min))
        );
        let claim = format!("cannot tell whether {words}{whose} changes with {}", quoted(&curve.key));
        return answer(
            Tone::CannotTell,
            claim,
            detail,
            Some("Run more prompts, and the same ones at each value."),
        );
    }
    let others = || curve.points.iter().filter(|point| point.at != top.at);
    let leads_all = others().all(|point| point.claim().is_fact());
    let ties = values(others().filter(|point| point.is_tied()));
    let ties = match ties.len() {
        0 if leads_all => ", and the curve's other values are all behind".to_owned(),
        0 => String::new(),
        count => format!(", and {} {} tied with it", in_brief(ties), if count == 1 { "is" } else { "are" }),
    };
    let place = match (claim.is_fact(), leads_all) {
        (_, true) => "is highest at",
        (true, false) => "is highest around",
        (false, false) => "may be highest around",
    };
    let detail = format!("it is {level} there{ties}.{}{caveats}", shape(curve));
    answer(Tone::of(claim), format!("{words}{whose} {place} {at_top}"), detail, None)
}

/// From the best point to the lowest after it, where that says more than the largest drop does.
fn fall(curve: &Curve, drop: &Drop) -> Option<Drop> {
    let later = (curve.best..curve.points.len())
        .filter_map(|to| Some(Drop { from: curve.best, to, contrast: curve.points[to].of_best? }));
    let lowest = later
        .filter(|it| it.contrast.claim.is_down())
        .min_by(|a, b| a.contrast.ratio.value.total_cmp(&b.contrast.ratio.value))?;
    (lowest.contrast.ratio.value < drop.contrast.ratio.value - FURTHER).then_some(lowest)
}

pub(super) fn dropping(page: &Page, curve: &Curve) -> Option<Answer> {
    let (Measure { words, unit }, largest) = (Measure::of(curve), largest_drop(curve)?);
    let fall = fall(curve, largest);
    let Drop { from, to, contrast } = fall.as_ref().unwrap_or(largest);
    let [before, after] = [from, to].map(|&place| &curve.points[place]);
    let (verb, place) = match fall {
        Some(_) => ("fall", format!("after {}", called(curve, before))),
        None => ("drop", format!("at {}", called(curve, after))),
    };
    let verb = if contrast.claim.is_fact() { format!("{verb}s") } else { format!("may {verb}") };
    let mut detail = format!(
        "it goes from {} at {} to {} at {} ({}).",
        unit.plain(contrast.base_value),
        number(before.at),
        unit.plain(contrast.candidate_value),
        number(after.at),
        page.change(&contrast.ratio),
    );
    let recovered = curve.points[*to..].iter().find(|point| point.is_tied());
    detail.extend(recovered.map(|point| format!(" It has recovered by {}.", number(point.at))));
    let others = curve.drops.iter().filter(|drop| fall.is_none() && drop.to != *to);
    let others = values(others.map(|drop| &curve.points[drop.to]));
    detail.extend((!others.is_empty()).then(|| format!(" It also drops at {}.", in_brief(others))));
    Some(answer(
        Tone::warning(contrast.claim),
        format!("{words}{} {verb} {place}", whose(page, curve)),
        detail,
        None,
    ))
}

/// The clearest drop of any curve, and which other curves have one.
fn clearest_drop(page: &Page, curves: &[&Curve]) -> Option<Answer> {
    let claim = |curve: &Curve| largest_drop(curve).map_or(Claim::OPEN, |drop| drop.contrast.claim);
    let clearest = *curves.iter().min_by_key(|curve| claim(curve).standing())?;
    let mut answer = dropping(page, clearest)?;
    let others = curves.iter().filter(|curve| !curve.drops.is_empty() && curve.name != clearest.name);
    let others = Vec::from_iter(others.map(|curve| whose(page, curve).trim_start().to_owned()));
    answer
        .detail
        .extend((!others.is_empty()).then(|| format!(" There is a drop {} too.", listed(others, 3))));
    Some(answer)
}

/// That even the best point is slower than its baseline.
fn loss(page: &Page, curve: &Curve) -> Option<Answer> {
    let top = &curve.points[curve.best];
    let gain = page.config(&top.group, &top.config)?.pace.gain().filter(|gain| gain.claim.is_down())?;
    let verb = if gain.claim.is_fact() { "is" } else { "may be" };
    let detail = format!(
        "its speed-up there is {} ({}).",
        Unit::Times.value(&gain.ratio),
        page.support(Unit::Times, &gain.ratio)
    );
    let claim = format!("even at {}, speculation {verb} slower than the baseline", called(curve, top));
    Some(answer(Tone::warning(gain.claim), claim, detail, None))
}

fn off_curve<'a>(page: &Page<'a>) -> impl Iterator<Item = &'a ConfigResult> {
    let points = Vec::from_iter(page.analysis.along.iter().flat_map(|curve| &curve.points));
    page.drafting().filter(move |it| {
        points.iter().all(|point| point.config != it.levels.name || point.group != it.group)
    })
}

pub(super) fn left_out(page: &Page) -> Option<Answer> {
    let key = quoted(page.analysis.plan.along.as_ref()?);
    let with_level = |config: &ConfigResult| {
        let level = config
            .levels
            .tokens_per_round
            .map(|it| format!(" ({} tokens per round)", Unit::Tokens.value(&it)));
        page.names.config_in(&config.levels.name, config.group.as_deref()) + &level.unwrap_or_default()
    };
    let configs = Vec::from_iter(off_curve(page).map(with_level));
    let claim = format!(
        "{} on no curve",
        if configs.len() == 1 { "1 config is".into() } else { format!("{} configs are", configs.len()) }
    );
    let has_figures = off_curve(page).any(|it| Metric::ALL.iter().any(|&metric| it.level(metric).is_some()));
    let cause = match has_figures {
        true => format!("A config needs a value of {key} to itself, and another config that differs from it only in that."),
        false => "A curve needs tokens per round or a speed. An acceptance rate gives tokens per round only with a `depth`.".into(),
    };
    (!configs.is_empty())
        .then(|| answer(Tone::Caution, claim, format!("{}. {cause}", listed(configs, 3)), None))
}

/// For the first screen: the best point of the leading curve, and the warnings of all.
pub(in crate::report) fn answers(page: &Page) -> Vec<Answer> {
    let curves = in_order(page);
    let of_lead = curves.first().map(|curve| [Some(best(page, curve)), loss(page, curve)]);
    of_lead.into_iter().flatten().chain([clearest_drop(page, &curves), left_out(page)]).flatten().collect()
}
