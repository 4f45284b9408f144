//! Which engines' series a server holds, and the query for each.

use std::collections::BTreeMap;

use super::selector::Selector;
use crate::load::scrape::{SGLANG_COUNTERS, engine_name, is_counter};

/// Matches the names of all engines' series.
pub(super) const NAMES: &str = "(ray_)?(vllm|sglang|llamacpp|trtllm)[:_].*";
pub(super) const MODEL: &str = "model_name";
/// The labels that hold a position in the draft.
pub(super) const POSITIONS: [&str; 2] = ["position", "token_position"];

/// What a series says of an interval.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// A count that a snapshot of `/metrics` has too.
    Counter,
    PromptTokens,
    Prompts,
    Running,
}

const COMPANIONS: [(&str, Part); 7] = [
    ("vllm:request_prompt_tokens_sum", Part::PromptTokens),
    ("vllm:request_prompt_tokens_count", Part::Prompts),
    ("sglang:prompt_tokens_histogram_sum", Part::PromptTokens),
    ("sglang:prompt_tokens_histogram_count", Part::Prompts),
    ("vllm:num_requests_running", Part::Running),
    ("sglang:num_running_reqs", Part::Running),
    ("llamacpp:requests_processing", Part::Running),
];

/// The series of one engine that are worth asking for, by the server's names.
#[derive(Default)]
pub(super) struct Engine(pub Vec<(String, Part)>);

/// The engines that count drafts, by the start of their series' names.
pub(super) fn among(names: Vec<String>) -> BTreeMap<String, Engine> {
    let mut engines = BTreeMap::<_, Engine>::new();
    // Only a name that equals one of ours but for its prefix goes on, and so into a query.
    for (ours, name) in names.into_iter().filter_map(|name| Some((engine_name(&name)?, name))) {
        let companion = COMPANIONS.iter().find(|it| it.0 == ours).map(|it| it.1);
        let Some(part) = is_counter(&ours).then_some(Part::Counter).or(companion) else { continue };
        let bare = name.trim_start_matches("ray_");
        let prefix = name.len() - bare.len() + bare.find([':', '_']).map_or(0, |at| at + 1);
        engines.entry(name[..prefix].to_owned()).or_default().0.push((name, part));
    }
    engines.retain(|_, engine| engine.0.iter().any(|it| it.0.contains("spec_")));
    engines
}

impl Engine {
    /// Each series is differenced before the sum, so that a restart costs only its own pod.
    pub fn query(
        &self,
        (name, part): &(String, Part),
        by: &[String],
        selector: &Selector,
        step: i64,
    ) -> String {
        let over = |function: &str, name: &str| format!("{function}({}[{step}s])", selector.named(name));
        let labels = Vec::from_iter(by.iter().map(String::as_str).chain([MODEL]).chain(POSITIONS)).join(",");
        let verifying = self.0.iter().find(|it| engine_name(&it.0).as_deref() == Some(SGLANG_COUNTERS[0]));
        match (part, verifying) {
            (Part::Running, _) => format!("avg by ({labels}) ({})", over("avg_over_time", name)),
            // SGLang's accepted tokens come from its output, to which a pod without a drafter must not add.
            (_, Some((calls, _))) => {
                format!(
                    "sum by ({labels}) ({} and on (job,instance,pod,{labels}) {} > 0)",
                    over("increase", name),
                    over("increase", calls)
                )
            }
            _ => format!("sum by ({labels}) ({})", over("increase", name)),
        }
    }
}
