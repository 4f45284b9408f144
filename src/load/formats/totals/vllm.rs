//! The JSON that `vllm bench serve --save-result` writes.

use super::chunks::{self, Gaps};
use super::runs::text;
use super::total::Total;
use crate::dataset::Skip;
use crate::load::formats::common::drafts::Drafts;
use crate::load::json::{Object, settings};
use crate::load::schema::date::{day, time_of_day};
use crate::load::schema::model_name::model_name;

/// What vLLM's benchmark and SGLang's, which descends from it, write alike.
pub(super) fn served(record: &Object) -> Result<Total, Skip> {
    let mut total = Total {
        batch: record.count(&["max_concurrency"])?,
        input_tokens: record.count(&["total_input_tokens"])?,
        output_tokens: record.count(&["total_output_tokens"])?,
        found: settings(record, &|_, _| true),
        ..Total::default()
    };
    total.served(record.count(&["completed"])?, record.count(&["failed"])?)?;
    total.request_rate(record.get("request_rate").number());
    total.figure("duration_s", record.get("duration").number());
    for name in ["request_throughput", "output_throughput"] {
        total.figure(name, record.get(name).number());
    }
    record.entries().for_each(|(name, value)| total.latency(name, value.number()));
    Ok(total)
}

pub(super) fn read_run(record: &Object) -> Result<Total, Skip> {
    if record.get("run_number").number().is_some_and(|number| number < 0.0) {
        return Err(Skip::Rule("it is a warm-up"));
    }
    let mut total = served(record)?;
    total.label = text(record.get("label"));
    total.date = text(record.get("date")).and_then(|stamp| day(&stamp));
    total.time = text(record.get("date")).and_then(|stamp| time_of_day(&stamp));
    total.model(record.get("model_id").label().as_deref());
    total.tokenizer = record.get("tokenizer_id").label().map(|id| model_name(&id));
    total.setting("burstiness", record.get("burstiness").number());
    total.setting("temperature", record.get("temperature").number());

    if record.entries().any(|(key, value)| key.starts_with("spec_decode_") && !value.is_null()) {
        let drafts = Drafts {
            rounds: record.count(&["spec_decode_num_drafts"])?,
            drafted: record.count(&["spec_decode_draft_tokens"])?,
            accepted: record.count(&["spec_decode_accepted_tokens"])?,
            ..Drafts::default()
        };
        let shares = record.get("spec_decode_per_position_acceptance_rates").items().unwrap_or_default();
        let shares: Vec<_> = shares.into_iter().map(|share| share.number().unwrap_or(f64::NAN)).collect();
        total.count(drafts, record.get("spec_decode_acceptance_length").number(), &shares, 0.0)?;
        total.verified = record.count(&["spec_decode_verified_tokens"])?;
    } else {
        total.without_counts();
    }
    chunks::add_requests(record, Gaps::OneForEachChunk, &mut total);
    Ok(total)
}
