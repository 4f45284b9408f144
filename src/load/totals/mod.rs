//! Benchmarks that report a total for each run.

mod chunks;
mod offline;
mod positions;
mod reading;
mod sglang;
mod specdec;
mod speculators;
mod terminal;
mod total;
mod trtllm;
mod vllm;

pub(super) use self::offline::OfflineExample;
pub(super) use self::sglang::SGLANG_BENCH;
pub(super) use self::specdec::SPECDEC_BENCH;
pub(super) use self::speculators::Speculators;
pub(super) use self::terminal::Terminal;
pub(super) use self::trtllm::TRTLLM_REPORT;
pub(super) use self::vllm::VLLM_BENCH;
