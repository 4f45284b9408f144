//! Each request's rounds, estimated from the gaps between its streamed chunks.

use super::positions::settle;
use super::total::{Caveat, Request, Total};
use crate::dataset::{MAX_DEPTH, Speculation};
use crate::load::json::{Json, Object, count};

/// How far the chunks may be from the server's figures, as a share. Stop tokens cut rounds short.
const TOLERANCE: f64 = 0.02;

const FROM_COUNTERS: Caveat = Caveat {
    code: "from_chunks",
    text: "In {}, each request's counts are estimated from its streamed chunks, and add up to the server's \
           exact totals. Acceptance by position is known only for the whole run, and is left out.",
};
const FROM_AVERAGE: Caveat = Caveat {
    code: "from_chunks",
    text: "In {}, each request's counts are estimated from its streamed chunks. Together they come within 2% \
           of the server's `accept_length`.",
};
const UNRECONCILED: Caveat = Caveat {
    code: "chunks_disagree",
    text: "In {}, the streamed chunks do not match the server's figures, so only the run's total is used. \
           Merged chunks, steps without a draft and other traffic all cause this.",
};

/// How a benchmark lists the gaps of a request.
#[derive(Clone, Copy)]
pub(super) enum Gaps {
    OneForEachChunk,
    /// A chunk's gap may be split evenly over its tokens.
    Split,
}

/// Gives the total its requests, where the record lists them and they agree with it.
pub(super) fn add_requests(record: &Object, gaps: Gaps, total: &mut Total) {
    let [lengths, errors] = ["input_lens", "errors"].map(|key| record.get(key).items().unwrap_or_default());
    let failed = lengths.iter().zip(errors).filter(|it| it.1.is_set());
    total.failed_lengths = failed.filter_map(|it| count(it.0.number()?, "input_lens").ok()).collect();
    if !record.has("itls") {
        return;
    }
    let requests = requests(record, gaps).filter(|it| Some(it.len() as u64) == total.requests);
    let Some(mut requests) = requests else {
        total.notes.push("the lists of requests are incomplete, so only the run's total is used");
        return;
    };
    let outcome = match (total.speculation, total.drafts.rounds, total.stated_length) {
        (Speculation::Silent, ..) => {
            total.each_request = requests;
            return;
        }
        (_, Some(_), _) => match_counters(&mut requests, total).map(|()| FROM_COUNTERS),
        (.., Some(length)) => match_average(&mut requests, length, total.depth).map(|()| FROM_AVERAGE),
        _ => return,
    };
    total.caveats.push((outcome.unwrap_or(UNRECONCILED), String::new()));
    if outcome.is_some() {
        total.each_request = requests;
    }
}

/// The requests that succeeded.
fn requests(record: &Object, kind: Gaps) -> Option<Vec<Request>> {
    let [inputs, outputs, ttfts, itls] =
        ["input_lens", "output_lens", "ttfts", "itls"].map(|key| record.get(key).items());
    let (inputs, outputs, ttfts, itls) = (inputs?, outputs?, ttfts?, itls?);
    let errors = record.get("errors").items().unwrap_or_default();
    let seconds = |value: Json| value.number().filter(|&seconds| seconds >= 0.0);
    let succeeded =
        |&index: &usize| !errors.get(index).is_some_and(|error| error.is_set()) && outputs[index].is_set();
    let request = |index: usize| {
        let mut gaps: Vec<f64> = itls.get(index)?.items()?.into_iter().map(seconds).collect::<Option<_>>()?;
        let decode_s = gaps.iter().sum();
        if matches!(kind, Gaps::Split) {
            gaps.dedup();
        }
        Some(Request {
            prompt_tokens: count(inputs.get(index)?.number()?, "input_lens").ok()?,
            output_tokens: count::<u32>(outputs[index].number()?, "output_lens").ok()?.into(),
            ttft_s: seconds(*ttfts.get(index)?)?,
            decode_s,
            chunks: gaps.len() as u64,
            rounds: None,
            drafted: None,
            accepted: None,
        })
    };
    (0..outputs.len()).filter(succeeded).map(request).collect()
}

fn match_counters(requests: &mut [Request], total: &Total) -> Option<()> {
    let (all_rounds, all_accepted) = (total.drafts.rounds?, total.drafts.accepted?);
    let depth = total.depth? as u64;
    let off = |counts: &[u64], target: u64| counts.iter().sum::<u64>().abs_diff(target);
    // The chat route may open with a chunk that holds no token.
    let readings =
        [0, 1].map(|empty| Vec::from_iter(requests.iter().map(|it| it.chunks.saturating_sub(empty))));
    let mut rounds = readings.into_iter().min_by_key(|rounds| off(rounds, all_rounds))?;
    let mut accepted: Vec<_> = requests.iter().zip(&rounds).map(|(it, &own)| it.accepted_in(own)).collect();
    let agrees = off(&rounds, all_rounds) as f64 <= TOLERANCE * all_rounds as f64
        && off(&accepted, all_accepted) as f64 <= TOLERANCE * (all_rounds + all_accepted) as f64;
    agrees.then_some(())?;

    // A request that holds more than its chunks could carry had some merged.
    let limits = accepted.iter().zip(requests.iter()).map(|(own, it)| own.div_ceil(depth)..=it.output_tokens);
    settle(&mut rounds, &Vec::from_iter(limits), all_rounds)?;
    settle(&mut accepted, &Vec::from_iter(rounds.iter().map(|own| 0..=own * depth)), all_accepted)?;
    let length = total.drafts.drafted? as f64 / all_rounds as f64;
    let mut drafted: Vec<_> = rounds.iter().map(|&own| (own as f64 * length).round() as u64).collect();
    let limits = accepted.iter().zip(&rounds).map(|(&accepted, rounds)| accepted..=rounds * depth);
    settle(&mut drafted, &Vec::from_iter(limits), total.drafts.drafted?)?;
    for (index, request) in requests.iter_mut().enumerate() {
        (request.rounds, request.drafted) = (Some(rounds[index]), Some(drafted[index]));
        request.accepted = Some(accepted[index]);
    }
    Some(())
}

fn match_average(requests: &mut [Request], length: f64, depth: Option<f32>) -> Option<()> {
    let (mut rounds, mut accepted) = (0, 0);
    for request in requests {
        let own = request.accepted_in(request.chunks);
        let most = request.chunks * depth.unwrap_or(MAX_DEPTH).min(MAX_DEPTH) as u64;
        (own <= most).then_some(())?;
        (request.rounds, request.accepted) = (Some(request.chunks), Some(own));
        (rounds, accepted) = (rounds + request.chunks, accepted + own);
    }
    ((1.0 + accepted as f64 / rounds as f64 - length).abs() <= TOLERANCE * length).then_some(())
}
