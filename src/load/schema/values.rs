//! Reads the text of one value into its field of an observation, and gives it back.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use super::date::time_of_day;
use super::derive::StandIns;
use super::fields::{Alias, Field, Kind, SEGMENT_WORDS};
use super::number::{self, Marks};
use super::rounds::add_round;
use super::text::{stated_hash, truth};
use crate::dataset::words::quoted;
use crate::dataset::{Basis, Covers, MAX_DEPTH, Observation, Segment, marks_unknown};
use crate::dataset::{Strings, Symbol};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    /// What is wrong, to follow the column's name.
    Value(&'static str),
    /// Such as `1,234`, where nothing else in the file tells what the mark is.
    AmbiguousNumber,
}

const NOT_A_NUMBER: Fault = Fault::Value("is not a number");

/// Whether a number stands for an empty cell. No request reaches a limit that is past 32 bits.
fn is_unknown(field: Field, number: f64) -> bool {
    match field {
        Field::MaxTokens => marks_unknown(number) || number > u32::MAX.into(),
        Field::CachedTokens | Field::ReasoningTokens => marks_unknown(number),
        _ => false,
    }
}

/// How the values of one column are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader {
    pub field: Field,
    /// What a number is divided by to be in the field's unit.
    pub divisor: f64,
    pub marks: Marks,
}

impl Reader {
    pub fn new(alias: Alias, marks: Marks) -> Self {
        Self { field: alias.field, divisor: alias.divisor(), marks }
    }

    /// Says how a column is read, for `inspect`.
    pub fn note(&self, column: &str) -> String {
        let unit = match self.divisor {
            100.0 => ", from percent",
            1e3 => ", from milliseconds",
            1.0 => "",
            _ => ", from seconds",
        };
        format!("{} is read as `{}`{unit}", quoted(column), self.field.name())
    }

    /// Sets any field but a label or `flags`, which need the dataset's strings.
    #[inline]
    pub fn set(&self, text: &str, row: &mut Observation, given: &mut StandIns) -> Result<(), Fault> {
        let is_true = || truth(text).ok_or(Fault::Value("is not `true` or `false`"));
        match self.field {
            Field::Segment => {
                row.segment =
                    Some(segment(text).ok_or(Fault::Value("is not `reasoning`, `answer` or empty"))?)
            }
            Field::Accepted | Field::TokensPerRound | Field::AcceptLengths if is_list(text) => {
                given.listed = self.rounds(text, row)?;
            }
            Field::Depth | Field::Drafted if is_list(text) => {
                let lengths = self.counts(text)?;
                given.listed_drafts =
                    Some((lengths.len() as u64, lengths.iter().filter(|&&it| it > 0).count() as u64));
                row.drafted = Some(lengths.into_iter().fold(0, u64::saturating_add)).into();
            }
            Field::PerPosition => row.details_mut().per_position = self.counts(text)?,
            Field::MaxTokens | Field::CachedTokens | Field::ReasoningTokens
                if text.parse().is_ok_and(|number| is_unknown(self.field, number)) => {}
            Field::Covers => {
                row.covers = Covers::from_name(text).ok_or(Fault::Value(
                    "is not `request`, `batch`, `interval` or `run`, nor `round` on every row",
                ))?;
            }
            Field::Basis => {
                row.basis = Basis::from_name(text)
                    .ok_or(Fault::Value("is not `counted`, `estimated` or `inferred`"))?;
            }
            Field::OutputHash => row.details_mut().output_hash = Some(stated_hash(text)),
            Field::Estimated => row.estimated = is_true()?,
            Field::Simulated => row.simulated = is_true()?,
            Field::TimeOfDay => {
                row.time = Some(time_of_day(text).ok_or(Fault::Value("is not a time such as 14:05:00"))?)
            }
            Field::Config | Field::Drafter | Field::Group | Field::Prompt | Field::Workload | Field::Run => {}
            Field::Request | Field::Date | Field::Flags => {}
            _ => self.set_figure(|| self.count(text), || self.number(text), row, given)?,
        }
        Ok(())
    }

    /// Whether [`Self::set_number`] can stand in for [`Self::set`]. A place in a sequence may be too long for a float.
    pub fn takes_numbers(&self) -> bool {
        self.field.kind() != Kind::Text && self.field != Field::Sequence
    }

    /// As [`Self::set`], for a format that stores numbers as such.
    pub fn set_number(&self, number: f64, row: &mut Observation, given: &mut StandIns) -> Result<(), Fault> {
        match number {
            _ if is_unknown(self.field, number) => Ok(()),
            _ if !number.is_finite() => Err(NOT_A_NUMBER),
            _ => self.set_figure(
                || self.whole(number / self.divisor),
                || Ok(number / self.divisor),
                row,
                given,
            ),
        }
    }

    #[inline]
    fn set_figure(
        &self,
        count: impl Fn() -> Result<u64, Fault>,
        number: impl Fn() -> Result<f64, Fault>,
        row: &mut Observation,
        given: &mut StandIns,
    ) -> Result<(), Fault> {
        let small = || u32::try_from(count()?).map_err(|_| Fault::Value("is impossibly large"));
        match self.field {
            Field::Depth => row.depth = Some(number()? as f32).into(),
            Field::Rounds => row.rounds = Some(count()?).into(),
            Field::Drafted => row.drafted = Some(count()?).into(),
            Field::Accepted => row.accepted = Some(count()?).into(),
            Field::Verified => row.details_mut().verified = Some(count()?),
            Field::TokensPerRound | Field::AcceptLengths => given.tokens_per_round = Some(number()?),
            Field::AcceptanceRate => given.acceptance_rate = Some(number()?),
            Field::PromptTokens => row.prompt_tokens = Some(small()?).into(),
            Field::CachedTokens => row.details_mut().cached_tokens = Some(small()?),
            Field::OutputTokens => row.output_tokens = Some(count()?).into(),
            Field::ReasoningTokens => row.details_mut().reasoning_tokens = Some(count()?),
            Field::MaxTokens => row.details_mut().max_tokens = Some(small()?),
            Field::Batch => row.batch = Some(small()?).into(),
            Field::DecodeS => row.decode_s = Some(number()?).into(),
            Field::TpotMs => given.tpot_ms = Some(number()?),
            Field::DecodeTokensPerS => given.tokens_per_s = Some(number()?),
            Field::TtftS => row.ttft_s = Some(number()?).into(),
            Field::E2eS => row.e2e_s = Some(number()?).into(),
            Field::RoundMs => row.details_mut().round_ms = Some(number()?),
            Field::Events => row.details_mut().events = Some(count()?),
            Field::StartUnixS => row.details_mut().start_unix_s = Some(number()?),
            Field::Sequence => row.details_mut().sequence = Some(count()?),
            _ => return Err(Fault::Value("is a number, and should not be")),
        }
        Ok(())
    }

    #[inline]
    pub fn number(&self, text: &str) -> Result<f64, Fault> {
        let (value, unit) = self.marks.parse(text, self.field.kind()).map_err(|fault| match fault {
            number::Fault::NotANumber => NOT_A_NUMBER,
            number::Fault::Ambiguous => Fault::AmbiguousNumber,
        })?;
        let divisor = match (unit, self.field.per_second()) {
            ("", _) => self.divisor,
            ("%", _) if self.field == Field::AcceptanceRate => 100.0,
            ("ms", Some(ours)) => 1e3 / ours,
            ("s" | "sec", Some(ours)) => 1.0 / ours,
            ("tok/s" | "tokens/s" | "t/s", _) if self.field == Field::DecodeTokensPerS => 1.0,
            _ => return Err(Fault::Value("is not a number, or has a unit that does not suit it")),
        };
        Ok(value / divisor)
    }

    #[inline]
    pub fn count(&self, text: &str) -> Result<u64, Fault> {
        text.parse().or_else(|_| self.whole(self.number(text)?))
    }

    fn whole(&self, number: f64) -> Result<u64, Fault> {
        match number {
            ..0.0 => Err(Fault::Value("is negative")),
            // A mean length is as good as a length; a mean count has lost its weight.
            mean if self.field == Field::PromptTokens => Ok(mean.round() as u64),
            count if count.fract() == 0.0 => Ok(count as u64),
            _ => Err(Fault::Value("is not a whole number")),
        }
    }

    /// `91;60;33`, or a JSON array.
    pub fn counts(&self, list: &str) -> Result<Vec<u64>, Fault> {
        let commas = !list.contains(';');
        let items = list.split(|c: char| "[];\"".contains(c) || (commas && (c == ',' || c.is_whitespace())));
        let each = Self { field: Field::Accepted, ..*self };
        items.map(str::trim).filter(|text| !text.is_empty()).map(|text| each.count(text)).collect()
    }

    /// The rounds and the accepted tokens in a list with an item for each round. Gives the row their positions.
    fn rounds(&self, text: &str, row: &mut Observation) -> Result<Option<(u64, u64)>, Fault> {
        let bonus = u64::from(self.field != Field::Accepted);
        let (lengths, mut positions, mut sum) = (self.counts(text)?, Vec::new(), 0u64);
        for length in &lengths {
            let accepted = length.checked_sub(bonus).filter(|&it| it <= MAX_DEPTH as u64);
            let accepted = accepted.ok_or(Fault::Value("holds a length that is not from 1 to 1,025"))?;
            add_round(&mut positions, accepted, 0);
            sum += accepted;
        }
        if row.details().per_position.is_empty() {
            row.details_mut().per_position = positions;
        }
        Ok((!lengths.is_empty()).then_some((lengths.len() as u64, sum)))
    }
}

pub(crate) fn is_list(text: &str) -> bool {
    text.starts_with('[') || text.bytes().any(|byte| byte == b';')
}

/// Where a row keeps a field that is text.
pub(crate) fn label_mut(row: &mut Observation, field: Field) -> Option<&mut Option<Symbol>> {
    Some(match field {
        Field::Config => &mut row.config,
        Field::Drafter => &mut row.drafter,
        Field::Group => &mut row.group,
        Field::Prompt => &mut row.prompt,
        Field::Workload => &mut row.workload,
        Field::Run => &mut row.run,
        Field::Request => &mut row.request,
        Field::Date => &mut row.date,
        Field::Flags => &mut row.details_mut().flags,
        _ => return None,
    })
}

pub(crate) fn segment(word: &str) -> Option<Segment> {
    // In a column's name, these would more often mean something else.
    let channels =
        [("analysis", Segment::Reasoning), ("final", Segment::Answer), ("response", Segment::Answer)];
    SEGMENT_WORDS.iter().chain(&channels).find(|it| it.0.eq_ignore_ascii_case(word)).map(|it| it.1)
}

/// What a row holds in a field.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Value<'a> {
    Text(Cow<'a, str>),
    Count(u64),
    Depth(f32),
    Real(f64),
    Counts(&'a [u64]),
    Truth(bool),
}

impl<'a> Value<'a> {
    /// `None` where the field is unknown or has its default.
    pub fn of(row: &'a Observation, field: Field, strings: &'a Strings) -> Option<Self> {
        let details = row.details();
        let word = |word: &'a str| Self::Text(word.into());
        let label = |label: Option<Symbol>| label.map(|symbol| word(strings.get(symbol)));
        let small = |count: Option<u32>| count.map(|count| Self::Count(count.into()));
        match field {
            Field::Config => label(row.config),
            Field::Drafter => label(row.drafter),
            Field::Group => label(row.group),
            Field::Prompt => label(row.prompt),
            Field::Workload => label(row.workload),
            Field::Run => label(row.run),
            Field::Request => label(row.request),
            Field::Date => label(row.date),
            Field::TimeOfDay => row.time.map(|time| Self::Text(time.to_string().into())),
            Field::Segment => row.segment.map(|segment| word(segment.name())),
            Field::Depth => row.depth.get().map(Self::Depth),
            Field::Rounds => row.rounds.get().map(Self::Count),
            Field::Drafted => row.drafted.get().map(Self::Count),
            Field::Accepted => row.accepted.get().map(Self::Count),
            Field::Verified => details.verified.map(Self::Count),
            Field::TokensPerRound => details.stated_tokens_per_round.map(Self::Real),
            Field::AcceptanceRate => details.stated_acceptance_rate.map(Self::Real),
            Field::PerPosition => {
                (!details.per_position.is_empty()).then_some(Self::Counts(&details.per_position))
            }
            Field::PromptTokens => small(row.prompt_tokens.get()),
            Field::CachedTokens => small(details.cached_tokens),
            Field::OutputTokens => row.output_tokens.get().map(Self::Count),
            Field::ReasoningTokens => details.reasoning_tokens.map(Self::Count),
            Field::MaxTokens => small(row.details().max_tokens),
            Field::Batch => small(row.batch.get()),
            Field::DecodeS => row.decode_s.get().map(Self::Real),
            Field::TpotMs | Field::AcceptLengths => None,
            Field::DecodeTokensPerS => details.stated_tokens_per_s.map(Self::Real),
            Field::TtftS => row.ttft_s.get().map(Self::Real),
            Field::E2eS => row.e2e_s.get().map(Self::Real),
            Field::RoundMs => details.round_ms.map(Self::Real),
            Field::Events => details.events.map(Self::Count),
            Field::StartUnixS => details.start_unix_s.map(Self::Real),
            Field::OutputHash => details.output_hash.map(|hash| Self::Text(format!("{hash:016x}").into())),
            Field::Covers => (row.covers != Covers::Request).then(|| word(row.covers.name())),
            Field::Sequence => details.sequence.map(Self::Count),
            Field::Basis => (row.basis != Basis::Counted).then(|| word(row.basis.name())),
            Field::Estimated => row.estimated.then_some(Self::Truth(true)),
            Field::Simulated => row.simulated.then_some(Self::Truth(true)),
            Field::Flags => label(details.flags),
        }
    }
}

/// As [`Reader::set`] reads it back.
impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(out),
            Self::Count(count) => count.fmt(out),
            Self::Depth(depth) => depth.fmt(out),
            Self::Real(real) => real.fmt(out),
            Self::Counts(counts) => Vec::from_iter(counts.iter().map(u64::to_string)).join(";").fmt(out),
            Self::Truth(truth) => truth.fmt(out),
        }
    }
}
