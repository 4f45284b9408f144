//! What a server's reply says of one request, whether it came whole or in chunks.

use super::engines;
use crate::dataset::{MAX_DEPTH, Observation};
use crate::load::record::{Json, Record, Skip, count};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Engine {
    Vllm,
    Sglang,
    TrtllmServe,
    TrtllmBench,
    LlamaCpp,
    Aiperf,
}

impl Engine {
    pub fn format(self) -> &'static str {
        match self {
            Self::Vllm => "vllm-response",
            Self::Sglang => "sglang",
            Self::TrtllmServe => "trtllm-response",
            Self::TrtllmBench => "trtllm-requests",
            Self::LlamaCpp => "llama-cpp",
            Self::Aiperf => "aiperf",
        }
    }
}

pub(super) const NO_COUNTS: &str = "the reply has no draft counts; start vLLM with \
    `--per-request-spec-decode-metrics summary` (and stream with `include_usage`), send SGLang \
    `return_spec_tokens_details`, or set `per_request_spec_decode_stats` for trtllm-serve";

pub(super) const ROUNDS_ARE_STEPS: &str =
    "`rounds` is `output_tokens` − 1 − `accepted`, which includes steps without a draft";

/// Feed it a response, or the chunks of one in order, and then [`Reply::finish`] it. It keeps no text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub engine: Option<Engine>,
    /// Counts, lengths and times, as stated. Labels are left to the caller.
    pub(super) row: Observation,
    /// The key of the count, from the top of the reply.
    pub(super) key: String,
    /// Rounds by the number of tokens that they accepted.
    pub(super) histogram: Vec<u64>,
    /// Output tokens over engine steps, the prefill step included.
    pub(super) tokens_per_iteration: Option<f64>,
    /// The counts are summed over the answers to a request with `n` above 1.
    pub(super) several_answers: bool,
    /// Start and end in seconds, on a clock that the requests of one run share.
    pub(super) span: Option<(f64, f64)>,
}

/// A reply's counts, and how those that it does not state were worked out.
pub(crate) struct Counted {
    pub row: Observation,
    pub notes: Vec<&'static str>,
    /// It has times and no counts, which is how a server without a drafter answers, but not only that.
    pub assumed_baseline: bool,
}

impl Reply {
    /// Takes in one JSON object. Counts in a stream are running totals, so a later one replaces an earlier.
    pub fn absorb(&mut self, json: &str) -> Result<(), String> {
        Record::with_line(json, |record| engines::read(record, self)).map_err(|skip| skip.reason().to_owned())
    }

    pub fn finish(self) -> Result<Counted, &'static str> {
        let Self { engine, mut row, mut histogram, tokens_per_iteration, several_answers, .. } = self;
        let (mut notes, mut assumed_baseline) = (Vec::new(), false);
        if several_answers {
            notes.push("the answers to a request with `n` above 1 are added up, and not timed");
            (row.output_tokens, row.decode_s) = (None, None);
        }
        let decoded = row.output_tokens.map(|tokens| tokens.saturating_sub(1));
        if let (None, Some(mean), Some(tokens)) = (row.rounds, tokens_per_iteration, decoded) {
            notes.push(
                "`rounds` is `output_tokens` / `avg_decoded_tokens_per_iter` − 1, as prefill is no round",
            );
            let rounds = (((tokens + 1) as f64 / mean).round() as u64).saturating_sub(1);
            (row.rounds, row.accepted) = (Some(rounds), tokens.checked_sub(rounds));
        }
        match (row.rounds, row.drafted, row.accepted) {
            (Some(0), None | Some(0), None | Some(0)) | (_, Some(0), None | Some(0)) => {
                drafted_nothing(&mut row)
            }
            (None, None, None) if matches!(engine, Some(Engine::LlamaCpp | Engine::Sglang)) => {
                drafted_nothing(&mut row);
            }
            (None, None, None) if engine.is_some() && row.decode_s.is_some() => {
                assumed_baseline = true;
                drafted_nothing(&mut row);
            }
            (None, None, None) => return Err(NO_COUNTS),
            (Some(rounds), None, None) => {
                notes.push("`accepted` is estimated as `output_tokens` − 1 − `rounds`");
                let accepted =
                    decoded.ok_or("`accepted` and `output_tokens` are both missing")?.checked_sub(rounds);
                (row.accepted, row.estimated) =
                    (Some(accepted.ok_or("more rounds than output tokens")?), true);
            }
            (_, _, None) => return Err("the count of accepted tokens is missing"),
            (None, drafted, Some(accepted)) => {
                notes.extend(derive_rounds(&mut row, drafted, accepted, decoded)?)
            }
            (Some(_), _, Some(_)) => {}
        }
        if let Some((accepted, rounds)) = row.accepted_and_rounds().filter(|_| !histogram.is_empty()) {
            let weighted = histogram.iter().zip(0..).map(|(&rounds, length)| rounds * length).sum::<u64>();
            if histogram.iter().sum::<u64>() == rounds && weighted == accepted {
                // Some histograms stop at the longest run that was seen.
                let drafted = row.drafted.map_or(1, |drafted| drafted.div_ceil(rounds)).min(MAX_DEPTH as u64);
                let depth = row.depth.map_or(drafted as usize, |depth| depth.min(MAX_DEPTH) as usize);
                histogram.resize(histogram.len().max(depth + 1), 0);
                let reached = (1..histogram.len()).map(|length| histogram[length..].iter().sum());
                row.details_mut().per_position = reached.collect();
            } else {
                notes.push("a histogram that does not add up to its request's counts is not used");
            }
        }
        row.check()?;
        Ok(Counted { row, notes, assumed_baseline })
    }

    /// Adds a list of rounds by accepted tokens, or a map from accepted tokens to rounds.
    pub(super) fn add_histogram(&mut self, histogram: Json) -> Result<(), Skip> {
        let map = histogram.record().unwrap_or_default();
        let sparse = map.entries().map(|(length, rounds)| (length.parse().unwrap_or(usize::MAX), rounds));
        for (length, rounds) in histogram.items().unwrap_or_default().into_iter().enumerate().chain(sparse) {
            let (true, Some(rounds)) = (length <= MAX_DEPTH as usize, rounds.number()) else {
                return Err(Skip::bad("the histogram is not a count for each length from 0 to 1,024"));
            };
            self.histogram.resize(self.histogram.len().max(length + 1), 0);
            self.histogram[length] += u64::from(count::<u32>(rounds, "histogram")?);
        }
        Ok(())
    }
}

pub(super) fn drafted_nothing(row: &mut Observation) {
    (row.rounds, row.drafted, row.accepted) = (None, Some(0), Some(0));
}

fn derive_rounds(
    row: &mut Observation,
    drafted: Option<u64>,
    accepted: u64,
    decoded: Option<u64>,
) -> Result<Option<&'static str>, &'static str> {
    let drafts =
        drafted.zip(row.depth.filter(|&it| it >= 1.0)).map(|(all, depth)| all as f64 / f64::from(depth));
    let least = drafts.map(|drafts| drafts.ceil() as u64);
    match decoded.filter(|_| row.covers == crate::dataset::Covers::Request) {
        // A stop token may cut the last round, so a few accepted tokens may never have been sent.
        Some(tokens) if accepted > tokens + row.depth.map_or(16, |depth| depth.min(MAX_DEPTH) as u64) => {
            Err("more tokens accepted than generated")
        }
        Some(tokens) => {
            row.rounds = Some(tokens.saturating_sub(accepted).max(least.unwrap_or(1)));
            Ok(Some(ROUNDS_ARE_STEPS))
        }
        None if drafted.is_none() => Err("`rounds` and `drafted` are both missing"),
        None => {
            row.rounds = least;
            row.estimated |= drafts.is_some_and(|drafts| drafts.fract() != 0.0);
            Ok(least
                .map(|_| "`rounds` is `drafted` / `depth`, rounded up and estimated where that is not whole"))
        }
    }
}
