//! Speed is tokens per round over round time: what a round costs, and whether drafting pays.

use std::cmp::Ordering;

use rayon::prelude::*;
use serde::Serialize;

use super::arm::{Arm, Metric};
use super::estimate::{Estimate, NoInterval, Units};
use super::levels::Levels;
use super::ratio::over_base;
use super::row::{Row, Rows};
use super::runs;
use super::serving::Serving;
use super::study::{Config, Study};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Pace {
    /// Decode time over steps. From stated figures it is their product, and marked as stated.
    pub round_ms: Option<Estimate>,
    /// The baseline that both ratios are over.
    pub baseline_config: Option<String>,
    /// The same, where there is a speed-up.
    pub against: Option<String>,
    /// The tokens per round at which drafting is as fast as not drafting.
    pub break_even: Option<f64>,
    pub speedup: Option<Estimate>,
    pub throughput: Option<Estimate>,
    pub throughput_speedup: Option<Estimate>,
    /// Speed or throughput; the same in all of a group.
    #[serde(skip)]
    pub decided_by: Metric,
    /// It drafts, and its group has no single baseline among several.
    #[serde(skip)]
    pub has_many_baselines: bool,
    /// On which side of 1 each ratio clearly lies.
    #[serde(skip)]
    speed_side: Option<Ordering>,
    #[serde(skip)]
    throughput_side: Option<Ordering>,
}

/// A config over its baseline, in the figure that decides.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Gain {
    pub speedup: Estimate,
    #[serde(skip)]
    side: Option<Ordering>,
}

impl Gain {
    pub fn pays(&self) -> bool {
        self.side == Some(Ordering::Greater)
    }

    pub fn loses(&self) -> bool {
        self.side == Some(Ordering::Less)
    }
}

impl Pace {
    pub fn gain(&self) -> Option<Gain> {
        match self.decided_by {
            Metric::Throughput => {
                Some(Gain { speedup: self.throughput_speedup?, side: self.throughput_side })
            }
            _ => Some(Gain { speedup: self.speedup?, side: self.speed_side }),
        }
    }

    /// One of speed and throughput clearly gains, and the other clearly loses.
    pub fn figures_disagree(&self) -> bool {
        self.speed_side.zip(self.throughput_side).is_some_and(|(speed, throughput)| speed != throughput)
    }
}

/// The arms of a group's configs on both timed metrics, in the configs' order.
pub(crate) struct TimedArms<'a> {
    pub speed: Vec<Option<Arm<'a>>>,
    pub throughput: Vec<Option<Arm<'a>>>,
    pub decided_by: Metric,
}

impl<'a> TimedArms<'a> {
    pub fn of<'r>(
        study: &Study<'a>,
        group: &'a [Config<'a>],
        serving: impl Iterator<Item = &'r Serving>,
        decided_by: Metric,
    ) -> Self {
        let speed = group.par_iter().map(|it| Arm::of(study, Rows::All(&it.requests), Metric::Speed));
        let throughput =
            group.iter().zip(serving).map(|(it, serving)| Arm::of_runs(study, &it.requests, &serving.runs));
        Self { speed: speed.collect(), throughput: throughput.collect(), decided_by }
    }

    pub fn deciding(&self) -> &[Option<Arm<'a>>] {
        if self.decided_by == Metric::Throughput { &self.throughput } else { &self.speed }
    }
}

pub(super) fn paces<'a>(
    study: &Study<'a>,
    group: &[Config<'a>],
    levels: &[&Levels],
    arms: &TimedArms<'a>,
) -> Vec<Pace> {
    let has_many_baselines = study.has_many_baselines(group);
    let alone = |index: usize| Pace {
        round_ms: round_ms(study, &group[index], levels[index]),
        throughput: arms.throughput[index].as_ref().map(|arm| {
            runs::units(&arm.runs).positive(|[tokens, seconds]| tokens / seconds, &study.resampling)
        }),
        decided_by: arms.decided_by,
        has_many_baselines: has_many_baselines && !group[index].is_baseline,
        ..Pace::default()
    };
    let mut paces: Vec<_> = (0..group.len()).into_par_iter().map(alone).collect();
    let Some(base) = study.baseline(group) else { return paces };
    let is_its_own = |&index: &usize| !group[index].is_baseline && levels[index].has_same_load(levels[base]);
    let drafting = Vec::from_iter((0..group.len()).filter(is_its_own));
    drafting.iter().for_each(|&index| paces[index].baseline_config = Some(group[base].name.to_owned()));
    let over_baseline = |arms: &[Option<Arm<'a>>]| {
        let pair = |&index: &usize| Some((index, (arms[base].as_ref()?, arms[index].as_ref()?)));
        let (indices, pairs): (Vec<_>, Vec<_>) = drafting.iter().filter_map(pair).unzip();
        let ratios = if pairs.is_empty() { vec![] } else { over_base(study, &pairs) };
        indices.into_iter().zip(ratios)
    };
    for (index, ratio) in over_baseline(&arms.speed) {
        let pace = &mut paces[index];
        pace.against.clone_from(&pace.baseline_config);
        let plain = arms.speed[base].as_ref();
        pace.break_even = pace.round_ms.zip(plain).map(|(round, plain)| round.value / 1000.0 * plain.level);
        (pace.speedup, pace.speed_side) = (Some(ratio.ratio), ratio.side_of_one());
    }
    for (index, ratio) in over_baseline(&arms.throughput) {
        paces[index].throughput_speedup = Some(ratio.ratio);
        paces[index].throughput_side = ratio.side_of_one();
    }
    paces
}

fn round_ms<'a>(study: &Study<'a>, config: &Config<'a>, levels: &Levels) -> Option<Estimate> {
    let timed = |row: &Row| {
        (row.batch == levels.batch).then_some(())?;
        let steps =
            row.kept_in_steps().or(row.kept()).map(|it| it[1]).or(row.rounds.map(|rounds| rounds as f64));
        let steps = steps.filter(|&steps| steps > 0.0)?;
        let milliseconds =
            row.decode_s.map(|seconds| 1000.0 * seconds).or(row.details().round_ms.map(|each| each * steps));
        Some([milliseconds.filter(|&it| it > 0.0)?, steps])
    };
    let measured = Units::of(study, &config.requests, timed)
        .map(|it| it.positive(|[time, steps]| time / steps, &study.resampling));
    measured.or_else(|| {
        let (tokens, speed) = (levels.tokens_per_round?, levels.decode_tokens_per_s?);
        Some(Estimate::bare(1000.0 * tokens.value / speed.value, speed.over, speed.units, NoInterval::Stated))
    })
}
