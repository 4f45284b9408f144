//! A comparison in sentences.

use std::collections::BTreeSet;

use crate::dataset::words::{counted, listed, quoted};
use crate::model::compare::Comparison;
use crate::model::measure::claim::SAME_WITHIN;
use crate::model::{Claim, Contrast, Estimate, Gate, Metric, Need, Over, RunOrder, Standing, Verdict};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::names::Names;
use crate::report::numbers::{Notation, Unit, unit_noun, units};
use crate::report::remedy;
use crate::sorting::ShortList;

pub(in crate::report) fn metric_name(metric: Metric) -> &'static str {
    match metric {
        Metric::TokensPerRound => "tokens per round",
        Metric::Speed => "tokens per second",
        Metric::Throughput => "server tokens per second",
    }
}

pub(super) fn short_metric_name(metric: Metric) -> &'static str {
    match metric {
        Metric::TokensPerRound => "tokens per round",
        Metric::Speed => "tokens/s per user",
        Metric::Throughput => "server tokens/s",
    }
}

pub(in crate::report) fn level_unit(metric: Metric) -> Unit {
    if metric.is_timed() { Unit::Amount } else { Unit::Tokens }
}

const MAY_BE_BETTER: &str = "may be better";
const MAY_BE_WORSE: &str = "may be worse";

/// Large gains read better as multiples.
pub(in crate::report) fn ratio_unit(ratio: &Estimate) -> Unit {
    if ratio.value >= 1.25 { Unit::Times } else { Unit::Change }
}

pub(in crate::report) fn verdict_name(claim: Claim) -> &'static str {
    match (claim.verdict(), claim.is_hint()) {
        (Verdict::Better, false) => "better",
        (Verdict::Better, true) => MAY_BE_BETTER,
        (Verdict::Worse, false) => "worse",
        (Verdict::Worse, true) => MAY_BE_WORSE,
        (Verdict::Same, _) => "same",
        (Verdict::CannotTell, _) => "cannot tell",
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

/// What a comparison's judged contrast is of.
pub(super) fn figure_name(comparison: &Comparison) -> &'static str {
    match (comparison.of_speedups, comparison.metric) {
        (Some(_), Metric::Throughput) => "throughput gain",
        (Some(_), _) => "speed-up",
        (None, metric) => metric_name(metric),
    }
}

/// As [`relative`], for a comparison's judged contrast.
pub(super) fn judged_relative(comparison: &Comparison) -> String {
    let ratio = &comparison.judged().ratio;
    if comparison.of_speedups.is_none() {
        return relative(ratio, comparison.metric);
    }
    let size = Unit::Change.write(ratio.value, ratio.interval(), Notation::Unsigned);
    format!("{size} {} {} than", if ratio.value < 1.0 { "less" } else { "more" }, figure_name(comparison))
}

fn support(page: &Page, comparison: &Comparison) -> String {
    let (ratio, shared) = (&comparison.judged().ratio, comparison.judged().paired_prompts());
    let from = |units: String| page.support_from(ratio_unit(ratio), ratio, &units);
    match ratio.over {
        Over::Prompts if shared > 0 => from(counted(ratio.units, "shared prompt")),
        Over::Clusters if shared > 0 => {
            from(format!("{} of {}", units(ratio), counted(shared, "shared prompt")))
        }
        Over::Requests | Over::Prompts | Over::Clusters => from(format!("{} or more an arm", units(ratio))),
        _ => from(format!("{} an arm", units(ratio))),
    }
}

/// The order in which figures may lead: a loss, else a gain, and otherwise the one that was asked for or that decides.
fn priority(page: &Page, pair: &Comparison, metric: Metric, claim: Claim) -> impl Ord + use<> {
    let wanted = page.analysis.metric.unwrap_or(Metric::TokensPerRound);
    let decides = page.config(&pair.group, &pair.candidate).map(|it| it.pace.decided_by);
    (!claim.is_down(), !claim.is_fact(), !claim.differs(), metric != wanted, Some(metric) != decides)
}

/// The comparison that stands for a pair: the one that fails the gate, else the figure that moved.
pub(in crate::report) fn leading<'a>(page: &Page, pair: &[&'a Comparison]) -> Option<&'a Comparison> {
    let fails = |it: &Comparison| {
        page.analysis.gate_results.iter().any(|gate| gate.outcome == Gate::Fail && gate.judges(it))
    };
    pair.iter()
        .copied()
        .min_by_key(|it| (!it.comparable, !fails(it), priority(page, it, it.metric, it.judged().claim)))
}

/// One word for some changes of a pair, or of a part of it, beside which the whole `throughput` may stand.
pub(super) fn pair_verdict(
    page: &Page,
    pair: &Comparison,
    changes: &Changes,
    throughput: Option<Contrast>,
) -> &'static str {
    let each = Metric::ALL
        .into_iter()
        .zip(changes)
        .filter_map(|(metric, contrast)| Some((metric, contrast.as_ref()?.claim)));
    let lead = each
        .min_by_key(|&(metric, claim)| priority(page, pair, metric, claim))
        .map_or(Claim::OPEN, |(_, claim)| claim);
    let mut timings = changes[1..].iter().chain([&throughput]).flatten();
    match lead {
        _ if !pair.comparable => "not comparable",
        lead if lead.differs() && lead.is_up() && timings.clone().any(lags) => "mixed",
        lead if lead.differs()
            && lead.is_down()
            && timings.any(|it| it.claim.is_fact() && it.claim.is_up()) =>
        {
            "mixed"
        }
        lead => verdict_name(lead),
    }
}

/// Whether a timing measured lower, by enough to matter.
fn lags(timing: &Contrast) -> bool {
    timing.ratio.value < 1.0 - SAME_WITHIN
}

pub(super) fn more_units(estimate: &Estimate, needed: usize) -> String {
    counted(needed, unit_noun(estimate.over))
}

/// `pair` holds the comparisons of one candidate with its base.
pub(in crate::report) fn verdict(page: &Page, pair: &[&Comparison]) -> Option<Answer> {
    let lead = leading(page, pair)?;
    let (mut claim, mut detail) = headline(page, lead);
    let others = Vec::from_iter(pair.iter().filter(|it| it.metric != lead.metric && it.comparable));
    for other in &others {
        let name = if other.metric.is_timed() && other.of_speedups.is_none() {
            other.metric.word()
        } else {
            figure_name(other)
        };
        let ratio = &other.judged().ratio;
        detail += &format!("; {name} is {}", ratio_unit(ratio).full(ratio));
    }
    let own = lead.judged().claim;
    let lagging = others.iter().rfind(|it| it.metric.is_timed() && lags(it.judged()));
    let gaining = others.iter().rfind(|it| it.judged().claim.is_fact() && it.judged().claim.is_up());
    claim += match (lagging.map(|it| (it.metric, it.judged().claim)), gaining.map(|it| it.metric)) {
        (Some((Metric::Throughput, lag)), _) if lag.is_fact() => "; the server delivers less",
        (Some((Metric::Throughput, _)), _) if own.is_up() => ", but the server delivers no more",
        (Some((_, lag)), _) if lag.is_fact() => ", and is slower",
        (Some(_), _) if own.is_up() => ", but is no faster",
        (_, Some(Metric::TokensPerRound)) if own.is_down() => ", though it accepts more",
        (_, Some(Metric::Speed)) if own.is_down() => ", though it decodes faster",
        (_, Some(Metric::Throughput)) if own.is_down() => ", though the server delivers more",
        _ => "",
    };
    let (lost, lost_claim) = lost_workloads(&page.names, &[pair]);
    detail += &lost;
    let is_suspect = lead.caveats.iter().any(|caveat| caveat.blocks_gate);
    if is_suspect {
        claim += ", but see the warnings";
    }
    let warns = own.is_down() || (own.is_up() && lagging.is_some()) || !lost.is_empty() || is_suspect;
    let tone = if warns { Tone::warning(Claim::any([own, lost_claim])) } else { Tone::of(own) };
    Some(Answer {
        tone,
        claim,
        detail: format!("{detail}.{}", next_step(page, lead)),
        remedy: None,
        section: "comparison",
    })
}

fn headline(page: &Page, lead: &Comparison) -> (String, String) {
    let (contrast, metric) = (lead.judged(), figure_name(lead));
    let (ratio, candidate, base) = (
        &contrast.ratio,
        page.names.config(&lead.candidate),
        page.names.config(&lead.base) + &page.names.in_group(&lead.group),
    );
    let unit = if lead.of_speedups.is_some() { Unit::Times } else { level_unit(lead.metric) };
    let levels =
        format!("{} against {}", unit.plain(contrast.candidate_value), unit.plain(contrast.base_value));
    let change = format!("{levels} ({}, {})", ratio_unit(ratio).value(ratio), support(page, lead));
    match contrast.claim.standing() {
        Standing::Fact | Standing::Hint => {
            let verb = if contrast.claim.is_fact() { "yields" } else { "may yield" };
            (
                format!("{candidate} {verb} {} {base}", judged_relative(lead)),
                format!("{levels} ({})", support(page, lead)),
            )
        }
        Standing::Same if ratio.value == 1.0 && ratio.interval().is_none() => {
            let alike = if lead.metric.is_timed() { "times" } else { "counts wherever both drafted" };
            (
                format!("{candidate} yields exactly the {metric} of {base}"),
                format!("{} in both, with the same {alike}", unit.plain(contrast.base_value)),
            )
        }
        Standing::Same => (format!("{candidate} yields the same {metric} as {base}, within 2%"), change),
        Standing::Open if !lead.comparable => {
            (format!("Cannot rank {candidate} against {base}"), format!("{metric} is {change}"))
        }
        Standing::Open if contrast.is_too_noisy() => {
            (format!("Too noisy to tell {candidate} from {base}"), format!("{metric} is {change}"))
        }
        Standing::Open => (format!("Cannot tell {candidate} from {base}"), format!("{metric} is {change}")),
    }
}

/// A clause on the workloads that lost where the whole did not, worst first, with the strongest of their claims.
fn lost_workloads(naming: &Names, pairs: &[&[&Comparison]]) -> (String, Claim) {
    let hides_a_loss =
        |it: &&&Comparison| it.comparable && it.of_speedups.is_none() && !it.contrast.claim.is_down();
    let all = pairs.iter().flat_map(|pair| pair.iter().filter(hides_a_loss));
    let parts =
        all.flat_map(|&comparison| comparison.parts.by_workload.iter().map(move |part| (comparison, part)));
    let mut lost = Vec::from_iter(parts.filter(|(_, part)| part.contrast.claim.verdict() == Verdict::Worse));
    lost.order_by(|a, b| a.1.contrast.ratio.value.total_cmp(&b.1.contrast.ratio.value));
    let mut seen = BTreeSet::new();
    lost.retain(|(_, part)| seen.insert(&part.name));
    let Some(&(comparison, worst)) = lost.first() else { return (String::new(), Claim::OPEN) };
    let who = if pairs.len() > 1 {
        naming.config(&comparison.candidate) + &naming.in_group(&comparison.group)
    } else {
        "it".into()
    };
    let (verb, change) = (
        if worst.contrast.claim.is_fact() { "is" } else { "may be" },
        Unit::Change.full(&worst.contrast.ratio),
    );
    let others = lost[1..]
        .iter()
        .map(|(_, part)| format!("{} ({})", quoted(&part.name), Unit::Change.value(&part.contrast.ratio)));
    let others = Some(listed(others, 5))
        .filter(|it| !it.is_empty())
        .map(|it| format!(", and a loss also shows on {it}"));
    let clause = format!(
        "; on {} alone {who} {verb} worse, {change}{}",
        quoted(&worst.name),
        others.unwrap_or_default()
    );
    (clause, worst.contrast.claim)
}

fn next_step(page: &Page, lead: &Comparison) -> String {
    let contrast = lead.judged();
    let over = contrast.ratio.over;
    match lead.need() {
        _ if !lead.comparable && lead.metric.is_timed() => " The batch sizes differ.".into(),
        _ if !lead.comparable => " The depths differ, so only speed can decide: record `decode_s`.".into(),
        _ if page.analysis.gate.is_some() => String::new(),
        _ if contrast.ratio.bounds().is_none() && matches!(over, Over::Time | Over::Clusters) => {
            format!(" {}", remedy::for_ratio(&contrast.ratio))
        }
        Some(Need::Units(needed)) => {
            format!(" About {} would settle it.", more_units(&contrast.ratio, needed))
        }
        Some(Need::Quiet) => format!(" {}", remedy::QUIETER),
        Some(Need::Runs) if contrast.run_order() == Some(RunOrder::Blocks) => {
            " Each config's runs came in one block, so they do not show the noise between runs: \
             let them take turns."
                .into()
        }
        Some(Need::Runs) => " Two runs of one config can differ by as much: time 3 runs of each.".into(),
        None => String::new(),
    }
}

/// Many candidates in one sentence.
pub(in crate::report) fn tally(page: &Page, pairs: &[Vec<&Comparison>]) -> Option<Answer> {
    let pairs = Vec::from_iter(pairs.iter().map(Vec::as_slice));
    let (counts, leads) =
        (count_verdicts(page, &pairs), Vec::from_iter(pairs.iter().filter_map(|pair| leading(page, pair))));
    let part = |&(verdict, count): &(&str, usize)| {
        let words = match verdict {
            "same" => "the same",
            "cannot tell" => "not clearly different",
            other => other,
        };
        match count {
            _ if [MAY_BE_BETTER, MAY_BE_WORSE].contains(&verdict) => format!("{count} {words}"),
            1 => format!("1 is {words}"),
            _ => format!("{count} are {words}"),
        }
    };
    let by_ratio =
        |a: &&&Comparison, b: &&&Comparison| a.judged().ratio.value.total_cmp(&b.judged().ratio.value);
    let lowest = leads.iter().filter(|it| it.judged().claim.verdict() == Verdict::Worse).min_by(by_ratio);
    // A gate is about losses, and so is a tally without a gain.
    let (end, named) = match lowest.filter(|_| page.analysis.gate.is_some() || counts[0].0 != "better") {
        Some(lowest) => ("worst", lowest),
        None => ("highest", leads.iter().max_by(by_ratio)?),
    };
    // One candidate may be compared in many groups.
    let noun = if leads.iter().all(|it| it.group == leads[0].group) { "candidate" } else { "comparison" };
    let (all, base) = (counted(leads.len(), noun), page.names.config(&named.base));
    let (lost, lost_claim) = lost_workloads(&page.names, &pairs);
    let strongest = Claim::any(leads.iter().map(|it| it.judged().claim).chain([lost_claim]));
    Some(Answer {
        remedy: None,
        tone: match strongest {
            _ if lowest.is_some() || !lost.is_empty() => Tone::warning(strongest),
            _ if strongest.differs() => Tone::of(strongest),
            _ => Tone::Result,
        },
        claim: match counts[..] {
            [("cannot tell", _)] => format!("None of the {all} differs clearly from {base}"),
            [("same", _)] => format!("All {all} are within 2% of {base}"),
            _ => format!("Of {all} against {base}, {}", listed(counts.iter().map(part), usize::MAX)),
        },
        detail: format!(
            "the {end}, {}{}, yields {} the base ({}){lost}.",
            page.names.config(&named.candidate),
            page.names.in_group(&named.group),
            judged_relative(named),
            support(page, named)
        ),
        section: "comparison",
    })
}

/// The comparisons of one candidate with its base.
pub(super) type Pair<'p, 'a> = &'p [&'a Comparison];
/// A contrast for each metric that has one.
pub(super) type Changes = [Option<Contrast>; 3];

pub(super) fn of_pair(pair: Pair) -> Changes {
    Metric::ALL.map(|metric| pair.iter().find(|it| it.metric == metric).map(|it| *it.judged()))
}

/// How many candidates have each verdict, from the best to the least settled.
pub(super) fn count_verdicts(page: &Page, pairs: &[Pair]) -> Vec<(&'static str, usize)> {
    const ORDER: [&str; 8] =
        ["better", MAY_BE_BETTER, "mixed", "worse", MAY_BE_WORSE, "same", "cannot tell", "not comparable"];
    let verdict = |pair: &Pair| Some(pair_verdict(page, leading(page, pair)?, &of_pair(pair), None));
    let verdicts = Vec::from_iter(pairs.iter().filter_map(verdict));
    let counts = ORDER.map(|word| (word, verdicts.iter().filter(|&&verdict| verdict == word).count()));
    counts.into_iter().filter(|&(_, count)| count > 0).collect()
}
