//! Where each server puts a request's counts in its reply.

use super::stated::{Engine, Reply, set};
use super::{aiperf, guidellm, trtllm_bench};
use crate::dataset::Skip;
use crate::load::json::{Json, NOT_JSON, Object, mended};
use crate::load::schema::text::says_broken;

impl Reply {
    /// Takes in one JSON object. Counts in a stream are running totals, so a later one replaces an earlier.
    pub fn absorb(&mut self, json: &str) -> Result<(), String> {
        let json = mended(json);
        let outcome = Object::parse(&json).ok_or(NOT_JSON).and_then(|object| read(&object, self));
        outcome.map_err(|skip| skip.reason().to_owned())
    }
}

/// Sets `reply.engine` if the record is a reply, or is the part of one that holds the counts.
pub(super) fn read(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    if record.get("status").label().is_some_and(|status| says_broken("status", &status)) {
        return Err(Skip::FAILED);
    }
    if let Some(usage) = record.get("usage").object() {
        read_usage(&usage, reply)?;
    }
    if aiperf::recognises(record) {
        return aiperf::read(record, reply);
    }
    if trtllm_bench::recognises(record) {
        return trtllm_bench::read(record, reply);
    }
    vllm(record, reply)?;
    trtllm(record, reply)?;
    sglang(record, reply)?;
    llama_cpp(record, reply)
}

fn read_usage(usage: &Object, reply: &mut Reply) -> Result<(), Skip> {
    set(&mut reply.row.prompt_tokens, usage.count(&["prompt_tokens"])?);
    set(&mut reply.row.output_tokens, usage.count(&["completion_tokens"])?);
    let details = reply.row.details_mut();
    set(
        &mut details.cached_tokens,
        usage.count_if_known(&["prompt_tokens_details.cached_tokens", "cached_tokens"])?,
    );
    set(
        &mut details.reasoning_tokens,
        usage.count_if_known(&["completion_tokens_details.reasoning_tokens", "reasoning_tokens"])?,
    );
    Ok(())
}

/// One object, or each of a list.
fn records(value: Json) -> Vec<Object> {
    value.items().unwrap_or_else(|| vec![value]).into_iter().filter_map(Json::object).collect()
}

fn in_choices<'a>(record: &Object<'a>, key: &str) -> Vec<Json<'a>> {
    records(record.get("choices")).iter().map(|choice| choice.get(key)).filter(|it| !it.is_null()).collect()
}

fn seconds(milliseconds: Json) -> Option<f64> {
    milliseconds.positive().map(|it| it / 1e3)
}

fn vllm(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    let key = if record.has(guidellm::METRICS) { guidellm::METRICS } else { "metrics" };
    let Some(metrics) = record.get(key).object() else { return Ok(()) };
    let counts = records(metrics.get("speculative_decoding"));
    if counts.is_empty() && !metrics.has("generation_time_ms") {
        return Ok(());
    }
    reply.engine = Some(Engine::Vllm);
    set(&mut reply.row.decode_s, seconds(metrics.get("generation_time_ms")));
    // vLLM times the first token from scheduling; a client also waits in the queue.
    let queued = seconds(metrics.get("queue_time_ms")).unwrap_or(0.0);
    let first = seconds(metrics.get("time_to_first_token_ms")).map(|first| first + queued);
    set(&mut reply.row.ttft_s, first);
    reply.read_counts(&counts, &format!("{key}.speculative_decoding."))
}

fn trtllm(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    const MEAN: &str = "avg_decoded_tokens_per_iter";
    let counts: Vec<_> =
        in_choices(record, "speculative_decoding").into_iter().filter_map(Json::object).collect();
    let means = in_choices(record, MEAN);
    if counts.is_empty() && means.is_empty() {
        return Ok(());
    }
    reply.engine = Some(Engine::TrtllmServe);
    reply.key = format!("choices.{MEAN}");
    reply.several_answers |= means.len() > 1;
    set(&mut reply.tokens_per_iteration, means.first().and_then(|mean| mean.positive()));
    reply.read_counts(&counts, "choices.speculative_decoding.")
}

fn sglang(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    let places = [
        ("meta_info.", records(record.get("meta_info"))),
        (
            "choices.meta_info.",
            in_choices(record, "meta_info").into_iter().filter_map(Json::object).collect(),
        ),
        ("sglext.spec_tokens_details.", records(record.get("sglext.spec_tokens_details"))),
    ];
    for (at, parts) in &places {
        let is_ours = |part: &&Object| part.has("spec_verify_ct") || part.has("completion_tokens");
        let Some(first) = parts.first().filter(is_ours) else { continue };
        reply.engine = Some(Engine::Sglang);
        if first.get("finish_reason.type").is_text("abort") {
            return Err(Skip::Rule("the request was aborted"));
        }
        read_usage(first, reply)?;
        set(&mut reply.row.e2e_s, first.get("e2e_latency").positive());
        reply.read_counts(parts, at)?;
    }
    Ok(())
}

fn llama_cpp(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    let inner = record.get("timings").object().filter(|it| it.has("predicted_n") || it.has("draft_n"));
    let (timings, at) = match &inner {
        Some(timings) => (timings, "timings."),
        None if record.has("predicted_n") => (record, ""),
        None => return Ok(()),
    };
    reply.engine = Some(Engine::LlamaCpp);
    let (fresh, cached) =
        (timings.count::<u32>(&["prompt_n"])?, timings.count_if_known::<u32>(&["cache_n"])?);
    // Without `cache_n`, `prompt_n` may be only the end of the prompt.
    let whole = fresh.zip(cached).map(|(fresh, cached)| fresh.saturating_add(cached));
    reply.row.prompt_tokens =
        whole.or(reply.row.prompt_tokens.get()).or(record.count(&["tokens_evaluated"])?).or(fresh).into();
    set(&mut reply.row.details_mut().cached_tokens, cached);
    set(&mut reply.row.output_tokens, timings.count(&["predicted_n"])?);
    set(&mut reply.row.decode_s, seconds(timings.get("predicted_ms")));
    reply.read_counts(std::slice::from_ref(timings), at)
}
