//! Speed is tokens per round over round time: what a round costs, and whether drafting pays.

use rayon::prelude::*;
use serde::Serialize;

use super::arm::{Arm, Metric};
use super::estimate::{Estimate, NoInterval, Units};
use super::levels::Levels;
use super::ratio::ratios;
use super::row::{Row, Rows};
use super::study::{Config, Study};

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Pace {
    /// Decode time over steps. From stated figures it is their product, and marked as stated.
    pub round_ms: Option<Estimate>,
    /// The baseline that the rest is measured against.
    pub against: Option<String>,
    /// The tokens per round at which drafting is as fast as not drafting.
    pub break_even: Option<f64>,
    pub speedup: Option<Estimate>,
}

/// Of a group's baselines, the one with the most timed rows, by its place in the group.
pub(super) fn baseline(group: &[Config], arms: &[Option<Arm>]) -> Option<usize> {
    let timed = (0..group.len())
        .filter_map(|index| Some((index, arms[index].as_ref().filter(|_| group[index].is_baseline)?)));
    timed.rev().max_by_key(|(_, arm)| arm.rows.len()).map(|it| it.0)
}

pub(super) fn speed_arms<'a>(study: &Study<'a>, group: &'a [Config<'a>]) -> Vec<Option<Arm<'a>>> {
    group.par_iter().map(|config| Arm::of(study, Rows::All(&config.requests), Metric::Speed)).collect()
}

pub(super) fn paces<'a>(
    study: &Study<'a>,
    group: &[Config<'a>],
    levels: &[&Levels],
    arms: &[Option<Arm<'a>>],
) -> Vec<Pace> {
    let mut paces: Vec<_> = group
        .par_iter()
        .zip(levels)
        .map(|(config, levels)| Pace { round_ms: round_ms(study, config, levels), ..Pace::default() })
        .collect();
    let Some((base, base_arm)) = baseline(group, arms).and_then(|index| Some((index, arms[index].as_ref()?)))
    else {
        return paces;
    };
    let same_load = |index: usize| levels[index].has_same_load(levels[base]);
    let drafting = (0..group.len()).filter(|&index| !group[index].is_baseline && same_load(index));
    let (indices, pairs): (Vec<_>, Vec<_>) =
        drafting.filter_map(|index| Some((index, (base_arm, arms[index].as_ref()?)))).unzip();
    for (index, ratio) in indices.into_iter().zip(ratios(study, &pairs)) {
        let pace = &mut paces[index];
        pace.against = Some(group[base].name.to_owned());
        pace.break_even = pace.round_ms.map(|round| round.value / 1000.0 * base_arm.level);
        pace.speedup = Some(ratio.ratio);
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
