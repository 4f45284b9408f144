//! One module for each format. None asks another what a file is.

mod bench2;
mod common;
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
    &parquet::Parquet,
];
