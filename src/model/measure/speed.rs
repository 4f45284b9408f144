//! Speed is tokens per round over round time: what a round costs, and whether drafting pays.

use super::claim::Claim;
use super::contrast::Contrast;
use super::estimate::{Estimate, NoInterval};
use super::levels::Levels;
use super::metric::Metric;
use super::row::Row;
use super::study::{Config, Study};
use super::units::Units;
use crate::dataset::settings::STATED_SPEEDUP;
use crate::stats;

#[derive(Clone, Debug, Default)]
pub(crate) struct Pace {
    /// Decode time over steps. From stated figures it is their product, and marked as stated.
    pub round_ms: Option<Estimate>,
    /// The baseline that both gains are over.
    pub baseline_config: Option<String>,
    /// The tokens per round at which drafting is as fast as not drafting.
    pub break_even: Option<f64>,
    pub speed_gain: Option<Contrast>,
    /// As the input states it, over a baseline that it may not hold.
    pub stated_speedup: Option<f64>,
    pub throughput: Option<Estimate>,
    pub throughput_gain: Option<Contrast>,
    /// Speed or throughput; the same in all of a group.
    pub decided_by: Metric,
    /// It drafts, and its group has no single baseline among several.
    pub has_many_baselines: bool,
}

impl Pace {
    /// The config over its baseline, in the figure that decides.
    pub fn gain(&self) -> Option<Contrast> {
        if self.decided_by == Metric::Throughput { self.throughput_gain } else { self.speed_gain }
    }

    pub fn speedup(&self) -> Option<Estimate> {
        self.speed_gain.map(|gain| gain.ratio)
    }

    pub fn throughput_speedup(&self) -> Option<Estimate> {
        self.throughput_gain.map(|gain| gain.ratio)
    }

    /// The baseline, where there is a speed-up.
    pub fn against(&self) -> Option<&String> {
        self.speed_gain.and(self.baseline_config.as_ref())
    }

    /// One of speed and throughput clearly gains, and the other clearly loses.
    pub fn figures_disagree(&self) -> bool {
        let claims =
            [self.speed_gain, self.throughput_gain].map(|gain| gain.map_or(Claim::OPEN, |it| it.claim));
        claims.iter().any(|claim| claim.is_up()) && claims.iter().any(|claim| claim.is_down())
    }
}

pub(super) fn stated_speedup(study: &Study, config: &Config) -> Option<f64> {
    study.dataset.strings.find(STATED_SPEEDUP).filter(|_| !config.is_baseline)?;
    let stated = Vec::from_iter(config.requests.iter().filter_map(|row| study.stated(row, STATED_SPEEDUP)));
    (!stated.is_empty()).then(|| stats::mean(stated))
}

pub(super) fn round_ms<'a>(study: &Study<'a>, config: &Config<'a>, levels: &Levels) -> Option<Estimate> {
    let timed = |row: &Row| {
        (row.batch.get() == levels.batch).then_some(())?;
        let steps = row
            .kept_in_steps()
            .or(row.kept())
            .map(|it| it[1])
            .or(row.rounds.get().map(|rounds| rounds as f64));
        let steps = steps.filter(|&steps| steps > 0.0)?;
        let milliseconds = row
            .decode_s
            .get()
            .map(|seconds| 1000.0 * seconds)
            .or(row.details().round_ms.map(|each| each * steps));
        Some([milliseconds.filter(|&it| it > 0.0)?, steps])
    };
    let measured = Units::of(study, &config.requests, timed)
        .map(|it| it.positive(|[time, steps]| [time, steps], &study.resampling));
    measured.or_else(|| {
        let (tokens, speed) = (levels.tokens_per_round?, levels.decode_tokens_per_s?);
        Some(Estimate::bare(1000.0 * tokens.value / speed.value, speed.over, speed.units, NoInterval::Stated))
    })
}
