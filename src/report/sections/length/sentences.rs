//! What the prompt-length section says in words.

use crate::dataset::words::{counted, listed, thousands};
use crate::model::length::{CacheLink, Crossover, LengthRange, Payoff, Step};
use crate::model::{Bend, Claim, Term, Trend};
use crate::report::document::{Answer, Block, Tone};
use crate::report::layout::Page;
use crate::report::names::Names;
use crate::report::numbers::{Unit, length};
use crate::report::terms;

pub(super) fn bends(is_fact: bool) -> &'static str {
    if is_fact {
        "Acceptance follows a curve over prompt length"
    } else {
        "Acceptance may follow a curve over prompt length"
    }
}

fn answer(tone: Tone, claim: String, detail: String) -> Answer {
    Answer { tone, claim, detail, remedy: None, section: terms::section_id(Term::PromptTokens) }
}

/// Two lengths, in full where their short forms would read alike.
fn ends(from: u32, to: u32) -> [String; 2] {
    let short = [from, to].map(|tokens| length(tokens.into()));
    if short[0] == short[1] { [from, to].map(|tokens| thousands(tokens.into())) } else { short }
}

pub(super) fn between(from: u32, to: u32) -> String {
    format!("between {}", ends(from, to).join(" and "))
}

/// The trend of all configs together: by the bent curve if there is one, else by the straight line.
pub(super) fn trend(page: &Page) -> Option<Answer> {
    let bend = page.analysis.lengths.length_bend.map(|it| bent(page, &it));
    let has_fit = page.overall(Term::PromptTokens).is_some_and(|it| it.estimate.is_some());
    let joined = || joined(page).filter(|_| !has_fit);
    bend.or_else(joined).or_else(|| terms::answer(page, Term::PromptTokens))
}

fn bent(page: &Page, Bend { change, middle }: &Bend) -> Answer {
    let ends_hold_it =
        middle.low <= change.before.max(change.after) && middle.high >= change.before.min(change.after);
    // A curve that goes one way is a trend, as sure as its bend or its two ends make it.
    let has_trend = ends_hold_it && change.direction.differs();
    let (claim, rises) = (Claim::any([change.claim, change.direction]), change.direction.is_up());
    let words = match (has_trend, claim.is_fact()) {
        (true, false) => terms::hint(Term::PromptTokens, rises),
        (true, true) => terms::claim(Term::PromptTokens, if rises { Trend::Rises } else { Trend::Falls }),
        (false, is_fact) => bends(is_fact),
    };
    let [first, second, last] = [change.before, middle.value, change.after].map(|it| Unit::Tokens.plain(it));
    let [from, to] = ends(change.below, change.above);
    let curve = if page.drafting().count() > 1 { "curve of all configs together" } else { "fitted curve" };
    let detail = format!(
        "the {curve} bends, from {first} tokens per round at {from} tokens through {second} at {} to {last} at {to} ({}).",
        length(middle.prompt_tokens),
        page.change(&change.ratio)
    );
    answer(Tone::of(claim), words.into(), detail)
}

/// The values at the two ends, for the config that moves most, where nothing can be fitted.
fn joined(page: &Page) -> Option<Answer> {
    let lines = page
        .drafting()
        .filter_map(|it| Some((it, [it.by_length.joined.first()?, it.by_length.joined.last()?])));
    let moved =
        |[a, b]: [&crate::model::LengthPoint; 2]| (b.tokens_per_round / a.tokens_per_round).ln().abs();
    let (config, ends) = lines.max_by(|a, b| moved(a.1).total_cmp(&moved(b.1)))?;
    let [first, last] = ends.map(|it| Unit::Tokens.plain(it.tokens_per_round));
    let [from, to] = ends.map(|it| length(it.prompt_tokens));
    let detail = format!(
        "{} yields {first} tokens per round at {from} tokens and {last} at {to}, {}. Record counts for 5 or more prompts at each length.",
        config.called(&page.names),
        if ends[0].stated { "as stated" } else { "with no interval" }
    );
    Some(answer(Tone::CannotTell, terms::claim(Term::PromptTokens, Trend::CannotTell).into(), detail))
}

pub(super) fn crossover_title(crossover: &Crossover) -> String {
    let verb = if crossover.claim.is_fact() { "cross" } else { "appear to cross" };
    match &crossover.ranges[..] {
        [first, second] => format!("The curves {verb} {} tokens", between(first.to, second.from)),
        ranges => format!("The curves {verb} {}", counted(ranges.len() - 1, "time")),
    }
}

pub(super) fn crossover(naming: &Names, crossover: &Crossover) -> Answer {
    let leads = crossover.ranges.iter().enumerate().map(|(index, lead)| {
        let [from, to] = ends(lead.from, lead.to);
        let range = if lead.from == lead.to {
            format!("at {}", length(lead.to.into()))
        } else {
            format!("from {from} to {to}")
        };
        let verb = if index == 0 { " yields more tokens per round" } else { "" };
        let unit = if index == 0 { " prompt tokens" } else { "" };
        let most = if lead.from == lead.to { "" } else { "up to " };
        format!(
            "{}{verb} {range}{unit} ({most}{:+.0}%)",
            naming.config(&lead.winner),
            100.0 * (lead.largest_ratio - 1.0)
        )
    });
    let (tone, claim, basis) = match crossover.provisional {
        true => (
            Tone::Caution,
            "The better config appears to depend on prompt length",
            "; provisional, as stated without intervals",
        ),
        false if !crossover.claim.is_fact() => {
            (Tone::CannotTell, "The better config may depend on prompt length", "")
        }
        false => (Tone::of(crossover.claim), "The better config depends on prompt length", ""),
    };
    let group = crossover.group.as_deref().map_or(String::new(), |it| format!("{}, ", naming.place(it)));
    let depth = if crossover.depth_assumed { ", if their depths are equal" } else { "" };
    answer(tone, claim.into(), format!("{group}{}{depth}{basis}.", listed(leads, 4)))
}

pub(super) fn steepest<'s>(steps: impl Iterator<Item = &'s Step>) -> Option<&'s Step> {
    let size = |step: &Step| step.change.ratio.value.ln().abs();
    steps.max_by(|a, b| {
        a.change.claim.is_fact().cmp(&b.change.claim.is_fact()).then(size(a).total_cmp(&size(b)))
    })
}

pub(super) fn cliff_title(Step { change, .. }: &Step) -> String {
    let verb = match (change.ratio.value < 1.0, change.claim.is_fact()) {
        (true, true) => "drops",
        (true, false) => "may drop",
        (false, true) => "rises",
        (false, false) => "may rise",
    };
    format!("Acceptance {verb} sharply {} tokens", between(change.below, change.above))
}

pub(super) fn cliff(page: &Page, step: &Step) -> Answer {
    let change = &step.change;
    let detail = format!(
        "{} goes from {} to {} tokens per round ({}).",
        page.names.config_in(&step.config, step.group.as_deref()),
        Unit::Tokens.plain(change.before),
        Unit::Tokens.plain(change.after),
        page.change(&change.ratio)
    );
    answer(Tone::of(change.claim), cliff_title(step), detail)
}

pub(super) fn moves(link: &CacheLink) -> &'static str {
    if link.correlation > 0.0 { "rises" } else { "falls" }
}

pub(super) fn cache(naming: &Names, links: &[&CacheLink]) -> Option<Block> {
    links.first()?;
    let each = links.iter().map(|it| {
        format!("{} for {} (correlation {:.2})", moves(it), naming.config(&it.config), it.correlation.abs())
    });
    Some(Block::Caution(format!(
        "As prompts get longer, their cached share {}. What changes with length is then an association: the cause may be the length or the cache. Run the same prompts with the cache off to distinguish them.",
        listed(each, 3)
    )))
}

pub(super) fn payoff(naming: &Names, payoff: &Payoff) -> Block {
    Block::Paragraph(format!(
        "{} {} paying {} tokens: its tokens per round meets break-even at about {}, by interpolation.{}",
        naming.config(&payoff.config),
        if payoff.claim.is_fact() { "stops" } else { "appears to stop" },
        between(payoff.below, payoff.above),
        length(payoff.meets_at.into()),
        if !payoff.claim.differs() {
            " No interval shows it to be slower than the baseline beyond that."
        } else {
            ""
        }
    ))
}

pub(super) fn payoff_title(payoffs: &[&Payoff], ranges: &[&LengthRange]) -> String {
    let claims = Vec::from_iter(ranges.iter().filter_map(|it| Some(it.speed.as_ref()?.speedup.claim)));
    let count =
        |side: fn(Claim) -> bool| claims.iter().filter(|&&claim| claim.is_fact() && side(claim)).count();
    let (faster, slower, timed) = (count(Claim::is_up), count(Claim::is_down), claims.len());
    let is_fact = payoffs.iter().all(|it| it.claim.is_fact());
    match payoffs {
        [only] if ranges.iter().all(|it| it.config == only.config) => {
            format!(
                "The speed-up {} {} tokens",
                if is_fact { "ends" } else { "appears to end" },
                between(only.below, only.above)
            )
        }
        [_, ..] => {
            let verb = if is_fact { "runs" } else { "appears to run" };
            format!("The speed-up of {} {verb} out at long prompts", counted(payoffs.len(), "config"))
        }
        [] if faster == timed => "Speculation pays at every length that was timed".into(),
        [] if slower == timed => "Speculation is slower at every length that was timed".into(),
        [] if slower > 0 => {
            format!("Speculation is clearly slower at {slower} of the {timed} points that were timed")
        }
        [] if faster > 0 => {
            format!("Speculation clearly pays at {faster} of the {timed} points that were timed")
        }
        [] => "Cannot tell at any one length whether speculation pays".into(),
    }
}
