//! Puts the two segments of a request back together.

use foldhash::HashMap;

use super::observation::{Observation, Segment};
use super::packed::Packed;

/// A request whose reasoning and answer came as two rows.
pub(crate) struct Joined {
    /// Indices of the reasoning and the answer.
    pub parts: [usize; 2],
    pub whole: Observation,
}

pub(crate) fn join(observations: &[Observation]) -> Vec<Joined> {
    let mut waiting = HashMap::default();
    let mut joined = Vec::new();
    for (index, row) in observations.iter().enumerate() {
        let Some(segment) = row.segment else { continue };
        let Some(request) = row.request else { continue };
        let key = |segment| (row.group, row.config, row.run, row.date, row.prompt, request, segment);
        let other = if segment == Segment::Answer { Segment::Reasoning } else { Segment::Answer };
        match waiting.get_mut(&key(other)).and_then(std::collections::VecDeque::pop_front) {
            Some(partner) => {
                let parts = if segment == Segment::Answer { [partner, index] } else { [index, partner] };
                joined.push(Joined { parts, whole: whole(&observations[parts[0]], &observations[parts[1]]) });
            }
            None => waiting.entry(key(segment)).or_default().push_back(index),
        }
    }
    joined
}

/// The id that joins the segments of a request which has none of its own.
pub(crate) fn made_up_id(line: u32) -> String {
    format!("line-{line}")
}

pub(crate) fn whole(reasoning: &Observation, answer: &Observation) -> Observation {
    let sum = |count: fn(&Observation) -> Option<u64>| Some(count(reasoning)? + count(answer)?);
    let mut whole = Observation {
        segment: None,
        rounds: sum(|row| row.rounds.get()).into(),
        drafted: sum(|row| row.drafted.get()).into(),
        accepted: sum(|row| row.accepted.get()).into(),
        output_tokens: sum(|row| row.output_tokens.get()).into(),
        decode_s: reasoning
            .decode_s
            .get()
            .zip(answer.decode_s.get())
            .map(|(first, second)| first + second)
            .into(),
        prompt_tokens: reasoning.prompt_tokens.get().or(answer.prompt_tokens.get()).into(),
        ttft_s: reasoning.ttft_s.get().or(answer.ttft_s.get()).into(),
        e2e_s: answer.e2e_s.get().or(reasoning.e2e_s.get()).into(),
        estimated: reasoning.estimated || answer.estimated,
        ..reasoning.clone()
    };
    // Where the two rows state different latencies, each may count from the start of its own segment.
    let differ = |[a, b]: [Packed<f64>; 2]| a.is_some() && b.is_some() && a != b;
    if !differ([reasoning.ttft_s, answer.ttft_s]) && !differ([reasoning.e2e_s, answer.e2e_s]) {
        whole.decode_s.fill(whole.seconds_between_latencies());
    }
    let (details, later) = (whole.details_mut(), answer.details());
    details.max_tokens = details.max_tokens.or(later.max_tokens);
    details.reasoning_tokens = reasoning.output_tokens.get().or(details.reasoning_tokens);
    details.verified = sum(|row| row.details().verified);
    details.events = [details.events, later.events].into_iter().flatten().reduce(|a, b| a + b);
    details.cached_tokens = details.cached_tokens.or(later.cached_tokens);
    details.round_ms = details.round_ms.or(later.round_ms);
    details.output_hash = details.output_hash.or(later.output_hash);
    details.flags = details.flags.or(later.flags);
    let positions = &mut details.per_position;
    positions.resize(positions.len().max(later.per_position.len()), 0);
    positions.iter_mut().zip(&later.per_position).for_each(|(sum, count)| *sum += count);
    whole
}
