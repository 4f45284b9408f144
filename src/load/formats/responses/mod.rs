//! Counts in nested JSON: saved replies and request records of the engines, and a harness's own files.
//!
//! `sites` finds the objects with counts, `engines` reads those that a server wrote, `cells` makes each a row of a
//! table with what the objects around it say, and `places` decides which rows count.

mod aiperf;
mod cells;
mod engines;
mod format;
mod guidellm;
mod names;
mod node;

mod places;
mod reading;
mod run_rounds;
mod sites;
mod stated;
mod streamed;
mod trtllm_bench;

pub(super) use format::Responses;
pub(crate) use stated::{Engine, Reply};
