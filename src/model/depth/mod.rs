//! What another depth would give, and which to run.

mod advice;
pub(super) mod curve;
pub(super) mod decay;
mod peak;

use std::ops::Range;

pub(crate) use advice::{DepthAdvice, DepthPace};
pub(crate) use curve::{Bound, DepthPoint};
pub(crate) use decay::DecaySource;
pub(crate) use peak::Peak;

use super::arm::Arm;
use super::compare::Comparison;
use super::configs::{ConfigResult, are_rivals};
use super::study::{Config, Study};

/// The places of each drafter's configs in a group.
fn sweeps(group: &[Config]) -> Vec<Range<usize>> {
    let mut end = 0;
    let sweeps =
        group.chunk_by(|a, b| a.is_baseline == b.is_baseline && a.drafter == b.drafter).map(|sweep| {
            end += sweep.len();
            end - sweep.len()..end
        });
    sweeps.filter(|members| !group[members.start].is_baseline).collect()
}

type Curve = (Vec<DepthPoint>, Option<decay::Decay>);

/// The curve of each drafter of a group.
pub(super) fn curves<'a>(study: &Study<'a>, group: &[Config<'a>]) -> Vec<Curve> {
    sweeps(group).into_iter().map(|members| curve::curve(study, &group[members])).collect()
}

/// Gives each config of a group its depth curve, and advises on each drafter. The results must have their paces,
/// and the arms are those of the figure that decides.
pub(super) fn depths<'a>(
    study: &Study<'a>,
    group: &[Config<'a>],
    curves: Vec<Curve>,
    results: &mut [ConfigResult],
    arms: &[Option<Arm<'a>>],
) -> Vec<DepthAdvice> {
    let mut advice = Vec::new();
    for (members, (curve, decay)) in sweeps(group).into_iter().zip(curves) {
        for result in &mut results[members.clone()] {
            let reach = result.depth_setting.map_or(f64::INFINITY, |depth| 2.0 * depth);
            result.depth_curve = curve.iter().filter(|point| point.depth as f64 <= reach).copied().collect();
            result.decay = decay;
        }
        let timed =
            |index: usize| Some((results[index].whole_depth()?, &results[index], arms[index].as_ref()?));
        let mut own: Vec<_> = members.filter_map(timed).collect();
        let batches: Vec<_> = own.iter().map(|it| it.1.levels.batch).collect();
        let usual =
            batches.iter().rev().max_by_key(|&batch| batches.iter().filter(|&other| other == batch).count());
        own.retain(|it| Some(&it.1.levels.batch) == usual);
        if !are_rivals(&Vec::from_iter(own.iter().map(|it| it.1))) {
            continue;
        }
        let off =
            study.baseline(group).filter(|_| own.iter().any(|it| it.1.pace.gain().is_some())).and_then(timed);
        advice.extend(advice::advise(study, &[Vec::from_iter(off), own].concat()));
    }
    advice
}

/// The best drafting depth of each drafter of a group that has a baseline.
pub(super) fn peaks<'a>(
    study: &Study<'a>,
    group: &[Config<'a>],
    results: &[ConfigResult],
    arms: &[Option<Arm<'a>>],
    advice: &[DepthAdvice],
    comparisons: &[Comparison],
) -> Vec<Peak> {
    let of_sweep = |members: Range<usize>| {
        let advice = advice.iter().find(|it| it.drafter == group[members.start].drafter);
        let sweep =
            Vec::from_iter(members.filter_map(|index| Some((&results[index], arms[index].as_ref()?))));
        peak::peak(study, &sweep, advice, comparisons)
    };
    sweeps(group).into_iter().filter_map(of_sweep).collect()
}
