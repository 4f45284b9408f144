//! What can be said of the error of a run's total, which has nothing to resample.

use super::positions::sound_positions;
use super::row::{FEWEST_UNITS, Row, split_by, total};
use super::study::Study;
use crate::dataset::Covers;
use crate::stats::{Margin, Resampling};

/// The relative deviation that one request is assumed to add to pooled tokens per round. It is more than all but
/// the wildest real runs have: see "The error of a lone run" in docs/methods.md.
pub(crate) const ASSUMED_SPREAD: f64 = 0.6;

/// The interval that tokens per round would have if rounds were independent. They are not, so a
/// difference inside it is noise, and one outside it may be too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoiseFloor {
    pub low: f64,
    pub high: f64,
}

pub(crate) fn noise_floor(rows: &[Row], resampling: &Resampling) -> Option<NoiseFloor> {
    rows.iter().all(|row| row.kept().is_none() || sound_positions(row).is_some()).then_some(())?;
    // A round that keeps j tokens is counted at j positions, and j² is the sum of the first j odd numbers.
    let moments = |row: &Row| {
        let squares = sound_positions(row)?
            .iter()
            .zip((1..).step_by(2))
            .map(|(&count, odd)| count as f64 * f64::from(odd))
            .sum();
        row.kept().map(|[accepted, rounds]| [rounds, accepted, squares])
    };
    let [rounds, accepted, squares] = total(rows, moments).filter(|sums| sums[0] > 1.0)?;
    let mean = accepted / rounds;
    let reach = resampling.student(rounds - 1.0) * ((squares / rounds - mean * mean) / (rounds - 1.0)).sqrt();
    let most = rows.iter().map(|row| row.setting.map_or(f64::INFINITY, f64::from)).fold(mean, f64::max);
    (reach > 0.0)
        .then(|| NoiseFloor { low: 1.0 + (mean - reach).max(0.0), high: 1.0 + (mean + reach).min(most) })
}

/// The log speed of a lone run, from the mean and deviation of time per token that it states, with its requests.
pub(crate) fn stated_speed(study: &Study, rows: &[Row], resampling: &Resampling) -> Option<(Margin, usize)> {
    let [row] = rows else { return None };
    let [mean, deviation, requests] =
        ["mean_tpot_ms", "std_tpot_ms", "requests"].map(|tag| study.stated(row, tag));
    let requests = requests.filter(|&count| row.covers == Covers::Run && count >= FEWEST_UNITS as f64)?;
    let [tokens, seconds] = row.timed()?;
    // The engines divide by n, not by n - 1.
    let standard_error = deviation? / mean.filter(|&mean| mean > 0.0)? / (requests - 1.0).sqrt();
    Some((
        Margin::student((tokens / seconds).ln(), standard_error, requests - 1.0, resampling),
        requests as usize,
    ))
}

/// The number of requests behind rows that are all totals, where each states it. Repeats of a workload ran the same
/// prompts, so they count once.
pub(crate) fn requests_of_totals(study: &Study, rows: &[Row]) -> Option<usize> {
    rows.iter().all(|row| row.covers == Covers::Run && !row.drafted_nothing()).then_some(())?;
    let fewest = |rows: &[Row]| {
        let counts = rows.iter().map(|row| study.stated(row, "requests").map(|count| count as usize));
        counts.min()?
    };
    let workloads = split_by(rows, |row| Some(row.workload));
    let requests = workloads.iter().try_fold(0, |sum: usize, it| sum.checked_add(fewest(&it.1)?))?;
    (requests >= FEWEST_UNITS).then_some(requests)
}

/// The log of tokens per round from so many requests, if they spread as much as we assume.
pub(crate) fn assumed_margin(level: f64, requests: usize, resampling: &Resampling) -> Margin {
    Margin::student(level.ln(), ASSUMED_SPREAD / (requests as f64).sqrt(), f64::INFINITY, resampling)
}
