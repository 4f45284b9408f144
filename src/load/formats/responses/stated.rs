//! What a server's reply says of one request, whether it came whole or in chunks.

use crate::dataset::{MAX_DEPTH, Observation, Packed, Skip};
use crate::load::json::{Json, Object, count, total};
use crate::load::schema::derive::{Derivations, Outcome, StandIns, is_baseline, mark_as_baseline};
use crate::load::schema::fields::Field;

const HISTOGRAMS: [&str; 3] =
    ["acceptance_histogram", "spec_correct_drafts_histogram", "spec_accept_histogram"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Engine {
    Vllm,
    Sglang,
    TrtllmServe,
    TrtllmBench,
    LlamaCpp,
    Aiperf,
}

impl Engine {
    pub fn format(self) -> &'static str {
        match self {
            Self::Vllm => "vllm-response",
            Self::Sglang => "sglang",
            Self::TrtllmServe => "trtllm-response",
            Self::TrtllmBench => "trtllm-requests",
            Self::LlamaCpp => "llama-cpp",
            Self::Aiperf => "aiperf",
        }
    }
}

pub(super) const NO_COUNTS: &str = "the reply has no draft counts; start vLLM with \
    `--per-request-spec-decode-metrics summary` (and stream with `include_usage`), send SGLang \
    `return_spec_tokens_details`, or set `per_request_spec_decode_stats` for trtllm-serve";

pub(super) const WARM_UP: Skip = Skip::Rule("it is a warm-up");
pub(super) const FAILED: Skip = Skip::FAILED;

/// Feed it a response, or the chunks of one in order, and then [`Reply::finish`] it. It keeps no text.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reply {
    pub engine: Option<Engine>,
    /// Counts, lengths and times, as stated. Labels are left to the caller.
    pub(super) row: Observation,
    /// The key of the count, from the top of the reply.
    pub(super) key: String,
    /// Rounds by the number of tokens that they accepted.
    pub(super) histogram: Vec<u64>,
    /// Output tokens over engine steps, the prefill step included.
    pub(super) tokens_per_iteration: Option<f64>,
    /// The counts are summed over the answers to a request with `n` above 1.
    pub(super) several_answers: bool,
    /// The counts are the object's own entries, which are read as a table's are.
    pub(super) is_read_as_row: bool,
    /// Start and end in seconds, on a clock that the requests of one run share.
    pub(super) span: Option<(f64, f64)>,
}

impl Reply {
    /// The request with all that can be worked out, or `None` if the reply has no counts.
    pub fn finish(self) -> Result<Option<Observation>, &'static str> {
        let mut row = self.into_row(&mut Vec::new());
        if row.rounds.get().or(row.drafted.get()).or(row.accepted.get()).is_none() {
            return Ok(None);
        }
        let mut derivations = Derivations { lacks_accepted: true, ..Derivations::default() };
        let outcome = derivations.complete(&mut row, StandIns::default())?;
        row.check()?;
        Ok((outcome == Outcome::Complete).then_some(row))
    }

    /// SGLang does not count its drafted tokens. It multiplies the rounds by the depth that it was started with.
    pub fn outruns_its_depth(&self) -> bool {
        let [rounds, drafted, accepted] =
            [self.row.rounds, self.row.drafted, self.row.accepted].map(Packed::get);
        let longest = self.histogram.iter().rposition(|&rounds| rounds > 0).unwrap_or(0) as u64;
        self.engine == Some(Engine::Sglang)
            && drafted.is_some_and(|drafted| {
                accepted > Some(drafted) || longest.saturating_mul(rounds.unwrap_or(0)) > drafted
            })
    }

    /// The request by its engine's own rules, of which `notes` tells.
    pub(super) fn into_row(mut self, notes: &mut Vec<&'static str>) -> Observation {
        if self.outruns_its_depth() {
            self.row.drafted = None.into();
        }
        let Self {
            engine,
            mut row,
            mut histogram,
            tokens_per_iteration,
            several_answers,
            is_read_as_row,
            ..
        } = self;
        if several_answers {
            notes.push("the answers to a request with `n` above 1 are added up, and not timed");
            row.output_tokens = None.into();
            row.decode_s = None.into();
        }
        if let (None, Some(mean), Some(tokens)) =
            (row.rounds.get(), tokens_per_iteration, row.output_tokens.get())
        {
            notes.push(
                "`rounds` is `output_tokens` / `avg_decoded_tokens_per_iter` − 1, as prefill is no round",
            );
            let rounds = ((tokens as f64 / mean).round() as u64).saturating_sub(1);
            row.rounds = Some(rounds).into();
            row.accepted = tokens.saturating_sub(1).checked_sub(rounds).into();
        }
        // These two leave the counts out when they drafted nothing. The others may only not have been asked.
        let is_silent = matches!(engine, Some(Engine::LlamaCpp | Engine::Sglang))
            && row.rounds.get().or(row.drafted.get()).is_none()
            && !is_read_as_row;
        if (is_silent || is_baseline(&row)) && row.accepted.get().unwrap_or(0) == 0 {
            drafted_nothing(&mut row);
        }
        if let Some((accepted, rounds)) = row.accepted_and_rounds().filter(|_| !histogram.is_empty()) {
            let weighted = histogram.iter().zip(0..).map(|(&rounds, length)| rounds * length).sum::<u64>();
            if histogram.iter().sum::<u64>() == rounds && weighted == accepted {
                // Some histograms stop at the longest run that was seen.
                let drafted =
                    row.drafted.get().map_or(1, |drafted| drafted.div_ceil(rounds)).min(MAX_DEPTH as u64);
                let depth = row.depth.get().map_or(drafted as usize, |depth| depth.min(MAX_DEPTH) as usize);
                histogram.resize(histogram.len().max(depth + 1), 0);
                let reached = (1..histogram.len()).map(|length| histogram[length..].iter().sum());
                row.details_mut().per_position = reached.collect();
            } else {
                notes.push("a histogram that does not add up to its request's counts is not used");
            }
        }
        row
    }

    /// Reads the counts in `parts`, one for each answer, which were found at the path `at`.
    pub(super) fn read_counts(&mut self, parts: &[Object], at: &str) -> Result<(), Skip> {
        let Some(first) = parts.first() else { return Ok(()) };
        let sum = |field: Field| -> Result<Option<u64>, Skip> {
            let keys = Vec::from_iter(field.sure_names());
            Ok(total(parts.iter().map(|part| part.count(&keys)).collect::<Result<Vec<_>, _>>()?))
        };
        let key = Field::Accepted.sure_names().find(|key| first.has(key));
        self.key = format!("{at}{}", key.unwrap_or_default());
        self.several_answers |= parts.len() > 1;
        set(&mut self.row.rounds, sum(Field::Rounds)?);
        set(&mut self.row.drafted, sum(Field::Drafted)?);
        set(&mut self.row.accepted, sum(Field::Accepted)?);
        set(&mut self.row.depth, first.get("num_spec_tokens").positive().map(|depth| depth as f32));
        set(&mut self.row.details_mut().verified, sum(Field::Verified)?);
        let histograms =
            parts.iter().filter_map(|part| HISTOGRAMS.iter().map(|key| part.get(key)).find(|it| it.is_set()));
        for (index, histogram) in histograms.enumerate() {
            if index == 0 {
                self.histogram.clear();
            }
            self.add_histogram(histogram)?;
        }
        Ok(())
    }

    /// Adds a list of rounds by accepted tokens, or a map from accepted tokens to rounds.
    fn add_histogram(&mut self, histogram: Json) -> Result<(), Skip> {
        let map = histogram.object().unwrap_or_default();
        let sparse = map.entries().map(|(length, rounds)| (length.parse().unwrap_or(usize::MAX), rounds));
        for (length, rounds) in histogram.items().unwrap_or_default().into_iter().enumerate().chain(sparse) {
            let (true, Some(rounds)) = (length <= MAX_DEPTH as usize, rounds.number()) else {
                return Err(Skip::bad("the histogram is not a count for each length from 0 to 1,024"));
            };
            self.histogram.resize(self.histogram.len().max(length + 1), 0);
            self.histogram[length] += u64::from(count::<u32>(rounds, "histogram")?);
        }
        Ok(())
    }
}

pub(super) fn set<T>(place: &mut impl From<Option<T>>, value: Option<T>) {
    if value.is_some() {
        *place = value.into();
    }
}

/// Its steps were no rounds.
pub(super) fn drafted_nothing(row: &mut Observation) {
    row.rounds = None.into();
    mark_as_baseline(row);
}
