//! Server logs, whole or quoted inside other text.

mod engine;
mod line;
mod llama_cpp;
mod rounds;
mod sglang;
mod starts;
mod vllm;

use std::marker::PhantomData;

use self::engine::Log;

pub(super) const VLLM: Log<vllm::Vllm> = Log(PhantomData);
pub(super) const SGLANG: Log<sglang::Sglang> = Log(PhantomData);
pub(super) const LLAMA_CPP: Log<llama_cpp::LlamaCpp> = Log(PhantomData);
