//! The counts and times that one row states.

use super::derive::StandIns;
use super::field::Field;
use super::mapping::Mapping;
use super::values::{Fault, Values};
use crate::dataset::{Basis, Covers, Details, Observation, Segment};

/// llama.cpp's `prompt_n` is only the part that was not cached.
pub(super) fn adds_cached(mapping: &Mapping) -> bool {
    mapping.alias(Field::PromptTokens) == "prompt_n" && mapping.has(Field::CachedTokens)
}

pub(super) fn is_bench_total(mapping: &Mapping) -> bool {
    let fields = [Field::Accepted, Field::TokensPerRound, Field::AcceptanceRate];
    !mapping.has(Field::Covers)
        && fields.iter().any(|&field| mapping.alias(field).starts_with("spec_decode_"))
}

fn segment(word: &str) -> Option<Segment> {
    let thinking = ["thinking", "think"].iter().any(|other| other.eq_ignore_ascii_case(word));
    Segment::from_name(word).or(thinking.then_some(Segment::Reasoning))
}

/// The fields of [`Details`] that are read as they stand.
const RARE: [Field; 9] = {
    use Field::*;
    [Verified, CachedTokens, ReasoningTokens, PerPosition, TtftS, E2eS, RoundMs, Events, Sequence]
};

fn details(values: &Values) -> Result<Option<Box<Details>>, Fault> {
    if RARE.iter().all(|&field| values.cell(field).is_none()) {
        return Ok(None);
    }
    let details = Details {
        verified: values.count(Field::Verified)?,
        cached_tokens: values.count(Field::CachedTokens)?,
        reasoning_tokens: values.count(Field::ReasoningTokens)?,
        per_position: values.counts(Field::PerPosition)?,
        ttft_s: values.real(Field::TtftS)?,
        e2e_s: values.real(Field::E2eS)?,
        round_ms: values.real(Field::RoundMs)?,
        events: values.count(Field::Events)?,
        sequence: values.count(Field::Sequence)?,
        ..Details::default()
    };
    Ok((details != Details::default()).then(|| Box::new(details)))
}

#[inline(always)]
pub(super) fn measures(values: &Values, mapping: &Mapping) -> Result<Observation, Fault> {
    let details = details(values)?;
    let cached =
        details.as_ref().and_then(|it| it.cached_tokens).filter(|_| adds_cached(mapping)).unwrap_or(0);
    let covers = values.word(Field::Covers, Covers::from_name, "`request`, `batch`, `interval` or `run`")?;
    Ok(Observation {
        covers: covers.unwrap_or(if is_bench_total(mapping) { Covers::Run } else { Covers::Request }),
        segment: values.word(Field::Segment, segment, "`reasoning`, `answer` or empty")?,
        basis: values
            .word(Field::Basis, Basis::from_name, "`counted`, `estimated` or `inferred`")?
            .unwrap_or_default(),
        rounds: values.count(Field::Rounds)?,
        drafted: values.count(Field::Drafted)?,
        accepted: values.count(Field::Accepted)?,
        depth: values.real(Field::Depth)?.map(|depth| depth as f32),
        prompt_tokens: values.count::<u32>(Field::PromptTokens)?.map(|tokens| tokens.saturating_add(cached)),
        output_tokens: values.count(Field::OutputTokens)?,
        max_tokens: values.count(Field::MaxTokens).or_else(|fault| match values.text(Field::MaxTokens) {
            Some("-1") => Ok(None), // llama.cpp's "no limit"
            _ => Err(fault),
        })?,
        batch: values.count(Field::Batch)?,
        decode_s: values.real(Field::DecodeS)?,
        estimated: values.truth(Field::Estimated)?,
        simulated: values.truth(Field::Simulated)?,
        details,
        ..Observation::default()
    })
}

/// A stand-in that is not needed cannot spoil its row.
#[inline(always)]
pub(super) fn stand_ins(values: &Values, row: &Observation) -> Result<StandIns, Fault> {
    let read =
        |field, spare: bool| values.real(field).or_else(|fault| if spare { Ok(None) } else { Err(fault) });
    let (counted, timed) = (row.accepted.is_some(), row.decode_s.is_some());
    Ok(StandIns {
        tokens_per_round: read(Field::TokensPerRound, counted)?,
        acceptance_rate: read(Field::AcceptanceRate, counted)?,
        tokens_per_s: read(Field::DecodeTokensPerS, timed)?,
        tpot_ms: read(Field::TpotMs, timed)?,
    })
}
