//! The views of the three terms, the whole model and prompt length.

use crate::model::length::Step;
use crate::model::length::crossover::Lead;
use crate::model::measure::curve::{Change, CurvePoint};
use crate::model::measure::fit::{End, Rates, Span};
use crate::model::questions::effects::InWorkload;
use crate::model::questions::length::Lengths;
use crate::model::questions::length::baseline::AgainstBaseline;
use crate::model::questions::length::cache::CacheLink;
use crate::model::questions::length::crossover::Crossover;
use crate::model::questions::length::payoff::Payoff;
use crate::model::questions::length::ranges::LengthRange;
use crate::model::questions::whole::{Coefficient, Model};
use crate::model::{Bend, ByLength, Claim, Effect, LengthPoint, Trend, Verdict};
use crate::report::reasons;

view! {
    Effect, it:
    term, group, config, drafter, verdict = it.verdict(), claim, reason = reasons::reason(it),
    remedy = reasons::remedy(it), basis, estimate, within_prompts, at_depth, cells_left_out, cells_too_short,
    span, rates, by_workload,
}
view! { InWorkload, it: workload, verdict = Trend::of(it.claim), estimate, ratio }
view! { Span, it: from, to, ratio }
view! { Rates, it: reasoning, answer, ratio }
view! { End, it: at, alpha, tokens_per_round }
view! {
    Model, it:
    coefficients, spread_between_prompts, spread_within_prompts, explained, cases, sampled, at_depth,
    at_prompt_tokens,
}
view! { Coefficient, it: term, level, group, estimate, tokens_per_round, added_tokens }
view! { ByLength, it: points, binned, shape, curve, bend, joined }
view! { LengthPoint, it: prompt, workload, prompts, prompt_tokens, tokens_per_round, stated }
view! { CurvePoint, it: prompt_tokens, value, low, high }
view! { Change, it: below, above, before, after, ratio }
view! { Bend, it: ..it.change, middle }
view! { Lengths, it: steps, crossovers, length_bend, length_ranges, length_payoffs, cached_with_length }
view! { Step, it: group, config, ..it.change }
view! { Crossover, it: group, provisional, depth_assumed, ranges }
view! { Lead, it: winner, loser, from, to, largest_ratio }
view! {
    LengthRange, it:
    group, config, from, to, prompt_tokens, prompts, tokens_per_round, cached_share, speed,
}
view! {
    AgainstBaseline, it:
    against = it.baseline, speedup = it.speedup.ratio, break_even, verdict = pace(it.speedup.claim),
}
view! { Payoff, it: group, config, below, above, meets_at, provisional = !it.claim.differs() }
view! { CacheLink, it: group, config, correlation }

fn pace(claim: Claim) -> &'static str {
    match claim.verdict() {
        Verdict::Better => "faster",
        Verdict::Worse => "slower",
        Verdict::Same | Verdict::CannotTell => "cannot_tell",
    }
}
