//! A load sweep's decision: up to which load to speculate, how deep, and with which drafter.

use super::condition::{self, Condition, point_at};
use crate::dataset::words::{counted, listed};
use crate::model::load::{LoadCurve, LoadPoint};
use crate::model::{Claim, Place, Standing};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::names::Names;
use crate::report::numbers::{Unit, capital};
use crate::sorting::ShortList;

/// So many conditions get a sentence each.
const MOST_CONDITIONS: usize = 4;

pub(in crate::report) fn answers(page: &Page) -> Vec<Answer> {
    let conditions = condition::all(page);
    let drafter = conditions.iter().find_map(|it| drafter(page, it));
    [payoff(&page.names, &conditions), depth(&page.analysis.load_curves), drafter]
        .into_iter()
        .flatten()
        .collect()
}

fn answer(tone: Tone, claim: String, detail: String) -> Option<Answer> {
    Some(Answer { tone, claim, detail, remedy: None, section: "load" })
}

/// What speculation does under a condition, with the best drafter at each load: `pays up to 8 users, and …`.
pub(super) fn outcome(condition: &Condition) -> String {
    let (best, turn) = (&condition.best, condition.turn);
    let last = best[best.len() - 1].1;
    if !condition.is_stated() {
        return match (turn.pays_up_to, turn.loses_from) {
            (Some(load), _) => format!("may pay at {}", condition.load(load)),
            (None, Some(load)) => format!("may lose at {}", condition.load(load)),
            (None, None) => "makes no clear difference at any load measured".into(),
        };
    }
    let costs = best.iter().find(|it| Some(it.1.load) == turn.loses_from).map(|(_, point)| {
        let word = if point.load == last.load { "at" } else { "from" };
        format!("costs {} {word} {}", point.peak.metric.word(), condition.load(point.load))
    });
    let Some(limit) = turn.pays_up_to else {
        return costs.map_or("makes no clear difference at any load measured".into(), |costs| {
            format!("pays at no load measured, and {costs}")
        });
    };
    let gaps = best.iter().filter(|it| it.1.load < limit && !it.1.peak.gain.claim.is_up());
    let not = if gaps.clone().any(|it| it.1.peak.gain.claim.is_down()) { "not" } else { "not clearly" };
    let (gaps, up_to) = (listed(gaps.map(|it| condition.load(it.1.load)), 2), condition.load(limit));
    let except = if gaps.is_empty() { gaps } else { format!(" (but {not} at {gaps})") };
    match costs {
        Some(costs) => format!("pays up to {up_to}{except}, and {costs}"),
        None if limit < last.load => {
            format!("pays up to {up_to}{except}, and makes no clear difference beyond")
        }
        None if except.is_empty() => format!("pays at every load measured, up to {up_to}"),
        None => format!("pays up to {up_to}{except}"),
    }
}

fn payoff(naming: &Names, conditions: &[Condition]) -> Option<Answer> {
    let (lead, others) = conditions.split_first()?;
    let gives = |&(curve, point): &(&LoadCurve, &LoadPoint)| {
        format!(
            "{}{} gives {} the baseline's {}",
            naming.drafter(&curve.drafter),
            point.peak.best_depth.map_or(String::new(), |depth| format!(" at depth {depth}")),
            Unit::Times.value(&point.peak.gain.ratio),
            point.peak.metric.word()
        )
    };
    let at = |load| lead.best.iter().find(|it| Some(it.1.load) == load);
    let mut detail = match at(lead.turn.loses_from) {
        Some(losing) if !lead.is_stated() => format!("there at best {}.", gives(losing)),
        Some(losing) => format!("switch speculation off there, where at best {}.", gives(losing)),
        None => {
            let last = at(lead.turn.pays_up_to).or(lead.best.last())?;
            format!("at {}, {}.", lead.load(last.1.load), gives(last))
        }
    };
    if let Some(first) =
        lead.best.first().filter(|it| it.1.peak.gain.claim.is_up() && Some(it.1.load) < lead.turn.pays_up_to)
    {
        detail += &format!(" With {}, at best {}.", lead.load(first.1.load), gives(first));
    }
    for other in others.iter().take(MOST_CONDITIONS - 1) {
        detail +=
            &format!(" {}", capital(format!("{} it {}.", other.on(naming), outcome(other)).trim_start()));
    }
    if let Some(more) = conditions.len().checked_sub(MOST_CONDITIONS).filter(|&more| more > 0) {
        detail += &format!(" The section on load has {}.", counted(more, "more condition"));
    }

    let claim = capital(format!("{} speculation {}", lead.on(naming), outcome(lead)).trim_start());
    let strongest = Claim::any(conditions.iter().take(MOST_CONDITIONS).map(Condition::claim));
    answer(
        Tone::of(strongest),
        if lead.claim().is_provisional() { claim + " (provisional)" } else { claim },
        detail,
    )
}

/// The best depth at each curve's lowest load, against that at its highest load that pays.
fn depth(curves: &[LoadCurve]) -> Option<Answer> {
    let pays = |curve: &&LoadCurve| curve.points.iter().any(|it| it.peak.gain.claim.is_fact());
    let moves = Vec::from_iter(curves.iter().filter(pays).filter_map(LoadCurve::depth_move));
    let [falls, rises] = [true, false]
        .map(|down| Claim::any(moves.iter().filter(|it| (it.to < it.from) == down).map(|it| it.claim)));
    let (claim, words, verb) = match (falls.differs(), rises.differs()) {
        (false, false) => return None,
        (true, false) => {
            (falls, ["The best depth may fall as load rises", "Draft less deep as load rises"], "falls")
        }
        (false, true) => {
            (rises, ["The best depth may rise with the load", "Draft deeper as load rises"], "rises")
        }
        (true, true) => (
            Claim::any([falls, rises]),
            ["The best depth may depend on the load", "The best depth depends on the load"],
            "goes",
        ),
    };
    let span = |depths: Vec<usize>| {
        Some(match (depths.iter().min()?, depths.iter().max()?) {
            (low, high) if low == high => low.to_string(),
            (low, high) if low + 1 == *high => format!("{low} or {high}"),
            (low, high) => format!("between {low} and {high}"),
        })
    };
    let (from, to) =
        (span(moves.iter().map(|it| it.from).collect())?, span(moves.iter().map(|it| it.to).collect())?);
    let detail = format!(
        "the best depth {verb} from {from} at the lowest load to {to} at the highest load that pays."
    );
    answer(Tone::of(claim), words[usize::from(claim.is_fact())].into(), detail)
}

/// The drafters of a condition at the highest load that pays.
fn drafter(page: &Page, condition: &Condition) -> Option<Answer> {
    let load = condition.turn.pays_up_to.filter(|_| condition.is_stated())?;
    let mut rivals = Vec::from_iter(
        condition.curves.iter().filter_map(|it| Some((&it.drafter, point_at(it, Some(load))?))),
    );
    rivals.order_by(|a, b| b.1.peak.gain.ratio.value.total_cmp(&a.1.peak.gain.ratio.value));
    let [(leader, best), _, ..] = rivals[..] else { return None };
    let ranking = page
        .analysis
        .rankings
        .iter()
        .find(|it| it.group == best.peak.group && it.metric == best.peak.metric)?;
    let behind =
        |(_, point): &(_, &LoadPoint)| ranking.place(&point.peak.config).map_or(Claim::OPEN, Place::claim);
    let leads = Claim::all(rivals[1..].iter().map(behind));
    let claim = match leads.standing() {
        Standing::Fact => format!("{} holds up best under load", page.names.drafter(leader)),
        Standing::Hint => format!("{} may hold up best under load", page.names.drafter(leader)),
        Standing::Same | Standing::Open => "No drafter clearly holds up best under load".into(),
    };
    let others = rivals[1..]
        .iter()
        .map(|it| format!("{} for {}", Unit::Times.value(&it.1.peak.gain.ratio), page.names.drafter(it.0)));
    let detail = format!(
        "at {}{}, {} gives {} the baseline's {}, against {}.",
        condition.load(load),
        condition.on(&page.names),
        if leads.differs() { "it".into() } else { page.names.drafter(leader) },
        Unit::Times.value(&best.peak.gain.ratio),
        best.peak.metric.word(),
        listed(others, 3)
    );
    answer(Tone::of(leads), claim, detail)
}
