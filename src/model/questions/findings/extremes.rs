//! Acceptance too low or too high to be a working drafter on ordinary text.

use super::kind::Kind;
use super::subject::{Subject, Suspicion};
use crate::acceptance::tokens_per_round;
use crate::dataset::flag;
use crate::model::measure::moments;
use crate::model::measure::row::Row;

/// In tokens per round.
const FLOOR: f64 = 1.1;
/// An alpha, so that one limit serves every depth.
const CEILING: f64 = 0.96;
/// A shorter request can keep nothing by chance.
const FEWEST_ROUNDS: f64 = 20.0;
/// Single requests at the floor are reported when they lower the config's figure by this share.
const MATTERS: f64 = 0.05;

fn level(subject: &Subject) -> Option<f64> {
    Some(subject.result.levels.tokens_per_round.filter(|_| !subject.config.is_baseline)?.value)
}

pub(super) fn at_floor(subject: &Subject) -> Option<Suspicion> {
    let level = level(subject)?;
    if level < FLOOR {
        return Some(Suspicion { count: subject.rows().len(), weight: 1.0 / level, kind: Kind::AtFloor });
    }
    // A lookup drafter such as n-gram, which has no fixed depth, normally finds nothing for some prompts.
    subject.config.setting?;
    let is_at_floor = |row: &Row| {
        row.kept()
            .is_some_and(|[accepted, rounds]| rounds >= FEWEST_ROUNDS && 1.0 + accepted / rounds < FLOOR)
    };
    let loss = Some(1.0 - level / subject.without(is_at_floor)?).filter(|&loss| loss >= MATTERS)?;
    let count = subject.rows().iter().filter(|row| is_at_floor(row)).count();
    Some(Suspicion { count, weight: loss, kind: Kind::SomeAtFloor { without: subject.without(is_at_floor) } })
}

pub(super) fn at_ceiling(subject: &Subject) -> Option<Suspicion> {
    // A drafter that picks its length stops when unsure, so it keeps most of what it drafts.
    let (level, depth) = (level(subject)?, subject.config.setting?);
    (level > tokens_per_round(CEILING, Some(depth))).then(|| Suspicion {
        count: subject.rows().len(),
        weight: level / (depth + 1.0),
        kind: Kind::AtCeiling,
    })
}

pub(super) fn other_traffic(subject: &Subject) -> Option<Suspicion> {
    flagged(subject, flag::OTHER_TRAFFIC, |without| Kind::OtherTraffic { without })
}

pub(super) fn rounded_counters(subject: &Subject) -> Option<Suspicion> {
    flagged(subject, flag::ROUNDED, |_| Kind::RoundedCounters)
}

/// Tokens per round is of the rounds that there were, so it does not show a drafter that has stopped.
pub(super) fn stopped_drafting(subject: &Subject) -> Option<Suspicion> {
    const FEWEST_INTERVALS: usize = 3;
    (subject.config.idle >= FEWEST_INTERVALS && !subject.config.is_baseline).then_some(())?;
    let mut rows =
        Vec::from_iter(moments::times(subject.study, subject.rows())?.into_iter().zip(subject.rows()));
    rows.sort_by_key(|(time, _)| *time);
    let end = rows.last()?.0;
    // Without a count of its output it may have been idle for a while, as at night. That leaves the latest spell.
    let mut spells = rows.chunk_by(|a, b| a.1.drafted_nothing() == b.1.drafted_nothing()).filter(|spell| {
        let (first, last) = (spell[0].1, spell[spell.len() - 1].0);
        first.drafted_nothing()
            && spell.len() >= FEWEST_INTERVALS
            && (first.output_tokens.is_some() || last == end)
    });
    let latest = spells.next_back()?;
    subject.suspect(latest.len(), || Kind::StoppedDrafting {
        from: latest[0].0,
        is_over: latest[latest.len() - 1].0 < end,
    })
}

pub(super) fn looping(subject: &Subject) -> Option<Suspicion> {
    flagged(subject, flag::LOOPING, |without| Kind::Looping { without })
}

fn flagged(subject: &Subject, flag: &str, kind: fn(Option<f64>) -> Kind) -> Option<Suspicion> {
    let is_flagged = |row: &Row| subject.study.dataset.has_flag(row, flag);
    subject.study.has.flags.then_some(())?;
    let count = subject.rows().iter().filter(|row| is_flagged(row)).count();
    subject.suspect(count, || kind(subject.without(is_flagged)))
}

pub(super) fn saturated(subject: &Subject) -> Option<Suspicion> {
    let saturated = subject.result.saturated.as_ref()?;
    Some(Suspicion {
        count: saturated.requests,
        weight: subject.result.saturated_share(),
        kind: Kind::Saturated,
    })
}
