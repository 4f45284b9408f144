//! The lines that SGLang's `bench_serving` appends.

use super::chunks::{self, Gaps};
use super::runs::text;
use super::total::{Caveat, Total};
use super::vllm::served;
use crate::dataset::Skip;
use crate::dataset::Speculation;
use crate::load::json::Object;

const RUNNING_AVERAGE: Caveat = Caveat {
    code: "running_average",
    text: "The tokens per round in {} are the server's average since it started, warm-up and earlier runs \
           included. They are shown as stated. Restart the server before each run, or save each response's \
           `meta_info`.",
};
const UNSTATED: Caveat = Caveat {
    code: "uncounted_speculation",
    text: "There is no `accept_length` in {}, though speculation may have been on. It is not used as a baseline.",
};

pub(super) fn read_run(record: &Object) -> Result<Total, Skip> {
    let mut total = served(record)?;
    total.label = text(record.get("tag"));
    total.workload = text(record.get("dataset_name"));
    total.figure("mean_concurrency", record.get("concurrency").number());

    // With disaggregated prefill, the settings that matter are the decode server's.
    let server = record.get("server_info.decode.0").or(|| record.get("server_info"));
    let server = server.object().unwrap_or_default();
    total.model(server.get("served_model_name").or(|| server.get("model_path")).label().as_deref());
    total.drafter = text(server.get("speculative_algorithm")).map(|name| name.to_lowercase());
    if total.drafter.is_some() {
        total.is_tree = server.get("speculative_eagle_topk").number().is_some_and(|width| width > 1.0);
        // The count of draft tokens includes the root, which the target produced.
        let chain = server.count::<u16>(&["speculative_num_draft_tokens"])?.and_then(|it| it.checked_sub(1));
        let depth = if total.is_tree { server.count(&["speculative_num_steps"])? } else { chain };
        total.depth = depth.map(f32::from);
    }
    acceptance(record.get("accept_length").positive(), text(record.get("backend")).as_deref(), &mut total)?;
    chunks::add_requests(record, Gaps::Split, &mut total);
    if !total.each_request.is_empty() {
        total.caveats.retain(|it| it.0 != RUNNING_AVERAGE);
    }
    Ok(total)
}

pub(super) fn acceptance(length: Option<f64>, backend: Option<&str>, total: &mut Total) -> Result<(), Skip> {
    // The benchmark asks only an SGLang server for the figure.
    let was_asked = backend.is_none_or(|backend| backend.contains("sglang"));
    match length {
        Some(length) if length < 1.0 => return Err(Skip::bad("the accept length is below 1")),
        Some(_) => {
            total.stated_length = length;
            total.caveats.push((RUNNING_AVERAGE, String::new()));
        }
        None if total.drafter.is_none() && was_asked => total.mark_as_silent(),
        None => {
            total.caveats.push((UNSTATED, String::new()));
            total.speculation = Speculation::Possible;
        }
    }
    Ok(())
}
