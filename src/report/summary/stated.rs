//! The leading sentence for figures that come as stated, with nothing to put an interval on.

use std::collections::BTreeMap;

use crate::dataset::HOMEMADE;
use crate::dataset::words::{counted, listed};
use crate::model::{ConfigResult, Metric, NoInterval, Ranking};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::numbers::Unit;
use crate::report::remedy;
use crate::sorting::ShortList;

/// An author's speed-up may be of medians, or of rounded figures. Further off, it is of something else.
const AGREES_WITHIN: f64 = 1.1;

/// Engines' totals have other remedies, and their own sentence.
fn are_stated(page: &Page, rankings: &[&Ranking]) -> bool {
    let is_stated = |ranking: &&Ranking| {
        ranking
            .places
            .iter()
            .filter_map(|place| place.of_best)
            .any(|it| it.ratio.no_interval() == Some(NoInterval::Stated))
    };
    let are_homemade = page.analysis.configs.iter().all(|it| it.formats.contains(HOMEMADE));
    rankings.iter().any(|it| it.is_provisional()) && (are_homemade || rankings.iter().all(is_stated))
}

/// `1.20×`, or `1.20× to 1.50×`.
fn span(ratios: impl IntoIterator<Item = f64>) -> Option<String> {
    let [low, high] = <[f64; 2]>::from(crate::model::range(ratios)?).map(|it| Unit::Times.plain(it));
    Some(if low == high { low } else { format!("{low} to {high}") })
}

/// The config that came first in most groups.
pub(super) fn leader(page: &Page) -> Option<Answer> {
    let all = Vec::from_iter(page.groups().filter_map(|group| page.ranking(group)));
    let is_timed = all.iter().any(|it| it.metric.is_timed());
    let rankings = Vec::from_iter(all.into_iter().filter(|it| it.metric.is_timed() == is_timed));
    are_stated(page, &rankings).then_some(())?;
    let mut firsts: BTreeMap<&str, Vec<&Ranking>> = BTreeMap::new();
    rankings.iter().for_each(|it| firsts.entry(&it.places[0].config).or_default().push(it));
    let mut firsts = Vec::from_iter(firsts);
    firsts.order_by_key(|(_, won)| std::cmp::Reverse(won.len()));
    let (name, won) = &firsts[0];
    let place = match (won.len(), rankings.len()) {
        (1, 1) => {
            format!(" of {}{}", counted(won[0].places.len(), "config"), page.names.in_group(&won[0].group))
        }
        (some, all) if some == all => " in every group".into(),
        (some, all) => format!(" in {some} of {all} groups"),
    };
    let verb = if won[0].metric == Metric::TokensPerRound { "accepted the most" } else { "measured fastest" };
    let next = match won.iter().all(|it| it.places[1].config == won[0].places[1].config) {
        true => page.names.config(&won[0].places[1].config),
        false => "the next best".into(),
    };
    let unit = if is_timed { "the speed" } else { "the tokens per round" };
    let lead = span(won.iter().filter_map(|it| Some(1.0 / it.places[1].of_best?.ratio.value)))?;
    let own = || won.iter().filter_map(|it| Some((it, page.config(&it.group, name)?)));
    let who = if own().all(|(_, config)| config.baseline) { page.names.config(name) } else { "it".into() };
    let mut detail = format!("{who} has {lead} {unit} of {next}");
    let is_next_baseline = own()
        .all(|(ranking, config)| config.pace.baseline_config.as_ref() == Some(&ranking.places[1].config));
    let gains = span(own().filter_map(|(_, config)| Some(config.pace.gain()?.ratio.value)))
        .filter(|_| !is_next_baseline);
    detail += &gains.map_or(".".into(), |gains| format!(", and {gains} that of the baseline."));
    if let others @ [_, ..] = &firsts[1..] {
        let led = |(name, won): &(&str, Vec<&Ranking>)| {
            format!(
                "{} leads {}",
                page.names.config(name),
                listed(
                    won.iter().filter_map(|it| it.group.as_deref()).map(|group| page.names.place(group)),
                    2
                )
            )
        };
        detail += &format!(" {}.", Vec::from_iter(others.iter().take(2).map(led)).join("; "));
    }

    let is_close = won.iter().all(|it| {
        it.places[1].of_best.is_some_and(|it| it.ratio.value * (1.0 + page.analysis.run_noise) > 1.0)
    });
    let (tone, claim) = match own().all(|(_, config)| config.baseline) {
        true if firsts.len() == 1 => (Tone::Result, "No drafter measured faster than the baseline".into()),
        _ if is_close => (Tone::CannotTell, format!("{} narrowly {verb}{place}", page.names.config(name))),
        _ => (
            if 2 * won.len() > rankings.len() { Tone::Result } else { Tone::CannotTell },
            format!("{} {verb}{place}", page.names.config(name)),
        ),
    };
    Some(Answer {
        tone,
        claim: claim + " (provisional)",
        detail,
        remedy: Some(remedy::for_stated(won[0].metric).into()),
        section: "configs",
    })
}

/// Where the input has speed-ups, and no speeds.
pub(super) fn own_speedups(page: &Page) -> Option<Answer> {
    let mut stated = Vec::from_iter(page.drafting().filter_map(|it| Some((it, it.pace.stated_speedup?))));
    page.drafting().all(|it| it.pace.gain().is_none()).then_some(())?;
    stated.order_by(|a, b| b.1.total_cmp(&a.1));
    let (&(best, most), others) = stated.split_first()?;
    let claim = format!(
        "The best speed-up that the input states is {}, for {}",
        Unit::Times.plain(most),
        best.called(&page.names)
    );
    let others =
        span(others.iter().map(|it| it.1)).map_or(String::new(), |span| format!(" The others have {span}."));
    let detail = format!("no timed run is known to be without speculation, so that is not checked.{others}");
    Some(Answer { tone: Tone::Result, claim, detail, remedy: None, section: "configs" })
}

/// A speed-up that the input states checks how it was read.
pub(super) fn disagreement(page: &Page) -> Option<Answer> {
    let both = |config: &ConfigResult| Some((config.pace.stated_speedup?, config.pace.gain()?.ratio.value));
    let differs = |(stated, ours): (f64, f64)| (stated / ours).ln().abs() > AGREES_WITHIN.ln();
    let config = page.drafting().find(|it| both(it).is_some_and(differs))?;
    let (stated, ours) = both(config)?;
    let detail = format!(
        "it states {} for {}, whose speed is {} that of {}. Check which config is the baseline, and which column the speed.",
        Unit::Times.plain(stated),
        config.called(&page.names),
        Unit::Times.plain(ours),
        page.names.config(config.pace.baseline_config.as_deref()?),
    );
    Some(Answer {
        tone: Tone::Caution,
        claim: "The input's own speed-up differs".into(),
        detail,
        remedy: None,
        section: "configs",
    })
}
