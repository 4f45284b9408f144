//! What the client saw of one stream's timing, without the list of arrivals.

use crate::dataset::Skip;
use crate::load::json::{Json, Object};

/// The bounds of a segment are in seconds and the arrivals in milliseconds, each rounded on its own.
const ROUNDING_MS: f64 = 0.6;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Timing {
    pub events: Option<u64>,
    pub gap_ms: Option<f64>,
    pub ttft_s: Option<f64>,
    /// From the first arrival to the last.
    pub decode_s: Option<f64>,
    /// Of reasoning and answer, as in every pair here.
    pub tokens_per_s: Option<[f64; 2]>,
    /// Events after the first, which prefill produces. One that holds both segments is half in each.
    pub segment_events: Option<[f64; 2]>,
    pub segment_s: Option<[f64; 2]>,
    /// Reasoning went on after the answer began, so no time belongs to one segment.
    pub interleaved: bool,
}

impl Timing {
    pub fn read(record: &Object) -> Result<Self, Skip> {
        let arrivals = record.get("step_times_ms").items().unwrap_or_default();
        let arrivals: Vec<f64> =
            arrivals.into_iter().map(Json::number).collect::<Option<_>>().unwrap_or_default();
        let listed = (!arrivals.is_empty()).then_some(arrivals.len() as u64);
        let gaps = record.get("step_gap_ms").object().unwrap_or_default();
        let speed = |key| record.get(key).positive();
        let mut timing = Self {
            events: record.count(&["step_events"])?.or(listed),
            gap_ms: gaps.get("mean").positive().or_else(|| gaps.get("p50").positive()),
            ttft_s: record.get("ttft_s").positive(),
            tokens_per_s: speed("reasoning_decode_tps").zip(speed("answer_decode_tps")).map(Into::into),
            ..Self::default()
        };
        if timing.events == listed {
            let span = arrivals.first().zip(arrivals.last()).map(|(first, last)| (last - first) / 1000.0);
            timing.decode_s = span.filter(|&span| span > 0.0);
        }
        if let Some([reasoning, answer]) = spans_ms(record) {
            timing.interleaved = answer.0 < reasoning.1 - ROUNDING_MS;
            let seconds = [reasoning.1 - reasoning.0, answer.1 - reasoning.1].map(|ms| ms / 1000.0);
            timing.segment_s = seconds.iter().all(|&it| it > 0.0).then_some(seconds);
            timing.segment_events = listed.map(|_| events_within(&arrivals[1..], [reasoning, answer]));
        }
        Ok(timing)
    }
}

/// The first and last arrival of each segment.
fn spans_ms(record: &Object) -> Option<[(f64, f64); 2]> {
    let (first, last) = (record.get("first_by_kind_s").object()?, record.get("last_by_kind_s").object()?);
    let span = |kind| Some((first.get(kind).number()? * 1000.0, last.get(kind).number()? * 1000.0));
    Some([span("reasoning")?, span("answer")?])
}

fn events_within(arrivals: &[f64], spans: [(f64, f64); 2]) -> [f64; 2] {
    let mut events = [0.0; 2];
    for time in arrivals {
        match spans.map(|(first, last)| (first - ROUNDING_MS..=last + ROUNDING_MS).contains(time)) {
            [true, true] => events = events.map(|count| count + 0.5),
            [true, false] => events[0] += 1.0,
            [false, true] => events[1] += 1.0,
            [false, false] => {}
        }
    }
    events
}
