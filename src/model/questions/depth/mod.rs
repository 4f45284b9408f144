//! What another depth would give, and which to run.

pub(crate) mod advice;
pub(crate) mod curve;
pub(crate) mod decay;

pub(crate) use advice::{DepthAdvice, DepthPace};
pub(crate) use curve::{Bound, DepthCurve, DepthPoint};
pub(crate) use decay::DecaySource;

use crate::model::measure::group::Group;
use crate::model::measure::study::Study;

/// The curve of each config of a group, and advice on each drafter.
pub(crate) fn depths<'a>(study: &Study<'a>, group: &Group<'a>) -> (Vec<DepthCurve>, Vec<DepthAdvice>) {
    let mut curves = vec![DepthCurve::default(); group.configs.len()];
    for members in group.drafters() {
        let (points, decay) =
            curve::curve(study, &group.configs[members.clone()], &group.measured[members.clone()]);
        for index in members {
            let reach = group.configs[index].setting.map_or(f64::INFINITY, |depth| 2.0 * depth);
            let points = points.iter().filter(|point| point.depth as f64 <= reach).copied().collect();
            curves[index] = DepthCurve { points, decay };
        }
    }
    let advice =
        group.sweeps.iter().filter_map(|sweep| advice::advise(study, group, sweep, &curves)).collect();
    (curves, advice)
}
