//! The leading sentence where nothing can be ranked: the figures themselves.

use crate::dataset::words::listed;
use crate::model::{ConfigResult, Estimate, are_rivals};
use crate::report::document::{Answer, Tone};
use crate::report::layout::Page;
use crate::report::names::Names;
use crate::report::numbers::{Unit, short};
use crate::report::remedy;
use crate::sorting::ShortList;

pub(super) fn answer(page: &Page) -> Option<Answer> {
    let answer = |tone, claim: String, detail: String| {
        Some(Answer { tone, claim, detail, remedy: None, section: "configs" })
    };
    let having = |level: fn(&ConfigResult) -> Option<Estimate>| {
        Vec::from_iter(page.drafting().filter_map(|it| Some((it, level(it)?))))
    };
    let (tokens, rates) = (having(|it| it.levels.tokens_per_round), having(|it| it.levels.acceptance_rate));
    match &tokens[..] {
        [(config, level)] => {
            let name = config.called(&page.names);
            let (claim, detail) = match config.tokens_if_it_skips_steps() {
                Some(per_step) => (
                    format!("{name} yields {} tokens per step", Unit::Tokens.value(&per_step)),
                    format!(
                        "{}. It does not draft in every step; a round with a draft yields {}.",
                        page.support(Unit::Tokens, &per_step),
                        Unit::Tokens.value(level)
                    ),
                ),
                None => (
                    format!("{name} yields {} tokens per round", Unit::Tokens.value(level)),
                    lone(page, config, level),
                ),
            };
            Some(Answer { remedy: remedy::for_interval(config), ..answer(Tone::Result, claim, detail)? })
        }
        [(first, _), ..] => {
            let are_alike = || {
                page.groups().all(|group| are_rivals(&Vec::from_iter(group.iter().map(|it| &it.measured))))
            };
            let (why, remedy) = match () {
                _ if has_no_contest(page) => ("", remedy::for_interval(first)),
                _ if !are_alike() => (
                    " They may have run under different conditions.",
                    Some("Split them with `--group`.".into()),
                ),
                _ if tokens.iter().any(|it| it.0.pace.round_ms.is_none()) => (
                    " Deeper drafts always yield more, so only speed can decide.",
                    Some("Record `decode_s`.".into()),
                ),
                _ => (" They differ in both depth and batch size.", None),
            };
            let claim = if why.is_empty() {
                "No two drafters ran alike, so none is ranked"
            } else {
                "No winner can be named"
            };
            let tone = if first.group.is_some() && why.is_empty() { Tone::Result } else { Tone::CannotTell };
            let steps = Option::<Vec<_>>::from_iter(
                tokens.iter().map(|&(config, _)| Some((config, config.tokens_if_it_skips_steps()?))),
            );
            let (unit, levels) = steps.as_ref().map_or(("round", &tokens), |steps| ("step", steps));
            let detail = format!("tokens per {unit} is {}.{why}", each(&page.names, Unit::Tokens, levels));
            Some(Answer { remedy, ..answer(tone, claim.into(), detail)? })
        }
        [] if !rates.is_empty() => answer(
            Tone::Result,
            "Only the acceptance rate is known".into(),
            format!(
                "it is {}. Tokens per round needs `rounds`, `depth` or `output_tokens` too.",
                each(&page.names, Unit::Share, &rates)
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

    format!(
        "{}{}{}.",
        page.support(Unit::Tokens, level),
        rate.unwrap_or_default(),
        speedup.unwrap_or_default()
    )
}

fn each(naming: &Names, unit: Unit, levels: &[(&ConfigResult, Estimate)]) -> String {
    let figure =
        |level: &Estimate| if level.interval().is_some() { unit.full(level) } else { unit.value(level) };
    // A long name gives way to its label on the page, so either may be shared.
    let are_alike = |a: &ConfigResult, b: &ConfigResult| {
        a.group != b.group && (a.levels.name == b.levels.name || a.setup.label == b.setup.label)
    };
    let name = |config: &ConfigResult| match levels.iter().any(|it| are_alike(it.0, config)) {
        true => config.called(naming),
        false => naming.config(&config.levels.name),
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
            format!("{} gives a speed-up of {}", only.called(&page.names), times(gain)),
            page.support(Unit::Times, gain),
        ),
        [(_, most), .., (_, least)] => (
            format!("The speed-up runs from {} to {}", times(least), times(most)),
            format!("it is {}", each(&page.names, Unit::Times, &gains)),
        ),
    };
    Some(Answer { tone: Tone::Result, claim, detail: detail + ".", remedy: None, section: "configs" })
}
