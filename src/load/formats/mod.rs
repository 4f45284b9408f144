//! One module for each format. None asks another what a file is.

mod bench2;
mod common;
pub(super) mod described;
mod homemade;
mod ladder;
mod logs;
pub(super) mod metrics;
mod pairs;
mod parquet;
pub(super) mod responses;
mod spec_bench;
pub(super) mod table;
mod totals;
mod window;

use super::format::Format;
use crate::dataset::words::{quoted, suggestion};

/// A file belongs to the one that is surest of it. Their order matters only in a tie, which the first wins.
pub(super) const FORMATS: &[&dyn Format] = &[
    &window::Windows,
    &bench2::Bench2,
    &ladder::Ladder,
    &spec_bench::SpecBench,
    &totals::VLLM_BENCH,
    &totals::SGLANG_BENCH,
    &totals::TRTLLM_REPORT,
    &totals::SPECDEC_BENCH,
    &totals::AIPERF_SUMMARY,
    &totals::Speculators,
    &totals::OfflineExample,
    &totals::LlamaExample,
    &metrics::Prometheus,
    &metrics::CountersJson,
    &logs::VLLM,
    &logs::SGLANG,
    &logs::LLAMA_CPP,
    &responses::Responses,
    &table::Table,
    &pairs::Pairs,
    &homemade::Homemade,
    &parquet::Parquet,
];

/// The reader that `format` names in a campaign file.
pub(crate) fn reader_named(name: &str) -> Result<&'static str, String> {
    // `inspect` calls saved replies by the engine that wrote them.
    const REPLIES: [&str; 6] =
        ["nested-json", "vllm-response", "trtllm-response", "trtllm-requests", "llama-cpp", "aiperf"];
    let name = if REPLIES.contains(&name) { responses::Responses.name() } else { name };
    let known = Vec::from_iter(FORMATS.iter().map(|format| format.name()));
    let found = known.iter().find(|&&known| known == name).copied();
    found
        .ok_or_else(|| format!("there is no format {}; {}", quoted(name), suggestion(name, "format", &known)))
}
