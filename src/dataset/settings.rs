//! The known names that are no field of an observation: settings, and the totals of a whole run.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::words::{folded, has_only_words, has_word};

/// What it means when runs differ in a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// They are what is being compared.
    Arm,
    /// Often an arm's name, but people also use these words for the kind of prompt.
    Label,
    /// They put different loads on the server.
    Load,
    /// They must not be compared with each other.
    Condition,
    /// They are not repeats of each other, but may well be compared.
    Detail,
    /// The same, and they differ in how much the model reasons.
    Thinking,
    /// They are repeats.
    Repeat,
    /// Nothing: prompts that share a value belong together.
    Cluster,
    /// Nothing: it is a result.
    Outcome,
    /// Nothing: it is a number measured over the whole run.
    Figure,
}

impl Role {
    /// Whether runs that differ in it are no repeats of each other.
    pub fn splits_runs(self) -> bool {
        matches!(self, Self::Arm | Self::Load | Self::Condition | Self::Detail | Self::Thinking)
    }
}

/// The tag for the words of a path that a run shares with its baseline.
pub(crate) const CONDITION: &str = "condition";
/// While loading, the tag that leads to a row's possible settings: see `Source::found`.
pub(crate) const FOUND: &str = "(found)";
/// While loading, the tag for the model whose tokenizer a benchmark used.
pub(crate) const TOKENIZER: &str = "(tokenizer)";
/// The tag for whatever names an arm in the JSON around a row.
pub(crate) const ARM: &str = "arm";
/// The total for a speed-up that the input states itself.
pub(crate) const STATED_SPEEDUP: &str = "stated_speedup";
/// The tag for the length that a run's prompts were set to.
pub(crate) const PROMPT_LENGTH: &str = "prompt_length";
/// The tag for the file that a benchmark drew its prompts from.
pub(crate) const DATASET_FILE: &str = "dataset_file";

/// Each has our name and then its aliases. Of the arms and labels, the first that varies names the configs.
const SETTINGS: &[(Role, &str)] = &[
    (Role::Arm, ARM),
    (Role::Arm, "method"),
    (Role::Arm, "benchmark_name"),
    (Role::Arm, "speculation"),
    (Role::Label, "mode"),
    (Role::Arm, "spec_type"),
    (Role::Label, "variant"),
    (Role::Label, "profile"),
    (Role::Label, "label"),
    (Role::Arm, "draft_model"),
    (Role::Load, "batch concurrency max_concurrency users num_users concurrent_users clients"),
    (Role::Load, "request_rate"),
    (Role::Load, "burstiness"),
    (Role::Condition, "model model_id target_model target model_name"),
    (Role::Condition, "temperature"),
    (Role::Condition, "top_p"),
    (Role::Condition, PROMPT_LENGTH),
    (Role::Condition, "prompt_set"),
    (Role::Condition, "window"),
    (Role::Detail, "dataset"),
    (Role::Detail, "top_k"),
    (Role::Detail, "backend"),
    (Role::Thinking, "thinking enable_thinking think thinking_mode"),
    (Role::Thinking, "reasoning enable_reasoning reasoning_mode"),
    (Role::Thinking, "reasoning_effort"),
    (Role::Repeat, "repetition rep trial repeat run_number"),
    (Role::Cluster, "cluster cluster_id"),
    (Role::Cluster, "document document_id doc doc_id article_id"),
    (Role::Cluster, "conversation conversation_id conv_id dialog_id dialogue_id thread_id"),
    (Role::Cluster, "session session_id"),
    (Role::Outcome, "finish_reason"),
    (Role::Figure, "requests num_requests successful_requests completed requests_ok num_prompts samples"),
    (Role::Figure, "failed_requests"),
    (Role::Figure, "total_input_tokens"),
    (
        Role::Figure,
        "total_output_tokens total_generated_tokens total_tokens_generated total_completion_tokens",
    ),
    (Role::Figure, "duration_s benchmark_duration_s wall_time_s duration"),
    (Role::Figure, "request_throughput request_throughput_req_s"),
    (
        Role::Figure,
        "output_throughput output_token_throughput_tok_s output_tokens_per_second throughput_tok_s output_tok_s",
    ),
    (Role::Figure, STATED_SPEEDUP),
    (Role::Figure, "mean_ttft_ms"),
    (Role::Figure, "p50_ttft_ms median_ttft_ms"),
    (Role::Figure, "p99_ttft_ms"),
    (Role::Figure, "mean_tpot_ms tpot_mean_ms"),
    (Role::Figure, "p50_tpot_ms median_tpot_ms tpot_p50_ms tpot_median_ms"),
    (Role::Figure, "p99_tpot_ms"),
    (Role::Figure, "mean_itl_ms"),
    (Role::Figure, "p50_itl_ms median_itl_ms"),
    (Role::Figure, "p99_itl_ms"),
];

/// Words that show a tag of any other name to be a time, a repetition or an outcome.
const INCIDENTAL: &str = "ts time timestamp tstamp datetime date day at started created rep repeat repetition run \
    trial attempt iter iteration seed id uuid reason status success cell cache hash sha digest";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    pub name: &'static str,
    pub role: Role,
    /// The place of the name that was found, among all names.
    pub rank: usize,
}

impl Setting {
    pub fn find(name: &str) -> Option<Self> {
        static KNOWN: LazyLock<HashMap<String, Setting>> = LazyLock::new(|| {
            let aliases = SETTINGS.iter().flat_map(|&(role, names)| {
                names.split(' ').map(move |alias| (alias, names.split(' ').next().unwrap_or(names), role))
            });
            aliases
                .zip(0..)
                .map(|((alias, name, role), rank)| (folded(alias), Setting { name, role, rank }))
                .collect()
        });
        KNOWN.get(&folded(name)).copied()
    }
}

pub(crate) fn role(name: &str) -> Option<Role> {
    Setting::find(name).map(|setting| setting.role)
}

/// Whether a tag or a column is the setting that we call `ours`.
pub(crate) fn is(name: &str, ours: &str) -> bool {
    Setting::find(name).is_some_and(|setting| setting.name == ours)
}

/// Whether runs that differ in this belong to different groups.
pub(crate) fn makes_groups(name: &str) -> bool {
    matches!(role(name), Some(Role::Load | Role::Condition))
}

/// The number of prompts may grow with the load, so a prompt set does not tell a condition.
pub(crate) fn tells_condition(name: &str) -> bool {
    role(name) == Some(Role::Condition) && !is(name, "prompt_set")
}

pub(crate) fn is_incidental(name: &str) -> bool {
    has_word(name, INCIDENTAL) && !folded(name).contains("kvcache")
}

/// Whether a tag's name allows it to be a condition. Many more numbers than words are results.
pub(crate) fn may_be_condition(name: &str, holds_words: bool) -> bool {
    const ARMS: &str = "spec speculative speculation draft drafter mtp eagle ngram";
    const RESULTS: &str = "s ms sec seconds throughput latency rate tokens total mean median std peak error errors \
        failed concurrent requests duration rtfx count";
    matches!(role(name), None | Some(Role::Label | Role::Detail | Role::Thinking))
        && !is_incidental(name)
        && !has_word(name, ARMS)
        && (holds_words || !has_word(name, RESULTS))
}

/// Whether a tag's name allows it to distinguish kinds of prompt, and not their lengths.
pub(crate) fn may_be_kind_of_prompt(name: &str) -> bool {
    const LENGTHS: &str = "len length ctx context size bucket tokens rung isl";
    matches!(role(name), None | Some(Role::Label | Role::Detail | Role::Thinking))
        && !is_incidental(name)
        && !has_word(name, LENGTHS)
}

/// The totals that hold for all of a run's requests, and so for none of a part of them.
pub(crate) const WHOLE_RUN: [&str; 7] = [
    "duration_s",
    "request_throughput",
    "output_throughput",
    "mean_concurrency",
    "tokens_per_joule",
    "energy_j",
    "power_w",
];
/// Goes before the name of such a total, where a filter left out some of the run's requests.
pub(crate) const UNFILTERED: &str = "unfiltered_";
/// What a source may state of one quantity over a run's requests, as in `p99_ttft_ms`.
pub(crate) const QUANTITIES: [&str; 9] = [
    "ttft_ms",
    "tpot_ms",
    "itl_ms",
    "e2e_ms",
    "user_tokens_per_s",
    "drafted",
    "accepted",
    "acceptance_rate",
    "tokens_per_round",
];

/// Whether this is our own name for a number that was measured over a whole run.
pub(crate) fn is_total(name: &str) -> bool {
    const STATISTICS: [&str; 8] = ["mean", "std", "min", "p50", "p90", "p95", "p99", "max"];
    let is_statistic =
        |(statistic, quantity)| STATISTICS.contains(&statistic) && QUANTITIES.contains(&quantity);
    WHOLE_RUN.contains(&name.strip_prefix(UNFILTERED).unwrap_or(name))
        || name.split_once('_').is_some_and(is_statistic)
        || Setting::find(name).is_some_and(|it| it.role == Role::Figure && it.name == name)
}

/// Whether we know a name as that of a setting or of a kind of prompt, and so as no person's.
pub(crate) fn is_known(name: &str) -> bool {
    const WORDS: &str = "algo algorithm arch architecture arm attention attn backend batch bench benchmark bucket \
        build cache case category cell commit compiler condition config context cpu ctx cuda dataset decoding \
        deployment difficulty draft drafter driver dtype engine exp experiment family format framework gpu gpus graph \
        hardware hw kernel kind kv lang language len length level method mode model phase platform pod policy \
        precision preset quant quantisation quantization region release replica rev revision runtime sampler sampling \
        scenario scheduler seed setting setup size spec speculation split stage strategy style subset suite target \
        task tier topic type variant version window workload zone";
    // What `record` and the readers write beside each request.
    const OURS: [&str; 4] = ["cache_state", "content_hash", "counts_from", "extra_hash"];
    Setting::find(name).is_some()
        || OURS.contains(&name)
        || (has_word(name, WORDS) && has_only_words(name, WORDS))
}

/// Whether some of a tag's values differ only in a size, as `ruler_8k` and `ruler-long` do.
pub(crate) fn names_lengths<'v>(values: impl IntoIterator<Item = &'v str>) -> bool {
    const SIZES: &str =
        "tiny short small medium mid long large huge xs s m l xl xxl k very extra to over under";
    let without_size = |value: &str| -> String {
        let value = value.to_lowercase();
        let words = value.split(|c: char| !c.is_alphabetic());
        words.filter(|word| !SIZES.split(' ').any(|size| size == *word)).collect()
    };
    let mut kinds = HashSet::default();
    !values.into_iter().all(|value| kinds.insert(without_size(value)))
}
