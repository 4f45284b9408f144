//! Requests that wait for their turn. Speed leaves that wait out, so it cannot decide where there is one.

use super::measured::Measured;
use super::row::{Row, split_by, total};
use super::runs::Run;
use super::study::{Config, Study};
use crate::dataset::Covers;

/// Requests queue when their first token takes this many times as long as under another config of the group.
const TIMES_AS_LONG: f64 = 2.0;
/// And when that adds this share to a whole request.
const SHARE_OF_REQUEST: f64 = 0.1;

/// Marks the configs whose requests queue. If some do and no throughput is known, works it out for all.
pub(super) fn find(study: &Study, configs: &[Config], measured: &mut [Measured]) {
    let is_loaded =
        |it: &Measured| it.setup.concurrency().map_or(it.setup.request_rate().is_some(), |users| users > 1.0);
    let waits = measured.iter().filter(|it| is_loaded(it)).filter_map(|it| it.serving.ttft_ms());
    let Some(least) = waits.reduce(f64::min) else { return };
    for (config, own) in configs.iter().zip(&mut *measured).filter(|(_, own)| is_loaded(own)) {
        let Some(wait) = own.serving.ttft_ms().filter(|&wait| wait > TIMES_AS_LONG * least) else { continue };
        let times = total(&config.requests, |row| Some([whole_s(row)?, 1.0]));
        let whole_ms = times.map_or(0.0, |[seconds, requests]| 1000.0 * seconds / requests);
        own.serving.queues = whole_ms > 0.0 && wait - least > SHARE_OF_REQUEST * whole_ms;
    }
    if measured.iter().any(|it| it.serving.queues) && measured.iter().all(|it| it.serving.runs.is_empty()) {
        for (config, own) in configs.iter().zip(measured) {
            own.serving.runs =
                own.setup.concurrency().and_then(|users| runs(study, config, users)).unwrap_or_default();
            own.serving.is_throughput_estimated = !own.serving.runs.is_empty();
        }
    }
}

/// From a request's start to its last token.
fn whole_s(row: &Row) -> Option<f64> {
    (row.covers == Covers::Request).then_some(())?;
    row.e2e_s.get().or_else(|| Some(row.ttft_s.get()? + row.decode_s.get()?))
}

/// A run lasts at least as long as its slowest request, and as its users need to get through all of them.
fn runs(study: &Study, config: &Config, users: f64) -> Option<Vec<Run>> {
    let run = |rows: &[Row]| {
        let (mut tokens, mut busy, mut longest) = (0.0, 0.0, 0.0_f64);
        for row in rows {
            let seconds = whole_s(row)?;
            tokens += row.output_tokens.get()? as f64;
            busy += seconds;
            longest = longest.max(seconds);
        }
        (tokens > 0.0 && busy > 0.0).then(|| Run::of(study, rows, [tokens, longest.max(busy / users)]))
    };
    split_by(&config.requests, |row| Some(study.rank(row.run))).iter().map(|(_, rows)| run(rows)).collect()
}
