//! One line of AIPerf's `profile_export.jsonl`.

use super::stated::{Engine, Reply, WARM_UP, set};
use crate::dataset::{Observation, Skip};
use crate::load::formats::common::streams::SPECULATING_CHUNK;
use crate::load::json::{Json, Object};

/// Chunks that follow each other within this share of the mean gap came from one step.
const SAME_STEP: f64 = 0.1;

const FROM_BURSTS: &str = "its tokens arrive in bursts, so each burst is taken for a round";

pub(super) fn recognises(record: &Object) -> bool {
    let metadata = record.get("metadata").object().unwrap_or_default();
    metadata.names("request_start_ns") && (record.has("metrics") || record.has("error"))
}

pub(super) fn read(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    reply.engine = Some(Engine::Aiperf);
    let [metadata, metrics] = ["metadata", "metrics"].map(|key| record.get(key).object().unwrap_or_default());
    if ["benchmark_phase", "phase_kind"].iter().any(|key| metadata.get(key).is_text("warmup")) {
        return Err(WARM_UP);
    }
    if record.get("error").is_set() || metadata.get("was_cancelled").is_set() {
        return Err(Skip::CANCELLED);
    }
    let (first, whole) = (seconds(&metrics, "time_to_first_token")?, seconds(&metrics, "request_latency")?);
    let row = &mut reply.row;
    row.prompt_tokens = metrics.count(&["input_sequence_length.value"])?.into();
    row.output_tokens = metrics.count(&["output_sequence_length.value"])?.into();
    // The server's count is exact, where the client's comes from tokenising the text again.
    set(&mut row.output_tokens, record.count(&["spec_decode_acceptance.completion_tokens"])?);
    row.decode_s = whole.zip(first).map(|(whole, first)| whole - first).filter(|&time| time > 0.0).into();
    row.ttft_s = first.into();
    row.e2e_s = whole.into();
    let details = row.details_mut();
    details.reasoning_tokens = metrics.count_if_known(&["reasoning_token_count.value"])?;
    details.events = bursts(&metrics).filter(|_| !record.has("spec_decode_acceptance"));
    let start = metadata.get("request_start_ns").number().map(|it| it / 1e9);
    reply.span = start.zip(whole).map(|(start, whole)| (start, start + whole));
    let counts = Vec::from_iter(record.get("spec_decode_acceptance").object());
    reply.read_counts(&counts, "spec_decode_acceptance.")
}

/// How often tokens arrived, the first one included.
fn bursts(metrics: &Object) -> Option<u64> {
    let gaps = metrics.get("inter_chunk_latency.value").items()?;
    let gaps = gaps.into_iter().map(Json::number).collect::<Option<Vec<_>>>()?;
    let least = SAME_STEP * gaps.iter().sum::<f64>() / gaps.len() as f64;
    Some(1 + gaps.iter().filter(|&&gap| gap > least).count() as u64)
}

/// Gives counts to requests that have none, if together they brought several tokens at a time.
pub(super) fn estimate_rounds(rows: &mut [Observation]) -> Option<&'static str> {
    let after_first = |row: &Observation| {
        let tokens = row.output_tokens.get().filter(|_| row.accepted.is_none())?.saturating_sub(1);
        Some([tokens, (row.details().events? - 1).min(tokens)])
    };
    let sum = |part: usize| rows.iter().filter_map(after_first).map(|it| it[part] as f64).sum::<f64>();
    (sum(0) > SPECULATING_CHUNK * sum(1) && rows.iter().all(|row| row.accepted.is_none())).then_some(())?;
    for row in rows {
        if let Some([tokens, rounds]) = after_first(row).filter(|it| it[1] > 0) {
            row.rounds = Some(rounds).into();
            row.accepted = Some(tokens - rounds).into();
            row.estimated = true;
        }
    }
    Some(FROM_BURSTS)
}

/// A prompt is one turn of one conversation. Returns the ids of both.
pub(super) fn prompt(record: &Object) -> Option<(String, String)> {
    let conversation = record.get("metadata.conversation_id").label()?;
    Some((format!("{conversation}/{}", record.get("metadata.turn_index").number()?), conversation.into()))
}

fn seconds(metrics: &Object, name: &str) -> Result<Option<f64>, Skip> {
    let Some(metric) = metrics.get(name).object() else { return Ok(None) };
    let per_second = match metric.get("unit").label().as_deref() {
        Some("s" | "sec" | "seconds") => 1.0,
        Some("ms" | "milliseconds") => 1e3,
        Some("us" | "microseconds") => 1e6,
        Some("ns" | "nanoseconds") => 1e9,
        _ => return Err(Skip::Bad(format!("the unit of `{name}` is not s, ms, us or ns").into())),
    };
    Ok(metric.get("value").number().map(|value| value / per_second))
}
