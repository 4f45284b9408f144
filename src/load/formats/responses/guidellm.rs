//! GuideLLM's `benchmarks.json`: a benchmark for each load, with what vLLM said of each request.

use std::collections::BTreeMap;

use crate::dataset::{Observation, Readings};
use crate::load::json::Object;

/// Where its requests are.
pub(super) const PATH: &str = "benchmarks[].requests.successful[]";
/// Where a request holds vLLM's `metrics`.
pub(super) const METRICS: &str = "response_metrics";

/// A benchmark's users and request rate.
pub(super) fn load(benchmark: &Object) -> Option<[String; 2]> {
    let strategy = benchmark.get("config.strategy").object().filter(|it| it.has("type_"))?;
    let users = if strategy.get("type_").is_text("synchronous") {
        "1".into()
    } else {
        strategy.get("streams").cell()
    };
    Some([users.into(), strategy.get("rate").number().unwrap_or(f64::INFINITY).to_string()])
}

/// Each load is a run, and runs under different loads are never pooled.
pub(super) fn count_requests(part: &mut Readings) {
    let load = |row: &Observation| (row.batch.get(), part.tag(row, "request_rate").map(str::to_owned));
    let loads = Vec::from_iter(part.observations.iter().map(load));
    let mut counts = BTreeMap::<_, u64>::new();
    loads.iter().for_each(|load| *counts.entry(load).or_default() += 1);
    for (index, load) in loads.iter().enumerate() {
        part.observations[index].totals =
            part.with_totals(part.observations[index].totals, &[("requests", counts[load] as f64)]);
    }
}
