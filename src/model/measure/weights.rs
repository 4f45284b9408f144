//! How much each prompt counts in the segment term. A short answer says less than a long one.

use super::cases::FitCase;
use crate::acceptance::logistic;
use crate::dataset::Segment;
use crate::stats;

/// Fewer prompts cannot show how much of their scatter is chance, so they count equally.
const FEWEST_WEIGHED: usize = 10;

/// One prompt's answer less its reasoning.
struct Difference {
    value: f64,
    /// What chance alone adds to its variance.
    noise: f64,
    /// Its weight in an unweighted fit, which grows with its number of cases.
    weight: f64,
    cases: usize,
}

/// A weight for each case, the same for all of a prompt's: those of a random-effects fit (DerSimonian and Laird,
/// 1986). The cases come prompt by prompt, and each prompt has both segments.
pub(crate) fn of_prompts(cases: &[&FitCase]) -> Option<Vec<f64>> {
    // The overall chance and not a case's own, or a case would weigh less for drafting well.
    let alpha = logistic(stats::mean(cases.iter().map(|case| case.logit_alpha)));
    let difference = |unit: &[&FitCase]| {
        let [reasoning, answer] = [Segment::Reasoning, Segment::Answer].map(|segment| {
            let own = || unit.iter().filter(|case| case.segment == Some(segment));
            let noise = stats::mean(own().map(|case| 1.0 / (f64::from(case.tested) * alpha * (1.0 - alpha))));
            let count = own().count() as f64;
            [stats::mean(own().map(|case| case.logit_alpha)), noise / count, count]
        });
        Difference {
            value: answer[0] - reasoning[0],
            noise: answer[1] + reasoning[1],
            weight: answer[2] * reasoning[2] / unit.len() as f64,
            cases: unit.len(),
        }
    };
    let prompts = Vec::from_iter(cases.chunk_by(|a, b| a.unit == b.unit).map(difference));
    (prompts.len() >= FEWEST_WEIGHED).then_some(())?;
    let sum = |of: &dyn Fn(&Difference) -> f64| prompts.iter().map(|it| of(it) / it.noise).sum::<f64>();
    let all = sum(&|_| 1.0);
    let mean = sum(&|it| it.value) / all;
    let excess = sum(&|it| (it.value - mean).powi(2)) - (prompts.len() - 1) as f64;
    let between = (excess / (all - sum(&|it| 1.0 / it.noise) / all)).max(0.0);
    let each = |it: &Difference| std::iter::repeat_n(1.0 / ((between + it.noise) * it.weight), it.cases);
    Some(prompts.iter().flat_map(each).collect())
}
