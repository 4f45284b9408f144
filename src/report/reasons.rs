//! Why a term has its verdict, and what to measure where it has none.

use crate::dataset::words::{counted, listed, quoted, thousands};
use crate::dataset::{Basis, FEWEST_UNITS};
use crate::model::measure::no_fit::{Confounding, KindOfPrompt};
use crate::model::{Effect, FEWEST_TOKENS, NoFit, Over, Reason, Term, Trend};

/// A clause, without a capital or a full stop.
pub(super) fn reason(effect: &Effect) -> String {
    match &effect.reason {
        Reason::Refused(why) => return refusal(effect.term, why),
        Reason::Interval => match effect.verdict() {
            Trend::Flat => "the whole interval moves tokens per round by under 5% over the measured range",
            Trend::Rises => "the whole interval lies above zero",
            Trend::Falls => "the whole interval lies below zero",
            Trend::CannotTell | Trend::NoData => "the interval holds both no change and a change that would matter",
        },
        Reason::NoSpread => "the prompts agree exactly, which leaves no spread to judge by",
        Reason::FlatOnAverage => "it is flat on average, but not in every workload",
        Reason::Opposite => "it rises in one workload and falls in another",
        Reason::OnlyAssociation => {
            "it is only an association between requests, and prompts that reason for longer may differ in other ways"
        }
    }
    .into()
}

pub(super) fn remedy(effect: &Effect) -> Option<&'static str> {
    Some(match &effect.reason {
        Reason::Opposite => return None,
        Reason::Interval if effect.verdict() != Trend::CannotTell => return None,
        Reason::Interval | Reason::NoSpread => to_measure(effect.term, false),
        Reason::FlatOnAverage => "Go by each workload's own figure.",
        Reason::Refused(NoFit::NoCounts) => "Record `accepted` for each request, with `rounds` or `depth`.",
        Reason::Refused(NoFit::ShortSegments(_)) => "Run prompts that have longer answers.",
        Reason::Refused(NoFit::Constant(share)) if effect.basis == Basis::Inferred => {
            to_measure(effect.term, *share == 1.0)
        }
        Reason::Refused(why) if effect.basis != Basis::Inferred => to_measure(effect.term, why.lacks_data()),
        Reason::Refused(_) | Reason::OnlyAssociation => "Record the counts of each request by `segment`.",
    })
}

fn refusal(term: Term, why: &NoFit) -> String {
    match why {
        NoFit::NothingDrafted => "nothing was drafted".into(),
        NoFit::NoCounts => "the input has no counts of rounds and accepted tokens".into(),
        NoFit::OnlyTotals => "the input has totals, not single prompts".into(),
        NoFit::Absent => match term {
            Term::PromptTokens => "the input has no prompt lengths",
            Term::Segment => "the input does not split counts into reasoning and answer",
            Term::Depth => "the input has no fixed draft depth",
        }
        .into(),
        NoFit::Constant(value) => constant(term, *value),
        NoFit::TooFew { units, over } => {
            format!("the fit would rest on {}, and an interval needs {FEWEST_UNITS}", counted(*units, noun(*over)))
        }
        NoFit::OneValueEach => match term {
            Term::PromptTokens => "each config ran at one prompt length, so the two cannot be distinguished",
            Term::Segment => "each config has only one of the two segments",
            Term::Depth => "each drafter ran at one depth (a `drafter` column says which configs belong together)",
        }
        .into(),
        NoFit::Confounded(Some(cause)) => confounding(cause),
        NoFit::Confounded(None) => "it changes together with the workload".into(),
        NoFit::AlikeLengths { low, high } => format!("the prompts are too alike in length ({} tokens)", lengths(*low, *high)),
        NoFit::FewDecide { effective, units, over, cause } => {
            let cause = cause.as_ref().map(|it| format!("{}, and once that is allowed for, ", confounding(it)));
            let (few, all) = (effective.floor().max(1.0), counted(*units, noun(*over)));
            format!("{}about {few:.0} of the {all} would decide the slope", cause.unwrap_or_default())
        }
        NoFit::ShortSegments(count) => format!(
            "too few prompts are left without the {} of under {FEWEST_TOKENS} tokens, in which a short draft would pass for a miss",
            counted(*count, "segment")
        ),
        NoFit::SteadyMix => "only token counts are known for each segment, and their mix barely varies within a config".into(),
        NoFit::MixGoesWithControls => "the mix of reasoning and answer tokens is correlated with the workload or the prompt length".into(),
        NoFit::MixVariesInFew(units) => format!("the mix of reasoning and answer tokens varies in too few of the {units} prompts"),
        NoFit::ImpossibleSplit => "the token mixes imply an impossible tokens per round, so more than the mix differs between requests".into(),
    }
}

fn confounding(Confounding { tags, kinds, is_partial }: &Confounding) -> String {
    let described = |KindOfPrompt { name, lengths: (low, high) }: &KindOfPrompt| {
        format!("{} {}", quoted(name), lengths(*low, *high))
    };
    let cause =
        if tags.is_empty() { "the workload".into() } else { listed(tags.iter().map(|tag| quoted(tag)), 3) };
    let partly = if *is_partial { " partly" } else { "" };
    format!(
        "prompt length is{partly} correlated with {cause} (in tokens: {})",
        listed(kinds.iter().map(described), 3)
    )
}

fn to_measure(term: Term, lacks_data: bool) -> &'static str {
    match (term, lacks_data) {
        (Term::PromptTokens, true) => {
            "Record `prompt_tokens` for 16 or more prompts that span a tenfold range of lengths."
        }
        (Term::PromptTokens, false) => {
            "Run more prompts of one workload, spread over a tenfold range of lengths."
        }
        (Term::Segment, true) => "Record the counts of each request by `segment`, on a model that reasons.",
        (Term::Segment, false) => "Keep both segments in one config, and run more prompts to their answer.",
        (Term::Depth, true) => "Run the same prompts at a second depth.",
        (Term::Depth, false) => "Run one drafter at each depth on the same 10 or more prompts.",
    }
}

fn noun(over: Over) -> &'static str {
    match over {
        Over::Prompts | Over::Requests => "prompt",
        Over::Clusters => "cluster",
        _ => "total",
    }
}

fn constant(term: Term, value: f64) -> String {
    match term {
        Term::PromptTokens => format!("every prompt has {} tokens", lengths(value, value)),
        Term::Segment if value == 0.0 => "no request reached its answer".into(),
        Term::Segment => "no request had reasoning".into(),
        Term::Depth => format!("only depth {} was run", value as f32),
    }
}

fn lengths(low: f64, high: f64) -> String {
    let [low, high] = [low, high].map(|doublings| thousands(doublings.exp2().round() as u64));
    if low == high { low } else { format!("{low} to {high}") }
}
