//! Tests through the binary, in one crate so that it links once.

mod browser;
mod campaign_fixture;
mod campaigns;
mod comment;
mod compare;
mod corpus;
mod depth;
mod docs;
mod engines;
mod examples;
mod failures;
mod findings;
mod install;
mod load;
mod metrics_and_logs;
mod odd_inputs;
mod planted;
mod promises;
mod prompt_length;
mod properties;
mod record;
mod reference;
mod responses;
#[cfg(target_os = "linux")]
mod safety;
mod same_rows;
mod scale;
mod segments;
mod selection;
mod serving;
mod stability;
mod support;
mod sweeps;
mod totals;
mod workflow;
mod writeup;
