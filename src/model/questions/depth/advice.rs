//! Which depth to run: the best that was measured, which may be none.

use super::curve::DepthCurve;
use crate::model::measure::claim::Claim;
use crate::model::measure::estimate::Estimate;
use crate::model::measure::group::{Group, Sweep};
use crate::model::measure::measured::{Measured, are_rivals};
use crate::model::measure::metric::Metric;
use crate::model::measure::peak::OtherDepths;
use crate::model::measure::study::Study;
use crate::sorting::ShortList;

#[derive(Clone, Debug)]
pub(crate) struct DepthAdvice {
    pub group: Option<String>,
    pub drafter: String,
    /// What the depths are ranked by.
    pub metric: Metric,
    /// 0 is speculation off.
    pub best_depth: usize,
    /// Each other depth against the best.
    pub others: OtherDepths,
    /// Some speed has no interval, so ties are only those within the noise between runs.
    pub provisional: bool,
    /// An unmeasured depth that may be faster than the best.
    pub next_depth: Option<usize>,
    pub depths: Vec<DepthPace>,
}

#[derive(Clone, Debug)]
pub(crate) struct DepthPace {
    pub depth: usize,
    /// `None` for a depth between two measured ones, whose round time is interpolated.
    pub config: Option<String>,
    pub measured: bool,
    pub round_ms: Option<f64>,
    pub decode_tokens_per_s: Estimate,
    pub break_even: Option<f64>,
    pub speedup: Option<Estimate>,
    pub throughput: Option<Estimate>,
    pub throughput_speedup: Option<Estimate>,
}

impl DepthAdvice {
    /// That the depth matters: some other is behind the best.
    pub fn claim(&self) -> Claim {
        self.others.any_behind()
    }

    /// A depth's level in the figure that decides, and its ratio over the baseline.
    pub fn figures(&self, pace: &DepthPace) -> (Estimate, Option<Estimate>) {
        match pace.throughput.filter(|_| self.metric == Metric::Throughput) {
            Some(throughput) => (throughput, pace.throughput_speedup),
            None => (pace.decode_tokens_per_s, pace.speedup),
        }
    }
}

/// A timed config of the sweep, or the baseline, with its depth.
type Timed<'c> = (usize, &'c Measured);

/// Advice takes two depths, of which one may be 0, that ran under one condition.
pub(super) fn advise(
    study: &Study,
    group: &Group,
    sweep: &Sweep,
    curves: &[DepthCurve],
) -> Option<DepthAdvice> {
    let mut indices = Vec::from_iter(sweep.ranking.places.iter().map(|place| place.index));
    let (leader, gain) = (indices[0], group.measured[indices[0]].pace.gain());
    indices.sort_unstable();
    let drafting = Vec::from_iter(indices.iter().map(|&index| &group.measured[index]));
    are_rivals(&drafting).then_some(())?;
    let off = gain.and(study.baseline(group.configs));
    let at_depth = |index: usize| Some((group.measured[index].whole_depth()?, &group.measured[index]));
    let timed =
        off.into_iter().chain(indices.iter().copied()).map(at_depth).collect::<Option<Vec<Timed>>>()?;
    let (deepest, last) = *timed.last().filter(|last| last.0 > timed[0].0)?;
    let gains = || timed.iter().filter_map(|(depth, config)| Some((*depth, config.pace.gain()?)));
    let ((best_depth, best), others) = match gain {
        Some(gain) if gain.ratio.value <= 1.0 => {
            (timed[0], OtherDepths(gains().map(|(depth, it)| (depth, it.claim)).collect()))
        }
        _ => {
            let mut others = OtherDepths::of(group, sweep);
            others.0.extend(gain.map(|gain| (0, gain.claim.inverted())));
            (at_depth(leader)?, others)
        }
    };
    let measured = |&(depth, config): &Timed| {
        Some(DepthPace {
            depth,
            config: Some(config.levels.name.clone()),
            measured: true,
            round_ms: config.pace.round_ms.map(|it| it.value),
            decode_tokens_per_s: config.levels.decode_tokens_per_s?,
            break_even: config.pace.break_even,
            speedup: config.pace.speedup(),
            throughput: config.pace.throughput,
            throughput_speedup: config.pace.throughput_speedup(),
        })
    };
    let mut depths: Vec<_> = timed.iter().filter_map(measured).collect();
    // Speculation has a fixed overhead, so round time is not interpolated from depth 0. Nor does it tell throughput.
    let metric = best.pace.decided_by;
    let gaps = timed.windows(2).filter(|pair| pair[0].0 > 0 && metric == Metric::Speed);
    depths.extend(gaps.flat_map(|pair| {
        (pair[0].0 + 1..pair[1].0)
            .filter_map(|depth| between(depth, pair[0], pair[1], &curves[indices[indices.len() - 1]]))
    }));
    depths.order_by_key(|it| it.depth);

    let best_speed = best.levels.decode_tokens_per_s?.value;
    let speed = |it: &&DepthPace| it.decode_tokens_per_s.value;
    let faster = depths
        .iter()
        .filter(|it| !it.measured && speed(it) > best_speed)
        .max_by(|a, b| speed(a).total_cmp(&speed(b)));
    let shallowest = timed.iter().map(|it| it.0).find(|&depth| depth > 0)?;
    // At either end of the sweep the peak may lie beyond it.
    let beyond = match best_depth {
        _ if shallowest == deepest => {
            (deepest > 1).then_some(deepest.div_ceil(2)).or((best_depth > 0).then_some(2))
        }
        _ if best_depth == deepest => Some(deepest + deepest.div_ceil(3)),
        _ if best_depth <= shallowest && shallowest > 1 => Some(shallowest - 1),
        _ => None,
    };
    // A depth that failed, as for lack of memory, rules out the deeper ones too.
    let failed = study.dataset.failed.iter().filter_map(|row| row.depth.get()).map(|depth| depth as usize);
    let fails_from = failed.filter(|&depth| depth > deepest).min().unwrap_or(usize::MAX);
    let beyond = beyond.filter(|&depth| depth < fails_from);
    Some(DepthAdvice {
        group: last.group.clone(),
        drafter: last.drafter.clone(),
        metric,
        best_depth,
        others,
        provisional: sweep.ranking.is_provisional() || gains().any(|(_, gain)| gain.ratio.bounds().is_none()),
        // `tune` has tried the depths around its finalists.
        next_depth: faster.map(|it| it.depth).or(beyond).filter(|_| study.dataset.commands.is_empty()),
        depths,
    })
}

fn between(depth: usize, below: Timed, above: Timed, curve: &DepthCurve) -> Option<DepthPace> {
    let share = (depth - below.0) as f64 / (above.0 - below.0) as f64;
    let mix =
        |value: fn(&Measured) -> Option<f64>| Some(value(below.1)? * (1.0 - share) + value(above.1)? * share);
    let round_ms = mix(|config| Some(config.pace.round_ms?.value))?;
    let break_even = mix(|config| config.pace.break_even);
    let tokens = curve.points.iter().find(|point| point.depth == depth)?.tokens_per_round;
    // Tokens per round is pooled, while speed-ups are paired and speeds count every step. Each figure is
    // scaled as its neighbours' are, so that it lies on their curve.
    let speed = mix(|it| {
        Some(
            it.levels.decode_tokens_per_s?.value * it.pace.round_ms?.value
                / it.levels.tokens_per_round?.value,
        )
    })?;
    let gain =
        mix(|it| Some(it.pace.speedup()?.value * it.pace.break_even? / it.levels.tokens_per_round?.value));
    Some(DepthPace {
        depth,
        config: None,
        measured: false,
        throughput: None,
        throughput_speedup: None,
        round_ms: Some(round_ms),
        decode_tokens_per_s: tokens.map(|tokens| speed * tokens / round_ms),
        break_even,
        speedup: break_even
            .zip(gain)
            .map(|(break_even, gain)| tokens.map(|tokens| gain * tokens / break_even)),
    })
}
