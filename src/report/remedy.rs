//! What to run for an interval, or for a better one, given where the counts came from.

use crate::dataset::words::quoted;
use crate::model::{ConfigResult, Estimate, Metric, NoInterval, Over};
use crate::quoting::command_line;

const ANY_ENGINE: &str =
    "turn on the engine's per-request counts (vLLM: `--per-request-spec-decode-metrics summary`)";
/// How each engine gives counts for every request, by the start of a format's name.
const PER_REQUEST: [(&str, &str); 6] = [
    ("vllm", "start vLLM with `--per-request-spec-decode-metrics summary`"),
    ("sglang", "send `\"return_spec_tokens_details\": true` to SGLang"),
    ("trtllm", "add `--request_json` to `trtllm-bench`"),
    ("llama", "save the `timings` of each response"),
    ("prometheus", ANY_ENGINE),
    ("counters", ANY_ENGINE),
];

/// A sentence for a config whose tokens per round has no interval over prompts.
pub(super) fn for_interval(config: &ConfigResult) -> Option<String> {
    let level =
        config.levels.tokens_per_round.or(config.levels.acceptance_rate).filter(|_| !config.baseline)?;
    let known =
        PER_REQUEST.iter().find(|(start, _)| config.formats.iter().any(|format| format.starts_with(start)));
    let advice = known.map_or("record counts for each request", |it| it.1);
    match (level.over, level.no_interval()) {
        (Over::Prompts | Over::Requests, Some(NoInterval::TooFew)) => {
            Some("An interval takes 5 prompts.".into())
        }
        (Over::Clusters, Some(NoInterval::TooFew)) => Some("An interval takes 5 clusters.".into()),
        (
            Over::Prompts | Over::Requests | Over::Clusters,
            None | Some(NoInterval::AllEqual | NoInterval::Unbounded),
        ) => None,
        (Over::Runs, Some(NoInterval::TooFew)) => {
            Some(format!("For an interval, repeat the run 3 times, or {advice}."))
        }
        _ => Some(format!("For an interval over prompts, {advice}.")),
    }
}

/// For figures with no counts, prompts or repeats behind them.
pub(super) fn for_stated(metric: Metric) -> &'static str {
    match metric.is_timed() {
        true => "For an interval, list 3 runs or 5 prompts for each config.",
        false => {
            "For an interval, list the counts `rounds` and `accepted` of 5 prompts or 3 runs for each config."
        }
    }
}

/// For timings whose runs differ too much to settle anything.
pub(super) const QUIETER: &str = "Stop other work on the machine, fix its clock speeds, and make each run longer; then let the configs take turns.";

/// What a ratio without an interval lacks.
pub(super) fn for_ratio(ratio: &Estimate) -> &'static str {
    match ratio.over {
        _ if ratio.no_interval() == Some(NoInterval::Unbounded) => {
            "The results are so uneven that the interval has no useful bound: look for extreme values, and measure more."
        }
        Over::Time => "A log is too short for how slowly its traffic changes: log for longer.",
        Over::Clusters => "An interval takes 5 clusters in each arm.",
        _ => "An interval takes 5 prompts or 3 runs in each arm.",
    }
}

/// The flag that draws a curve along this setting, as one would type it.
pub(super) fn along_flag(key: &str) -> String {
    quoted(&command_line(["--along", key].map(String::from)))
}
