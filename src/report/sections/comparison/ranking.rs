//! A ranking in sentences.

use super::words::{ratio_unit, relative};
use crate::dataset::words::{counted, listed};
use crate::model::compare::Comparison;
use crate::model::questions::compare::caveats::Difference;
use crate::model::{Levels, Metric, Over, Ranking};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::sections::comparison::words::level_unit;

/// Who leads a group, and whether that is more than luck.
pub(in crate::report) fn answer(page: &Page, ranking: &Ranking) -> Option<Answer> {
    let (best, next) = (ranking.places.first()?, ranking.places.get(1)?);
    let (all, place) = (counted(ranking.places.len(), "config"), page.names.in_group(&ranking.group));
    let contrast = next.of_best?.inverted();
    let lead = contrast.ratio;
    let margin = format!(
        "{} {} ({})",
        relative(&lead, ranking.metric),
        page.names.config(&next.config),
        page.support(ratio_unit(&lead), &lead)
    );
    let tied: Vec<_> =
        ranking.places.iter().filter(|it| it.is_tied()).map(|it| page.names.config(&it.config)).collect();
    let (name, is_speed) = (page.names.config(&best.config), ranking.metric.is_timed());
    let [ours, theirs] =
        [contrast.candidate_value, contrast.base_value].map(|it| level_unit(ranking.metric).plain(it));
    let levels = format!(", at {ours} against {theirs}");
    let remedy = ranking
        .places
        .iter()
        .find_map(|place| crate::report::remedy::for_interval(page.config(&ranking.group, &place.config)?));
    let (tone, claim, detail) = match (tied.len(), ranking.is_provisional()) {
        (1, false) => {
            let verb = match (ranking.metric, ranking.claim().is_fact()) {
                (Metric::Throughput, true) => "has the highest throughput",
                (Metric::Throughput, false) => "may have the highest throughput",
                (Metric::Speed, true) => "is the fastest",
                (Metric::Speed, false) => "may be the fastest",
                (Metric::TokensPerRound, true) => "accepts the most",
                (Metric::TokensPerRound, false) => "may accept the most",
            };
            let untimed = if is_speed { "" } else { " Speed was not compared." };
            (
                Tone::of(ranking.claim()),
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
                remedy
                    .filter(|_| lead.over != Over::Time)
                    .unwrap_or(crate::report::remedy::for_ratio(&lead).into())
            ),
        ),
        (_, false) if contrast.is_too_noisy() => (
            Tone::CannotTell,
            format!("Too noisy to tell {} apart{place}", listed(tied, 3)),
            format!("{name} yields {margin}{levels}. {}", crate::report::remedy::QUIETER),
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
    let differ = caveats.any(|caveat| matches!(caveat.difference, Difference::Setting { .. }));
    let detail =
        if differ { format!("{detail} The two were not run alike: see the comparison.") } else { detail };
    let others = listed(ranking.left_out.iter().map(|name| page.names.config(name)), 2);
    let detail = if others.is_empty() {
        detail
    } else {
        format!("{detail} Not ranked, at another batch size: {others}.")
    };
    Some(Answer { tone, claim, detail, remedy: None, section: "comparison" })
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
