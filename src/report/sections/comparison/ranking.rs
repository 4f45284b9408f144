//! A ranking in sentences.

use super::words::{ratio_unit, relative};
use crate::dataset::words::{counted, listed, quoted};
use crate::model::Metric;
use crate::model::compare::{Comparison, Ranking};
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
    let levels = tokens(&best.config).zip(tokens(&next.config)).map_or(String::new(), |(a, b)| {
        let unit = if is_speed { " tokens per round" } else { "" };
        format!(", at {}{unit} against {}", Unit::Tokens.value(&a), Unit::Tokens.value(&b))
    });
    let remedy = ranking
        .places
        .iter()
        .find_map(|place| crate::report::remedy::for_interval(page.config(&ranking.group, &place.config)?));
    let (tone, claim, detail) = match (tied.len(), ranking.provisional) {
        (1, false) if ranking.metric == Metric::Throughput => (
            Tone::Result,
            format!("{name} has the highest throughput of {all}{place}"),
            format!("it yields {margin}{levels}."),
        ),
        (1, false) if is_speed => (
            Tone::Result,
            format!("{name} is the fastest of {all}{place}"),
            format!("it yields {margin}{levels}."),
        ),
        (1, false) => (
            Tone::Result,
            format!("{name} accepts the most of {all}{place}"),
            format!("it yields {margin}{levels}. Speed was not compared."),
        ),
        (_, true) => (
            Tone::CannotTell,
            format!("No winner can be named among {all}{place}"),
            format!(
                "{name} yields {margin}{levels}. {}",
                remedy.unwrap_or("An interval takes 5 prompts or 3 runs.".into())
            ),
        ),
        (_, false) => {
            let prize = match ranking.metric {
                Metric::Throughput => "the highest throughput",
                Metric::Speed => "fastest",
                Metric::TokensPerRound => "the most tokens per round",
            };
            let noise = if is_speed && lead.low.is_none_or(|low| low > 1.0) {
                " Two runs of one config can differ by as much."
            } else {
                ""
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
            (Tone::CannotTell, claim, format!("{figures}.{noise}"))
        }
    };
    let is_of_leaders = |it: &&Comparison| {
        it.group == ranking.group
            && [&it.base, &it.candidate].iter().all(|&name| [&best.config, &next.config].contains(&name))
    };
    let mut caveats = page.analysis.comparisons.iter().filter(is_of_leaders).flat_map(|it| &it.caveats);
    let differ = caveats.any(|caveat| ["setting", "batch", "budget"].contains(&caveat.code));
    let detail =
        if differ { format!("{detail} The two were not run alike: see the caveats.") } else { detail };
    let others = listed(ranking.left_out.iter().map(|name| quoted(name)), 2);
    let detail = if others.is_empty() {
        detail
    } else {
        format!("{detail} Not ranked, at another batch size: {others}.")
    };
    Some(Answer { tone, claim, detail, section: "comparison" })
}
