//! A comparison in sentences.

use crate::dataset::words::{counted, listed, quoted};
use crate::model::compare::{Comparison, Verdict};
use crate::model::{Estimate, Gate, Metric, NoInterval, Over};
use crate::report::document::{Answer, Tone};
use crate::report::layout::{Page, in_group};
use crate::report::numbers::{Notation, Unit, units};

pub(in crate::report) fn metric_name(metric: Metric) -> &'static str {
    match metric {
        Metric::TokensPerRound => "tokens per round",
        Metric::Speed => "tokens per second",
        Metric::Throughput => "server tokens per second",
    }
}

pub(in crate::report) fn level_unit(metric: Metric) -> Unit {
    if metric.is_timed() { Unit::Amount } else { Unit::Tokens }
}

/// Large gains read better as multiples.
pub(in crate::report) fn ratio_unit(ratio: &Estimate) -> Unit {
    if ratio.value >= 1.25 { Unit::Times } else { Unit::Change }
}

pub(in crate::report) fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Better => "better",
        Verdict::Worse => "worse",
        Verdict::Same => "same",
        Verdict::CannotTell => "cannot tell",
    }
}

pub(in crate::report) fn gate_name(gate: Gate) -> &'static str {
    match gate {
        Gate::Pass => "pass",
        Gate::Inconclusive => "inconclusive",
        Gate::Fail => "fail",
    }
}

/// `4.1% fewer tokens per round than`, `2.43× the tokens per second of`.
pub(super) fn relative(ratio: &Estimate, metric: Metric) -> String {
    match ratio_unit(ratio) {
        Unit::Times => format!("{} the {} of", Unit::Times.value(ratio), metric_name(metric)),
        unit => {
            let size = unit.write(ratio.value, ratio.interval(), Notation::Unsigned);
            format!(
                "{size} {} {} than",
                if ratio.value < 1.0 { "fewer" } else { "more" },
                metric_name(metric)
            )
        }
    }
}

fn support(page: &Page, comparison: &Comparison) -> String {
    let (ratio, shared) = (&comparison.ratio.ratio, comparison.ratio.paired_prompts);
    let support = page.support(ratio_unit(ratio), ratio);
    match ratio.over {
        _ if ratio.no_interval == Some(NoInterval::Stated) => support,
        Over::Prompts if shared > 0 => {
            page.support_from(ratio_unit(ratio), ratio, &counted(ratio.units, "shared prompt"))
        }
        Over::Requests | Over::Prompts => format!("{support} or more an arm"),
        _ => format!("{support} an arm"),
    }
}

/// The comparison that a pair is judged by: the one asked for or, where depths differ, the one that decides.
/// Throughput is compared only where it decides.
pub(in crate::report) fn leading<'a>(page: &Page, pair: &[&'a Comparison]) -> Option<&'a Comparison> {
    let wanted = page.analysis.metric.unwrap_or(Metric::TokensPerRound);
    pair.iter()
        .copied()
        .min_by_key(|it| (!it.comparable, it.metric != wanted, it.metric != Metric::Throughput))
}

pub(super) fn more_units(estimate: &Estimate, needed: usize) -> String {
    units(&Estimate { units: needed, ..*estimate })
}

/// `pair` holds the comparisons of one candidate with its base.
pub(in crate::report) fn verdict(page: &Page, pair: &[&Comparison]) -> Option<Answer> {
    let lead = leading(page, pair)?;
    let (ratio, metric) = (&lead.ratio.ratio, metric_name(lead.metric));
    let (base, candidate) = (quoted(&lead.base) + &in_group(&lead.group), quoted(&lead.candidate));
    let unit = level_unit(lead.metric);
    let levels =
        format!("{} against {}", unit.plain(lead.ratio.candidate_value), unit.plain(lead.ratio.base_value));
    let change = format!("{levels} ({}, {})", ratio_unit(ratio).value(ratio), support(page, lead));
    let speed = pair.iter().rfind(|it| it.metric.is_timed() && it.metric != lead.metric && it.comparable);
    // A gain in tokens per round is qualified if the candidate's speed is lower.
    let slower = speed.filter(|it| {
        it.ratio.ratio.value < 1.0 && (it.verdict == Verdict::Worse || lead.verdict == Verdict::Better)
    });
    let (mut claim, mut detail) = match lead.verdict {
        Verdict::Better | Verdict::Worse => (
            format!("{candidate} yields {} {base}", relative(ratio, lead.metric)),
            format!("{levels} ({})", support(page, lead)),
        ),
        Verdict::Same if ratio.value == 1.0 && ratio.interval().is_none() => (
            format!("{candidate} yields exactly the {metric} of {base}"),
            format!(
                "{} in both, with the same counts wherever both drafted",
                unit.plain(lead.ratio.base_value)
            ),
        ),
        Verdict::Same => (format!("{candidate} yields the same {metric} as {base}, within 2%"), change),
        Verdict::CannotTell if !lead.comparable => {
            (format!("Cannot rank {candidate} against {base}"), format!("{metric} is {change}"))
        }
        Verdict::CannotTell => {
            (format!("Cannot tell {candidate} from {base}"), format!("{metric} is {change}"))
        }
    };
    if let Some(speed) = speed {
        claim += match slower.map(|it| it.verdict) {
            Some(Verdict::Worse) if speed.metric == Metric::Throughput => "; the server delivers less",
            Some(Verdict::Worse) if lead.verdict == Verdict::Worse => ", and is slower",
            Some(Verdict::Worse) => ", but is slower",
            Some(_) => ", but is no faster",
            None => "",
        };
        let ratio = &speed.ratio.ratio;
        let excludes_none = ratio.interval().is_some_and(|(low, high)| low > 1.0 || high < 1.0);
        let doubt = if speed.verdict == Verdict::CannotTell && excludes_none {
            ", within the noise between runs"
        } else {
            ""
        };
        detail += &format!("; {} is {}{doubt}", speed.metric.word(), ratio_unit(ratio).full(ratio));
    }
    let losses =
        lead.by_workload.iter().filter(|it| it.verdict == Verdict::Worse && lead.verdict != Verdict::Worse);
    let loss = losses.min_by(|a, b| a.ratio.ratio.value.total_cmp(&b.ratio.ratio.value));
    if let Some(part) = loss {
        detail += &format!(
            "; on {} alone it is worse, {}",
            quoted(&part.name),
            Unit::Change.full(&part.ratio.ratio)
        );
    }
    let is_suspect = lead.caveats.iter().any(|caveat| caveat.blocks_gate);
    if is_suspect {
        claim = format!("{claim}, but see the warnings");
    }
    let next = match (lead.units_needed, lead.metric) {
        _ if page.analysis.gate.is_some() && lead.comparable => String::new(),
        (Some(needed), _) => format!(" About {} would settle it.", more_units(ratio, needed)),
        _ if lead.needs_runs => " Two runs of one config can differ by as much: time 3 runs of each.".into(),
        (_, Metric::TokensPerRound) if !lead.comparable => {
            " The depths differ, so only speed can decide: record `decode_s`.".into()
        }
        _ if !lead.comparable => " The batch sizes differ.".into(),
        _ => String::new(),
    };
    let tone = match lead.verdict {
        _ if slower.is_some() || loss.is_some() || is_suspect => Tone::Caution,
        Verdict::Worse => Tone::Caution,
        Verdict::CannotTell => Tone::CannotTell,
        Verdict::Better | Verdict::Same => Tone::Result,
    };
    Some(Answer { tone, claim, detail: format!("{detail}.{next}"), section: "comparison" })
}

/// Many candidates in one sentence.
pub(in crate::report) fn tally(page: &Page, pairs: &[Vec<&Comparison>]) -> Option<Answer> {
    let leads: Vec<_> = pairs.iter().filter_map(|pair| leading(page, pair)).collect();
    let is_slower = |pair: &[&Comparison]| {
        pair.iter().rfind(|it| it.metric.is_timed()).is_some_and(|it| it.verdict == Verdict::Worse)
    };
    let standing = |pair: &Vec<&Comparison>| {
        if is_slower(pair) { Some(Verdict::Worse) } else { Some(leading(page, pair)?.verdict) }
    };
    let counts = [Verdict::Better, Verdict::Worse, Verdict::Same, Verdict::CannotTell]
        .map(|verdict| pairs.iter().filter(|pair| standing(pair) == Some(verdict)).count());
    let words = ["better", "worse", "the same", "not told apart"];
    let parts = counts
        .iter()
        .zip(words)
        .filter(|it| *it.0 > 0)
        .map(|(&count, word)| format!("{count} {} {word}", if count == 1 { "is" } else { "are" }));
    let best = leads.iter().max_by(|a, b| a.ratio.ratio.value.total_cmp(&b.ratio.ratio.value))?;
    let ratio = &best.ratio.ratio;
    Some(Answer {
        tone: if counts[1] > 0 { Tone::Caution } else { Tone::Result },
        claim: format!(
            "Of {} against {}, {}",
            counted(pairs.len(), "candidate"),
            quoted(&best.base),
            listed(parts, 4)
        ),
        detail: format!(
            "the highest, {}{}, yields {} the base ({}).",
            quoted(&best.candidate),
            in_group(&best.group),
            relative(ratio, best.metric),
            support(page, best)
        ),
        section: "comparison",
    })
}
