//! The concurrent requests that one set of counters covers, as one observation.

use crate::dataset::{Covers, Observation, Readings, Skip, Symbol};
use crate::load::json::{Object, total};
use crate::load::rows::picking::Picked;
use crate::load::schema::text::id_of_set;

/// One request, as its client saw it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stream {
    pub prompt: Option<Symbol>,
    pub prompt_tokens: Option<u32>,
    pub reasoning_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub max_tokens: Option<u32>,
    pub tokens_per_s: Option<f64>,
    pub finish_reason: Option<Symbol>,
    pub failed: bool,
    pub picked: Picked,
}

/// A chunk without speculation is one token. This many on average means that drafts were accepted.
pub(crate) const SPECULATING_CHUNK: f64 = 1.25;

pub(crate) const SPOILED: Skip = Skip::Rule("a request failed, and the counters cover all that ran with it");

impl Stream {
    pub fn read(record: &Object, picked: Picked, readings: &mut Readings) -> Result<Self, Skip> {
        let reasoning_tokens = record
            .count_if_known(&["reasoning_tokens", "usage.completion_tokens_details.reasoning_tokens"])?;
        let answer_tokens = record.count(&["answer_and_control_tokens", "answer_tokens"])?;
        let output_tokens = match total([reasoning_tokens, answer_tokens]) {
            None => record.count(&["completion_tokens", "usage.completion_tokens", "output_tokens"])?,
            known => known,
        };
        let mut label = |key| readings.label(&record.get(key).label()?);
        Ok(Self {
            prompt: label("prompt_sha256"),
            finish_reason: label("finish_reason"),
            prompt_tokens: record.count(&["prompt_tokens", "usage.prompt_tokens"])?,
            reasoning_tokens,
            output_tokens,
            max_tokens: record.count_if_known(&["settings.max_tokens", "sampling.max_tokens"])?,
            tokens_per_s: record.get("decode_tps").positive(),
            failed: record.get("error").is_set(),
            picked,
        })
    }

    /// The first token comes from prefill, and so is no part of decoding.
    pub fn decoded_tokens(&self) -> Option<u64> {
        Some(self.output_tokens?.saturating_sub(1))
    }
}

/// Sets what the requests tell of `row`, but for its time.
pub(crate) fn describe(
    streams: &[&Stream],
    row: &mut Observation,
    readings: &mut Readings,
) -> Result<(), Skip> {
    if streams.iter().any(|stream| stream.failed) {
        return Err(SPOILED);
    }
    row.batch = Some(streams.len() as u32).into();
    if let [only] = streams {
        row.prompt = only.prompt;
    } else {
        row.covers = Covers::Batch;
        let prompts = streams.iter().map(|stream| Some(readings.strings.get(stream.prompt?)));
        row.prompt = prompts.collect::<Option<_>>().map(id_of_set).and_then(|it| readings.label(&it));
    }
    let prompt_tokens = total(streams.iter().map(|stream| stream.prompt_tokens.map(u64::from)));
    row.prompt_tokens = prompt_tokens.map(|sum| (sum as f64 / streams.len() as f64).round() as u32).into();
    row.output_tokens = total(streams.iter().map(|stream| stream.output_tokens)).into();
    if let budget @ Some(_) = agreed(streams.iter().filter_map(|stream| stream.max_tokens)) {
        row.details_mut().max_tokens = budget;
    }
    if let Some(tokens) = total(streams.iter().map(|stream| stream.reasoning_tokens)) {
        row.details_mut().reasoning_tokens = Some(tokens);
    }
    Ok(())
}

pub(crate) fn finish_reason(streams: &[&Stream]) -> Option<Symbol> {
    agreed(streams.iter().map(|stream| stream.finish_reason))?
}

pub(crate) fn mean_speed(streams: &[&Stream]) -> Option<f64> {
    let speeds: Vec<f64> = streams.iter().filter_map(|stream| stream.tokens_per_s).collect();
    (!speeds.is_empty()).then(|| speeds.iter().sum::<f64>() / speeds.len() as f64)
}

fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
