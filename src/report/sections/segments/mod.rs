//! Reasoning and answer: each one's level and share, which one gained, and what was really compared.

mod budgets;
mod modes;

use super::shared::commonest_claim;
use crate::dataset::words::{counted, listed, thousands};
use crate::dataset::{Basis, Segment};
use crate::model::segments::Mix;
use crate::model::{ConfigResult, Levels, Term};
use crate::report::cell::{count, text};
use crate::report::chart::{Chart, Mark, Plot, Scale, Series};
use crate::report::document::{Answer, Block};
use crate::report::layout::{Page, SectionKind, axis, dashed_line, figure, line, mark, table, tokens_axis};
use crate::report::numbers::Unit;
use crate::report::terms;

/// With more configs than this, single prompts would hide the pooled values.
const MOST_THREADED: usize = 3;

const ALWAYS_FIRST: &str = "Reasoning always comes first, so this includes the effect of position in the output: \
    an answer follows more text, which a drafter may copy from.";

pub(super) const SECTION: SectionKind = SectionKind::new("segments", "Reasoning and answer", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let (mut opening, fits) = terms::blocks(page, Term::Segment);
    let is_compared = page.overall(Term::Segment).is_some_and(|it| it.estimate.is_some());
    opening.extend(is_compared.then(|| Block::Paragraph(ALWAYS_FIRST.into())));
    let groups = page.by_group(|configs| {
        let of_basis = |basis| {
            let has_it = |config: &&ConfigResult| !config.baseline && config.segment_basis == Some(basis);
            let shown: Vec<_> = configs.iter().filter(has_it).collect();
            let figure =
                shown.iter().any(|config| config.by_segment.len() == 2).then(|| plot(page, &shown, basis));
            figure.into_iter().chain((!shown.is_empty()).then(|| numbers(page, &shown, basis)))
        };
        let split = [Basis::Counted, Basis::Estimated, Basis::Inferred].into_iter().flat_map(of_basis);
        split.chain(gains(page, &configs[0].group)).chain(inferred(page, configs)).collect()
    });
    let cautions = [different_requests(page), unanswered(page), other_basis(page)]
        .into_iter()
        .flatten()
        .map(Block::Caution);
    let blocks = [
        opening,
        cautions.collect(),
        groups,
        Vec::from_iter(fits.map(Block::Table)),
        modes::blocks(page),
        budgets::blocks(page),
    ];
    blocks.concat()
}

fn mixes<'a>(page: &Page<'a>) -> &'a [Mix] {
    &page.analysis.segments.segment_mixes
}

fn mix_of<'a>(page: &Page<'a>, config: &ConfigResult) -> Option<&'a Mix> {
    mixes(page).iter().find(|mix| mix.group == config.group && mix.config == config.levels.name)
}

/// Both segments were measured, but never in one response.
fn are_different_requests(page: &Page) -> bool {
    let shares = || mixes(page).iter().map(|mix| mix.reasoning_share);
    mixes(page).iter().all(|mix| mix.with_both == 0)
        && shares().any(|it| it > 0.0)
        && shares().any(|it| it < 1.0)
}

fn different_requests(page: &Page) -> Option<String> {
    are_different_requests(page).then(|| {
        "No request has both segments, so this compares different requests, not two segments of one response. \
         If two rows belong to one response, give them the same `request` id."
            .into()
    })
}

fn other_basis(page: &Page) -> Option<String> {
    let rows: usize = page.drafting().map(|config| config.segments_left_out).sum();
    let rows = Some(rows).filter(|&rows| rows > 0).map(|rows| counted(rows, "segment row"))?;
    Some(format!("This section leaves out {rows} split on another basis than the rest of their config."))
}

fn unanswered(page: &Page) -> Option<String> {
    let sum = |count: fn(&Mix) -> usize| mixes(page).iter().map(count).sum::<usize>();
    let (unanswered, cut) = (sum(|mix| mix.unanswered), sum(|mix| mix.cut_by_budget));
    let names = mixes(page).iter().filter(|mix| mix.unanswered > 0);
    let cause = match cut {
        0 => "; a token budget may have run out first".into(),
        _ if cut == unanswered => " because the token budget ran out".into(),
        _ => format!(", {} because the token budget ran out", thousands(cut as u64)),
    };
    (unanswered > 0).then(|| {
        format!(
            "{} of {} never reached the answer (in {}){cause}. The overall figure follows the mix of segments, so \
             it leans towards reasoning. Raise `max_tokens` to measure whole responses.",
            thousands(unanswered as u64),
            counted(sum(|mix| mix.requests), "request"),
            listed(names.map(|mix| page.names.config_in(&mix.config, mix.group.as_deref())), 2)
        )
    })
}

fn plot(page: &Page, configs: &[&ConfigResult], basis: Basis) -> Block {
    let is_threaded = configs.len() <= MOST_THREADED && configs.iter().any(|it| !it.segment_pairs.is_empty());
    let has_rounds = configs.iter().flat_map(|it| &it.by_segment).any(|it| it.tokens_per_round.is_some());
    let (unit, y) = match has_rounds {
        true => (Unit::Tokens, tokens_axis()),
        false => (Unit::Share, axis("Acceptance rate", Scale::Percent, &[0.0, 1.0])),
    };
    let level = |levels: &Levels| if has_rounds { levels.tokens_per_round } else { levels.acceptance_rate };
    let series = |config: &&ConfigResult| {
        let marked = |levels: &Levels| {
            let label = format!("{}, {}", config.levels.name, levels.name);
            Some((f64::from(levels.name == Segment::Answer.name()), mark(&label, unit, &level(levels)?)))
        };
        let marks: Vec<_> = config.by_segment.iter().filter_map(marked).collect();
        let pairs = config.segment_pairs.iter().filter(|_| is_threaded);
        Series {
            threads: pairs.map(|pair| vec![(0.0, pair.reasoning), (1.0, pair.answer)]).collect(),
            ..line(&page.names.plain_config(&config.levels.name), page.ink(&config.levels.name), marks)
        }
    };
    let estimates = Vec::from_iter(configs.iter().flat_map(|config| &config.by_segment).filter_map(level));
    let threads = if is_threaded {
        "Thin lines join one prompt's two values (60 prompts at most); markers"
    } else {
        "Markers"
    };
    let quoted = terms::quoted_series(page, Term::Segment).filter(|_| has_rounds);
    let caption = [
        format!("{threads} pool all prompts."),
        page.whiskers(&estimates),
        format!("The split between segments is {}.", terms::basis_words(basis)),
        quoted.as_ref().map_or("", |_| terms::QUOTED_SERIES).into(),
    ];
    let chart = Plot::new(segment_axis(), y, configs.iter().map(series).chain(quoted).collect());
    figure(
        &format!("tokens-by-segment-{}", basis.name()),
        title(page, &configs[0].group),
        caption,
        Chart::Plot(chart),
    )
}

fn segment_axis() -> crate::report::chart::Axis {
    axis("Segment", Scale::Categories(vec!["Reasoning".into(), "Answer".into()]), &[])
}

fn numbers(page: &Page, configs: &[&ConfigResult], basis: Basis) -> Block {
    let rows = configs.iter().flat_map(|config| {
        let reasoning = mix_of(page, config).map(|mix| mix.reasoning_share);
        config.by_segment.iter().map(move |levels| {
            [
                ("Config", page.names.config_cell(Some(&config.levels.name))),
                ("Segment", text(&levels.name)),
                ("Prompts", count(levels.prompts)),
                (
                    "Share of tokens",
                    Unit::Share.plain_cell(
                        reasoning.map(|it| if levels.name == Segment::Answer.name() { 1.0 - it } else { it }),
                    ),
                ),
                ("Tokens per round", Unit::Tokens.cell(levels.tokens_per_round.as_ref())),
                ("Steps with a draft", Unit::Share.cell(levels.steps_drafted.as_ref())),
                (
                    "Tokens per step",
                    Unit::Tokens.cell(levels.steps_drafted.and(levels.tokens_per_step).as_ref()),
                ),
                ("Acceptance rate", Unit::Share.cell(levels.acceptance_rate.as_ref())),
                ("Tokens/s per user", Unit::Amount.cell(levels.decode_tokens_per_s.as_ref())),
            ]
        })
    });
    let mut table = table(2, rows);
    table.notes.push(format!("The split is {}.", terms::basis_words(basis)));
    let rounds = |levels: &Levels| levels.rounds.unwrap_or(0);
    let split: u64 = configs.iter().flat_map(|config| &config.by_segment).map(rounds).sum();
    let all: u64 = configs.iter().map(|config| rounds(&config.levels)).sum();
    table.notes.extend((split < all).then(|| {
        let share = Unit::Share.plain(1.0 - split as f64 / all as f64);
        format!("Requests that are not split, such as those with no reasoning, hold {share} of the rounds and are left out here.")
    }));
    table.titled(format!("Each segment in numbers ({})", terms::basis_words(basis)))
}

fn gains(page: &Page, group: &Option<String>) -> Option<Block> {
    let gains = page.analysis.segments.segment_gains.iter().filter(|gain| &gain.group == group);
    let rows = gains.map(|gain| {
        [
            ("Config", page.names.config_cell(Some(&gain.config))),
            ("Against", page.names.config_cell(Some(&gain.base))),
            ("Change while reasoning", Unit::Change.cell(gain.reasoning.as_ref())),
            ("Change while answering", Unit::Change.cell(gain.answer.as_ref())),
        ]
    });
    let mut table = table(2, rows);
    table.notes.push(
        "Changes are in tokens per round, on the prompts that both configs ran. A gain that comes from a looser \
         acceptance rule also changes the output, which counts cannot show."
            .into(),
    );
    (!table.rows.is_empty()).then(|| table.detail("Which segment gained"))
}

/// The configs that know only how many of their tokens were reasoning.
fn inferred(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let unsplit = configs.iter().filter(|config| config.by_segment.len() < 2);
    let is_shown = |mix: &&Mix| mix.with_both > 0 || mix.inferred.is_some();
    let mixes: Vec<_> = unsplit.filter_map(|config| mix_of(page, config)).filter(is_shown).collect();
    let fitted = || mixes.iter().filter_map(|mix| Some((&mix.config, mix.inferred.as_ref()?)));
    let series = fitted().map(|(config, fit)| {
        let marks =
            [(0.0, "reasoning", &fit.reasoning), (1.0, "answer", &fit.answer)].map(|(x, segment, level)| {
                (x, Mark { tentative: true, ..mark(&format!("{config}, {segment}"), Unit::Tokens, level) })
            });
        dashed_line(&page.names.plain_config(config), page.ink(config), marks.into())
    });
    let chart = Plot::new(segment_axis(), tokens_axis(), series.collect());
    let plot = (!chart.series.is_empty()).then(|| {
        let whiskers = page.whiskers(fitted().map(|(_, fit)| &fit.answer));
        let caption = ["Markers are inferred from token mixes, not measured.".into(), whiskers];
        figure("tokens-by-segment-from-mixes", title(page, &configs[0].group), caption, Chart::Plot(chart))
    });
    let rows = mixes.iter().map(|mix| {
        [
            ("Config", page.names.config_cell(Some(&mix.config))),
            ("Reasoning's share of tokens", Unit::Share.plain_cell(Some(mix.reasoning_share))),
            (
                "Tokens per round, reasoning",
                Unit::Tokens.cell(mix.inferred.as_ref().map(|fit| &fit.reasoning)),
            ),
            ("Tokens per round, answer", Unit::Tokens.cell(mix.inferred.as_ref().map(|fit| &fit.answer))),
        ]
    });
    let mut table = table(1, rows);
    table.notes.extend(plot.is_some().then(|| {
        "The split is inferred from token mixes. It compares different requests, so it misleads if prompts that \
         reason for longer are also harder to draft."
            .into()
    }));
    plot.into_iter()
        .chain((!mixes.is_empty()).then(|| table.titled("Each segment in numbers (inferred)")))
        .collect()
}

fn title(page: &Page, group: &Option<String>) -> String {
    let effect = page.only_in(Term::Segment, group);
    let neutral = "Acceptance while reasoning and while answering";
    let shared = effect.map(|it| terms::claim_of(it).into());
    shared.or_else(|| commonest_claim(page, Term::Segment, group)).unwrap_or_else(|| neutral.into())
}

pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let has_estimate = page.overall(Term::Segment).is_some_and(|effect| effect.estimate.is_some());
    let of_modes = modes::answer(page).filter(|_| !has_estimate);
    let is_across = has_estimate && are_different_requests(page);
    let caveat = match is_across {
        true => "; these are different requests, not two segments of one response".into(),
        false => skipped_steps(page).unwrap_or_default(),
    };
    of_modes.or_else(|| terms::answer_with(page, Term::Segment, &caveat))
}

/// For a drafter that skips steps, tokens per round is only half of what decides its speed.
fn skipped_steps(page: &Page) -> Option<String> {
    let config = page.recommended(page.groups().next()?)?;
    let [reasoning, answer] = &config.by_segment[..] else { return None };
    let [first, second] = [reasoning.steps_drafted?, answer.steps_drafted?].map(|it| Unit::Share.value(&it));
    let [slow, fast] =
        [reasoning.tokens_per_step?, answer.tokens_per_step?].map(|it| Unit::Tokens.value(&it));
    Some(format!(
        ". {} drafts in {first} of its steps while reasoning and {second} while answering, which gives {slow} and {fast} tokens per step",
        config.called(&page.names)
    ))
}
