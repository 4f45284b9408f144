//! The totals of a sweep of depths. They ran the same prompts, and their round times lie near a line.

use super::row::Row;
use super::study::{Config, RUN_NOISE, Study};
use super::totals::{ASSUMED_SPREAD, requests_of_totals};
use crate::dataset::Symbol;
use crate::stats::{self, Margin, Resampling};

/// How far one prompt's ratio between two depths is assumed to stray: so much, and this share of the log ratio of
/// their tokens per round. See "Depths of one sweep" in docs/methods.md.
const LEAST_SPREAD: f64 = 0.1;
const SPREAD_OF_GAIN: f64 = 0.5;
/// A grid that is steadier than this is so by luck.
const LEAST_NOISE: f64 = 0.005;
/// The noise takes so many cells beyond the two that each drafter's line uses up.
const FEWEST_SPARE_CELLS: usize = 4;

/// One depth of a drafter, of which only totals are known.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    drafter: String,
    depth: f64,
    tokens_per_round: f64,
    /// Its speed or throughput.
    level: f64,
    requests: usize,
    /// The mean prompt length of each workload.
    prompts: Vec<(Option<Symbol>, u32)>,
    noise: Option<Noise>,
}

/// How far a run's time strays, as a share.
#[derive(Clone, Copy, Debug)]
struct Noise {
    deviation: f64,
    freedom: f64,
}

/// The log ratio of two cells.
pub(crate) struct CellRatio {
    pub margin: Margin,
    pub requests: usize,
    /// The part of the half-width that is noise between runs.
    pub run_noise: f64,
    pub is_noise_measured: bool,
}

impl Cell {
    pub fn of(study: &Study, config: &Config, tokens_per_round: f64, level: f64) -> Option<Self> {
        let requests = requests_of_totals(study, &config.requests)?;
        let of_total = |row: &Row| Some((row.workload, row.prompt_tokens.get()?));
        let mut prompts = config.requests.iter().map(of_total).collect::<Option<Vec<_>>>()?;
        prompts.sort_unstable();
        prompts.dedup();
        let (drafter, depth) = (config.drafter.clone(), config.setting?);
        Some(Self { drafter, depth, tokens_per_round, level, requests, prompts, noise: None })
    }

    /// Whether the two are depths of one drafter, on the same prompts.
    pub fn pairs_with(&self, other: &Self) -> bool {
        self.depth != other.depth
            && (&self.drafter, self.requests, &self.prompts)
                == (&other.drafter, other.requests, &other.prompts)
    }

    pub fn over(&self, base: &Self, study: &Study, level: &Resampling) -> CellRatio {
        let gain = (self.tokens_per_round / base.tokens_per_round).ln().abs();
        let spread = (LEAST_SPREAD + SPREAD_OF_GAIN * gain).min(ASSUMED_SPREAD);
        let run_noise = match self.noise {
            Some(noise) => level.student(noise.freedom) * noise.deviation * std::f64::consts::SQRT_2,
            None => study.noise_at(level),
        };
        let of_prompts = spread / (self.requests as f64).sqrt();
        let standard_error = of_prompts.hypot(run_noise / level.student(f64::INFINITY));
        CellRatio {
            margin: Margin::student((self.level / base.level).ln(), standard_error, f64::INFINITY, level),
            requests: self.requests,
            run_noise,
            is_noise_measured: self.noise.is_some(),
        }
    }
}

/// Gives the cells of one group the scatter of their round times about each drafter's line in depth. They come drafter
/// by drafter. A `--run-noise` that the user gave stands.
pub(super) fn measure_noise(study: &Study, cells: &mut [&mut Cell]) {
    let (mut squares, mut spare) = (0.0, 0);
    for sweep in cells.chunk_by(|a, b| a.drafter == b.drafter).filter(|sweep| sweep.len() > 2) {
        let points =
            Vec::from_iter(sweep.iter().map(|cell| (cell.depth, cell.tokens_per_round / cell.level)));
        squares += relative_squares(&points);
        spare += points.len() - 2;
    }
    let deviation = (squares / spare as f64).sqrt();
    if spare >= FEWEST_SPARE_CELLS && deviation.is_finite() && study.run_noise == RUN_NOISE {
        let noise = Noise { deviation: deviation.max(LEAST_NOISE), freedom: spare as f64 };
        cells.iter_mut().for_each(|cell| cell.noise = Some(noise));
    }
}

/// The squared misses of the least-squares line, each as a share of the line's value.
fn relative_squares(points: &[(f64, f64)]) -> f64 {
    let mean_depth = stats::mean(points.iter().map(|&(depth, _)| depth));
    let mean_time = stats::mean(points.iter().map(|&(_, time)| time));
    let products: f64 = points.iter().map(|(depth, time)| (depth - mean_depth) * time).sum();
    let slope = products / points.iter().map(|(depth, _)| (depth - mean_depth).powi(2)).sum::<f64>();
    points.iter().map(|(depth, time)| (time / (mean_time + slope * (depth - mean_depth)) - 1.0).powi(2)).sum()
}
