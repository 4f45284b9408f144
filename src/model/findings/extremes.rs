//! Acceptance too low or too high to be a working drafter on ordinary text.

use super::subject::{Subject, Suspicion};
use crate::acceptance::tokens_per_round;
use crate::dataset::flag;
use crate::model::estimate::NoInterval;
use crate::model::row::Row;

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
    let remedy = "Check that the drafter matches the target model and can read prompts of this length.";
    if level < FLOOR {
        let message = format!(
            "{} yields {level:.2} tokens per round, so almost no draft is kept. {remedy}",
            subject.name()
        );
        return Some(Suspicion { count: subject.rows().len(), weight: 1.0 / level, message });
    }
    // A lookup drafter such as n-gram, which has no fixed depth, normally finds nothing for some prompts.
    subject.config.setting?;
    let is_at_floor = |row: &Row| {
        row.kept()
            .is_some_and(|[accepted, rounds]| rounds >= FEWEST_ROUNDS && 1.0 + accepted / rounds < FLOOR)
    };
    let loss = Some(1.0 - level / subject.without(is_at_floor)?).filter(|&loss| loss >= MATTERS)?;
    let count = subject.rows().iter().filter(|row| is_at_floor(row)).count();
    let message = format!(
        "{} kept almost no draft{}. {remedy}",
        subject.some_rows(count),
        subject.with_and_without(is_at_floor)
    );
    Some(Suspicion { count, weight: loss, message })
}

pub(super) fn at_ceiling(subject: &Subject) -> Option<Suspicion> {
    // A drafter that picks its length stops when unsure, so it keeps most of what it drafts.
    let (level, depth) = (level(subject)?, subject.config.setting?);
    (level > tokens_per_round(CEILING, Some(depth))).then(|| Suspicion {
        count: subject.rows().len(),
        weight: level / (depth + 1.0),
        message: format!(
            "{} yields {level:.2} tokens per round of a possible {}. Read some outputs: loops, random prompts and NaN \
             logits all get nearly every draft kept.",
            subject.name(),
            depth as f32 + 1.0
        ),
    })
}

pub(super) fn other_traffic(subject: &Subject) -> Option<Suspicion> {
    flagged(
        subject,
        flag::OTHER_TRAFFIC,
        "Other traffic shared the server's counters",
        "Record again while the server is idle.",
    )
}

pub(super) fn looping(subject: &Subject) -> Option<Suspicion> {
    flagged(
        subject,
        flag::LOOPING,
        "The output loops",
        "Check the chat template and run those prompts again.",
    )
}

fn flagged(subject: &Subject, flag: &str, fault: &str, remedy: &str) -> Option<Suspicion> {
    let is_flagged = |row: &Row| subject.study.dataset.has_flag(row, flag);
    subject.study.has.flags.then_some(())?;
    let count = subject.rows().iter().filter(|row| is_flagged(row)).count();
    subject.suspect(count, || {
        format!("{fault} in {}{}. {remedy}", subject.some_rows(count), subject.with_and_without(is_flagged))
    })
}

pub(super) fn saturated(subject: &Subject) -> Option<Suspicion> {
    let saturated = subject.result.saturated.as_ref()?;
    let counted = saturated.tokens_per_round_without.filter(|it| it.no_interval != Some(NoInterval::Stated));
    let count = saturated.requests;
    let message = format!(
        "{} kept over 90% of the draft tokens{}. Check those outputs for loops; easy text at a shallow depth does this too.",
        subject.some_rows(count),
        subject.beside_own(counted.map(|it| it.value))
    );
    Some(Suspicion { count, weight: subject.result.saturated_share(), message })
}
