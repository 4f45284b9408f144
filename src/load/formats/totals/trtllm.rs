//! The report that `trtllm-bench --report_json` writes.

use super::runs::{Benchmark, text};
use super::total::{Caveat, Total};
use crate::dataset::Skip;
use crate::dataset::settings::DATASET_FILE;
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::{Object, count};

const TWO_STEPS: Caveat = Caveat {
    code: "trtllm_step_bias",
    text: "`trtllm-bench` appears to count two rounds too many for each request, which lowers acceptance. The \
           counts are shown as it states them. Corrected, tokens per round would rise in {}.",
};

const RATES: [(&str, &str); 6] = [
    ("request_throughput", "performance.request_throughput_req_s"),
    ("output_throughput", "performance.system_output_throughput_tok_s"),
    ("mean_concurrency", "request_info.avg_num_concurrent_requests"),
    ("energy_j", "energy.total_energy_j"),
    ("tokens_per_joule", "energy.output_tps_per_w"),
    ("power_w", "energy.average_gpu_power"),
];
const MEANS: [(&str, &str); 4] = [
    ("mean_e2e_ms", "performance.avg_request_latency_ms"),
    ("mean_user_tokens_per_s", "performance.output_throughput_per_user_tok_s"),
    ("mean_ttft_ms", "streaming_metrics.avg_ttft_ms"),
    ("mean_tpot_ms", "streaming_metrics.avg_tpot_ms"),
];
const SPREADS: [(&str, &str); 7] = [
    ("e2e_ms", "performance.request_latency_percentiles_ms"),
    ("ttft_ms", "streaming_metrics.ttft_percentiles"),
    ("tpot_ms", "streaming_metrics.tpot_percentiles"),
    ("drafted", "decoding_stats.num_draft_tokens_percentiles"),
    ("accepted", "decoding_stats.num_accepted_draft_tokens_percentiles"),
    ("acceptance_rate", "decoding_stats.draft_acceptance_rate_percentiles"),
    ("tokens_per_round", "decoding_stats.acceptance_length_percentiles"),
];
const STATISTICS: [(&str, &str); 7] = [
    ("mean", "average"),
    ("min", "minimum"),
    ("p50", "p50"),
    ("p90", "p90"),
    ("p95", "p95"),
    ("p99", "p99"),
    ("max", "maximum"),
];

pub(in crate::load) const TRTLLM_REPORT: Benchmark =
    Benchmark { name: "trtllm-report", marks: &[&["engine", "world_info", "performance"]], read_run };

fn read_run(record: &Object) -> Result<Total, Skip> {
    let mut total = Total::default();
    total.served(record.count(&["request_info.num_requests"])?, None)?;
    let requests = total.requests.unwrap_or(1);
    let sum =
        |mean: Option<f64>, name| mean.map(|it| count((it * requests as f64).round(), name)).transpose();
    total.input_tokens = sum(record.get("request_info.avg_input_length").number(), "avg_input_length")?;
    total.output_tokens = sum(record.get("request_info.avg_output_length").number(), "avg_output_length")?;
    total.model(record.get("engine.model").label().as_deref());
    total.setting(DATASET_FILE, text(record.get("dataset.dataset_path")).as_deref().and_then(file_stem));
    total.figure("duration_s", record.get("performance.total_latency_ms").number().map(|it| it / 1000.0));
    for (name, path) in RATES.iter().chain(&MEANS) {
        total.figure(name, record.get(path).number());
    }
    for (quantity, path) in SPREADS {
        let spread = record.get(path).object().unwrap_or_default();
        for (statistic, key) in STATISTICS {
            total.figure(&format!("{statistic}_{quantity}"), spread.get(key).number());
        }
    }

    if !record.get("decoding_stats").is_set() {
        total.mark_as_silent();
        return Ok(total);
    }
    total.drafter = text(record.get("decoding_stats.mode")).map(|mode| mode.to_lowercase());
    let mean = |name| total.figures.get(name).copied();
    let drafted = sum(mean("mean_drafted"), "num_draft_tokens_percentiles")?;
    let accepted = sum(mean("mean_accepted"), "num_accepted_draft_tokens_percentiles")?;
    let Some((accepted, output)) = accepted.zip(total.output_tokens) else {
        let length =
            mean("mean_tokens_per_round").ok_or(Skip::bad("`decoding_stats` has no counts and no length"))?;
        total.stated_length = Some(length);
        return Ok(total);
    };
    let rounds = output.checked_sub(accepted).filter(|&rounds| rounds > 0);
    let rounds = rounds.ok_or(Skip::bad("the accepted tokens are not fewer than the output tokens"))?;
    total.drafts = Drafts { rounds: Some(rounds), drafted, accepted: Some(accepted), ..Drafts::default() };
    // Its count of drafted tokens is the setting times the rounds.
    total.depth = drafted.filter(|drafted| drafted % rounds == 0).map(|drafted| (drafted / rounds) as f32);
    total.notes.push("totals are the averages times the requests; rounds are output less accepted tokens");
    if rounds > 2 * requests {
        let length = |accepted: u64, rounds: u64| 1.0 + accepted as f64 / rounds as f64;
        let (stated, corrected) =
            (length(accepted, rounds), length(accepted + requests, rounds - 2 * requests));
        total.caveats.push((TWO_STEPS, format!("from {stated:.3} to {corrected:.3}")));
    }
    Ok(total)
}

/// Without the folders, which differ between machines and may name a user.
fn file_stem(path: &str) -> Option<&str> {
    std::path::Path::new(path.rsplit(['/', '\\']).next()?).file_stem()?.to_str()
}
