//! The verdict on each of the three terms, in words and as a table.

use std::collections::BTreeSet;

use super::cell::{count, name, text};
use super::chart::{Ink, Mark, Series};
use super::document::{Answer, Block, Table, Tone};
use super::layout::dashed_line;
use super::layout::{Page, table};
use super::numbers::{self, Unit, length, short};
use super::reasons;
use crate::dataset::Basis;
use crate::dataset::words::{counted, listed, quoted};
use crate::model::{Claim, Effect, Estimate, FEWEST_TOKENS, Over, Reason, Term, Trend};
use crate::report::names::Names;
use crate::sorting::ShortList;

impl<'a> Page<'a> {
    /// A term's fit for all configs together.
    pub fn overall(&self, term: Term) -> Option<&'a Effect> {
        self.analysis.effects.iter().find(|effect| effect.term == term && effect.config.is_none())
    }

    /// The terms that the input says nothing of, not even in stated figures.
    pub fn lacking(&self) -> impl Iterator<Item = &'a Effect> {
        let states_lengths = !self.analysis.ladders.is_empty()
            || self.drafting().any(|config| !config.by_length.joined.is_empty());
        let states_depths =
            self.drafting().any(|config| config.depth_curve.iter().filter(|it| it.measured).count() > 1);
        let is_stated =
            move |term| term == Term::PromptTokens && states_lengths || term == Term::Depth && states_depths;
        let effects = Term::ALL.into_iter().filter_map(|term| self.overall(term));
        effects.filter(move |it| it.verdict() == Trend::NoData && !is_stated(it.term))
    }

    /// A term's fit for each config, or each sweep, that has the term.
    pub fn each(&self, term: Term) -> Vec<&'a Effect> {
        let has_it = |it: &&Effect| it.term == term && it.config.is_some() && it.verdict() != Trend::NoData;
        let mut effects: Vec<_> = self.analysis.effects.iter().filter(has_it).collect();
        effects.dedup_by(|a, b| a.drafter.is_some() && (&a.group, &a.drafter) == (&b.group, &b.drafter));
        effects
    }

    /// The fit of a group's only config that has the term, else nothing.
    pub fn only_in(&self, term: Term, group: &Option<String>) -> Option<&'a Effect> {
        let effects: Vec<_> = self.each(term).into_iter().filter(|it| &it.group == group).collect();
        let first = *effects.first()?;
        // Where all agree, the firmest speaks for them.
        let firmest = effects.iter().copied().find(|it| it.claim.is_fact()).unwrap_or(first);
        effects.iter().all(|it| it.verdict() == first.verdict()).then_some(firmest)
    }
}

pub(super) fn section_id(term: Term) -> &'static str {
    match term {
        Term::PromptTokens => "prompt-length",
        Term::Segment => "segments",
        Term::Depth => "depth",
    }
}

pub(super) fn subject(term: Term) -> &'static str {
    match term {
        Term::PromptTokens => "prompt length",
        Term::Segment => "the reasoning/answer split",
        Term::Depth => "draft depth",
    }
}

pub(super) fn claim(term: Term, verdict: Trend) -> &'static str {
    match (term, verdict) {
        (Term::PromptTokens, Trend::Rises) => "Acceptance rises with prompt length",
        (Term::PromptTokens, Trend::Falls) => "Acceptance falls with prompt length",
        (Term::PromptTokens, Trend::Flat) => "Acceptance holds steady across prompt lengths",
        (Term::PromptTokens, _) => "Cannot tell whether prompt length matters",
        (Term::Segment, Trend::Rises) => "Answers draft better than reasoning",
        (Term::Segment, Trend::Falls) => "Reasoning drafts better than answers",
        (Term::Segment, Trend::Flat) => "Reasoning and answers draft equally well",
        (Term::Segment, _) => "Cannot tell whether reasoning and answers differ",
        (Term::Depth, Trend::Rises) => "Deeper drafts keep each token more often",
        (Term::Depth, Trend::Falls) => "Deeper drafts keep each token less often",
        (Term::Depth, Trend::Flat) => "A draft token fares about the same at every depth",
        (Term::Depth, _) => "Cannot tell whether depth changes a draft token's chances",
    }
}

/// Whether a fit rises or falls by its own interval only.
pub(super) fn is_hint(effect: &Effect) -> bool {
    effect.claim.is_hint() && !is_split(effect)
}

/// What a fit says, with "may" where it is a hint.
pub(super) fn claim_of(effect: &Effect) -> &'static str {
    match (effect.term, effect.claim.is_fact()) {
        _ if is_hint(effect) => hint(effect.term, effect.verdict() == Trend::Rises),
        _ if !is_split(effect) => claim(effect.term, effect.verdict()),
        (Term::PromptTokens, true) => "The effect of prompt length depends on the workload",
        (Term::PromptTokens, false) => "The effect of prompt length may depend on the workload",
        (Term::Segment, true) => "Whether reasoning or answers draft better depends on the workload",
        (Term::Segment, false) => "Whether reasoning or answers draft better may depend on the workload",
        (Term::Depth, true) => "The effect of depth on a draft token depends on the workload",
        (Term::Depth, false) => "The effect of depth on a draft token may depend on the workload",
    }
}

/// Opposite effects in two workloads leave none overall.
fn is_split(effect: &Effect) -> bool {
    effect.reason == Reason::Opposite
}

pub(super) fn hint(term: Term, rises: bool) -> &'static str {
    match (term, rises) {
        (Term::PromptTokens, true) => "Acceptance may rise with prompt length",
        (Term::PromptTokens, false) => "Acceptance may fall with prompt length",
        (Term::Segment, true) => "Answers may draft better than reasoning",
        (Term::Segment, false) => "Reasoning may draft better than answers",
        (Term::Depth, true) => "Deeper drafts may keep each token more often",
        (Term::Depth, false) => "Deeper drafts may keep each token less often",
    }
}

pub(super) fn basis_words(basis: Basis) -> &'static str {
    match basis {
        Basis::Counted => "counted",
        Basis::Estimated => "estimated from stream timing",
        Basis::Inferred => "inferred from token mixes",
    }
}

/// The term's line for the first screen, unless the input lacks the term.
pub(super) fn answer(page: &Page, term: Term) -> Option<Answer> {
    answer_with(page, term, "")
}

/// As [`answer`], with a clause added to its last sentence.
pub(super) fn answer_with(page: &Page, term: Term, clause: &str) -> Option<Answer> {
    let effect = page.overall(term).filter(|effect| effect.verdict() != Trend::NoData)?;
    let (exceptions, strongest) = exceptions(page, effect);
    let tone = Tone::of(if strongest.is_fact() { strongest } else { effect.claim });
    let opposed = match (effect.opposes_pooled, term) {
        (true, Term::Segment) => {
            "; plain totals go the other way, since they favour long outputs and long drafts"
        }
        (true, _) => "; plain totals go the other way, since they mix workloads or configs",
        (false, _) => "",
    };
    let found = match is_split(effect) {
        true => format!("{}, tokens per round changes by {}", range_words(term), other_workloads(effect)),
        false => {
            let others = Some(other_workloads(effect)).filter(|it| !it.is_empty());
            let others =
                others.map_or(String::new(), |it| format!("; by workload the change may differ: {it}"));
            figures(page, effect) + opposed + &others + &exceptions
        }
    };
    let (detail, remedy) = (format!("{found}{clause}."), reasons::remedy(effect).map(String::from));
    Some(Answer { tone, claim: claim_of(effect).into(), detail, remedy, section: section_id(term) })
}

fn range_words(term: Term) -> &'static str {
    match term {
        Term::PromptTokens => "from the shortest prompt to the longest",
        Term::Segment => "from reasoning to answer",
        Term::Depth => "against a chance that is the same at every depth",
    }
}

/// The workloads that rise or fall where the whole does not, the two extremes first.
fn other_workloads(effect: &Effect) -> String {
    let differs = |verdict| verdict != effect.verdict() && matches!(verdict, Trend::Rises | Trend::Falls);
    let mut others = Vec::from_iter(effect.by_workload.iter().filter(|it| differs(Trend::of(it.claim))));
    others.order_by(|a, b| b.ratio.value.total_cmp(&a.ratio.value));
    others.get_mut(1..).into_iter().for_each(<[_]>::reverse);
    listed(others.iter().map(|it| format!("{} on {}", Unit::Change.full(&it.ratio), quoted(&it.workload))), 2)
}

fn figures(page: &Page, effect: &Effect) -> String {
    if let Some(rates) = effect.rates.filter(|it| it.ratio.interval().is_some()) {
        let [reasoning, answer] = [rates.reasoning, rates.answer].map(|it| Unit::Share.plain(it));
        let change = page.change(&rates.ratio);
        return format!(
            "a typical prompt keeps {reasoning} of its draft tokens while reasoning and {answer} while answering ({change})"
        );
    }
    let (Some(span), Some(slope)) = (effect.span, effect.estimate) else { return reasons::reason(effect) };
    let Some(_) = slope.interval() else { return reasons::reason(effect) };
    let change = page.change(&span.ratio);
    let [from, to] = [span.from, span.to].map(|end| Unit::Tokens.plain(end.tokens_per_round));
    let (start, end) = (span.from.at, span.to.at);
    let depths: Vec<_> = page.drafting().map(|config| config.depth_setting).collect();
    let depth = effect.at_depth.filter(|_| depths.windows(2).any(|pair| pair[0] != pair[1]));
    let typical = format!(
        "{}a typical prompt",
        depth.map_or(String::new(), |depth| format!("at depth {}, ", short(depth.round())))
    );
    let basis = match page.drafting().filter_map(|config| config.segment_basis).min() {
        _ if effect.basis == Basis::Counted && effect.term != Term::Segment => String::new(),
        _ if effect.basis == Basis::Counted => "; rounds counted in each".into(),
        counted
            if effect.basis == Basis::Estimated
                && (effect.term != Term::Segment || counted == Some(Basis::Counted)) =>
        {
            "; from estimated counts".into()
        }
        _ => format!("; {}", basis_words(effect.basis)),
    };
    match effect.term {
        Term::PromptTokens if effect.verdict() == Trend::CannotTell => format!(
            "from {} to {} tokens, the change in tokens per round could be anything from {} ({})",
            length(start),
            length(end),
            Unit::Change.interval(&span.ratio).unwrap_or_default(),
            numbers::units(&slope),
        ),
        Term::PromptTokens => {
            format!(
                "{typical} yields {from} tokens per round at {} tokens and {to} at {} ({change}{basis})",
                length(start),
                length(end)
            )
        }
        Term::Segment if effect.basis == Basis::Inferred => format!(
            "requests point to {from} tokens per round if all reasoning and {to} if all answer ({change}{basis}), but {}",
            reasons::reason(effect)
        ),
        Term::Segment => format!(
            "{typical} yields {from} tokens per round while reasoning and {to} while answering ({change}{basis})"
        ),
        Term::Depth => format!(
            "a draft token that is reached is kept {:.0}% of the time at depth {} and {:.0}% at depth {}, which changes tokens per round at depth {} by {} ({})",
            100.0 * span.from.alpha,
            short(start),
            100.0 * span.to.alpha,
            short(end),
            short(end),
            Unit::Change.value(&span.ratio),
            page.support(Unit::Change, &span.ratio),
        ),
    }
}

/// Names the configs whose own verdict firmly contradicts the one for all together, with the strongest claim of one that rises or falls.
fn exceptions(page: &Page, overall: &Effect) -> (String, Claim) {
    let each = page.each(overall.term);
    let mut differs = Claim::OPEN;
    let verdicts = [(Trend::Falls, "falls"), (Trend::Rises, "rises"), (Trend::Flat, "is flat")];
    // A few of many fits say little of the whole.
    let others =
        verdicts.into_iter().filter(|it| it.0 != overall.verdict()).filter_map(|(verdict, words)| {
            let those: Vec<_> = each.iter().filter(|it| it.verdict() == verdict && !is_hint(it)).collect();
            if those.len() * 10 > each.len() {
                differs = Claim::any(those.iter().map(|it| it.claim).chain([differs]));
            }
            (those.len() * 10 > each.len()).then(|| match &those[..] {
                [only] => format!("{words} for {}", label(&page.names, only)),
                _ => format!("{words} for {} of {}", those.len(), counted(each.len(), "config")),
            })
        });
    let others = listed(others, 3);
    (if others.is_empty() { others } else { format!("; taken alone, the trend {others}") }, differs)
}

fn own_label(naming: &Names, effect: &Effect) -> Option<String> {
    effect
        .drafter
        .as_deref()
        .map(|it| naming.drafter(it))
        .or(effect.config.as_deref().map(|it| naming.config(it)))
}

fn label(naming: &Names, effect: &Effect) -> String {
    own_label(naming, effect).unwrap_or_default() + &naming.in_group(&effect.group)
}

/// The two values that a term's sentence quotes, for the figure that goes with it.
pub(super) fn quoted_series(page: &Page, term: Term) -> Option<Series> {
    let effect = page.overall(term).filter(|it| it.rates.is_none() && !is_split(it))?;
    let span = effect.span.filter(|it| it.ratio.interval().is_some())?;
    let name = effect
        .at_depth
        .map_or("typical prompt".into(), |depth| format!("typical prompt at depth {}", short(depth.round())));
    let marked = |value| Mark {
        value,
        tentative: true,
        tooltip: format!("{name}, as fitted: {}", Unit::Tokens.plain(value)),
        ..Mark::default()
    };
    let marks = [span.from, span.to].map(|end| (end.at, marked(end.tokens_per_round)));
    Some(dashed_line(&name, Ink::Neutral, marks.into()))
}

pub(super) const QUOTED_SERIES: &str =
    "The dashed line joins the two fitted values that the text quotes, of all configs together.";

/// The verdict as a paragraph, and each config's and each workload's fit as a table.
pub(super) fn blocks(page: &Page, term: Term) -> (Vec<Block>, Option<Table>) {
    let (Some(overall), Some(answer)) = (page.overall(term), answer(page, term)) else {
        return Default::default();
    };
    let mut opening = vec![answer.paragraph()];
    if overall.cells_left_out > 0 {
        opening.push(Block::Caution(format!(
            "The fit for all configs together leaves out {}, whose depth is known differently or whose segments have a weaker basis.",
            counted(overall.cells_left_out, "measurement")
        )));
    }
    if overall.cells_too_short > 0 && overall.estimate.is_some() && term == Term::Segment {
        opening.push(Block::Paragraph(format!(
            "The fits leave out {} of under {FEWEST_TOKENS} tokens, where a short draft would pass for a miss. The totals include them.",
            counted(overall.cells_too_short, "segment")
        )));
    }
    let each = page.each(term);
    let effects: Vec<_> = if each.len() > 1 { [vec![overall], each].concat() } else { vec![overall] };
    if effects.iter().all(|effect| effect.estimate.is_none()) {
        return (opening, None);
    }
    let (change, slope) = match term {
        Term::PromptTokens => ("Shortest to longest prompt", "Logit α per doubling"),
        Term::Segment => ("Reasoning to answer", "Change in logit α"),
        Term::Depth => ("Against an unchanged α", "Logit α per draft token"),
    };
    let units = match effects.iter().find_map(|effect| effect.estimate).map(|it| it.over) {
        Some(Over::Clusters) => "Clusters",
        Some(Over::Totals) => "Totals",
        _ => "Prompts",
    };
    let words = |verdict, is_hint| match verdict {
        Trend::Rises if is_hint => "may rise",
        Trend::Falls if is_hint => "may fall",
        Trend::Rises => "rises",
        Trend::Falls => "falls",
        Trend::Flat => "flat",
        Trend::CannotTell | Trend::NoData => "cannot tell",
    };
    let row = |effect: &Effect,
               workload: Option<&str>,
               verdict,
               estimate: Option<Estimate>,
               ratio: Option<Estimate>| {
        [
            ("Group", page.names.group_cell(effect.group.as_deref())),
            ("Config", text(own_label(&page.names, effect).unwrap_or("All together".into()))),
            ("Workload", name(workload)),
            ("Verdict", text(verdict)),
            (units, count(estimate.map(|it| it.units))),
            (change, Unit::Change.cell(ratio.as_ref())),
            (slope, Unit::Logit.cell(estimate.as_ref())),
        ]
    };
    let of_configs =
        effects.iter().map(|it| row(it, None, words(it.verdict(), is_hint(it)), it.estimate, it.ratio()));
    let of_workloads = overall.by_workload.iter().map(|it| {
        row(
            overall,
            Some(&it.workload),
            words(Trend::of(it.claim), it.claim.is_hint()),
            Some(it.estimate),
            Some(it.ratio),
        )
    });
    let mut fits = table(4, of_configs.chain(of_workloads));
    let measure = if overall.rates.is_some() { "the acceptance rate" } else { "tokens per round" };
    let how = if overall.within_prompts {
        "Each prompt is compared with itself"
    } else {
        "Different prompts are compared, so this is an association"
    };
    fits.notes.push(format!(
        "{how}; workload, config and the other terms are held fixed. Percentages are of {measure}, and α is the chance that a draft token is kept." ));
    let refusals =
        BTreeSet::from_iter(effects.iter().filter(|it| it.estimate.is_none()).map(|it| reasons::reason(it)));
    fits.notes.extend(refusals.iter().take(3).map(|reason| format!("Where no figure is given, {reason}.")));
    let title = if overall.by_workload.is_empty() {
        "The fit for each config"
    } else {
        "The fit for each config and workload"
    };
    (opening, Some(Table { title: title.into(), is_detail: true, ..fits }))
}
