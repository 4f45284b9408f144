//! The top of `report.json`.

use serde::{Serialize, Serializer};

use crate::model::questions::cache::{Cache, Instance};
use crate::model::{Analysis, Claim, Estimate};
use crate::report::document::{Answer, Document};
use crate::report::findings::as_named_in_files;

view! {
    Published<'_>, it:
    schema = 1, version = it.analysis.version, ..*it.analysis,
    answers = Vec::from_iter(it.document.answers.iter().chain(&it.document.summed_up).chain(&it.document.in_json_only).map(Answer::published)),
}
view! {
    Analysis, it:
    command, confidence = it.resampling.confidence, resamples = it.resampling.resamples,
    seed = it.resampling.seed, run_noise, simulated, prompts, grouped_by, configs, effects, model,
    recommendations = super::limits::recommendations(it), slo = it.slo(), ..it.predictions, depth_advice, best_depths, load_curves, ladders, along, comparisons, rankings, metric, gate,
    gate_results, ..it.lengths, ..it.segments, ..it.breakdowns, cache,
    findings = as_named_in_files(it), plan, sources,
    passed_over,
}
view! {
    Estimate, it:
    value, low = it.interval().map(|(low, _)| low), high = it.interval().map(|(_, high)| high), over, units,
    method = it.margin().map(|margin| margin.method), no_interval = it.no_interval(),
}
view! { Cache, it: instances, pooled_hit_rate, undiluted_hit_rate }
view! { Instance, it: name, queries, hits, dilutes, missing }

pub(crate) struct Published<'a> {
    pub analysis: &'a Analysis,
    pub document: &'a Document,
}

impl Serialize for Claim {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.standing().serialize(out)
    }
}
