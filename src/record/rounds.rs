//! A request's rounds one by one, and its counts by segment.

use super::stream::Stream;
use crate::dataset::{Basis, Observation, Segment};

/// Streamed events stand for rounds when their numbers agree within this share, or within two.
const EVENTS_AGREE: f64 = 0.05;

/// One verification of a draft.
#[derive(Clone, Copy, Debug)]
pub(super) struct Round {
    pub drafted: u64,
    pub accepted: u64,
    /// The output tokens that came before it.
    pub offset: u64,
    /// A token before it came without a chunk, so it may be several rounds.
    pub follows_gap: bool,
}

/// From llama.cpp's running totals, where a rise in drafted tokens opens a round, or from vLLM's lists.
pub(super) fn rounds(stream: &Stream) -> Option<Vec<Round>> {
    if let Some(listed) = &stream.per_round {
        let round = |offset: &mut u64, &(drafted, accepted): &(u64, u64)| {
            Some(Round {
                drafted,
                accepted,
                offset: std::mem::replace(offset, offset.saturating_add(accepted).saturating_add(1)),
                follows_gap: false,
            })
        };
        return Some(listed.iter().scan(1, round).collect());
    }
    let (mut rounds, mut before, mut offset) = (Vec::new(), (0, 0), 0);
    // Totals on the last chunk alone are no trace.
    let traced: Vec<_> = stream.chunks.iter().filter_map(|chunk| chunk.trace.zip(chunk.tokens)).collect();
    (traced.first()?.0.0 == 0).then_some(())?;
    for ((drafted, accepted, _), tokens) in traced {
        if drafted > before.0 {
            rounds.push(Round {
                drafted: drafted - before.0,
                accepted: accepted.checked_sub(before.1)?,
                offset,
                follows_gap: tokens.saturating_sub(offset) > 1,
            });
        }
        (before, offset) = ((drafted, accepted), tokens);
    }
    Some(rounds)
}

/// The longest draft that is surely one round's.
pub(super) fn longest_draft(rounds: &[Round]) -> Option<u64> {
    rounds.iter().filter(|round| !round.follows_gap).map(|round| round.drafted).max()
}

/// The depth setting, where most of several rounds drafted the same number of tokens.
pub(super) fn usual_depth(rounds: &[Round]) -> Option<u64> {
    let mut lengths: Vec<_> = rounds.iter().map(|round| round.drafted).collect();
    lengths.sort_unstable();
    let middle = *lengths.get(lengths.len() / 2)?;
    // The last two rounds may be short, for want of budget.
    let others = lengths.iter().filter(|&&length| length != middle).count();
    (lengths.len() >= 4
        && longest_draft(rounds) == Some(middle)
        && others <= (lengths.len() / 10).max(2).min((lengths.len() - 1) / 2))
    .then_some(middle)
}

/// Sets a row's counts from its rounds. After a gap, a rise above the depth is several rounds whose chunks were merged.
pub(super) fn count(rounds: &[Round], row: &mut Observation) {
    let depth = row.depth.get().map_or(u64::MAX, |depth| (depth as u64).max(1));
    let sum = |of: &dyn Fn(&Round) -> u64| Some(rounds.iter().map(of).fold(0, u64::saturating_add));
    row.rounds = sum(&|it| if it.follows_gap { it.drafted.div_ceil(depth) } else { 1 }).into();
    row.drafted = sum(&|it| it.drafted).into();
    row.accepted = sum(&|it| it.accepted).into();
    row.estimated = row.rounds.get() != Some(rounds.len() as u64);
    // Up to the depth, so that a short request has as many positions as the others.
    let longest = rounds
        .iter()
        .map(|round| round.drafted)
        .chain(row.depth.get().map(|depth| depth as u64))
        .max()
        .filter(|&it| !row.estimated && it <= 1024)
        .unwrap_or(0);
    row.details_mut().per_position =
        (0..longest).map(|at| rounds.iter().filter(|it| it.accepted > at).count() as u64).collect();
}

/// The request as one row, or as its reasoning and its answer.
pub(super) fn by_segment(
    mut whole: Observation,
    stream: &Stream,
    rounds: Option<&[Round]>,
) -> Vec<Observation> {
    let Some(last) = stream.reasoning.checked_sub(1).map(|index| stream.chunks[index]) else {
        return vec![whole];
    };
    if stream.reasoning == stream.chunks.len() {
        return vec![Observation { segment: Some(Segment::Reasoning), ..whole }];
    }
    let tokens = last.tokens.or(stream.reasoning_tokens.filter(|&tokens| tokens > 0));
    let parts = tokens
        .zip(whole.output_tokens.get())
        .filter(|(part, all)| part < all && !whole.drafted_nothing())
        .and_then(|(tokens, all)| {
            // A list of rounds leaves out steps without a draft, and then its offsets are wrong.
            let is_placed =
                stream.per_round.is_none() || whole.rounds.get()? + whole.accepted.get()? + 1 >= all;
            let parts = match rounds.filter(|_| is_placed) {
                Some(rounds) => counted(&whole, rounds, tokens, all)?,
                None => estimated(&whole, stream, tokens, all)?,
            };
            parts.iter().all(|part| part.rounds.get() > Some(0) && part.check().is_ok()).then_some(parts)
        });
    let Some([mut reasoning, mut answer]) = parts else {
        whole.details_mut().reasoning_tokens = tokens;
        return vec![whole];
    };
    let clock =
        |index: usize| stream.chunks[index].trace.map_or(stream.chunks[index].at_s, |trace| trace.2 / 1000.0);
    let [start, boundary, end] = [0, stream.reasoning - 1, stream.chunks.len() - 1].map(clock);
    let share = Some((boundary - start) / (end - start)).filter(|share| (0.0..=1.0).contains(share));
    if let Some((share, seconds)) = share.zip(whole.decode_s.get()) {
        reasoning.decode_s = Some(share * seconds).into();
        answer.decode_s = Some((1.0 - share) * seconds).into();
    }
    (reasoning.segment, answer.segment) = (Some(Segment::Reasoning), Some(Segment::Answer));
    // What is true of the whole request stands once; the end-to-end time on the last row marks it complete.
    answer.ttft_s = None.into();
    reasoning.e2e_s = None.into();
    let later = answer.details_mut();
    (later.events, later.verified, later.round_ms, later.reasoning_tokens) = (None, None, None, None);
    let earlier = reasoning.details_mut();
    (earlier.verified, earlier.reasoning_tokens) = (None, None);
    vec![reasoning, answer]
}

/// A round that spans the boundary goes to the segment of its first token.
fn counted(
    whole: &Observation,
    rounds: &[Round],
    reasoning_tokens: u64,
    all: u64,
) -> Option<[Observation; 2]> {
    let (earlier, later) = rounds.split_at(rounds.partition_point(|round| round.offset < reasoning_tokens));
    let tokens = earlier.last().map(|last| last.offset + last.accepted + 1)?.max(reasoning_tokens);
    let part = |rounds, tokens| {
        let mut part =
            Observation { output_tokens: Some(tokens).into(), decode_s: None.into(), ..whole.clone() };
        count(rounds, &mut part);
        part
    };
    Some([part(earlier, tokens), part(later, all.checked_sub(tokens)?)])
}

/// Each streamed event after the first is taken for a round, and scaled to the server's count.
fn estimated(whole: &Observation, stream: &Stream, tokens: u64, all: u64) -> Option<[Observation; 2]> {
    let (accepted, rounds) = whole.accepted_and_rounds()?;
    // vLLM sends no chunk for a lone opening `<think>`, and then the first chunk is a round already.
    let first_is_round =
        stream.chunks[0].tokens.map_or(stream.chunks.len() as u64 == rounds, |tokens| tokens > 1);
    let prefill = usize::from(!first_is_round);
    let events = (stream.chunks.len() - prefill) as f64;
    ((events - rounds as f64).abs() <= (EVENTS_AGREE * rounds as f64).max(2.0)).then_some(())?;
    let early_rounds = ((stream.reasoning - prefill) as f64 / events * rounds as f64).round() as u64;
    let early_accepted = tokens.checked_sub(1 + early_rounds)?.min(accepted);
    let early_drafted = whole
        .drafted
        .get()
        .map(|drafted| (drafted as f64 * early_rounds as f64 / rounds as f64).round() as u64);
    let part = |rounds, accepted, drafted: Option<u64>, tokens| Observation {
        basis: Basis::Estimated,
        rounds: Some(rounds).into(),
        accepted: Some(accepted).into(),
        drafted: drafted.into(),
        output_tokens: Some(tokens).into(),
        decode_s: None.into(),
        ..whole.clone()
    };
    let late_drafted = whole.drafted.get().zip(early_drafted).map(|(all, early)| all - early);
    let mut answer = part(rounds - early_rounds, accepted - early_accepted, late_drafted, all - tokens);
    answer.details_mut().per_position.clear();
    Some([part(early_rounds, early_accepted, early_drafted, tokens), answer])
}

#[test]
fn a_first_token_without_a_chunk_moves_no_round() {
    // After the first token, 4 rounds of 2 tokens reason and 6 of 3 answer.
    let counts = Observation {
        rounds: Some(10).into(),
        accepted: Some(16).into(),
        output_tokens: Some(27).into(),
        ..Default::default()
    };
    for opening in [1, 0] {
        let chunks = vec![super::stream::Chunk::default(); opening + 10];
        let stream =
            Stream { chunks, reasoning: opening + 4, reasoning_tokens: Some(9), ..Stream::default() };
        let parts = by_segment(counts.clone(), &stream, None);
        assert_eq!(
            Vec::from_iter(parts.iter().flat_map(Observation::accepted_and_rounds)),
            [(4, 4), (12, 6)]
        );
    }
}
