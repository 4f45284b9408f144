//! The leading sentence where nothing can be ranked: the figures themselves.

use crate::dataset::words::{listed, quoted};
use crate::model::{ConfigResult, Estimate, are_rivals};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::numbers::{Unit, short};
use crate::report::remedy;
use crate::sorting::ShortList;

pub(super) fn answer(page: &Page) -> Option<Answer> {
    let answer =
        |tone, claim: String, detail: String| Some(Answer { tone, claim, detail, section: "configs" });
    let having = |level: fn(&ConfigResult) -> Option<Estimate>| {
        Vec::from_iter(page.drafting().filter_map(|it| Some((it, level(it)?))))
    };
    let (tokens, rates) = (having(|it| it.levels.tokens_per_round), having(|it| it.levels.acceptance_rate));
    match &tokens[..] {
        [(config, level)] => answer(
            Tone::Result,
            format!("{} yields {} tokens per round", config.quoted(), Unit::Tokens.value(level)),
            lone(page, config, level),
        ),
        [(first, _), ..] => {
            let (claim, why) = match has_no_contest(page) {
                true => ("No two drafters ran alike, so none is ranked", ""),
                false
                    if !page
                        .groups()
                        .all(|group| are_rivals(&Vec::from_iter(group.iter().map(|it| &it.measured)))) =>
                {
                    (
                        "No winner can be named",
                        " They may have run under different conditions. Part them with `--group`.",
                    )
                }
                false if tokens.iter().any(|it| it.0.pace.round_ms.is_none()) => (
                    "No winner can be named",
                    " Deeper drafts always yield more, so only speed can decide: record `decode_s`.",
                ),
                false => ("No winner can be named", " They differ in both depth and batch size."),
            };
            let remedy = if why.is_empty() { remedy(first) } else { String::new() };
            let tone = if first.group.is_some() && why.is_empty() { Tone::Result } else { Tone::CannotTell };
            answer(
                tone,
                claim.into(),
                format!("tokens per round is {}.{why}{remedy}", each(Unit::Tokens, &tokens)),
            )
        }
        [] if !rates.is_empty() => answer(
            Tone::Result,
            "Only the acceptance rate is known".into(),
            format!(
                "it is {}. Tokens per round needs `rounds`, `depth` or `output_tokens` too.",
                each(Unit::Share, &rates)
            ),
        ),
        [] if page.drafting().next().is_none() => answer(
            Tone::CannotTell,
            "Nothing was drafted".into(),
            "the input holds only baselines. Add a run with speculation on.".into(),
        ),
        [] => answer(
            Tone::CannotTell,
            "Acceptance is not known".into(),
            "the input has neither draft counts nor ratios. Record `accepted` and `rounds` for each request."
                .into(),
        ),
    }
}

/// No group has two configs that draft.
pub(super) fn has_no_contest(page: &Page) -> bool {
    page.groups().all(|group| group.iter().filter(|it| !it.baseline).count() < 2)
}

fn lone(page: &Page, config: &ConfigResult, level: &Estimate) -> String {
    let rate = config.levels.acceptance_rate.zip(config.depth_setting.or(config.levels.depth));
    let rate = rate.map(|(rate, depth)| {
        format!("; it keeps {} of its draft tokens at depth {}", Unit::Share.value(&rate), short(depth))
    });
    // The advice on depth, if there is any, states the speed-up already.
    let speedup = config.pace.speedup().filter(|_| page.analysis.depth_advice.is_empty());
    let speedup =
        speedup.map(|it| format!("; it runs at {} the speed of the baseline", Unit::Times.full(&it)));
    let remedy = remedy(config);
    format!(
        "{}{}{}.{remedy}",
        page.support(Unit::Tokens, level),
        rate.unwrap_or_default(),
        speedup.unwrap_or_default()
    )
}

fn remedy(config: &ConfigResult) -> String {
    remedy::for_interval(config).map_or(String::new(), |remedy| format!(" {remedy}"))
}

fn each(unit: Unit, levels: &[(&ConfigResult, Estimate)]) -> String {
    let figure =
        |level: &Estimate| if level.interval().is_some() { unit.full(level) } else { unit.value(level) };
    // A long name gives way to its label on the page, so either may be shared.
    let are_alike = |a: &ConfigResult, b: &ConfigResult| {
        a.group != b.group && (a.levels.name == b.levels.name || a.setup.label == b.setup.label)
    };
    let name = |config: &ConfigResult| match levels.iter().any(|it| are_alike(it.0, config)) {
        true => config.quoted(),
        false => quoted(&config.levels.name),
    };
    listed(levels.iter().map(|(config, level)| format!("{} for {}", figure(level), name(config))), 2)
}

/// What drafting gained, for configs whose depth is unknown, so that no advice on depth states it.
pub(super) fn speedups(page: &Page) -> Option<Answer> {
    let mut gains = Vec::from_iter(page.drafting().filter_map(|it| Some((it, it.pace.gain()?.ratio))));
    gains.order_by(|a, b| b.1.value.total_cmp(&a.1.value));
    let times = |gain| Unit::Times.value(gain);
    let (claim, detail) = match &gains[..] {
        [] => return None,
        // The sentence on its tokens per round has it.
        [(only, _)] if only.levels.tokens_per_round.is_some() => return None,
        [(only, gain)] => (
            format!("{} gives a speed-up of {}", only.quoted(), times(gain)),
            page.support(Unit::Times, gain),
        ),
        [(_, most), .., (_, least)] => (
            format!("The speed-up runs from {} to {}", times(least), times(most)),
            format!("it is {}", each(Unit::Times, &gains)),
        ),
    };
    Some(Answer { tone: Tone::Result, claim, detail: detail + ".", section: "configs" })
}
