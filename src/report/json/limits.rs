//! What is served within the limits of `--slo`.

use std::collections::BTreeMap;

use crate::model::Analysis;
use crate::model::recommend::Recommendation;
use crate::model::slo::{Limit, Point, Served, Slo, WithinLimits};

view! { Slo, it: limits, conditions }
view! { Limit, it: figure, sign, bound }
view! {
    WithinLimits, it:
    condition = BTreeMap::from_iter(it.condition.iter().map(|part| (&part.key, &part.value))), axis, configs,
}
view! { Served, it: config = it.config.name, group = it.config.group, baseline, most, beyond }
view! { Point, it: load, throughput, figures, broken, failed }
view! { WithBest<'_>, it: ..*it.recommendation, within_slo }
view! {
    Best<'_>, it:
    config = it.served.config.name, load = it.point.load, throughput = it.point.throughput, baseline_throughput,
}

pub(super) struct WithBest<'a> {
    recommendation: &'a Recommendation,
    within_slo: Option<Best<'a>>,
}

struct Best<'a> {
    served: &'a Served,
    point: &'a Point,
    baseline_throughput: Option<f64>,
}

pub(super) fn recommendations(analysis: &Analysis) -> Vec<WithBest<'_>> {
    let best = |recommendation: &Recommendation| {
        let mut all = analysis.slo()?.conditions.iter();
        let own =
            all.find(|it| it.condition == recommendation.condition && it.axis == recommendation.axis)?;
        let (served, point) = own.best()?;
        Some(Best {
            served,
            point,
            baseline_throughput: own.baseline().and_then(|it| it.most.as_ref()?.throughput),
        })
    };
    analysis.recommendations.iter().map(|it| WithBest { recommendation: it, within_slo: best(it) }).collect()
}
