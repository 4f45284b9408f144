//! One record of `trtllm-bench throughput --request_json`.

use super::stated::{Engine, FAILED, Reply};
use crate::dataset::Skip;
use crate::load::json::Object;

pub(super) fn recognises(record: &Object) -> bool {
    record.names("decode_iteration") && record.names("num_input_tokens")
}

pub(super) fn read(record: &Object, reply: &mut Reply) -> Result<(), Skip> {
    (reply.engine, reply.key) = (Some(Engine::TrtllmBench), "decode_iteration".into());
    if record.get("error_tokens").is_set() {
        return Err(FAILED);
    }
    let iterations = record.count::<u64>(&["decode_iteration"])?;
    let tokens = record.count::<u64>(&["num_total_output_tokens", "output_tokens"])?;
    let (iterations, tokens) = iterations
        .zip(tokens)
        .ok_or(Skip::bad("`decode_iteration` or `num_total_output_tokens` is not a number"))?;
    let row = &mut reply.row;
    // The first iteration is prefill.
    row.rounds = Some(iterations.checked_sub(1).ok_or(Skip::bad("`decode_iteration` is 0"))?).into();
    row.accepted =
        Some(tokens.checked_sub(iterations).ok_or(Skip::bad("more iterations than output tokens"))?).into();
    row.prompt_tokens = record.count(&["num_input_tokens"])?.into();
    row.output_tokens = Some(tokens).into();

    // Without `--streaming`, the first token's stamp is -1.
    let [start, first, end] = ["start_timestamp", "first_token_timestamp", "end_timestamp"]
        .map(|key| record.get(key).number().filter(|&stamp| stamp >= 0.0));
    let between = |from: Option<f64>, to: Option<f64>| Some((to? - from?) / 1e9);
    row.decode_s = between(first, end).into();
    row.ttft_s = between(start, first).into();
    row.e2e_s = between(start, end).into();
    reply.span = start.zip(end).map(|(start, end)| (start / 1e9, end / 1e9));
    Ok(())
}
