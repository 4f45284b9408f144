//! What the series of one config rose by in one interval, as an observation.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::engines::{POSITIONS, Part};
use super::range::Range;
use crate::dataset::{Covers, Observation, Readings, Skip};
use crate::load::scrape::Scrape;

/// Each series is extrapolated and rounded by itself, so the positions may miss their total by this share.
const POSITIONS_OFF: f64 = 0.005;

const NOT_DRAFTING: Skip = Skip::Rule("requests were served and nothing was drafted, so speculation was off");

#[derive(Default)]
pub(super) struct Interval {
    counters: Scrape,
    prompt_tokens: Option<f64>,
    prompts: Option<f64>,
    running: Option<f64>,
}

impl Interval {
    pub fn add(&mut self, (name, part): &(String, Part), labels: &BTreeMap<String, String>, value: f64) {
        match part {
            Part::PromptTokens => self.prompt_tokens = Some(value),
            Part::Prompts => self.prompts = Some(value),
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
        let Some(mut drafts) = self.counters.drafts()?.filter(|it| it.rounds.or(it.drafted) > Some(0)) else {
            return if self.prompts > Some(0.0) { Err(NOT_DRAFTING) } else { Ok(None) };
        };
        let accepted = drafts.accepted.ok_or(Skip::bad("the count of accepted tokens is missing"))?;
        let (positions, sum) = (drafts.per_position.len() as f64, drafts.per_position.iter().sum::<u64>());
        let adds_up = positions > 0.0
            && sum.abs_diff(accepted) as f64 <= positions.max(POSITIONS_OFF * accepted as f64);
        let are_possible =
            drafts.per_position.first().copied() <= drafts.rounds && Some(sum) <= drafts.drafted;
        if !(adds_up && are_possible) {
            drafts.per_position.clear();
        }
        let moment = TimeZone::UTC.to_datetime(Timestamp::from_second(start).unwrap_or_default());
        let running = self.running.map(|mean| ("mean_concurrency", (mean * 10.0).round() / 10.0));
        let length =
            self.prompt_tokens.zip(self.prompts).filter(|it| it.1 > 0.0).map(|(sum, count)| sum / count);
        let mut row = Observation {
            covers: Covers::Interval,
            date: readings.label(&moment.date().to_string()),
            time: Some(moment.time().into()),
            tags: readings
                .tag_set(&Vec::from_iter(tags.iter().filter_map(|&(key, value)| Some((key, value?))))),
            totals: readings.with_totals(Default::default(), running.as_slice()),
            rounds: drafts.rounds,
            drafted: drafts.drafted,
            accepted: Some(if drafts.per_position.is_empty() { accepted } else { sum }),
            prompt_tokens: length.map(|mean| mean.round() as u32),
            estimated: true,
            ..Observation::default()
        };
        let cache = self.counters.cache().ok().flatten().filter(|it| it.0 > 0).zip(length);
        let details = row.details_mut();
        details.sequence = Some((start / range.step) as u64);
        details.per_position = drafts.per_position;
        details.cached_tokens =
            cache.map(|((queries, hits), mean)| (mean * hits as f64 / queries as f64).round() as u32);
        row.check().map_err(Skip::bad).map(|()| Some(row))
    }
}
