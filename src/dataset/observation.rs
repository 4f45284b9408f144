//! One measurement, whatever file it came from, and the rules that its counts obey.

use std::fmt;
use std::num::NonZeroU8;

use jiff::civil::Time;
use serde::Serialize;

use super::packed::Packed;
use super::pairs::{TagSet, TotalSet};
use super::symbol::Symbol;

/// An index into `Dataset::sources`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SourceId(pub u32);

/// The deepest draft that is read. Real drafters stay under 100.
pub(crate) const MAX_DEPTH: f32 = 1024.0;
/// The largest count in one row, low enough that no sum over rows overflows.
pub(crate) const MAX_COUNT: u64 = 1_000_000_000_000;
/// What a log may hold in place of a value that it lacks: the largest numbers of 32 bits, of which the second is −1
/// without its sign. [`Packed`] holds that one as the third.
const MARKERS: [u64; 3] = [i32::MAX as u64, u32::MAX as u64, u32::MAX as u64 - 1];

/// Whether a count that only describes its request, such as `cached_tokens`, is marked as missing: by −1, as llama.cpp
/// writes it, or by the largest number of 32 or 64 bits. The request still counts.
pub(crate) fn marks_unknown(count: f64) -> bool {
    count == -1.0 || count >= i64::MAX as f64 || MARKERS.contains(&(count as u64))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Segment {
    Reasoning,
    Answer,
}

/// How a split by segment was obtained, strongest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis {
    #[default]
    Counted,
    Estimated,
    Inferred,
}

/// What the counts of an observation extend over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Covers {
    #[default]
    Request,
    Batch,
    Interval,
    Run,
}

/// What a row's file says of its run's drafting, beyond the row's own counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Speculation {
    #[default]
    Unstated,
    /// It is written as a run without speculation would be: its counts are left out, or show one token a round.
    Silent,
    /// It has no counts, and yet may have drafted.
    Possible,
    On,
}

/// Gives an enum the words that the table format spells it with.
macro_rules! named {
    ($kind:ident { $($variant:ident => $name:literal),+ }) => {
        impl $kind {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|it| it.name().eq_ignore_ascii_case(name))
            }
        }
    };
}

impl Segment {
    pub fn name(self) -> &'static str {
        if self == Self::Answer { "answer" } else { "reasoning" }
    }
}

named!(Basis { Counted => "counted", Estimated => "estimated", Inferred => "inferred" });
named!(Covers { Request => "request", Batch => "batch", Interval => "interval", Run => "run" });

/// A time in three bytes. Hours count from 1, so that an unknown time takes no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimeOfDay(NonZeroU8, u8, u8);

impl From<Time> for TimeOfDay {
    fn from(time: Time) -> Self {
        Self(NonZeroU8::MIN.saturating_add(time.hour() as u8), time.minute() as u8, time.second() as u8)
    }
}

impl TimeOfDay {
    /// Since midnight.
    pub fn seconds(self) -> i64 {
        (i64::from(self.0.get() - 1) * 60 + i64::from(self.1)) * 60 + i64::from(self.2)
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:02}:{:02}:{:02}", self.0.get() - 1, self.1, self.2)
    }
}

/// A request, one segment of a request, a batch, a log interval or a run.
///
/// A request split by segment is two rows that share `Details::request`. Their counts and
/// `decode_s` add up to the request's. What is known only for the whole request (positions,
/// latencies, events) stands on one of the two.
///
/// A request that drafted nothing has `drafted == Some(0)`, whether or not its run drafts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Observation {
    pub source: SourceId,
    /// From 1; 0 where the format has no lines.
    pub line: u32,
    pub covers: Covers,

    /// The plan names it where the file does not.
    pub config: Option<Symbol>,
    pub drafter: Option<Symbol>,
    pub group: Option<Symbol>,
    /// An id or a hash, never text.
    pub prompt: Option<Symbol>,
    pub workload: Option<Symbol>,
    pub run: Option<Symbol>,
    /// `YYYY-MM-DD`.
    pub date: Option<Symbol>,
    /// It tells in which order runs were made.
    pub time: Option<TimeOfDay>,
    pub tags: TagSet,
    /// Of the run that it is, or is a request of.
    pub totals: TotalSet,
    pub speculation: Speculation,
    pub segment: Option<Segment>,
    pub basis: Basis,

    pub rounds: Packed<u64>,
    pub drafted: Packed<u64>,
    /// Without the bonus token.
    pub accepted: Packed<u64>,
    /// The depth setting, where the source states one; never drafted / rounds.
    pub depth: Packed<f32>,
    /// For a batch, the mean over its requests.
    pub prompt_tokens: Packed<u32>,
    /// For a batch, the sum over its requests.
    pub output_tokens: Packed<u64>,

    /// Requests in flight together.
    pub batch: Packed<u32>,
    /// First to last token. For a batch, the sum over its requests.
    pub decode_s: Packed<f64>,
    pub request: Option<Symbol>,
    pub ttft_s: Packed<f64>,
    pub e2e_s: Packed<f64>,

    /// A count was worked out from other figures, and may be off by their rounding.
    pub estimated: bool,
    pub simulated: bool,
    /// Boxed, since most rows of a large table have none of it.
    pub details: Option<Box<Details>>,
}

/// The rarer fields of an [`Observation`].
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Details {
    pub verified: Option<u64>,
    pub cached_tokens: Option<u32>,
    pub max_tokens: Option<u32>,
    /// While loading, an answer's counts and time as they would be with no reasoning before it, which may be in
    /// another file.
    pub if_alone: Option<Box<Observation>>,
    /// The part of `output_tokens` that was reasoning.
    pub reasoning_tokens: Option<u64>,
    /// Rounds that accepted the draft token at each position, from 0. Empty when unknown.
    pub per_position: Vec<u64>,
    pub round_ms: Option<f64>,
    pub events: Option<u64>,
    pub sequence: Option<u64>,
    /// When the request was sent.
    pub start_unix_s: Option<f64>,
    /// Of the reply's text.
    pub output_hash: Option<u64>,
    /// Ratios that came with no count to weight them by. Shown as stated, pooled with nothing.
    pub stated_tokens_per_round: Option<f64>,
    pub stated_acceptance_rate: Option<f64>,
    pub stated_tokens_per_s: Option<f64>,
    /// Words joined by `;`: see [`flag`].
    pub flags: Option<Symbol>,
}

/// The words in `Details::flags` that change a figure or its label.
pub(crate) mod flag {
    /// `decode_s` is the whole request, prefill included, so the first token counts too.
    pub const WALL_TIME: &str = "wall_time";
    /// An answer that was split from its reasoning, which holds the request's first token.
    pub const CONTINUED: &str = "continued";
    /// The draft may be a tree: a position is a depth along the best branch.
    pub const TREE: &str = "tree";
    /// Other requests moved the counters that this row was read from.
    pub const OTHER_TRAFFIC: &str = "other_traffic";
    /// The output was seen to repeat itself.
    pub const LOOPING: &str = "looping";
    /// Its prompt had been sent before, and came out of the prefix cache.
    pub const CACHED_REPEAT: &str = "cached_repeat";
    /// It is from counters that llama.cpp had rounded to six digits.
    pub const ROUNDED: &str = "rounded_counters";
    /// The server drafted deeper than the depth from which it works out its count of drafted tokens.
    pub const ADAPTIVE: &str = "adaptive_depth";
    /// The row shows only what the output was, and enters no other figure.
    pub const OUTPUT_ONLY: &str = "output_only";
    /// In a table only: the row is a request that failed, or a run in which all did.
    pub const FAILED: &str = "failed";
    /// In a table only, on rows whose counts would not show it: the run drafts.
    pub const DRAFTS: &str = "drafts";
    /// In a table only: nobody knows whether the run drafts.
    pub const MAY_DRAFT: &str = "may_draft";
}

static NO_DETAILS: Details = Details {
    verified: None,
    cached_tokens: None,
    max_tokens: None,
    if_alone: None,
    reasoning_tokens: None,
    per_position: Vec::new(),
    round_ms: None,
    events: None,
    sequence: None,
    start_unix_s: None,
    output_hash: None,
    stated_tokens_per_round: None,
    stated_acceptance_rate: None,
    stated_tokens_per_s: None,
    flags: None,
};

impl Observation {
    pub fn details(&self) -> &Details {
        self.details.as_deref().unwrap_or(&NO_DETAILS)
    }

    /// Without what describes a request as a whole: its id, its latencies and its details.
    pub fn bare(self) -> Self {
        Self { request: None, ttft_s: None.into(), e2e_s: None.into(), details: None, ..self }
    }

    pub fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    /// The names that it has, without its request's id.
    pub fn labels(&self) -> impl Iterator<Item = Symbol> {
        [self.config, self.drafter, self.group, self.prompt, self.workload, self.run, self.date]
            .into_iter()
            .flatten()
    }

    /// Visits every field that holds a symbol.
    pub(super) fn for_each_label(&mut self, visit: impl Fn(&mut Option<Symbol>)) {
        // No `..`, so that a new field cannot be forgotten here.
        #[rustfmt::skip]
        let Self {
            config, drafter, group, prompt, workload, run, date, request, details, ttft_s: _, e2e_s: _, source: _, line: _, covers: _, tags: _, totals: _, speculation: _, time: _, segment: _, basis: _, rounds: _, drafted: _, accepted: _, depth: _, prompt_tokens: _, output_tokens: _,
            batch: _, decode_s: _, estimated: _, simulated: _,
        } = self;
        [config, drafter, group, prompt, workload, run, date, request].into_iter().for_each(&visit);
        if let Some(details) = details {
            #[rustfmt::skip]
            let Details {
                flags, verified: _, cached_tokens: _, max_tokens: _, if_alone: _, reasoning_tokens: _, per_position: _, round_ms: _, events: _, sequence: _, start_unix_s: _, output_hash: _, stated_tokens_per_round: _,
                stated_acceptance_rate: _, stated_tokens_per_s: _,
            } = &mut **details;
            visit(flags);
        }
    }

    /// From the first token to the last, by its two latencies.
    pub fn seconds_between_latencies(&self) -> Option<f64> {
        Some(self.e2e_s.get()? - self.ttft_s.get()?).filter(|&seconds| seconds > 0.0)
    }

    /// Whether it says what was accepted, by a count or by a ratio.
    pub fn shows_acceptance(&self) -> bool {
        self.accepted.is_some() || self.details().states_acceptance()
    }

    pub fn drafted_nothing(&self) -> bool {
        self.drafted.get() == Some(0)
    }

    /// Accepted tokens and rounds, for a row that speculated and has both.
    pub fn accepted_and_rounds(&self) -> Option<(u64, u64)> {
        let rounds = self.rounds.get().filter(|&rounds| rounds > 0 && !self.drafted_nothing())?;
        Some((self.accepted.get()?, rounds))
    }

    fn holds_marker(&self) -> bool {
        let is_marker = |number: u64| number >= MARKERS[0] && MARKERS.contains(&number);
        // The log may have counted seconds or milliseconds.
        let is_marked_time = |seconds: f64| {
            seconds > 1e6 && [seconds, 1e3 * seconds].iter().any(|it| is_marker(it.round() as u64))
        };
        [self.rounds, self.drafted, self.accepted, self.output_tokens]
            .iter()
            .any(|count| count.get().is_some_and(is_marker))
            || [self.prompt_tokens, self.batch]
                .iter()
                .any(|size| size.get().is_some_and(|size| is_marker(size.into())))
            || [self.decode_s, self.ttft_s, self.e2e_s]
                .iter()
                .any(|time| time.get().is_some_and(is_marked_time))
    }

    /// Says why the counts cannot all be true.
    pub fn check(&self) -> Result<(), &'static str> {
        let details = self.details.as_deref();
        let is_huge = |counts: &[Option<u64>]| counts.iter().any(|&count| count > Some(MAX_COUNT));
        let has_huge = |it: &Details| {
            is_huge(&[it.verified, it.reasoning_tokens, it.events])
                || it.per_position.iter().any(|&count| count > MAX_COUNT)
        };
        if is_huge(&[self.rounds.get(), self.drafted.get(), self.accepted.get(), self.output_tokens.get()])
            || details.is_some_and(has_huge)
        {
            return Err("a count is above the limit of 10^12");
        }
        if self.holds_marker() {
            return Err(
                "a count or a time is the largest 32-bit number, which marks a missing value; leave that cell empty",
            );
        }
        if self.depth.get().is_some_and(|depth| !(0.0..=MAX_DEPTH).contains(&depth))
            || details.is_some_and(|it| it.per_position.len() > MAX_DEPTH as usize)
        {
            return Err("the depth is outside 0 to 1,024");
        }
        let fault_in = |time: Option<f64>| match time? {
            time if !(0.0..1e12).contains(&time) => Some("a time is negative or impossibly long"),
            // Below even what rounding leaves of a difference. A speed from it could overflow.
            time => (0.0 < time && time < 1e-20).then_some("a time is impossibly short"),
        };
        [self.decode_s.get(), self.ttft_s.get(), self.e2e_s.get()]
            .into_iter()
            .find_map(fault_in)
            .map_or(Ok(()), Err)?;
        if let Some(details) = details {
            fault_in(details.round_ms).map_or(Ok(()), Err)?;
            if details.stated_tokens_per_s.is_some_and(|speed| !(1e-12..1e12).contains(&speed)) {
                return Err("a speed is impossibly low or high");
            }
            let longest = 1.0 + f64::from(self.depth.get().map_or(MAX_DEPTH, f32::ceil));
            if details.stated_tokens_per_round.is_some_and(|length| !(1.0..=longest).contains(&length)) {
                return Err("the tokens per round are below 1, or above what the depth allows");
            }
        }
        let accepted = self.accepted.get().unwrap_or(0);
        if self.drafted.get().is_some_and(|drafted| accepted > drafted) {
            return Err("more tokens accepted than drafted");
        }
        let Some(rounds) = self.rounds.get() else { return Ok(()) };
        let most = accepted.max(self.drafted.get().unwrap_or(0));
        if rounds == 0 && most > 0 {
            return Err("draft tokens without any round");
        }
        if most > rounds * MAX_DEPTH as u64 {
            return Err("over 1,024 draft tokens a round");
        }
        if self.depth.get().is_some_and(|depth| accepted > rounds * depth.ceil() as u64) {
            return Err("more tokens accepted than depth times rounds");
        }
        Ok(())
    }
}

impl Details {
    pub fn states_acceptance(&self) -> bool {
        self.stated_tokens_per_round.or(self.stated_acceptance_rate).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_million_rows_with_ids_and_latencies_fit_in_140_megabytes() {
        assert!(size_of::<Observation>() <= 136, "{}", size_of::<Observation>());
    }

    #[test]
    fn impossible_counts_are_named() {
        let row = |rounds, drafted, accepted| Observation {
            rounds: Some(rounds).into(),
            drafted: Some(drafted).into(),
            accepted: Some(accepted).into(),
            ..Observation::default()
        };
        assert_eq!(row(10, 30, 30).check(), Ok(()));
        assert_eq!(row(10, 4, 2).check(), Ok(()), "some steps draft nothing");
        assert_eq!(row(10, 30, 31).check(), Err("more tokens accepted than drafted"));
        assert_eq!(row(0, 30, 3).check(), Err("draft tokens without any round"));
        let marked = Observation { prompt_tokens: Some(u32::MAX).into(), ..row(10, 30, 30) };
        assert!(marked.check().is_err_and(|cause| cause.contains("marks a missing value")));
    }
}
