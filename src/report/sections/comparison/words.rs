//! A comparison in sentences.

use crate::dataset::words::{counted, listed, quoted};
use crate::model::compare::{Comparison, Verdict};
use crate::model::{Estimate, Gate, Metric, NoInterval, Over, RunOrder};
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

pub(super) fn short_metric_name(metric: Metric) -> String {
    metric_name(metric).replace(" per second", "/s")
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
pub(in crate::report) fn relative(ratio: &Estimate, metric: Metric) -> String {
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
        Over::Clusters if shared > 0 => format!("{support} of {}", counted(shared, "shared prompt")),
        Over::Requests | Over::Prompts | Over::Clusters => format!("{support} or more an arm"),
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
            format!(
                "{candidate} {} {} {base}",
                if lead.is_firm { "yields" } else { "may yield" },
                relative(ratio, lead.metric)
            ),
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
            Some(Verdict::Worse) if !speed.is_firm => ", and may be slower",
            Some(Verdict::Worse) if speed.metric == Metric::Throughput => "; the server delivers less",
            Some(Verdict::Worse) if lead.verdict == Verdict::Worse => ", and is slower",
            Some(Verdict::Worse) => ", but is slower",
            Some(_) => ", but is no faster",
            None => "",
        };
        let ratio = &speed.ratio.ratio;
        detail += &format!("; {} is {}", speed.metric.word(), ratio_unit(ratio).full(ratio));
    }
    let losses =
        lead.by_workload.iter().filter(|it| it.verdict == Verdict::Worse && lead.verdict != Verdict::Worse);
    let loss = losses.min_by(|a, b| a.ratio.ratio.value.total_cmp(&b.ratio.ratio.value));
    if let Some(part) = loss {
        detail += &format!(
            "; on {} alone it {} worse, {}",
            quoted(&part.name),
            if part.is_firm { "is" } else { "may be" },
            Unit::Change.full(&part.ratio.ratio)
        );
    }
    let is_suspect = lead.caveats.iter().any(|caveat| caveat.blocks_gate);
    if is_suspect {
        claim = format!("{claim}, but see the warnings");
    }
    let next = match (lead.units_needed, lead.metric) {
        _ if page.analysis.gate.is_some() && lead.comparable => String::new(),
        _ if lead.ratio.judged.is_none() && matches!(ratio.over, Over::Time | Over::Clusters) && lead.comparable => format!(" {}", ratio.over.needs()),
(Some(needed), _) => format!(" About {} would settle it.", more_units(ratio, needed)),
        _ if lead.needs_runs && lead.ratio.run_order == Some(RunOrder::Blocks) => " Each config's runs came in one block, so they do not show the noise between runs: let them take turns.".into(),
_ if lead.needs_runs => " Two runs of one config can differ by as much: time 3 runs of each.".into(),
        (_, Metric::TokensPerRound) if !lead.comparable => {
            " The depths differ, so only speed can decide: record `decode_s`.".into()
        }
        _ if !lead.comparable => " The batch sizes differ.".into(),
        _ => String::new(),
    };
    let differs = lead.is_firm || slower.is_some_and(|it| it.is_firm) || loss.is_some_and(|it| it.is_firm);
    let warns = slower.is_some() || loss.is_some() || is_suspect || lead.verdict == Verdict::Worse;
    let tone = match (warns, differs) {
        (true, true) => Tone::Loss,
        (true, false) => Tone::Caution,
        (false, _) if lead.verdict == Verdict::Same => Tone::Result,
        (false, _) => Tone::of_claim(differs),
    };
    Some(Answer { tone, claim, detail: format!("{detail}.{next}"), section: "comparison" })
}

/// Each verdict, whether it is firm, and its words.
pub(super) const STANDINGS: [(Verdict, bool, &str); 6] = [
    (Verdict::Better, true, "better"),
    (Verdict::Better, false, "may be better"),
    (Verdict::Worse, true, "worse"),
    (Verdict::Worse, false, "may be worse"),
    (Verdict::Same, false, "the same"),
    (Verdict::CannotTell, false, "not clearly different"),
];

/// Many candidates in one sentence, from one comparison for each.
pub(in crate::report) fn tally(page: &Page, leads: &[&Comparison]) -> Option<Answer> {
    let counts =
        STANDINGS.map(|it| leads.iter().filter(|lead| (lead.verdict, lead.is_firm) == (it.0, it.1)).count());
    let parts =
        counts.iter().zip(STANDINGS).filter(|it| *it.0 > 0).map(|(&count, (_, _, words))| match count {
            _ if words.starts_with("may") => format!("{count} {words}"),
            1 => format!("1 is {words}"),
            _ => format!("{count} are {words}"),
        });
    let [better, _, worse, may_be_worse, ..] = counts;
    let tone = match (worse + may_be_worse > 0, better + worse > 0) {
        (true, true) => Tone::Loss,
        (true, false) => Tone::Caution,
        (false, true) => Tone::Difference,
        (false, false) => Tone::Result,
    };
    // One candidate may be compared in many groups.
    let noun = if leads.iter().all(|it| it.group == leads[0].group) { "candidate" } else { "comparison" };
    let by_ratio = |a: &&&Comparison, b: &&&Comparison| a.ratio.ratio.value.total_cmp(&b.ratio.ratio.value);
    // A gate is about losses, and so is a tally without a gain.
    let lowest = leads
        .iter()
        .filter(|it| it.verdict == Verdict::Worse)
        .min_by(by_ratio)
        .filter(|_| page.analysis.gate.is_some() || better == 0);
    let (end, named) = match lowest {
        Some(lowest) => ("worst", lowest),
        None => ("highest", leads.iter().max_by(by_ratio)?),
    };
    let ratio = &named.ratio.ratio;
    Some(Answer {
        tone,
        claim: match counts {
            [0, 0, 0, 0, 0, _] => format!(
                "None of the {} differs clearly from {}",
                counted(leads.len(), noun),
                quoted(&named.base)
            ),
            [0, 0, 0, 0, _, 0] => {
                format!("All {} are within 2% of {}", counted(leads.len(), noun), quoted(&named.base))
            }
            _ => format!(
                "Of {} against {}, {}",
                counted(leads.len(), noun),
                quoted(&named.base),
                listed(parts, 6)
            ),
        },
        detail: format!(
            "the {end}, {}{}, yields {} the base ({}).",
            quoted(&named.candidate),
            in_group(&named.group),
            relative(ratio, named.metric),
            support(page, named)
        ),
        section: "comparison",
    })
}
