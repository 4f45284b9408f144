//! Finds replies that a proxy held back and passed on in one piece, whose times say nothing of decoding.

use crate::dataset::words::{counted, listed, quoted};
use crate::dataset::{Finding, Observation, Readings};

/// No server decodes so many tokens a second for one user.
const IMPOSSIBLE_SPEED: f64 = 20_000.0;
/// In a burst, decoding takes less than this share of the wait for the first token.
const SHARE_OF_WAIT: f64 = 0.02;

fn is_burst(row: &Observation) -> Option<bool> {
    let (wait, seconds, tokens) = (row.ttft_s.get()?, row.decode_s.get()?, row.output_tokens.get()?);
    Some(seconds < SHARE_OF_WAIT * wait && tokens.saturating_sub(1) as f64 > IMPOSSIBLE_SPEED * seconds)
}

/// Takes away their decode time and their time to the first token, and keeps their counts.
pub(super) fn drop_times(readings: &mut Readings) {
    let mut sources = Vec::new();
    if !readings.any(|row| is_burst(row) == Some(true)) {
        return;
    }
    for row in readings.observations.iter_mut().filter(|row| is_burst(row) == Some(true)) {
        row.decode_s = None.into();
        row.ttft_s = None.into();
        sources.push(row.source);
    }
    let count = sources.len();
    sources.dedup();
    let paths = listed(sources.iter().map(|it| quoted(&readings.sources[it.0 as usize].path)), 3);
    let message = format!(
        "In {paths}, the tokens of {} arrived in one burst, so those have no speed. Turn off buffering in the proxy, and record again.",
        counted(count, "request")
    );
    readings.findings.push(Finding::new("buffered_stream", count as u64, message));
}
