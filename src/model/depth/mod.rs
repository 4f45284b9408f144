//! What another depth would give, and which to run.

mod advice;
pub(super) mod curve;
pub(super) mod decay;

use std::ops::Range;

pub(crate) use advice::{DepthAdvice, DepthPace};
pub(crate) use curve::{Bound, DepthPoint};
pub(crate) use decay::DecaySource;

use super::arm::Arm;
use super::configs::ConfigResult;
use super::speed::baseline;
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

/// Gives each config of a group its depth curve, and advises on each drafter. The results must have their paces.
pub(super) fn depths<'a>(
    study: &Study<'a>,
    group: &[Config<'a>],
    results: &mut [ConfigResult],
    arms: &[Option<Arm<'a>>],
) -> Vec<DepthAdvice> {
    let mut advice = Vec::new();
    for members in sweeps(group) {
        let (curve, decay) = curve::curve(study, &group[members.clone()]);
        for result in &mut results[members.clone()] {
            let reach = result.depth_setting.map_or(f64::INFINITY, |depth| 2.0 * depth);
            result.depth_curve = curve.iter().filter(|point| point.depth as f64 <= reach).copied().collect();
            result.decay = decay;
        }
        let timed = |index: usize| {
            Some((
                results[index].depth_setting.filter(|it| it.fract() == 0.0)? as usize,
                &results[index],
                arms[index].as_ref()?,
            ))
        };
        let mut own: Vec<_> = members.filter_map(timed).collect();
        let batches: Vec<_> = own.iter().map(|it| it.1.levels.batch).collect();
        let usual =
            batches.iter().rev().max_by_key(|&batch| batches.iter().filter(|&other| other == batch).count());
        own.retain(|it| Some(&it.1.levels.batch) == usual);
        let off = baseline(group, arms)
            .filter(|_| own.iter().any(|it| it.1.pace.against.is_some()))
            .and_then(timed);
        advice.extend(advice::advise(study, &[Vec::from_iter(off), own].concat()));
    }
    advice
}
