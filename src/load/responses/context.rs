//! Takes a measurement's grain, lengths and labels from its object and from those around it.

use std::borrow::Cow;
use std::rc::Rc;

use super::aiperf;
use super::reply::{Engine, Reply};
use super::sites::{Site, is_summary};
use crate::dataset::words::quoted;
use crate::dataset::{Covers, Observation, Source};
use crate::load::record::{Json, Record, Skip, count, iso_date, unix_date};
use crate::load::streams::digest;

/// Keys that may name a config. The first whose value differs within a file does.
pub(super) const CONFIG: [&str; 9] =
    ["config", "config_name", "drafter", "method", "mode", "spec_type", "variant", "profile", "label"];
/// Objects that describe the measurements beside them.
const DESCRIPTIONS: [&str; 8] =
    ["meta", "metadata", "config", "settings", "params", "args", "sampler", "request"];
const DEPTH: &str = "depth draft_depth num_speculative_tokens num_spec_tokens spec_draft_n_max n_max draft_max \
    max_draft_len mtp_k spec_k k";
const PROMPT: &str = "prompt_id question_id prompt_idx prompt_index prompt_name sample_id custom_id prompt";
const REQUESTS: &str = "requests num_requests successful_requests completed requests_ok num_prompts samples";
const TAGS: [(&str, &str); 6] = [
    ("model", "model model_id target_model target model_name"),
    ("temperature", "temperature"),
    ("request_rate", "request_rate"),
    ("backend", "backend"),
    ("thinking", "enable_thinking"),
    ("finish_reason", "finish_reason choices.0.finish_reason meta_info.finish_reason.type"),
];
const RUN_FIGURES: [(&str, &str); 12] = [
    ("duration_s", "duration_s benchmark_duration_s"),
    ("request_throughput", "request_throughput request_throughput_req_s"),
    ("output_throughput", "output_throughput output_token_throughput_tok_s output_tokens_per_second"),
    ("mean_ttft_ms", "mean_ttft_ms"),
    ("p50_ttft_ms", "median_ttft_ms"),
    ("p99_ttft_ms", "p99_ttft_ms"),
    ("mean_tpot_ms", "mean_tpot_ms"),
    ("p50_tpot_ms", "median_tpot_ms"),
    ("p99_tpot_ms", "p99_tpot_ms"),
    ("mean_itl_ms", "mean_itl_ms"),
    ("p50_itl_ms", "median_itl_ms"),
    ("p99_itl_ms", "p99_itl_ms"),
];

/// A measurement's labels, as text.
#[derive(Default)]
pub(super) struct Labels {
    pub configs: [Option<String>; CONFIG.len()],
    pub prompt: Option<String>,
    pub workload: Option<String>,
    pub run: Option<String>,
    pub date: Option<String>,
    pub tags: Vec<(String, String)>,
}

/// Objects to look in, nearest first.
pub(super) struct Scope<'a>(pub Vec<Rc<Record<'a>>>);

impl<'a> Scope<'a> {
    pub fn around(records: &[Rc<Record<'a>>]) -> Self {
        let with_settings = |record: &Rc<Record<'a>>| {
            let settings = DESCRIPTIONS.iter().filter_map(|key| record.get(key).record().map(Rc::new));
            [record.clone()].into_iter().chain(settings).collect::<Vec<_>>()
        };
        Self(records.iter().flat_map(with_settings).collect())
    }

    fn find<T>(&self, keys: &'static str, read: impl Fn(Json<'a>) -> Option<T>) -> Option<(&'static str, T)> {
        self.0.iter().find_map(|record| keys.split(' ').find_map(|key| Some((key, read(record.get(key))?))))
    }

    fn number(&self, keys: &'static str) -> Option<f64> {
        Some(self.find(keys, Json::number)?.1)
    }

    fn count<T: TryFrom<u64>>(&self, keys: &'static str) -> Result<Option<T>, Skip> {
        self.find(keys, Json::number).map(|(key, number)| count(number, key)).transpose()
    }

    fn label(&self, keys: &'static str) -> Option<String> {
        Some(
            self.find(keys, |it| it.label().filter(|text| text.len() <= 160 && !text.contains('\n')))?
                .1
                .into(),
        )
    }
}

/// Fills in what the object with the counts leaves out of `reply`.
pub(super) fn describe(
    site: &Site,
    all: &Scope,
    reply: &mut Reply,
    source: &mut Source,
) -> Result<Labels, Skip> {
    let own = Scope(site.own().to_vec());
    let mut labels = Labels { configs: CONFIG.map(|key| all.label(key)), ..Labels::default() };
    labels.prompt = match reply.engine {
        Some(Engine::Aiperf) => aiperf::prompt(&site.records[0]),
        _ => prompt(site, all, reply.engine),
    };
    labels.workload = all.label("workload category task dataset");
    labels.run = all.label("run repetition rep trial");
    let time =
        |value: Json| iso_date(&value.label()?).map(String::from).or_else(|| unix_date(value.number()?));
    labels.date = all.find("date created created_utc timestamp utc", time).map(|it| it.1);
    labels.tags = TAGS.iter().filter_map(|&(tag, keys)| Some((tag.to_owned(), all.label(keys)?))).collect();
    add_enclosing_tags(site, &mut labels.tags);

    let row = &mut reply.row;
    if let Some((key, depth)) = all.find(DEPTH, Json::number).filter(|_| row.depth.is_none()) {
        source.note(&format!("{} is read as `depth`", quoted(key)));
        row.depth = Some(depth as f32);
    }
    row.batch = all.count("concurrency max_concurrency batch_size")?;
    row.max_tokens = all.count("max_tokens max_new_tokens requested_output_tokens").unwrap_or(None);
    let tokens = own.count("output_tokens completion_tokens usage.completion_tokens generated_tokens")?;
    let requests = own.number(REQUESTS);
    let is_several = requests.is_some_and(|it| it > 1.0) || is_summary(&site.path) || reply.key.contains(':');
    let is_one = labels.prompt.is_some() || (tokens.is_some() && own.number("concurrency").is_none());
    row.prompt_tokens = row.prompt_tokens.or(own.count("prompt_tokens usage.prompt_tokens input_tokens")?);
    if reply.engine.is_some() || (is_one && !is_several) {
        row.output_tokens = row.output_tokens.or(tokens);
        row.decode_s = row.decode_s.or(own.number("decode_s")).or(own.number("decode_ms").map(|it| it / 1e3));
        let details = row.details_mut();
        details.ttft_s = details.ttft_s.or(own.number("ttft_s")).or(own.number("ttft_ms").map(|it| it / 1e3));
    } else {
        // Beside a total, `prompt_tokens` is as often the sum as each request's length.
        row.prompt_tokens = row.prompt_tokens.filter(|_| tokens.is_none());
        describe_run(&own, requests, row, &mut labels.tags)?;
    }
    Ok(labels)
}

fn prompt(site: &Site, all: &Scope, engine: Option<Engine>) -> Option<String> {
    // A server's own `id` is new for each request, and says nothing of the prompt.
    let is_servers = |record: &Record| record.has("choices") || engine == Some(Engine::TrtllmBench);
    let id = || site.own().iter().filter(|record| !is_servers(record)).find_map(|it| it.get("id").label());
    let (key, text): (_, Cow<str>) = all.find(PROMPT, Json::label).or_else(|| Some(("id", id()?)))?;
    let is_text = key == "prompt" || text.len() > 80 || text.contains(char::is_whitespace);
    Some(if is_text { digest(&[&text]) } else { text.into() })
}

/// Words on an enclosing object may be what sets its measurements apart from the next one's.
fn add_enclosing_tags(site: &Site, tags: &mut Vec<(String, String)>) {
    const TEXT: [&str; 8] =
        ["prompt", "text", "content", "input", "output", "response", "question", "answer"];
    let outer = &site.records[site.own().len()..];
    // The outermost object is the same for all.
    let describing = outer.iter().rev().skip(1).rev().filter(|record| !record.is_collection());
    for (key, value) in describing.flat_map(|record| record.entries()) {
        let is_known = CONFIG.contains(&key) || tags.iter().any(|tag| tag.0 == key);
        let is_word = |text: &Cow<str>| text.len() <= 60 && !text.contains(' ') && value.number().is_none();
        if !is_known && !TEXT.iter().any(|word| key.contains(word)) {
            tags.extend(value.label().filter(is_word).map(|text| (key.to_owned(), text.into())));
        }
    }
}

fn describe_run(
    own: &Scope,
    requests: Option<f64>,
    row: &mut Observation,
    tags: &mut Vec<(String, String)>,
) -> Result<(), Skip> {
    row.covers = Covers::Run;
    tags.extend(
        RUN_FIGURES.iter().filter_map(|&(tag, keys)| Some((tag.to_owned(), own.number(keys)?.to_string()))),
    );
    let Some(requests) = requests.filter(|&requests| requests >= 1.0) else { return Ok(()) };
    tags.push(("requests".into(), requests.to_string()));
    row.output_tokens = own.count("total_output_tokens total_generated_tokens")?;
    let mean_prompt = own.number("total_input_tokens").map(|tokens| (tokens / requests).round() as u32);
    row.prompt_tokens = mean_prompt.or(row.prompt_tokens);
    let timed = own.number("mean_tpot_ms").zip(row.output_tokens);
    row.decode_s = timed.map(|(each, tokens)| each / 1e3 * (tokens as f64 - requests).max(0.0));
    Ok(())
}
