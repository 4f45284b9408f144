//! Which depth to run: the best that was measured, which may be none.

use serde::Serialize;

use crate::model::arm::{Arm, Metric};
use crate::model::configs::ConfigResult;
use crate::model::estimate::Estimate;
use crate::model::ranking::rank;
use crate::model::study::Study;
use crate::sorting::ShortList;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct DepthAdvice {
    pub group: Option<String>,
    pub drafter: String,
    /// What the depths are ranked by.
    pub metric: Metric,
    /// 0 is speculation off.
    pub best_depth: usize,
    /// The other depths that cannot be told from the best.
    pub tied_depths: Vec<usize>,
    /// Some speed has no interval, so ties are only those within the noise between runs.
    pub provisional: bool,
    /// An unmeasured depth that may be faster than the best.
    pub next_depth: Option<usize>,
    pub depths: Vec<DepthPace>,
    /// Each depth that is behind the best, over the best.
    #[serde(skip)]
    pub behind: Vec<Estimate>,
    /// One of those is behind even within the first screen's budget.
    #[serde(skip)]
    pub is_firm: bool,
}

#[derive(Clone, Debug, Serialize)]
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
    /// A depth's level in the figure that decides, and its ratio over the baseline.
    pub fn figures(&self, pace: &DepthPace) -> (Estimate, Option<Estimate>) {
        match pace.throughput.filter(|_| self.metric == Metric::Throughput) {
            Some(throughput) => (throughput, pace.throughput_speedup),
            None => (pace.decode_tokens_per_s, pace.speedup),
        }
    }
}

/// A timed config of the sweep, or the baseline, with its depth.
pub(super) type Timed<'c, 'r, 'a> = (usize, &'c ConfigResult, &'r Arm<'a>);

/// `timed` is sorted by depth. Advice takes two depths, of which one may be 0.
pub(super) fn advise<'a>(study: &Study<'a>, timed: &[Timed<'_, '_, 'a>]) -> Option<DepthAdvice> {
    let (deepest, last, _) = *timed.last().filter(|last| last.0 > timed[0].0)?;
    let standings = rank(study, &Vec::from_iter(timed.iter().map(|it| it.2)));
    let (best_depth, best, _) = timed[standings.first()?.arm];
    let mut tied_depths: Vec<_> = standings
        .iter()
        .filter(|it| it.is_tied)
        .map(|it| timed[it.arm].0)
        .filter(|&it| it != best_depth)
        .collect();
    tied_depths.sort();
    tied_depths.dedup();

    let measured = |&(depth, config, _): &Timed| {
        Some(DepthPace {
            depth,
            config: Some(config.levels.name.clone()),
            measured: true,
            round_ms: config.pace.round_ms.map(|it| it.value),
            decode_tokens_per_s: config.levels.decode_tokens_per_s?,
            break_even: config.pace.break_even,
            speedup: config.pace.speedup,
            throughput: config.pace.throughput,
            throughput_speedup: config.pace.throughput_speedup,
        })
    };
    let mut depths: Vec<_> = timed.iter().filter_map(measured).collect();
    // Speculation has a fixed overhead, so round time is not interpolated from depth 0. Nor does it tell throughput.
    let metric = best.pace.decided_by;
    let gaps = timed.windows(2).filter(|pair| pair[0].0 > 0 && metric == Metric::Speed);
    depths.extend(gaps.flat_map(|pair| {
        (pair[0].0 + 1..pair[1].0).filter_map(|depth| between(depth, pair[0], pair[1], last))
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
    Some(DepthAdvice {
        group: last.group.clone(),
        drafter: last.drafter.clone(),
        metric,
        best_depth,
        tied_depths,
        provisional: standings.iter().filter_map(|it| it.of_best).any(|it| it.judged.is_none()),
        next_depth: faster.map(|it| it.depth).or(beyond),
        depths,
        behind: standings.iter().filter(|it| !it.is_tied).filter_map(|it| Some(it.of_best?.ratio)).collect(),
        is_firm: false,
    })
}

fn between(depth: usize, below: Timed, above: Timed, deepest: &ConfigResult) -> Option<DepthPace> {
    let share = (depth - below.0) as f64 / (above.0 - below.0) as f64;
    let mix = |value: fn(&ConfigResult) -> Option<f64>| {
        Some(value(below.1)? * (1.0 - share) + value(above.1)? * share)
    };
    let round_ms = mix(|config| Some(config.pace.round_ms?.value))?;
    let break_even = mix(|config| config.pace.break_even);
    let tokens = deepest.depth_curve.iter().find(|point| point.depth == depth)?.tokens_per_round;
    // Tokens per round is pooled, while speed-ups are paired and speeds count every step. Each figure is
    // scaled as its neighbours' are, so that it lies on their curve.
    let speed = mix(|it| {
        Some(
            it.levels.decode_tokens_per_s?.value * it.pace.round_ms?.value
                / it.levels.tokens_per_round?.value,
        )
    })?;
    let gain =
        mix(|it| Some(it.pace.speedup?.value * it.pace.break_even? / it.levels.tokens_per_round?.value));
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
