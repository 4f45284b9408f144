//! The best of the depths at which a drafter drafts, over its baseline. Loads and conditions are compared by it.

use serde::Serialize;

use super::advice::DepthAdvice;
use crate::model::arm::{Arm, Metric};
use crate::model::compare::Comparison;
use crate::model::configs::ConfigResult;
use crate::model::estimate::Estimate;
use crate::model::ranking::rank;
use crate::model::speed::Gain;
use crate::model::study::Study;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Peak {
    pub group: Option<String>,
    pub drafter: String,
    pub metric: Metric,
    pub config: String,
    /// `None` for a drafter without a depth setting.
    pub best_depth: Option<usize>,
    pub tied_depths: Vec<usize>,
    #[serde(flatten)]
    pub gain: Gain,
    /// Every measured depth from this one on is clearly worse than not drafting.
    pub loses_from_depth: Option<usize>,
    pub by_workload: Vec<WorkloadPeak>,
}

/// By speed, since throughput belongs to a whole run.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct WorkloadPeak {
    pub workload: String,
    pub best_depth: usize,
    pub speedup: Estimate,
}

/// `sweep` holds a drafter's configs by depth, with their arms. `advice` saves ranking them again.
pub(super) fn peak<'a>(
    study: &Study<'a>,
    sweep: &[(&ConfigResult, &Arm<'a>)],
    advice: Option<&DepthAdvice>,
    comparisons: &[Comparison],
) -> Option<Peak> {
    let sweep = Vec::from_iter(sweep.iter().filter_map(|&(it, arm)| Some((it, arm, it.pace.gain()?))));
    let (best, mut tied_depths) = match advice.filter(|it| it.best_depth > 0) {
        Some(advice) => {
            let at_best = sweep.iter().filter(|it| it.0.whole_depth() == Some(advice.best_depth));
            let best = at_best.max_by(|a, b| a.2.speedup.value.total_cmp(&b.2.speedup.value))?;
            (best, advice.tied_depths.clone())
        }
        None => {
            let standings = rank(study, &Vec::from_iter(sweep.iter().map(|it| it.1)));
            let tied =
                standings.iter().filter(|it| it.is_tied).filter_map(|it| sweep[it.arm].0.whole_depth());
            (&sweep[standings.first()?.arm], tied.collect())
        }
    };
    let &(config, _, gain) = best;
    tied_depths.retain(|&depth| depth > 0 && Some(depth) != config.whole_depth());
    tied_depths.sort();
    tied_depths.dedup();
    let losing = sweep.iter().rev().take_while(|it| it.2.loses());
    Some(Peak {
        group: config.group.clone(),
        drafter: config.drafter.clone(),
        metric: config.pace.decided_by,
        config: config.levels.name.clone(),
        best_depth: config.whole_depth(),
        tied_depths,
        gain,
        loses_from_depth: losing.last().and_then(|it| it.0.whole_depth()),
        by_workload: by_workload(sweep.iter().map(|it| it.0), comparisons),
    })
}

fn by_workload<'c>(
    sweep: impl Iterator<Item = &'c ConfigResult>,
    comparisons: &[Comparison],
) -> Vec<WorkloadPeak> {
    let mut peaks: Vec<WorkloadPeak> = Vec::new();
    for config in sweep {
        let over_baseline = comparisons.iter().find(|it| {
            (it.metric, &it.candidate, Some(&it.base))
                == (Metric::Speed, &config.levels.name, config.pace.baseline_config.as_ref())
        });
        let Some((comparison, best_depth)) = over_baseline.zip(config.whole_depth()) else { continue };
        for part in &comparison.by_workload {
            let own = WorkloadPeak { workload: part.name.clone(), best_depth, speedup: part.ratio.ratio };
            match peaks.iter_mut().find(|it| it.workload == own.workload) {
                Some(known) if known.speedup.value < own.speedup.value => *known = own,
                Some(_) => {}
                None => peaks.push(own),
            }
        }
    }
    peaks
}
