//! Where each server puts a request's counts in its reply.

use super::reply::{Engine, Reply};
use super::{aiperf, trtllm_bench};
use crate::load::record::{Json, Record, Skip, total};

/// An engine's names for each figure, newest first.
pub(super) struct Names {
    pub rounds: &'static [&'static str],
    pub drafted: &'static [&'static str],
    pub accepted: &'static [&'static str],
    pub histogram: &'static [&'static str],
}

pub(super) const VLLM: Names = Names {
    rounds: &["num_spec_steps"],
    drafted: &["num_draft_tokens"],
    accepted: &["num_accepted_draft_tokens"],
    histogram: &["acceptance_histogram"],
};
const TRTLLM: Names =
    Names { drafted: &["total_draft_tokens"], accepted: &["total_accepted_draft_tokens"], ..VLLM };
const SGLANG: Names = Names {
    rounds: &["spec_verify_ct"],
    drafted: &["spec_num_proposed_drafts", "spec_proposed_drafts", "spec_draft_token_num"],
    accepted: &["spec_num_correct_drafts", "spec_accepted_drafts", "spec_accept_token_num"],
    histogram: &["spec_correct_drafts_histogram", "spec_accept_histogram"],
};
const LLAMA_CPP: Names =
    Names { rounds: &[], drafted: &["draft_n"], accepted: &["draft_n_accepted"], histogram: &[] };

/// Sets `reply.engine` if the record is a reply, or is the part of one that holds the counts.
pub(super) fn read(record: &Record, reply: &mut Reply) -> Result<(), Skip> {
    if let Some(usage) = record.get("usage").record() {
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

pub(super) fn set<T>(place: &mut Option<T>, value: Option<T>) {
    if value.is_some() {
        *place = value;
    }
}

/// Reads the counts in `parts`, one for each answer, which were found at the path `at`.
pub(super) fn read_counts(parts: &[Record], at: &str, names: &Names, reply: &mut Reply) -> Result<(), Skip> {
    let Some(first) = parts.first() else { return Ok(()) };
    let sum = |keys: &[&str]| -> Result<Option<u64>, Skip> {
        Ok(total(parts.iter().map(|part| part.count(keys)).collect::<Result<Vec<_>, _>>()?))
    };
    let key = names.accepted.iter().find(|key| first.has(key)).unwrap_or(&names.accepted[0]);
    reply.key = format!("{at}{key}");
    reply.several_answers |= parts.len() > 1;
    set(&mut reply.row.rounds, sum(names.rounds)?);
    set(&mut reply.row.drafted, sum(names.drafted)?);
    set(&mut reply.row.accepted, sum(names.accepted)?);
    set(&mut reply.row.depth, first.get("num_spec_tokens").positive().map(|depth| depth as f32));
    set(&mut reply.row.details_mut().verified, sum(&["num_verified_draft_tokens"])?);
    let histograms = parts
        .iter()
        .filter_map(|part| names.histogram.iter().map(|key| part.get(key)).find(|it| it.is_set()));
    for (index, histogram) in histograms.enumerate() {
        if index == 0 {
            reply.histogram.clear();
        }
        reply.add_histogram(histogram)?;
    }
    Ok(())
}

fn read_usage(usage: &Record, reply: &mut Reply) -> Result<(), Skip> {
    set(&mut reply.row.prompt_tokens, usage.count(&["prompt_tokens"])?);
    set(&mut reply.row.output_tokens, usage.count(&["completion_tokens"])?);
    let details = reply.row.details_mut();
    set(&mut details.cached_tokens, usage.count(&["prompt_tokens_details.cached_tokens", "cached_tokens"])?);
    set(&mut details.reasoning_tokens, usage.count(&["completion_tokens_details.reasoning_tokens"])?);
    Ok(())
}

/// One object, or each of a list.
fn records(value: Json) -> Vec<Record> {
    value.items().unwrap_or_else(|| vec![value]).into_iter().filter_map(Json::record).collect()
}

fn in_choices<'a>(record: &Record<'a>, key: &str) -> Vec<Json<'a>> {
    records(record.get("choices")).iter().map(|choice| choice.get(key)).filter(|it| !it.is_null()).collect()
}

fn seconds(milliseconds: Json) -> Option<f64> {
    milliseconds.positive().map(|it| it / 1e3)
}

fn vllm(record: &Record, reply: &mut Reply) -> Result<(), Skip> {
    let Some(metrics) = record.get("metrics").record() else { return Ok(()) };
    let counts = records(metrics.get("speculative_decoding"));
    if counts.is_empty() && !metrics.has("generation_time_ms") {
        return Ok(());
    }
    reply.engine = Some(Engine::Vllm);
    set(&mut reply.row.decode_s, seconds(metrics.get("generation_time_ms")));
    // vLLM times the first token from scheduling; a client also waits in the queue.
    let queued = seconds(metrics.get("queue_time_ms")).unwrap_or(0.0);
    let first = seconds(metrics.get("time_to_first_token_ms")).map(|first| first + queued);
    set(&mut reply.row.details_mut().ttft_s, first);
    read_counts(&counts, "metrics.speculative_decoding.", &VLLM, reply)
}

fn trtllm(record: &Record, reply: &mut Reply) -> Result<(), Skip> {
    const MEAN: &str = "avg_decoded_tokens_per_iter";
    let counts: Vec<_> =
        in_choices(record, "speculative_decoding").into_iter().filter_map(Json::record).collect();
    let means = in_choices(record, MEAN);
    if counts.is_empty() && means.is_empty() {
        return Ok(());
    }
    reply.engine = Some(Engine::TrtllmServe);
    reply.key = format!("choices.{MEAN}");
    reply.several_answers |= means.len() > 1;
    set(&mut reply.tokens_per_iteration, means.first().and_then(|mean| mean.positive()));
    read_counts(&counts, "choices.speculative_decoding.", &TRTLLM, reply)
}

fn sglang(record: &Record, reply: &mut Reply) -> Result<(), Skip> {
    let places = [
        ("meta_info.", records(record.get("meta_info"))),
        (
            "choices.meta_info.",
            in_choices(record, "meta_info").into_iter().filter_map(Json::record).collect(),
        ),
        ("sglext.spec_tokens_details.", records(record.get("sglext.spec_tokens_details"))),
    ];
    for (at, parts) in &places {
        let is_ours = |part: &&Record| part.has("spec_verify_ct") || part.has("completion_tokens");
        let Some(first) = parts.first().filter(is_ours) else { continue };
        reply.engine = Some(Engine::Sglang);
        if first.get("finish_reason.type").is_text("abort") {
            return Err(Skip::Rule("the request was aborted"));
        }
        read_usage(first, reply)?;
        set(&mut reply.row.details_mut().e2e_s, first.get("e2e_latency").positive());
        read_counts(parts, at, &SGLANG, reply)?;
    }
    Ok(())
}

fn llama_cpp(record: &Record, reply: &mut Reply) -> Result<(), Skip> {
    let inner = record.get("timings").record().filter(|it| it.has("predicted_n") || it.has("draft_n"));
    let (timings, at) = match &inner {
        Some(timings) => (timings, "timings."),
        None if record.has("predicted_n") => (record, ""),
        None => return Ok(()),
    };
    reply.engine = Some(Engine::LlamaCpp);
    let (fresh, cached) = (timings.count::<u32>(&["prompt_n"])?, timings.count::<u32>(&["cache_n"])?);
    // Without `cache_n`, `prompt_n` may be only the end of the prompt.
    let whole = fresh.zip(cached).map(|(fresh, cached)| fresh.saturating_add(cached));
    reply.row.prompt_tokens =
        whole.or(reply.row.prompt_tokens).or(record.count(&["tokens_evaluated"])?).or(fresh);
    set(&mut reply.row.details_mut().cached_tokens, cached);
    set(&mut reply.row.output_tokens, timings.count(&["predicted_n"])?);
    set(&mut reply.row.decode_s, seconds(timings.get("predicted_ms")));
    read_counts(std::slice::from_ref(timings), at, &LLAMA_CPP, reply)
}
