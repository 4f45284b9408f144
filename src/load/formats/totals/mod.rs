//! Benchmarks that report a total for each run.

mod aiperf;
mod chunks;
mod llama_example;
mod offline;
mod positions;
mod runs;
mod serving;
mod sglang;
mod specdec;
mod speculators;
mod terminal;
mod total;
mod trtllm;
mod vllm;

pub(super) use self::aiperf::AIPERF_SUMMARY;
pub(super) use self::llama_example::LlamaExample;
pub(super) use self::offline::OfflineExample;
pub(super) use self::serving::{SGLANG_BENCH, VLLM_BENCH};
pub(super) use self::specdec::SPECDEC_BENCH;
pub(super) use self::speculators::Speculators;
pub(super) use self::trtllm::TRTLLM_REPORT;
