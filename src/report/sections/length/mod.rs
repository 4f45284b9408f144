//! Prompt length: the trend, cliffs, crossovers, and whether speculation still pays.

mod figure;
pub(in crate::report) mod ladders;
mod sentences;

use crate::dataset::words::{listed, thousands};
use crate::model::length::LengthRange;
use crate::model::{ConfigResult, NARROW_LENGTHS, Term, Verdict};
use crate::report::cell::{count, text, unknown};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::{Page, SectionKind, table};
use crate::report::names::Names;
use crate::report::numbers::Unit;
use crate::report::sections::shared::PER_USER_GAIN;
use crate::report::terms;

/// The most useful one of a crossover, a cliff and the trend.
pub(in crate::report) fn answer(page: &Page) -> Option<Answer> {
    let lengths = &page.analysis.lengths;
    let between_rivals = lengths.crossovers.iter().filter(|it| {
        page.are_rivals(&it.group, it.ranges.iter().flat_map(|lead| [&lead.winner, &lead.loser]))
    });
    let surest = between_rivals.min_by_key(|it| it.provisional);
    let cliff = sentences::steepest(lengths.steps.iter()).map(|step| sentences::cliff(page, step));
    let found = [surest.map(|it| sentences::crossover(&page.names, it)), cliff, sentences::trend(page)]
        .into_iter()
        .flatten();
    // A hint gives way to what is firm.
    let mut answer = found.min_by_key(|it| it.tone == Tone::CannotTell || it.tone == Tone::Result)?;
    if let Some(link) = lengths.cached_with_length.first() {
        answer.detail +=
            &format!(" The cached share {} with length too: run with the cache off.", sentences::moves(link));
    } else if let ([payoff], 1) = (&lengths.length_payoffs[..], page.drafting().count()) {
        answer.detail += &format!(" The speed-up ends {}.", sentences::between(payoff.below, payoff.above));
    }
    Some(answer)
}

pub(in crate::report) const SECTION: SectionKind = SectionKind::new("prompt-length", "Prompt length", blocks);

fn blocks(page: &Page) -> Vec<Block> {
    let (mut opening, mut fits) = terms::blocks(page, Term::PromptTokens);
    if let Some(trend) = sentences::trend(page) {
        // A smooth trend through a cliff would contradict the figure.
        let is_smooth = page.analysis.lengths.steps.is_empty();
        opening.splice(..opening.len().min(1), is_smooth.then(|| trend.paragraph()));
    }
    let is_curved = |config: &ConfigResult| config.by_length.bend.is_some();
    if page.drafting().any(is_curved) || !page.analysis.lengths.steps.is_empty() {
        let caveat = "These slopes describe a straight line, which misses the bend or cliff in the figure.";
        fits.iter_mut().for_each(|table| table.notes.push(caveat.into()));
    }
    let groups = page.by_group(|configs| group(page, configs));
    [opening, ladders::blocks(page), groups, Vec::from_iter(fits.map(Block::Table))].concat()
}

fn group(page: &Page, configs: &[ConfigResult]) -> Vec<Block> {
    let varies = |config: &&ConfigResult| {
        let by_length = &config.by_length;
        let (first, last) = (&by_length.points[0], &by_length.points[by_length.points.len() - 1]);
        let is_wide = last.prompt_tokens >= NARROW_LENGTHS.exp2() * first.prompt_tokens;
        is_wide || !by_length.curve.is_empty() || !by_length.joined.is_empty()
    };
    let shown: Vec<_> = configs.iter().filter(|config| !config.by_length.points.is_empty()).collect();
    if !shown.iter().any(varies) {
        return vec![];
    }
    let (lengths, group) = (&page.analysis.lengths, &configs[0].group);
    let ranges: Vec<_> = lengths.length_ranges.iter().filter(|it| &it.group == group).collect();
    let crossovers = lengths
        .crossovers
        .iter()
        .filter(|it| &it.group == group)
        .map(|it| sentences::crossover(&page.names, it));
    let cliffs = lengths.steps.iter().filter(|it| &it.group == group).map(|it| sentences::cliff(page, it));
    let mut blocks: Vec<_> = crossovers.chain(cliffs).map(Answer::paragraph).collect();
    let links: Vec<_> = lengths.cached_with_length.iter().filter(|it| &it.group == group).collect();
    blocks.extend(sentences::cache(&page.names, &links));
    blocks.push(figure::plot(page, &shown));
    let payoffs = lengths.length_payoffs.iter().filter(|it| &it.group == group);
    blocks.extend(payoffs.map(|it| sentences::payoff(&page.names, it)));
    blocks.extend(figure::break_even(page, &ranges));
    blocks.extend(by_range(page, &ranges));
    // With one point in each range, a table of the points would repeat the table of ranges.
    if shown.iter().map(|config| config.by_length.points.len()).sum::<usize>() > ranges.len() {
        blocks.extend(figure::numbers(page, &shown));
    }
    blocks
}

fn by_range(page: &Page, ranges: &[&LengthRange]) -> Option<Block> {
    let first = ranges.first()?;
    let has_several = page.has_groups() || ranges.iter().any(|range| range.config != first.config);
    let row = |range: &&LengthRange| {
        let [from, to] = [range.from, range.to].map(|tokens| thousands(tokens.into()));
        let speed = range.speed.as_ref();
        let claim = speed.filter(|it| it.speedup.ratio.interval().is_some()).map(|it| it.speedup.claim);
        let verdict = claim.map(|claim| match (claim.verdict(), claim.is_fact()) {
            (Verdict::Better, true) => "yes",
            (Verdict::Better, false) => "it may",
            (Verdict::Worse, true) | (Verdict::Same, _) => "no",
            (Verdict::Worse, false) => "it may not",
            (Verdict::CannotTell, _) => "cannot tell",
        });
        [
            ("Config", page.names.config_cell(Some(&*range.config).filter(|_| has_several))),
            ("Prompt tokens", text(if from == to { from } else { format!("{from} to {to}") })),
            ("Prompts", count(range.prompts)),
            ("Tokens per round", Unit::Tokens.cell(range.tokens_per_round.as_ref())),
            ("Cached", Unit::Share.plain_cell(range.cached_share)),
            ("Break-even", Unit::Tokens.cell(speed.and_then(|it| it.break_even.as_ref()))),
            (PER_USER_GAIN, Unit::Times.cell(speed.map(|it| &it.speedup.ratio))),
            ("Pays", verdict.map_or_else(unknown, text)),
        ]
    };
    let mut numbers = table(2, ranges.iter().map(row));
    if ranges.iter().filter_map(|it| it.tokens_per_round?.interval()).next().is_some() {
        numbers.notes.push(format!(
            "Pooled totals with {}s. Unlike the fit, they do not hold the workload fixed.",
            page.interval_name()
        ));
    }
    numbers.notes.push(speed_note(&page.names, ranges));
    Some(numbers.titled("Each range of lengths in numbers"))
}

fn speed_note(naming: &Names, ranges: &[&LengthRange]) -> String {
    let speeds = || ranges.iter().filter_map(|range| range.speed.as_ref());
    let baselines = std::collections::BTreeSet::from_iter(speeds().map(|it| naming.config(&it.baseline)));
    if baselines.is_empty() {
        return "No speed-up is claimed: that takes timings of these configs and of a baseline without speculation, at the same lengths.".into();
    }
    let verdicts = match speeds().any(|it| it.speedup.ratio.interval().is_some()) {
        true => " The intervals of speed-ups allow for noise between runs.",
        false => "",
    };
    format!(
        "Break-even is the round time over the time per token of {} in the same range.{verdicts}",
        listed(baselines, 3)
    )
}
