//! Divides a lone request's counts between reasoning and answer, by the timing of its stream.

use super::timing::Timing;
use crate::dataset::{Basis, Details, Observation, Segment};

/// A round may stream nothing (a control token, half a character), so a few events may be missing.
const EVENT_TOLERANCE: f64 = 0.05;
/// What the ends of a stream and the boundary between its segments can account for.
const SLACK_ROUNDS: f64 = 2.0;
/// How far the two estimates of a segment's rounds may differ before that is reported.
pub(super) const ESTIMATOR_TOLERANCE: f64 = 0.15;

pub(super) enum Split {
    /// The output is all of one segment.
    Single(Segment),
    Two {
        rows: Box<[Observation; 2]>,
        estimators_disagree: bool,
    },
    /// Events are not rounds, so their timing says nothing of rounds.
    EventsMerged,
    /// The request has both segments, but no timing that fits its counts.
    NoTiming,
    /// The tokens of each segment are not stated.
    Unknown,
}

fn nearly_agree(events: f64, rounds: u64) -> bool {
    (events - rounds as f64).abs() <= SLACK_ROUNDS.max(EVENT_TOLERANCE * rounds as f64)
}

/// The first event carries the token from prefill, and each later one a round.
pub(super) fn events_are_rounds(timing: &Timing, rounds: u64) -> Option<bool> {
    timing.events.map(|events| nearly_agree(events as f64 - 1.0, rounds))
}

fn first_share([first, second]: [f64; 2]) -> f64 {
    first / (first + second)
}

pub(super) fn split(whole: &Observation, timing: &Timing) -> Split {
    let (Some(rounds), Some(output), Some(reasoning)) =
        (whole.rounds.get(), whole.output_tokens.get(), whole.details().reasoning_tokens)
    else {
        return Split::Unknown;
    };
    let tokens = match (reasoning, output.checked_sub(reasoning)) {
        (_, None) | (0, Some(0)) => return Split::Unknown,
        (0, _) => return Split::Single(Segment::Answer),
        (_, Some(0)) => return Split::Single(Segment::Reasoning),
        // Prefill, not a round, produced the first token.
        (_, Some(answer)) => [reasoning as f64 - 1.0, answer as f64],
    };
    if events_are_rounds(timing, rounds) == Some(false) {
        return Split::EventsMerged;
    }
    // Both estimates are rescaled to the server's rounds, so each is only a share. In the second, rounds
    // are tokens / (tokens per second × round time), and the round time cancels.
    let by_events = timing.segment_events.filter(|it| nearly_agree(it[0] + it[1], rounds)).map(first_share);
    let by_speed = timing.tokens_per_s.map(|it| first_share([tokens[0] / it[0], tokens[1] / it[1]]));
    let Some(of_rounds) = by_events.or(by_speed).filter(|_| !timing.interleaved) else {
        return Split::NoTiming;
    };
    let estimators_disagree = by_speed.is_some_and(|other| {
        let smaller_segment = of_rounds.min(1.0 - of_rounds);
        (other - of_rounds).abs() > (ESTIMATOR_TOLERANCE * smaller_segment).max(SLACK_ROUNDS / rounds as f64)
    });
    let of_time = timing.segment_s.map(first_share).or(by_speed).unwrap_or(of_rounds);
    match divide(whole, Shares { of_rounds, of_tokens: first_share(tokens), of_time }) {
        Some(rows) => Split::Two { rows: Box::new(rows), estimators_disagree },
        None => Split::NoTiming,
    }
}

/// Reasoning's part of each total.
struct Shares {
    of_rounds: f64,
    of_tokens: f64,
    of_time: f64,
}

/// Ties go to the even side, or a shared event would always go to reasoning.
fn part(total: u64, share: f64) -> u64 {
    ((total as f64 * share * 1e6).round() / 1e6).round_ties_even() as u64
}

/// Two rows that add up to `whole`, unless the shares contradict its counts.
fn divide(whole: &Observation, shares: Shares) -> Option<[Observation; 2]> {
    whole.check().ok()?;
    let (all_rounds, all_accepted) = (whole.rounds.get()?, whole.accepted.get()?);
    let rounds = Some(part(all_rounds, shares.of_rounds)).filter(|&it| it > 0 && it < all_rounds)?;
    let wanted = part(all_rounds + all_accepted, shares.of_tokens) as f64 - rounds as f64;

    // At a fixed depth no round accepts more than that. Otherwise the drafts follow what was accepted.
    let fixed_depth =
        whole.drafted.get().filter(|drafted| drafted % all_rounds == 0).map(|it| it / all_rounds);
    let most = |rounds: u64| fixed_depth.map_or(all_accepted, |depth| all_accepted.min(depth * rounds));
    let accepted = (wanted as u64).clamp(all_accepted - most(all_rounds - rounds), most(rounds));
    let longest_round = 1.0 + whole.drafted.get().unwrap_or(all_accepted) as f64 / all_rounds as f64;
    if (accepted as f64 - wanted).abs()
        > longest_round * SLACK_ROUNDS.max(EVENT_TOLERANCE * all_rounds as f64)
    {
        return None;
    }
    let drafted = whole.drafted.get().map(|all| {
        part(all, rounds as f64 / all_rounds as f64).clamp(accepted, all - (all_accepted - accepted))
    });
    // Subtracting twice leaves two floats whose sum is exactly the whole.
    let answer_s = whole.decode_s.get().map(|all| all - all * shares.of_time);
    let reasoning_s = whole.decode_s.get().zip(answer_s).map(|(all, answer)| all - answer);

    let reasoning = Observation {
        segment: Some(Segment::Reasoning),
        basis: Basis::Estimated,
        rounds: Some(rounds).into(),
        drafted: drafted.into(),
        accepted: Some(accepted).into(),
        output_tokens: whole.details().reasoning_tokens.into(),
        decode_s: reasoning_s.into(),
        ..whole.clone()
    };
    let rest = |count: fn(&Observation) -> Option<u64>| Some(count(whole)? - count(&reasoning)?);
    let answer = Observation {
        segment: Some(Segment::Answer),
        rounds: rest(|row| row.rounds.get()).into(),
        drafted: rest(|row| row.drafted.get()).into(),
        accepted: rest(|row| row.accepted.get()).into(),
        output_tokens: rest(|row| row.output_tokens.get()).into(),
        decode_s: answer_s.into(),
        details: Some(Box::new(Details { reasoning_tokens: Some(0), ..Details::default() })),
        ..reasoning.clone().bare()
    };
    let rows = [reasoning, answer];
    // A row that drafted nothing would pass for a baseline.
    rows.iter().all(|row| row.check().is_ok() && !row.drafted_nothing()).then_some(rows)
}
