//! AIPerf's summary of a run, `profile_export_aiperf.json`.

use super::runs::Benchmark;
use super::total::Total;
use crate::dataset::Skip;
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::{Json, Object};

pub(in crate::load) const AIPERF_SUMMARY: Benchmark = Benchmark {
    name: "aiperf-summary",
    marks: &[&["request_count", "request_latency", "input_config"]],
    read_run,
};

/// Its "inter-token latency" is a request's mean time per token.
const LATENCIES: [(&str, &str); 4] = [
    ("time_to_first_token", "ttft_ms"),
    ("inter_token_latency", "tpot_ms"),
    ("inter_chunk_latency", "itl_ms"),
    ("request_latency", "e2el_ms"),
];

fn read_run(record: &Object) -> Result<Total, Skip> {
    if record.get("is_complete").is_false() || record.get("was_cancelled").is_set() {
        return Err(Skip::bad("the run was cancelled or did not finish; run it again"));
    }
    let settings = record.get("input_config").object().unwrap_or_default();
    let mut phases = settings.get("phases").items().into_iter().flatten().filter_map(Json::object);
    let measured = phases.find(|phase| ["kind", "name"].iter().all(|key| !phase.get(key).is_text("warmup")));
    let load = measured.or(settings.get("loadgen").object()).unwrap_or_default();
    let mut total = Total {
        batch: load.count(&["concurrency"])?,
        input_tokens: record.count(&["total_isl.avg"])?,
        output_tokens: record.count(&["total_osl.avg", "total_output_tokens.avg"])?,
        ..Total::default()
    };
    total.served(record.count(&["request_count.avg"])?, record.count(&["error_request_count.avg"])?)?;
    total.request_rate(load.get("rate").or(|| load.get("request_rate")).number());
    let model = settings.get("models.items.0.name").or(|| settings.get("endpoint.model_names.0"));
    total.model(model.label().as_deref());
    for (ours, theirs) in [
        ("duration_s", "benchmark_duration.avg"),
        ("request_throughput", "request_throughput.avg"),
        ("output_throughput", "output_token_throughput.avg"),
    ] {
        total.figure(ours, record.get(theirs).number());
    }
    for (theirs, ours) in LATENCIES {
        let Some(metric) = record.get(theirs).object() else { continue };
        if !metric.get("unit").is_text("ms") {
            return Err(Skip::Bad(format!("the unit of `{theirs}` is not ms").into()));
        }
        for (statistic, value) in metric.entries() {
            total.latency(&format!("{}_{ours}", statistic.replace("avg", "mean")), value.number());
        }
    }
    let drafts = Drafts {
        rounds: record.count(&["total_spec_decode_steps.avg"])?,
        drafted: record.count(&["total_draft_tokens.avg"])?,
        accepted: record.count(&["total_accepted_draft_tokens.avg"])?,
        ..Drafts::default()
    };
    match drafts.rounds.or(drafts.accepted) {
        Some(_) => total.count(drafts, None, &[], 0.0)?,
        None => total.without_counts(),
    }
    Ok(total)
}
