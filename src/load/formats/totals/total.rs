//! One run as a benchmark states it, and the rows that it becomes.

use std::collections::BTreeMap;

use super::positions;
use crate::dataset::TimeOfDay;
use crate::dataset::settings::{DATASET_FILE, FOUND, Setting, TOKENIZER, is_total};
use crate::dataset::words::counted;
use crate::dataset::{Covers, Observation, Readings, Skip, SourceId, flag};
use crate::dataset::{Speculation, prompt_sets};
use crate::load::formats::common::drafts::Drafts;
use crate::load::formats::common::streams::SPECULATING_CHUNK;
use crate::load::rows::picking::Picked;
use crate::load::schema::model_name::model_name;
use crate::load::schema::text::short_hash;

/// Lengths are printed with two decimals.
const LENGTH_ROUNDING: f64 = 0.011;

/// What a reader must know about a run. Runs with the same caveat share one finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Caveat {
    pub code: &'static str,
    /// Sentences, in which `{}` stands for the list of files.
    pub text: &'static str,
}

const UNCOUNTED: Caveat = Caveat {
    code: "uncounted_speculation",
    text: "There are no draft counts in {}, but streamed chunks held several tokens, so speculation may have \
           been on. It is not used as a baseline. Check that the benchmark can reach the server's `/metrics`.",
};
const FAILED: Caveat = Caveat {
    code: "failed_requests",
    text: "Some requests failed in {}. Speeds and latencies cover only those that finished.",
};

/// One request of a run whose streamed chunks were saved.
pub(super) struct Request {
    pub prompt_tokens: u32,
    pub output_tokens: u64,
    pub ttft_s: f64,
    pub decode_s: f64,
    /// Chunks after the first.
    pub chunks: u64,
    pub rounds: Option<u64>,
    pub drafted: Option<u64>,
    pub accepted: Option<u64>,
}

impl Request {
    fn fill(&self, row: &mut Observation) {
        if self.rounds.is_some() {
            row.rounds = self.rounds.into();
            row.drafted = self.drafted.into();
            row.accepted = self.accepted.into();
            row.estimated = true;
        }
        row.prompt_tokens = Some(self.prompt_tokens).into();
        row.output_tokens = Some(self.output_tokens).into();
        row.decode_s = Some(self.decode_s).filter(|&seconds| seconds > 0.0).into();
        row.ttft_s = Some(self.ttft_s).into();
        row.e2e_s = Some(self.ttft_s + self.decode_s).into();
    }

    /// What the output holds beyond the first token and one token for each round.
    pub fn accepted_in(&self, rounds: u64) -> u64 {
        self.output_tokens.saturating_sub(1 + rounds)
    }
}

#[derive(Default)]
pub(super) struct Total {
    pub line: u32,
    pub label: Option<String>,
    pub drafter: Option<String>,
    /// The model whose tokenizer the benchmark used.
    pub tokenizer: Option<String>,
    pub workload: Option<String>,
    pub date: Option<String>,
    pub time: Option<TimeOfDay>,
    /// The prompt lengths of the requests that failed, where the run lists them.
    pub failed_lengths: Vec<u32>,
    pub depth: Option<f32>,
    pub is_tree: bool,
    pub batch: Option<u32>,
    pub requests: Option<u64>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub drafts: Drafts,
    pub speculation: Speculation,
    pub verified: Option<u64>,
    pub stated_length: Option<f64>,
    pub stated_tokens_per_s: Option<f64>,
    pub settings: BTreeMap<String, String>,
    /// Whatever else it states that may be a setting.
    pub found: Vec<(String, String)>,
    /// Its totals, by our names for them.
    pub figures: BTreeMap<String, f64>,
    /// When there are any, they stand in place of the total.
    pub each_request: Vec<Request>,
    pub picked: Picked,
    pub notes: Vec<&'static str>,
    /// Each with what to say after the file's name, if anything.
    pub caveats: Vec<(Caveat, String)>,
}

impl Total {
    pub fn setting(&mut self, name: &str, value: Option<impl ToString>) {
        self.settings.extend(value.map(|value| (name.to_owned(), value.to_string())));
    }

    pub fn model(&mut self, stated: Option<&str>) {
        self.setting("model", stated.map(model_name));
    }

    pub fn figure(&mut self, name: &str, value: Option<f64>) {
        self.figures.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// Takes a latency by the name that vLLM and SGLang give it, such as `median_e2el_ms`.
    pub fn latency(&mut self, name: &str, value: Option<f64>) {
        let Some((statistic, quantity)) = name.split_once('_') else { return };
        let statistic = match statistic {
            "median" => "p50",
            "mean" | "std" | "min" | "p50" | "p90" | "p95" | "p99" | "max" => statistic,
            _ => return,
        };
        let quantity = match quantity {
            "e2el_ms" | "e2e_latency_ms" => "e2e_ms",
            "ttft_ms" | "tpot_ms" | "itl_ms" => quantity,
            _ => return,
        };
        self.figure(&format!("{statistic}_{quantity}"), value);
    }

    /// No limit is written as infinity, which JSON turns into text or nothing.
    pub fn request_rate(&mut self, rate: Option<f64>) {
        self.setting("request_rate", Some(rate.unwrap_or(f64::INFINITY)));
    }

    pub fn served(&mut self, finished: Option<u64>, failed: Option<u64>) -> Result<(), Skip> {
        self.requests = finished;
        if let Some(failed) = failed.filter(|&failed| failed > 0) {
            self.caveats.push((FAILED, counted(failed, "request")));
            self.figure("failed_requests", Some(failed as f64));
        }
        match finished {
            None => Err(Skip::bad("the count of finished requests is missing")),
            Some(0) => Err(Skip::LostRun),
            Some(_) => Ok(()),
        }
    }

    /// It is written as a run without speculation would be.
    pub fn mark_as_silent(&mut self) {
        (self.drafts, self.speculation) = (Drafts::default(), Speculation::Silent);
    }

    /// For a run without draft counts: speculation was off, or the benchmark could not read the counters.
    pub fn without_counts(&mut self) {
        match ["mean_itl_ms", "mean_tpot_ms"].map(|name| self.figures.get(name)) {
            [Some(chunk), Some(token)] if *chunk > SPECULATING_CHUNK * token => {
                self.caveats.push((UNCOUNTED, String::new()));
                self.speculation = Speculation::Possible;
            }
            _ => self.mark_as_silent(),
        }
    }

    /// Takes vLLM's counts. `shares` has each position's share of all rounds, to the nearest `step`.
    pub fn count(
        &mut self,
        mut drafts: Drafts,
        length: Option<f64>,
        shares: &[f64],
        step: f64,
    ) -> Result<(), Skip> {
        let (Some(rounds), Some(accepted)) = (drafts.rounds, drafts.accepted) else {
            return Err(Skip::bad("the count of rounds or of accepted tokens is missing"));
        };
        if rounds == 0 && accepted == 0 && drafts.drafted.unwrap_or(0) == 0 {
            self.mark_as_silent();
            return Ok(());
        }
        if length.is_some_and(|it| (1.0 + accepted as f64 / rounds as f64 - it).abs() > LENGTH_ROUNDING) {
            return Err(Skip::bad("the acceptance length disagrees with the counts; copy the result again"));
        }
        if !shares.is_empty() {
            match positions::from_shares(shares, step, rounds, accepted) {
                Some(counts) => drafts.per_position = counts,
                None => self.notes.push("positions that do not add up to the accepted tokens are left out"),
            }
        }
        if !drafts.per_position.is_empty() && step * rounds as f64 >= 1.0 {
            self.notes.push("counts by position are worked out from rounded shares; the totals are exact");
        }
        // The server has one counter for each position that it may draft.
        let depth = drafts.per_position.len() as u64;
        if depth > 0 && drafts.drafted.is_some_and(|drafted| drafted <= depth * rounds) {
            self.depth = Some(depth as f32);
        }
        self.drafts = drafts;
        Ok(())
    }

    fn prompt_set(&self) -> Option<String> {
        let file = self.settings.get(DATASET_FILE).map(String::as_str);
        Some(prompt_sets::name(file, self.requests?, self.input_tokens))
    }

    fn tags(&self) -> BTreeMap<String, String> {
        let mut tags: BTreeMap<_, _> =
            self.prompt_set().map(|set| ("prompt_set".to_owned(), set)).into_iter().collect();
        tags.extend(self.settings.clone());
        tags.extend(self.tokenizer.clone().map(|name| (TOKENIZER.to_owned(), name)));
        tags
    }

    pub fn row(&self, source: SourceId, readings: &mut Readings) -> Observation {
        let mut tags = self.tags();
        let mut totals = Vec::from_iter(self.figures.iter().map(|(name, &value)| (name.as_str(), value)));
        totals.extend(self.requests.map(|requests| ("requests", requests as f64)));
        let is_read = |name: &str| tags.contains_key(name) || totals.iter().any(|total| total.0 == name);
        let found = Vec::from_iter(
            self.found
                .iter()
                .filter(|it| !Setting::find(&it.0).is_some_and(|it| is_read(it.name)) && !is_total(&it.0))
                .cloned(),
        );
        if !found.is_empty() {
            tags.insert(FOUND.into(), readings.source_mut(source).add_found(found));
        }
        let tags = readings.tag_set(&Vec::from_iter(tags.iter().map(|(key, value)| (&**key, &**value))));
        let totals = readings.with_totals(Default::default(), &totals);
        let mut label = |text: &Option<String>| readings.label(text.as_deref()?);
        let decoded = || self.output_tokens?.checked_sub(self.requests?);
        let decode_s = || Some(self.figures.get("mean_tpot_ms")? / 1000.0 * decoded()? as f64);
        let mean_prompt = || Some((self.input_tokens? as f64 / self.requests? as f64).round() as u32);
        let mut row = Observation {
            source,
            line: self.line,
            covers: Covers::Run,
            config: label(&self.label),
            drafter: label(&self.drafter),
            workload: label(&self.workload),
            date: label(&self.date),
            time: self.time,
            tags,
            totals,
            speculation: self.speculation,
            rounds: self.drafts.rounds.into(),
            drafted: self.drafts.drafted.into(),
            accepted: self.drafts.accepted.into(),
            depth: self.depth.into(),
            prompt_tokens: mean_prompt().into(),
            output_tokens: self.requests.and(self.output_tokens).into(),
            batch: self.batch.into(),
            decode_s: decode_s().filter(|&seconds| seconds > 0.0).into(),
            ..Observation::default()
        };
        let details = row.details_mut();
        details.per_position = self.drafts.per_position.clone();
        details.stated_tokens_per_round = self.stated_length;
        details.verified = self.verified;
        details.stated_tokens_per_s = self.stated_tokens_per_s;
        details.flags = self.is_tree.then(|| readings.strings.intern(flag::TREE));
        row
    }

    /// The run's `row`, or in its place one for each request.
    pub fn rows(&self, row: Observation, readings: &mut Readings) -> Vec<Observation> {
        if self.each_request.is_empty() || row.check().is_err() {
            return vec![row];
        }
        // Runs whose prompts have the same lengths in the same order drew the same prompts.
        let lengths: Vec<_> = self.each_request.iter().map(|it| it.prompt_tokens).collect();
        let set = short_hash(&format!("{lengths:?}"));
        let of_request = |(index, request): (usize, &Request)| {
            let prompt = readings.label(&format!("{}-{index}", &set[..8]));
            let mut own = Observation { covers: Covers::Request, prompt, ..row.clone().bare() };
            own.details_mut().flags = row.details().flags;
            request.fill(&mut own);
            own
        };
        self.each_request.iter().enumerate().map(of_request).collect()
    }
}
