//! One reading of a server's `/metrics`, and the change between two. It handles no files.

use std::collections::BTreeSet;

use crate::dataset::Skip;
pub(crate) use crate::load::formats::common::counters::ROUNDS;
use crate::load::formats::common::counters::{ACCEPTED, Counters, DRAFTED, PER_POSITION};
use crate::load::formats::common::drafts::Drafts;

const VERIFIED: &str = "vllm:spec_decode_num_verified_tokens_total";
const V0_NAMES: [&str; 2] = ["vllm:spec_decode_num_emitted_tokens_total", "vllm:spec_decode_efficiency"];
/// Queries and hits. Some releases have both spellings, which must not be added.
const CACHE: [[&str; 2]; 3] = [
    ["vllm:prefix_cache_queries_total", "vllm:prefix_cache_hits_total"],
    ["vllm:gpu_prefix_cache_queries_total", "vllm:gpu_prefix_cache_hits_total"],
    ["sglang:prompt_tokens_total", "sglang:cached_tokens_total"],
];
pub(crate) const SGLANG_COUNTERS: [&str; 3] =
    ["sglang:spec_verify_calls_total", "sglang:generation_tokens_total", "sglang:num_requests_total"];
const SGLANG_LENGTH: &str = "sglang:spec_accept_length";
const TRTLLM_TOTALS: [&str; 2] =
    ["trtllm_spec_decode_num_draft_tokens_total", "trtllm_spec_decode_num_accepted_tokens_total"];
const TRTLLM_POSITIONS: [&str; 2] =
    ["trtllm_spec_decode_drafted_tokens_total", "trtllm_spec_decode_accepted_tokens_total"];

pub(crate) const RESTARTED: Skip = Skip::Rule(
    "a counter went down or was created anew, so the server restarted between the two snapshots; \
     if they are of two servers, give each as NAME=PATH",
);

/// The series of vLLM, SGLang, TensorRT-LLM and llama.cpp that bear on drafts and the prefix cache.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scrape {
    counters: Counters,
    /// Gauges and creation times, which are never subtracted or summed.
    readings: Counters,
    /// Some series, kept or not, is an engine's.
    pub from_engine: bool,
    /// How far off the counts of rounds and of accepted tokens may be, since llama.cpp prints six digits.
    pub rounding: [f64; 2],
    /// The text may have ended inside its last number.
    pub may_be_cut: bool,
}

/// The name under which an engine's series is kept. Exporters may turn its colon into an underscore.
pub(crate) fn engine_name(name: &str) -> Option<String> {
    let (engine, rest) = name.strip_prefix("ray_").unwrap_or(name).split_once([':', '_'])?;
    match engine {
        "llamacpp" if rest.starts_with("spec_decode_") => Some(format!("vllm:{rest}")),
        "vllm" | "sglang" | "llamacpp" => Some(format!("{engine}:{rest}")),
        "trtllm" => Some(format!("trtllm_{rest}")),
        _ => None,
    }
}

pub(crate) fn is_counter(name: &str) -> bool {
    let lists: [&[&str]; 5] = [
        &[ROUNDS, DRAFTED, ACCEPTED, PER_POSITION, VERIFIED],
        CACHE.as_flattened(),
        &SGLANG_COUNTERS,
        &TRTLLM_TOTALS,
        &TRTLLM_POSITIONS,
    ];
    lists.iter().any(|list| list.contains(&name))
}

/// The multiples to which llama.cpp's six digits round a counter of this size.
pub(crate) fn rounding_step(value: f64) -> Option<f64> {
    (1e6..1e15).contains(&value).then(|| 10f64.powf(value.log10().floor() - 5.0))
}

fn is_reading(name: &str) -> bool {
    let is_creation = name.strip_suffix("_created").is_some_and(|stem| is_counter(&format!("{stem}_total")));
    is_creation || name == SGLANG_LENGTH || V0_NAMES.contains(&name)
}

/// Whether a series of this name is read.
pub(super) fn is_wanted(name: &str) -> bool {
    engine_name(name).is_some_and(|name| is_counter(&name) || is_reading(&name))
}

impl Scrape {
    /// `series` is `name` or `name{label="value",...}`. Fails when it was already given another value.
    pub(super) fn insert(&mut self, series: &str, value: f64) -> Result<(), String> {
        let (stated, labels) = series.split_at(series.find('{').unwrap_or(series.len()));
        let Some(name) = engine_name(stated.trim()) else { return Ok(()) };
        self.from_engine = true;
        if let Some(index) = [ROUNDS, ACCEPTED].iter().position(|it| *it == name)
            && stated.contains("llamacpp")
            && let Some(step) = rounding_step(value)
        {
            self.rounding[index] += if value % step == 0.0 { step / 2.0 } else { 0.0 };
        }
        let kept = match &name {
            name if is_counter(name) => &mut self.counters,
            name if is_reading(name) => &mut self.readings,
            _ => return Ok(()),
        };
        match kept.replace(&format!("{name}{labels}"), if value.is_finite() { value } else { f64::NAN }) {
            Some(earlier) if earlier.to_bits() != value.to_bits() => Err(format!(
                "`{name}` comes twice with the same labels and different values; save each scrape to a file of \
                 its own, such as `before.prom` and `after.prom`"
            )),
            _ => Ok(()),
        }
    }

    /// Takes a counter's rise that is already worked out.
    pub fn add(&mut self, series: &str, rise: f64) {
        let (name, labels) = series.split_at(series.find('{').unwrap_or(series.len()));
        engine_name(name).inspect(|name| self.counters.insert(&format!("{name}{labels}"), Some(rise)));
    }

    /// vLLM's retired engine shares two names with the present one, but they count something else.
    pub fn is_v0(&self) -> bool {
        V0_NAMES.iter().any(|name| self.readings.series(name).next().is_some())
    }

    /// The change in each series. Gauges keep their later value.
    pub fn since(&self, before: &Self) -> Result<Self, Skip> {
        let (now, then) = (self.created(), before.created());
        if now.iter().any(|a| then.iter().any(|b| a.0 == b.0 && a.1 != b.1)) {
            return Err(RESTARTED);
        }
        let mut start = before.counters.clone();
        // These engines export a counter only once it has counted something.
        for names in [&SGLANG_COUNTERS[..], &[TRTLLM_TOTALS, TRTLLM_POSITIONS].concat()] {
            if before.from_engine && names.iter().all(|name| start.sum(name).is_none_or(|sum| sum == 0.0)) {
                names.iter().for_each(|name| start.declare(name));
            }
        }
        let counters = self.counters.since(&start).map_err(|_| RESTARTED)?;
        let rounding = [0, 1].map(|index| self.rounding[index] + before.rounding[index]);
        Ok(Self { counters, rounding, may_be_cut: self.may_be_cut || before.may_be_cut, ..self.clone() })
    }

    /// When each counter was created: the same in every scrape of one server start.
    pub(super) fn created(&self) -> Vec<(String, u64)> {
        let names = self.readings.names().filter(|name| name.ends_with("_created"));
        let times = |name| {
            let series = self.readings.series(name);
            series.map(move |(labels, time)| (format!("{name}{labels:?}"), time.to_bits()))
        };
        names.flat_map(times).collect()
    }

    /// The draft counts, summed over engines. `None` when there is no draft counter.
    pub fn drafts(&self) -> Result<Option<Drafts>, Skip> {
        let counters = &self.counters;
        if counters.names().any(|name| name.starts_with("trtllm_")) {
            return self.trtllm_drafts().map(Some);
        }
        if !self.is_estimated() {
            let drafts = counters.mentions_speculation().then(|| counters.drafts()).transpose()?;
            return Ok(drafts.map(|drafts| self.with_exact_accepted(drafts)));
        }
        let [rounds, tokens, requests] = SGLANG_COUNTERS.map(|name| counters.count::<u64>(name));
        let (Some(rounds), Some(tokens), Some(requests)) = (rounds?, tokens?, requests?) else {
            return Ok(None);
        };
        // Each request's first token comes from prefill, and each round adds one of the target's own.
        let accepted = tokens.checked_sub(requests + rounds);
        let accepted =
            accepted.ok_or(Skip::bad("the counters show fewer tokens than rounds and requests"))?;
        Ok(Some(Drafts { rounds: Some(rounds), accepted: Some(accepted), ..Drafts::default() }))
    }

    /// Counts by position are printed in full, where the total may be rounded.
    fn with_exact_accepted(&self, drafts: Drafts) -> Drafts {
        let sum = drafts.per_position.iter().fold(0u64, |sum, &count| sum.saturating_add(count));
        let is_near =
            |total: &u64| !drafts.per_position.is_empty() && total.abs_diff(sum) as f64 <= self.rounding[1];
        Drafts { accepted: drafts.accepted.filter(is_near).map(|_| sum).or(drafts.accepted), ..drafts }
    }

    /// SGLang counts no accepted tokens, so they are worked out from its output.
    pub fn is_estimated(&self) -> bool {
        self.counters.sum(SGLANG_COUNTERS[0]).is_some()
    }

    fn trtllm_drafts(&self) -> Result<Drafts, Skip> {
        let [drafted, accepted] = TRTLLM_POSITIONS.map(|name| {
            let series = self.counters.series(name).filter_map(|(labels, value)| {
                Some((label(labels, "token_position")?, Some(value).filter(|value| !value.is_nan())))
            });
            Drafts::positions(series, name)
        });
        let (drafted, per_position) = (drafted?, accepted?);
        // Positions move when a request ends and totals at each step, so the two are not mixed. Only 16 are exported.
        let [first, second] = match drafted.len() {
            1..16 if !per_position.is_empty() => [TRTLLM_POSITIONS, TRTLLM_TOTALS],
            _ => [TRTLLM_TOTALS, TRTLLM_POSITIONS],
        };
        let total = |index: usize| match self.counters.count(first[index])? {
            None => self.counters.count(second[index]),
            total => Ok(total),
        };
        // Every round drafts a first token.
        Ok(Drafts { rounds: drafted.first().copied(), drafted: total(0)?, accepted: total(1)?, per_position })
    }

    pub fn verified(&self) -> Result<Option<u64>, Skip> {
        self.counters.count(VERIFIED)
    }

    /// SGLang's tokens per round over its last log window, for each data-parallel rank that has one.
    pub fn stated_lengths(&self) -> Vec<f64> {
        let mut ranks = BTreeSet::new();
        let lengths = self.readings.series(SGLANG_LENGTH).filter(|&(_, length)| length >= 1.0);
        // Other kinds of rank repeat the same work.
        lengths.filter(|(labels, _)| ranks.insert(label(labels, "dp_rank"))).map(|it| it.1).collect()
    }

    /// The prefix cache's queries and hits.
    pub fn cache(&self) -> Result<Option<(u64, u64)>, Skip> {
        for [queries, hits] in CACHE {
            match self.counters.count(queries)?.zip(self.counters.count(hits)?) {
                Some((queries, hits)) if hits > queries => {
                    return Err(Skip::bad("the prefix cache has more hits than queries"));
                }
                None => {}
                counts => return Ok(counts),
            }
        }
        Ok(None)
    }

    /// The models that the series name.
    pub fn models(&self) -> BTreeSet<&str> {
        let series = [&self.counters, &self.readings]
            .into_iter()
            .flat_map(|kept| kept.names().flat_map(move |name| kept.series(name)));
        series.filter_map(|(labels, _)| label(labels, "model_name")).collect()
    }
}

fn label<'a>(labels: &'a [(String, String)], key: &str) -> Option<&'a str> {
    labels.iter().find(|label| label.0 == key).map(|label| label.1.as_str())
}
