//! A ranking in sentences.

use super::words::{ratio_unit, relative};
use crate::dataset::words::{counted, listed, quoted};
use crate::model::compare::{Comparison, Ranking};
use crate::model::{Estimate, Levels, Metric, Over};
use crate::report::document::{Answer, Tone};
use crate::report::layout::{Page, in_group};
use crate::report::numbers::Unit;

/// Who leads a group, and whether that is more than luck.
pub(in crate::report) fn answer(page: &Page, ranking: &Ranking) -> Option<Answer> {
    let (best, next) = (ranking.places.first()?, ranking.places.get(1)?);
    let (all, place) = (counted(ranking.places.len(), "config"), in_group(&ranking.group));
    let lead = next.of_best?.recip();
    let margin = format!(
        "{} {} ({})",
        relative(&lead, ranking.metric),
        quoted(&next.config),
        page.support(ratio_unit(&lead), &lead)
    );
    let tied: Vec<_> =
        ranking.places.iter().filter(|it| it.tied_for_best).map(|it| quoted(&it.config)).collect();
    let (name, is_speed) = (quoted(&best.config), ranking.metric.is_timed());
    let tokens =
        |name: &str| page.config(&ranking.group, name).filter(|it| !it.baseline)?.levels.tokens_per_round;
    // Levels over different stretches of time may say the opposite of the intervals that the two share.
    let agree = |(a, b): &(Estimate, Estimate)| {
        lead.over != Over::Time || (a.value / b.value / lead.value - 1.0).abs() < 0.01
    };
    let levels =
        tokens(&best.config).zip(tokens(&next.config)).filter(agree).map_or(String::new(), |(a, b)| {
            let unit = if is_speed { " tokens per round" } else { "" };
            format!(", at {}{unit} against {}", Unit::Tokens.value(&a), Unit::Tokens.value(&b))
        });
    let remedy = ranking
        .places
        .iter()
        .find_map(|place| crate::report::remedy::for_interval(page.config(&ranking.group, &place.config)?));
    let (tone, claim, detail) = match (tied.len(), ranking.provisional) {
        (1, false) => {
            let verb = match (ranking.metric, ranking.is_firm) {
                (Metric::Throughput, true) => "has the highest throughput",
                (Metric::Throughput, false) => "may have the highest throughput",
                (Metric::Speed, true) => "is the fastest",
                (Metric::Speed, false) => "may be the fastest",
                (Metric::TokensPerRound, true) => "accepts the most",
                (Metric::TokensPerRound, false) => "may accept the most",
            };
            let untimed = if is_speed { "" } else { " Speed was not compared." };
            (
                Tone::of_claim(ranking.is_firm),
                format!("{name} {verb} of {all}{place}"),
                format!("it yields {margin}{levels}.{untimed}"),
            )
        }
        (_, true) => (
            Tone::CannotTell,
            format!("No winner can be named among {all}{place}"),
            format!(
                "{name} yields {margin}{levels}{}. {}",
                in_each_workload(page, ranking).unwrap_or_default(),
                remedy.filter(|_| lead.over != Over::Time).unwrap_or(lead.over.needs().into())
            ),
        ),
        (_, false) => {
            let prize = match ranking.metric {
                Metric::Throughput => "the highest throughput",
                Metric::Speed => "fastest",
                Metric::TokensPerRound => "the most tokens per round",
            };
            let figures = if lead.value == 1.0 {
                "their counts are the same".into()
            } else {
                format!("{name} yields {margin}{levels}")
            };
            // "Tied" would suggest that they are close, which a wide interval does not show.
            let is_wide = lead.interval().is_some_and(|(low, high)| high / low > 1.25);
            let claim = match is_wide {
                true => format!("No winner between {}{place}", listed(tied, 3)),
                false => format!("{} are tied for {prize}{place}", listed(tied, 3)),
            };
            (Tone::CannotTell, claim, format!("{figures}."))
        }
    };
    let is_of_leaders = |it: &&Comparison| {
        it.group == ranking.group
            && [&it.base, &it.candidate].iter().all(|&name| [&best.config, &next.config].contains(&name))
    };
    let mut caveats = page.analysis.comparisons.iter().filter(is_of_leaders).flat_map(|it| &it.caveats);
    let differ = caveats.any(|caveat| ["setting", "batch", "budget"].contains(&caveat.code));
    let detail =
        if differ { format!("{detail} The two were not run alike: see the comparison.") } else { detail };
    let others = listed(ranking.left_out.iter().map(|name| quoted(name)), 2);
    let detail = if others.is_empty() {
        detail
    } else {
        format!("{detail} Not ranked, at another batch size: {others}.")
    };
    Some(Answer { tone, claim, detail, section: "comparison" })
}

/// Without intervals, a lead in every workload is the most that can be said.
fn in_each_workload(page: &Page, ranking: &Ranking) -> Option<String> {
    let level = |it: &Levels| match ranking.metric {
        Metric::TokensPerRound => it.tokens_per_round,
        Metric::Speed => it.decode_tokens_per_s,
        Metric::Throughput => None,
    };
    let [best, next] = [0, 1].map(|place| page.config(&ranking.group, &ranking.places[place].config));
    let (ours, theirs) = (&best?.by_workload, &next?.by_workload);
    let leads = |(a, b): (&Levels, &Levels)| {
        a.name == b.name && level(a).zip(level(b)).is_some_and(|(a, b)| a.value > b.value)
    };
    (ours.len() > 1 && ours.len() == theirs.len() && ours.iter().zip(theirs).all(leads))
        .then(|| format!(", and leads on each of the {} workloads", ours.len()))
}
