//! What the series of one config rose by in one interval, as an observation.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::engines::{POSITIONS, Part, Wanted};
use super::range::Range;
use crate::dataset::{Covers, Observation, Readings, Skip, flag};
use crate::load::scrape::{Scrape, rounding_step};

/// Each series is extrapolated and rounded by itself, so the positions may miss their total by this share.
const POSITIONS_OFF: f64 = 0.005;

/// Rounds that are unsure by more than this share are flagged.
const MOST_ROUNDING: f64 = 0.01;

#[derive(Default)]
pub(super) struct Interval {
    counters: Scrape,
    prompt_tokens: Option<f64>,
    prompts: Option<f64>,
    output_tokens: Option<f64>,
    decode_s: Option<f64>,
    running: Option<f64>,
    /// The multiples to which the counter of rounds was rounded.
    rounding: Option<f64>,
}

impl Interval {
    pub fn add(&mut self, Wanted { name, part, .. }: &Wanted, labels: &BTreeMap<String, String>, value: f64) {
        match part {
            Part::PromptTokens => self.prompt_tokens = Some(value),
            Part::Prompts => self.prompts = Some(value),
            Part::OutputTokens => self.output_tokens = Some(value),
            Part::DecodeSeconds => self.decode_s = Some(value),
            Part::Size => self.rounding = rounding_step(value),
            Part::Running => self.running = Some(value),
            Part::Counter => {
                let position =
                    POSITIONS.iter().find_map(|&key| Some((key, labels.get(key)?.parse::<u32>().ok()?)));
                let position = position.map_or(String::new(), |(key, at)| format!("{{{key}=\"{at}\"}}"));
                self.counters.add(&format!("{name}{position}"), value.round());
            }
        }
    }

    /// `None` for an interval in which nothing happened.
    pub fn row(
        &self,
        start: i64,
        range: Range,
        tags: &[(&str, Option<&str>)],
        readings: &mut Readings,
    ) -> Result<Option<Observation>, Skip> {
        let Some(mut drafts) = self.counters.drafts()? else { return Ok(None) };
        let has_drafted = drafts.rounds.or(drafts.drafted) > Some(0);
        if !has_drafted && self.output_tokens.or(self.prompts).is_some_and(|served| served < 1.0) {
            return Ok(None);
        }
        if !has_drafted {
            (drafts.rounds, drafts.drafted, drafts.accepted) = (None, Some(0), Some(0));
        }
        let accepted = drafts.accepted.ok_or(Skip::bad("the count of accepted tokens is missing"))?;
        let (positions, sum) = (drafts.per_position.len() as f64, drafts.per_position.iter().sum::<u64>());
        // Counts by position are printed in full, where a total may be rounded.
        let accepted = if self.rounding.is_some() && positions > 0.0 { sum } else { accepted };
        let adds_up = positions > 0.0
            && sum.abs_diff(accepted) as f64 <= positions.max(POSITIONS_OFF * accepted as f64);
        let are_possible =
            drafts.per_position.first().copied() <= drafts.rounds && Some(sum) <= drafts.drafted;
        if !(adds_up && are_possible) {
            drafts.per_position.clear();
        }
        let moment = TimeZone::UTC.to_datetime(Timestamp::from_second(start).unwrap_or_default());
        let running = self.running.map(|mean| ("mean_concurrency", (mean * 10.0).round() / 10.0));
        // Each request's first token comes from prefill, outside the time of decoding.
        let requests =
            self.prompts.filter(|_| self.output_tokens.is_some()).map(|count| ("requests", count.round()));
        let is_rounded = self
            .rounding
            .zip(drafts.rounds)
            .is_some_and(|(step, rounds)| step > MOST_ROUNDING * rounds as f64);
        let length =
            self.prompt_tokens.zip(self.prompts).filter(|it| it.1 > 0.0).map(|(sum, count)| sum / count);
        let mut row = Observation {
            covers: Covers::Interval,
            date: readings.label(&moment.date().to_string()),
            time: Some(moment.time().into()),
            tags: readings
                .tag_set(&Vec::from_iter(tags.iter().filter_map(|&(key, value)| Some((key, value?))))),
            totals: readings
                .with_totals(Default::default(), &Vec::from_iter(running.into_iter().chain(requests))),
            rounds: drafts.rounds.into(),
            drafted: drafts.drafted.into(),
            accepted: Some(if drafts.per_position.is_empty() { accepted } else { sum }).into(),
            prompt_tokens: length.map(|mean| mean.round() as u32).into(),
            output_tokens: self.output_tokens.map(|tokens| tokens.round() as u64).into(),
            decode_s: self
                .decode_s
                .filter(|&seconds| seconds > 0.0 && self.output_tokens.is_some())
                .map(|seconds| (seconds * 1e3).round() / 1e3)
                .into(),
            estimated: true,
            ..Observation::default()
        };
        let cache = self.counters.cache().ok().flatten().filter(|it| it.0 > 0).zip(length);
        let details = row.details_mut();
        details.sequence = Some((start / range.step) as u64);
        details.per_position = drafts.per_position;
        details.verified = self.counters.verified()?.filter(|_| has_drafted);
        details.flags = readings.label(flag::ROUNDED).filter(|_| is_rounded);
        details.cached_tokens =
            cache.map(|((queries, hits), mean)| (mean * hits as f64 / queries as f64).round() as u32);
        row.check().map_err(Skip::bad).map(|()| Some(row))
    }
}
