//! What a request would keep at another depth, when logit alpha falls by a fixed step along the draft.

use super::alpha::logistic;

/// First-position logits at which the curves are tabulated; between them they are nearly straight.
const LEVELS: usize = 240;
const LOWEST: f64 = -6.0;
const STEP: f64 = 0.075;

/// Accepted tokens a round at every depth, for requests from hopeless to perfect.
pub(crate) struct Projection {
    /// For each depth from 0, a rising curve over the levels.
    accepted: Vec<Vec<f64>>,
}

/// A request's place among the tabulated levels.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    below: usize,
    share: f64,
}

impl Projection {
    pub fn new(decay: f64, deepest: usize) -> Self {
        let logits = (0..LEVELS).map(|level| LOWEST + STEP * level as f64);
        let logits: Vec<f64> = [f64::NEG_INFINITY].into_iter().chain(logits).chain([f64::INFINITY]).collect();
        let mut reaching = vec![1.0; logits.len()];
        let mut accepted = vec![vec![0.0; logits.len()]];
        for position in 0..deepest {
            reaching
                .iter_mut()
                .zip(&logits)
                .for_each(|(share, logit)| *share *= logistic(logit - decay * position as f64));
            accepted.push(accepted[position].iter().zip(&reaching).map(|(sum, share)| sum + share).collect());
        }
        Self { accepted }
    }

    /// The level at which a round of this depth keeps so many tokens.
    pub fn level(&self, accepted_per_round: f64, depth: usize) -> Level {
        let curve = &self.accepted[depth];
        let below = curve.partition_point(|&kept| kept <= accepted_per_round).clamp(1, curve.len() - 1) - 1;
        let share =
            (accepted_per_round - curve[below]) / (curve[below + 1] - curve[below]).max(f64::MIN_POSITIVE);
        Level { below, share: share.clamp(0.0, 1.0) }
    }

    #[inline]
    pub fn accepted_per_round(&self, level: Level, depth: usize) -> f64 {
        let curve = &self.accepted[depth];
        curve[level.below] + level.share * (curve[level.below + 1] - curve[level.below])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::acceptance::alpha::tokens_per_round;

    #[test]
    fn without_decay_it_is_the_geometric_series() {
        let projection = Projection::new(0.0, 8);
        for alpha in [0.0, 0.3, 0.8, 0.97, 1.0] {
            let level = projection.level(tokens_per_round(alpha, Some(4.0)) - 1.0, 4);
            for depth in [1, 4, 8] {
                let exact = tokens_per_round(alpha, Some(depth as f64));
                assert!(((1.0 + projection.accepted_per_round(level, depth)) / exact - 1.0).abs() < 5e-4);
            }
        }
    }

    #[test]
    fn decay_halves_the_odds_at_each_position() {
        // Odds of 4, 2 and 1 are chances of 4/5, 2/3 and 1/2.
        let projection = Projection::new(2f64.ln(), 3);
        let kept = projection.accepted_per_round(projection.level(0.8, 1), 3);
        assert!((kept - 0.8 * (1.0 + 2.0 / 3.0 * (1.0 + 0.5))).abs() < 1e-3, "{kept}");
    }

    #[test]
    fn table_4_of_leviathan_et_al() {
        // Alpha, depth, the drafter's relative cost, and the speed-up, from rounded inputs.
        for (alpha, depth, cost, expected) in
            [(0.75, 7, 0.02, 3.2), (0.82, 7, 0.11, 2.5), (0.65, 5, 0.02, 2.4), (0.55, 3, 0.04, 1.8)]
        {
            let projection = Projection::new(0.0, depth);
            let tokens = 1.0 + projection.accepted_per_round(projection.level(alpha, 1), depth);
            assert!((tokens / (depth as f64 * cost + 1.0) - expected).abs() <= 0.05, "{alpha} at {depth}");
        }
    }
}
