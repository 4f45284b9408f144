//! Whole runs of a config, and what their order says of the noise between them.

use serde::Serialize;

use super::estimate::{FEWEST_RUNS, Over};
use super::row::Row;
use super::study::Study;
use super::units::Units;
use crate::dataset::TimeOfDay;
use crate::sorting::ShortList;
use crate::stats::{self, Margin, Resampling, Statistic};

/// A date's rank, and the time on it where that is known.
type Moment = (u32, Option<TimeOfDay>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    /// Tokens and the seconds that they took.
    pub sums: [f64; 2],
    started: Option<Moment>,
}

/// How the runs of two arms followed each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunOrder {
    /// All of one arm's and then all of the other's, perhaps from one start of the server each.
    Blocks,
    /// In turns, so that each run has a neighbour to be compared with.
    Alternating,
    Mixed,
    Unknown,
}

impl Run {
    pub fn of(study: &Study, rows: &[Row], sums: [f64; 2]) -> Self {
        let moment = |row: &Row| row.date.map(|_| (study.rank(row.date), row.time));
        Self { sums, started: rows.iter().filter_map(moment).min() }
    }
}

pub(crate) fn units(runs: &[Run]) -> Units<2> {
    Units::plain(Over::Runs, runs.iter().map(|run| run.sums).collect())
}

/// Each run with its arm, earliest first. `None` unless the times put every run of one arm before or after each of the other.
fn in_time(arms: [&[Run]; 2]) -> Option<Vec<(usize, Run)>> {
    let mut all = Vec::from_iter((0..2).flat_map(|arm| arms[arm].iter().map(move |&run| (arm, run))));
    all.order_by_key(|it| it.1.started);
    let are_told_apart = |pair: &[(usize, Run)]| match [pair[0].1.started, pair[1].1.started] {
        [Some(a), Some(b)] => pair[0].0 == pair[1].0 || a.0 != b.0 || (a.1.is_some() && a.1 != b.1),
        _ => false,
    };
    all.windows(2).all(are_told_apart).then_some(all)
}

impl RunOrder {
    pub(crate) fn of(arms: [&[Run]; 2]) -> Self {
        match in_time(arms) {
            None => Self::Unknown,
            Some(all) if all.chunk_by(|a, b| a.0 == b.0).count() == 2 => Self::Blocks,
            Some(all) if all.chunks(2).all(|pair| pair.len() == 2 && pair[0].0 != pair[1].0) => {
                Self::Alternating
            }
            Some(_) => Self::Mixed,
        }
    }
}

/// The log ratio of runs that alternate, from each pair of neighbours. A drift in the machine's speed cancels.
pub(crate) fn paired_margin(arms: [&[Run]; 2], resampling: &Resampling) -> Option<Margin> {
    let change = |pair: &[(usize, Run)]| {
        let signed = |(arm, run): &(usize, Run)| (run.sums[0] / run.sums[1]).ln() * [-1.0, 1.0][*arm];
        [pair.iter().map(signed).sum(), 1.0]
    };
    let changes =
        Some(Vec::from_iter(in_time(arms)?.chunks(2).map(change))).filter(|it| it.len() >= FEWEST_RUNS)?;
    stats::student_margin(&changes, &Statistic::mean(), resampling)
}

/// The fastest run over the slowest.
pub(crate) fn spread(runs: &[Run]) -> f64 {
    stats::range(runs.iter().map(|run| run.sums[0] / run.sums[1]))
        .map_or(1.0, |(slowest, fastest)| fastest / slowest)
}
