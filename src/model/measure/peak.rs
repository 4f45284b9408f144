//! The best of the depths at which a drafter drafts, over its baseline. Loads and conditions are compared by it.

use std::collections::BTreeSet;

use super::claim::Claim;
use super::contrast::Contrast;
use super::estimate::Estimate;
use super::group::{Group, Sweep};
use super::metric::Metric;
use super::ranking::Place;
use super::study::Study;

#[derive(Clone, Debug)]
pub(crate) struct Peak {
    pub group: Option<String>,
    pub drafter: String,
    pub metric: Metric,
    pub config: String,
    /// `None` for a drafter without a depth setting.
    pub best_depth: Option<usize>,
    pub others: OtherDepths,
    pub gain: Contrast,
    /// Every measured depth from this one on is clearly worse than not drafting.
    pub loses_from_depth: Option<usize>,
    pub by_workload: Vec<WorkloadPeak>,
}

/// By speed, since throughput belongs to a whole run.
#[derive(Clone, Debug)]
pub(crate) struct WorkloadPeak {
    pub workload: String,
    pub best_depth: usize,
    pub speedup: Estimate,
}

/// Each depth but the best, with the claim that it is behind.
#[derive(Clone, Debug, Default)]
pub(crate) struct OtherDepths(pub Vec<(usize, Claim)>);

impl OtherDepths {
    pub fn of(group: &Group, sweep: &Sweep) -> Self {
        let depth = |place: &Place| group.measured[place.index].whole_depth();
        let others =
            sweep.ranking.places.iter().filter(|place| depth(place) != depth(&sweep.ranking.places[0]));
        Self(others.filter_map(|place| Some((depth(place)?, place.claim()))).collect())
    }

    /// Those that cannot be distinguished from the best, rising.
    pub fn tied(&self) -> Vec<usize> {
        let tied = self.0.iter().filter(|(_, claim)| !claim.is_down()).map(|&(depth, _)| depth);
        Vec::from_iter(BTreeSet::from_iter(tied))
    }

    /// That this depth is behind the best.
    pub fn behind(&self, depth: usize) -> Claim {
        Claim::all(self.0.iter().filter(|(own, _)| *own == depth).map(|&(_, claim)| claim))
    }

    /// That some depth is.
    pub fn any_behind(&self) -> Claim {
        Claim::any(self.0.iter().map(|&(_, claim)| claim).filter(|claim| claim.is_down()))
    }

    pub fn claims_mut(&mut self) -> impl Iterator<Item = &mut Claim> {
        self.0.iter_mut().map(|(_, claim)| claim)
    }
}

impl Peak {
    /// `None` without a baseline.
    pub fn of(study: &Study, group: &Group, sweep: &Sweep) -> Option<Self> {
        let best = &group.measured[sweep.ranking.places[0].index];
        let gains = group.measured[sweep.members.clone()].iter().filter_map(|it| Some((it, it.pace.gain()?)));
        let losing = gains.rev().take_while(|(_, gain)| gain.claim.is_down());
        Some(Self {
            group: best.group.clone(),
            drafter: best.drafter.clone(),
            metric: best.pace.decided_by,
            config: best.levels.name.clone(),
            best_depth: best.whole_depth(),
            others: OtherDepths::of(group, sweep),
            gain: best.pace.gain()?,
            loses_from_depth: losing.last().and_then(|(config, _)| config.whole_depth()),
            by_workload: by_workload(study, group, sweep),
        })
    }
}

fn by_workload(study: &Study, group: &Group, sweep: &Sweep) -> Vec<WorkloadPeak> {
    let mut peaks: Vec<WorkloadPeak> = Vec::new();
    for index in sweep.members.clone().filter(|&index| group.measured[index].pace.gain().is_some()) {
        let Some((parts, best_depth)) =
            group.speedup_parts(study, index).zip(group.measured[index].whole_depth())
        else {
            continue;
        };
        for part in &parts.by_workload {
            let own = WorkloadPeak { workload: part.name.clone(), best_depth, speedup: part.contrast.ratio };
            match peaks.iter_mut().find(|it| it.workload == own.workload) {
                Some(known) if known.speedup.value < own.speedup.value => *known = own,
                Some(_) => {}
                None => peaks.push(own),
            }
        }
    }
    peaks
}
