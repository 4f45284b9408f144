//! Which engines' series a server holds, and the query for each.

use std::collections::BTreeMap;

use super::selector::{Selector, Spelling};
use crate::load::scrape::{ROUNDS, SGLANG_COUNTERS, engine_name, is_counter};

pub(super) const MODEL: &str = "model_name";
/// The labels that hold a position in the draft.
pub(super) const POSITIONS: [&str; 2] = ["position", "token_position"];

/// What a series says of an interval.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// A count that a snapshot of `/metrics` has too.
    Counter,
    /// The size of a counter that llama.cpp prints to six digits.
    Size,
    PromptTokens,
    Prompts,
    OutputTokens,
    DecodeSeconds,
    Running,
}

/// Of several for one part, the first that the server has is used.
const COMPANIONS: [(&str, Part); 18] = [
    ("vllm:request_prompt_tokens_sum", Part::PromptTokens),
    ("vllm:request_prompt_tokens_count", Part::Prompts),
    ("vllm:generation_tokens_total", Part::OutputTokens),
    // These grow at each step, as the tokens do. The time of a whole request comes only when it ends.
    ("vllm:inter_token_latency_seconds_sum", Part::DecodeSeconds),
    ("vllm:time_per_output_token_seconds_sum", Part::DecodeSeconds),
    ("vllm:request_decode_time_seconds_sum", Part::DecodeSeconds),
    ("vllm:num_requests_running", Part::Running),
    ("sglang:prompt_tokens_histogram_sum", Part::PromptTokens),
    ("sglang:prompt_tokens_histogram_count", Part::Prompts),
    ("sglang:generation_tokens_total", Part::OutputTokens),
    ("sglang:inter_token_latency_seconds_sum", Part::DecodeSeconds),
    ("sglang:num_running_reqs", Part::Running),
    ("llamacpp:tokens_predicted_total", Part::OutputTokens),
    ("llamacpp:tokens_predicted_seconds_total", Part::DecodeSeconds),
    ("llamacpp:requests_processing", Part::Running),
    ("trtllm_generation_tokens_total", Part::OutputTokens),
    ("trtllm_request_decode_time_seconds_sum", Part::DecodeSeconds),
    ("trtllm_num_requests_running", Part::Running),
];

/// One thing to ask for.
pub(super) struct Wanted {
    /// As a snapshot's series is kept.
    pub name: String,
    pub part: Part,
    /// The server's names for it. A collector may change a name, or store a second copy under another.
    stored_as: Vec<String>,
}

#[derive(Default)]
pub(super) struct Engine {
    pub wanted: Vec<Wanted>,
    /// The labels that tell one of SGLang's pods from another.
    pub pod_labels: Vec<String>,
}

/// Whether some of these are an engine's.
pub(super) fn has_any(names: &[String]) -> bool {
    names.iter().any(|name| engine_name(name).is_some())
}

/// The engines that count drafts, by name.
pub(super) fn among(names: &[String]) -> BTreeMap<String, Engine> {
    let mut stored = BTreeMap::<String, BTreeMap<String, Vec<String>>>::new();
    // Only a name that equals one of ours but for its start and its end goes on, and so into a query.
    for (ours, name) in names.iter().filter_map(|name| Some((engine_name(name)?, name))) {
        let is_known = |name: &String| is_counter(name) || COMPANIONS.iter().any(|it| it.0 == name);
        let Some(ours) = [format!("{ours}_total"), ours].into_iter().find(is_known) else { continue };
        let engine = name.trim_start_matches("ray_").split([':', '_']).next().unwrap_or_default();
        stored.entry(engine.into()).or_default().entry(ours).or_default().push(name.clone());
    }
    stored.retain(|_, series| series.keys().any(|name| name.contains("spec_")));
    let engine = |(engine, series): (String, BTreeMap<String, Vec<String>>)| {
        let counters =
            series.keys().filter(|name| is_counter(name)).map(|name| (name.as_str(), Part::Counter));
        let size = (engine == "llamacpp").then_some((ROUNDS, Part::Size));
        let mut companions =
            Vec::from_iter(COMPANIONS.into_iter().chain(size).filter(|it| series.contains_key(it.0)));
        companions.dedup_by_key(|it| it.1);
        let wanted = counters.chain(companions).map(|(name, part)| Wanted {
            name: name.into(),
            part,
            stored_as: series[name].clone(),
        });
        (engine, Engine { wanted: wanted.collect(), pod_labels: Vec::new() })
    };
    stored.into_iter().map(engine).collect()
}

impl Engine {
    /// SGLang's count of rounds.
    fn verifying(&self) -> Option<&Wanted> {
        self.wanted.iter().find(|it| it.name == SGLANG_COUNTERS[0])
    }

    /// Its names on the server.
    pub fn verifying_names(&self) -> Vec<String> {
        self.verifying().map(|it| it.stored_as.clone()).unwrap_or_default()
    }

    /// Each series is differenced before the sum, so that a restart costs only its own pod.
    pub fn query(
        &self,
        wanted: &Wanted,
        by: &[String],
        selector: &Selector,
        spelling: Spelling,
        step: i64,
    ) -> String {
        let over = |function: &str, wanted: &Wanted, selector: &Selector| {
            let each = wanted
                .stored_as
                .iter()
                .map(|name| format!("{function}({}[{step}s])", selector.named(name, spelling)));
            format!("({})", Vec::from_iter(each).join(" or "))
        };
        let list = |labels: Vec<&str>| Vec::from_iter(labels.into_iter().map(|it| spelling.of(it))).join(",");
        let labels = list(by.iter().map(String::as_str).chain([MODEL]).chain(POSITIONS).collect());
        // VictoriaMetrics' `increase` would put all of a gap into the interval after it.
        let rate = over("rate", wanted, selector);
        match (wanted.part, self.verifying()) {
            // SGLang also has a series for each priority, which are parts of the total.
            (Part::Running, _) => {
                format!("avg by ({labels}) {}", over("avg_over_time", wanted, &selector.without("priority")))
            }
            (Part::Size, _) => format!("max by ({labels}) {}", over("max_over_time", wanted, selector)),
            // SGLang's accepted tokens come from its output, to which a pod without a drafter must not add.
            (_, Some(calls)) => {
                let pod = list(self.pod_labels.iter().map(String::as_str).collect());
                format!(
                    "sum by ({labels}) ({rate} and on ({pod}) {}) * {step}",
                    over("rate", calls, selector)
                )
            }
            _ => format!("sum by ({labels}) {rate} * {step}"),
        }
    }
}
